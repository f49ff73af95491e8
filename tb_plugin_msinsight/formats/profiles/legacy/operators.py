"""The operators and the timeline of a MindInsight-era profile."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from tb_plugin_msinsight.formats.profiles.ascend.timeline import read_view
from tb_plugin_msinsight.formats.profiles.capture import Capture, as_count, mapping
from tb_plugin_msinsight.formats.profiles.chrome.reader import Dialect
from tb_plugin_msinsight.formats.profiles.mindspore_tables import (
    is_collective,
    operator_label,
    operator_total,
    tabled_operators,
)
from tb_plugin_msinsight.formats.profiles.tables import number, text
from tb_plugin_msinsight.model.profile import OperatorTotal
from tb_plugin_msinsight.model.trace import Label, Role, Trace

_COLLECTIVES_PID, _HOST_PID, _AI_CPU_PID = "10000", "11000", "9000"
_STREAM = re.compile(r"^stream_\d+_(?:\d+_)?")


def read_operators(capture: Capture, steps: int) -> tuple[list[OperatorTotal], bool]:
    """With whether their figures are those of a mean step."""
    types, per_step = capture.read(
        r"aicore_intermediate_\d+_type\.csv", partial(_types, capture), "operators"
    ) or ([], True)
    details, averages = capture.read(
        r"aicore_intermediate_\d+_detail\.csv", partial(_details, capture), "operators"
    ) or ([], per_step)
    # Each operator's figures are richer, and serve where they add up to the types'.
    total = sum(each.total_us for each in types)
    if details and (not types or abs(sum(e.total_us for e in details) - total) <= total / 100):
        cores, per_step = details, per_step if types else averages
    else:
        cores = types
    per_step = per_step and bool(cores)
    rest = capture.read(r"aicpu_intermediate_\d+\.csv", partial(_ai_cpu, capture)) or []
    rest += tabled_operators(capture, "gpu") + tabled_operators(capture, "cpu")
    if per_step and steps:
        rest = [
            replace(
                e, calls=e.calls / steps, total_us=e.total_us / steps, self_us=e.self_us / steps
            )
            for e in rest
        ]
    return cores + rest, per_step


def _types(capture: Capture, path: str) -> tuple[list[OperatorTotal], bool]:
    rows = capture.rows(
        path,
        text("op_type", "kernel_type", required=True),
        number("execution_frequency"),
        number("execution_time", "total_time", required=True),
        number("total_time"),
    )
    found, per_step = [], True
    for kind, calls, step_ms, total_ms in rows:
        time_ms = total_ms if total_ms >= 0 else step_ms
        per_step = per_step and not total_ms >= 0
        if kind and time_ms >= 0 and not is_collective(kind):
            label = Label(kind, Role.KERNEL, kind, core="AI_CORE")
            found.append(operator_total(label, calls, time_ms * 1000))
    return found, per_step


def _details(capture: Capture, path: str) -> tuple[list[OperatorTotal], bool]:
    name = text("full_op_name", "full_kernel_name", required=True)

    def read_types(other: str) -> dict[str, str]:
        rows = capture.rows(other, name, text("op_type", "kernel_type"))
        return {row[0]: row[1] for row in rows}

    kinds = capture.read(r"framework_raw_\d+\.csv", read_types) or {}
    columns = (name, number("execution_time", required=True), number("execution_frequency"))
    found, per_step = [], True
    for full_name, mean_ms, stated in capture.rows(path, *columns):
        per_step = per_step and not stated >= 0
        label = operator_label(full_name, Role.KERNEL, "AI_CORE")
        label = replace(label, type=kinds.get(full_name) or label.type)
        if full_name and mean_ms >= 0 and not is_collective(label.type):
            calls = stated if stated >= 0 else 1
            found.append(operator_total(label, calls, mean_ms * calls * 1000))
    return found, per_step


def _ai_cpu(capture: Capture, path: str) -> list[OperatorTotal]:
    rows = capture.rows(
        path,
        text("op_type", "kernel_type", "node_name", required=True),
        number("total_time", "total_time(ms)", required=True),
        number("execution_frequency"),
    )
    sums: dict[str, tuple[float, float, float]] = {}
    for kind, time_ms, stated in rows:
        # GetNext only waits for the next batch, which the steps already show.
        if kind and time_ms >= 0 and kind != "GetNext" and not is_collective(kind):
            count = as_count(stated) or 1
            calls, total, longest = sums.get(kind, (0, 0, 0))
            sums[kind] = calls + count, total + time_ms * 1e3, max(longest, time_ms * 1e3 / count)
    return [
        operator_total(operator_label(kind, Role.KERNEL, "AI_CPU"), *figures)
        for kind, figures in sums.items()
    ]


def collective_name(column: str) -> str:
    """`AllReduce` from `stream_41_0_AllReduce-op4582`; the earliest versions reduce namelessly."""
    name = _STREAM.sub("", column)
    return "AllReduce" if name.startswith("parallel_") else operator_label(name, Role.OTHER).type


def read_timeline(capture: Capture, path: str) -> Trace:
    on_cpu = path.lower().rpartition("timeline_display")[0].endswith("cpu_")
    return read_view(capture, path, Dialect(partial(_describe, on_cpu), label_args=("fullname",)))


def _describe(
    on_cpu: bool, process: str, thread: str, cat: str, name: str, args: Mapping[str, Any]
) -> Label | None:
    if "scope_level" in args or thread == "Steps" or "Name Scope" in thread:
        return Label(name, Role.OTHER, name)
    if "Overlap" in process or thread.startswith("Merged") or thread == "Free Time":
        return Label(name, Role.OTHER, name)
    if process == _COLLECTIVES_PID or process.startswith("Communication"):
        return Label(name, Role.COMMUNICATION, collective_name(name))
    on_host = on_cpu or process == _HOST_PID or "HOST" in process.upper()
    inputs = (mapping(value) for key, value in args.items() if key.startswith("input_"))
    shapes = ", ".join(f"[{str(each.get('shape', '')).replace(',', ', ')}]" for each in inputs)
    core = "AI_CPU" if process == _AI_CPU_PID or "AI CPU" in process else ""
    role = Role.OPERATOR if on_host else Role.KERNEL
    label = operator_label(str(args.get("fullname") or name), role, core, shapes)
    return replace(label, type=str(args.get("type") or label.type))
