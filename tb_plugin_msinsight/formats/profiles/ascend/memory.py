"""The device's memory over time, and who held it at the peak."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tb_plugin_msinsight.formats.profiles.ascend.database import EVENTS, open_database, whole_ns
from tb_plugin_msinsight.formats.profiles.capture import Capture, as_float
from tb_plugin_msinsight.formats.profiles.tables import clock, number, text
from tb_plugin_msinsight.model.profile import Memory, MemoryUser

_USERS = 50
_MB, _KB = 1 << 20, 1 << 10
_Rows = Iterable[Sequence[Any]]


def read_memory(capture: Capture, origin_ns: int | None) -> list[Memory]:
    def record_table(path: str) -> tuple[Memory, int] | None:
        rows = capture.rows(
            path,
            text("Component"),
            text("Device Type", "Device"),
            clock("Timestamp(us)", required=True),
            number("Total Allocated(MB)", required=True),
            number("Total Reserved(MB)"),
        )
        return _curve(rows, _MB, origin_ns)

    found = capture.read(r"memory_record\.csv", record_table, "memory") or capture.read(
        EVENTS, lambda path: _curve(_database_records(path), 1, origin_ns), "memory"
    )
    if not found:
        return []
    memory, peak_ns = found

    def user_table(path: str) -> list[MemoryUser]:
        rows = capture.rows(
            path,
            text("Name", required=True),
            number("Size(KB)", required=True),
            clock("Allocation Time(us)"),
            clock("Release Time(us)"),
        )
        return _users(rows, _KB, peak_ns)

    users = capture.read(r"operator_memory\.csv", user_table) or capture.read(
        EVENTS, lambda path: _users(_database_allocations(path), 1, peak_ns)
    )
    return [replace(memory, users=users or [])]


def _curve(rows: _Rows, unit: int, origin_ns: int | None) -> tuple[Memory, int] | None:
    """With the time of its peak. `PTA+GE` and `MindSpore+GE` already hold the other components."""
    series: defaultdict[tuple[str, str], tuple[array[int], array[float]]] = defaultdict(
        lambda: (array("q"), array("d"))
    )
    for component, device, time, allocated, reserved in rows:
        if time is not None and allocated >= 0 and component.upper() != "APP":
            times, sizes = series[component, device]
            times.append(time)
            sizes.extend((allocated, reserved))
    if not series:
        return None
    chosen = max(series, key=lambda key: ("+" in key[0], max(series[key][1][::2])))
    order = np.argsort(series[chosen][0], kind="stable")
    moments = np.asarray(series[chosen][0])[order]
    values = np.asarray(series[chosen][1]).reshape(-1, 2)[order] * unit
    memory = Memory(
        device=chosen[1] or "NPU",
        times_us=(moments - (moments[0] if origin_ns is None else origin_ns)) / 1000,
        allocated=values[:, 0],
        reserved=values[:, 1],
    )
    return memory, int(moments[np.argmax(values[:, 0])])


def _users(rows: _Rows, unit: int, peak_ns: int) -> list[MemoryUser]:
    held: dict[str, tuple[float, int]] = {}
    largest: dict[str, tuple[float, int]] = {}
    for name, size, start, end in rows:
        if not name or not size > 0:
            continue
        largest[name] = max(largest.get(name, (0, 1)), (size, 1))
        if start is not None and start <= peak_ns < (end or math.inf):
            total, count = held.get(name, (0, 0))
            held[name] = total + size, count + 1
    ranked = sorted((held or largest).items(), key=lambda item: -item[1][0])[:_USERS]
    return [MemoryUser(name=name, bytes=size * unit, allocations=n) for name, (size, n) in ranked]


def _database_records(path: str) -> Iterator[Sequence[Any]]:
    columns = ("component", "deviceId", "timestamp", "totalAllocated", "totalReserved")
    with open_database(path) as database:
        names = database.strings()
        for component, device, time, *sizes in database.rows("MEMORY_RECORD", *columns):
            yield names.get(component, ""), f"NPU:{device}", whole_ns(time), *map(as_float, sizes)


def _database_allocations(path: str) -> Iterator[Sequence[Any]]:
    columns = ("name", "size", "allocationTime", "releaseTime")
    with open_database(path) as database:
        names = database.strings()
        for name, size, start, end in database.rows("OP_MEMORY", *columns):
            yield names.get(name, ""), as_float(size), whole_ns(start), whole_ns(end)
