"""What MindSpore's profiler has just written to FRAMEWORK/, for our own trace to take in."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tb_plugin_msinsight.formats.files import open_binary
from tb_plugin_msinsight.formats.profiles.recorded import MemoryLevel, Operator

_INPUT = re.compile(r"input_\d+:(?:\[([-\d, ]*)\])?")


def operators(folder: Path, since_ns: int, *, with_shapes: bool) -> list[Operator]:
    """Lines read `name;HostCpuOps;` and then `start in ns,duration in ms,thread` for each call."""
    shapes = _shapes(folder) if with_shapes else {}
    found = []
    for line in _lines(folder, "cpu_op_execute_timestamp_*.txt"):
        full_name, _, calls = line.rsplit(";", 2)
        scope, _, name = full_name.rpartition("/")
        details: dict[str, Any] = {"type": re.sub(r"-op\d+$", "", name)}
        if scope:
            details["scope"] = scope
        if dimensions := shapes.get(name):
            details["Input Dims"] = dimensions
        for call in calls.split():
            began, milliseconds = call.split(",")[:2]
            if (start := int(began)) >= since_ns:
                end = start + round(float(milliseconds) * 1e6)
                found.append(Operator(start, end, full_name, details))
    return sorted(found, key=lambda operator: operator.start)


def memory(folder: Path, since_ns: int) -> list[MemoryLevel]:
    """The changes only. The file repeats the rows of every earlier window."""
    lines = _lines(folder, "cpu_ms_memory_record_*.txt")
    rows = (tuple(map(int, line.split(",")[:3])) for line in lines if line[0].isdigit())
    levels: list[MemoryLevel] = []
    for time, allocated, reserved in sorted(row for row in rows if row[0] >= since_ns):
        if not levels or (allocated, reserved) != (levels[-1].allocated, levels[-1].reserved):
            levels.append(MemoryLevel(time, allocated, reserved))
    return levels


def _shapes(folder: Path) -> dict[str, list[list[int]] | None]:
    """By the name without its scope. None where operators of one name differ in shape."""
    found: dict[str, list[list[int]] | None] = {}
    for line in _lines(folder, "cpu_framework_*.txt"):
        name = line.split(";")[1]
        inputs = [[int(n) for n in re.findall(r"-?\d+", each)] for each in _INPUT.findall(line)]
        found[name] = inputs if found.get(name, inputs) == inputs else None
    return found


def _lines(folder: Path, pattern: str) -> Iterator[str]:
    for path in folder.glob(pattern):
        with open_binary(str(path)) as file:
            yield from filter(None, (line.decode(errors="replace").strip() for line in file))
