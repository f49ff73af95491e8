"""Each collective's waiting and transfer time."""

from collections.abc import Iterator
from typing import Any

from tb_plugin_msinsight.formats.profiles.ascend.database import SUMMARIES, open_database
from tb_plugin_msinsight.formats.profiles.ascend.labels import collective_type
from tb_plugin_msinsight.formats.profiles.capture import (
    Capture,
    as_count,
    as_float,
    known,
    mapping,
    read_json,
)
from tb_plugin_msinsight.model.profile import Collective

_TIMES = "Communication Time Info"
_KEYS = ("Start Timestamp(us)", "Elapse Time(ms)", "Wait Time(ms)", "Transit Time(ms)")


def read_collectives(capture: Capture, origin_ns: int | None) -> list[Collective]:
    """In the order in which they began. Without a trace, the first begins at 0."""
    rows = (
        capture.read(r"communication\.json", lambda path: list(_from_json(path)), "communication")
        or capture.read(SUMMARIES, _from_database, "communication")
        or []
    )
    timed = [
        (as_float(start), str(name), str(group or ""), step, [as_float(ms) * 1e3 for ms in times])
        for name, group, step, start, *times in rows
        if not str(name).lower().startswith("total") and as_float(times[0]) >= 0
    ]
    timed.sort(key=lambda row: known(row[0]) or 0)
    if not timed:
        return []
    origin_us = timed[0][0] if origin_ns is None else origin_ns / 1000
    return [
        Collective(
            name=collective_type(name),
            step=as_count(str(step).removeprefix("step")),
            elapsed_us=elapsed,
            group=group,
            start_us=known(start - origin_us),
            wait_us=known(wait),
            transfer_us=known(transfer),
        )
        for start, name, group, step, (elapsed, wait, transfer) in timed
    ]


def _from_json(path: str) -> Iterator[tuple[Any, ...]]:
    # Bandwidths are most of the file, and are dropped as they are parsed.
    steps = read_json(path, lambda each: {_TIMES: each[_TIMES]} if _TIMES in each else each)
    for step, kinds in steps.items():
        for calls in mapping(kinds).values():
            for key, call in mapping(calls).items():
                name, _, group = key.partition("@")
                yield name, group, step, *map(mapping(call, _TIMES).get, _KEYS)


def _from_database(path: str) -> list[tuple[Any, ...]]:
    times = ("start_timestamp", "elapse_time", "wait_time", "transit_time")
    with open_database(path) as database:
        return list(database.rows("CommAnalyzerTime", "hccl_op_name", "group_name", "step", *times))
