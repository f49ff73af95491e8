"""Names and tables that MindSpore's profiler has written alike in all its versions."""

import re

from tb_plugin_msinsight.formats.profiles.capture import Capture, as_count, known
from tb_plugin_msinsight.formats.profiles.tables import number, text
from tb_plugin_msinsight.model.profile import OperatorTotal, PipelineStage
from tb_plugin_msinsight.model.trace import Label, Role

_SERIAL = re.compile(r"-op\d+.*$")
_COLLECTIVE = re.compile(
    r"hcom_.*|hccl.*|AllReduce|AllGather|ReduceScatter|All[tT]oAll\w*|Broadcast|Send|Receive"
    r"|NeighborExchange\w*"
)


def operator_label(full_name: str, role: Role, core: str = "", shapes: str = "") -> Label:
    """From `Default/network/conv1/Conv2D-op3`, or a bare type."""
    scope, _, last = full_name.rpartition("/")
    kind = _SERIAL.sub("", last) or last
    role = Role.COMMUNICATION if is_collective(kind) else role
    return Label(last or full_name, role, kind, shapes, scope, core)


def is_collective(kind: str) -> bool:
    return _COLLECTIVE.fullmatch(kind) is not None


def operator_total(
    label: Label, calls: float, total_us: float, longest_us: float | None = None
) -> OperatorTotal:
    return OperatorTotal(
        name=label.name,
        type=label.type,
        calls=calls if calls >= 0 else 1,
        total_us=total_us,
        self_us=total_us,
        longest_us=longest_us,
        on_device=label.role == Role.KERNEL,
        core=label.core,
        shapes=label.shapes,
        scope=label.scope,
    )


def tabled_operators(capture: Capture, side: str) -> list[OperatorTotal]:
    """Of the `cpu` or the `gpu`, over the capture: each operator's total, or else each type's."""
    role, unit_us = (Role.KERNEL, 1) if side == "gpu" else (Role.OPERATOR, 1000)

    def read(path: str, name: tuple[str, ...], total: tuple[str, ...]) -> list[OperatorTotal]:
        rows = capture.rows(
            path,
            text(*name, required=True),
            number("op_occurrences", "type_occurrences"),
            number(*total, required=True),
            number("op_total_time(ms)"),
        )
        found = []
        for full_name, calls, time, time_ms in rows:
            label = operator_label(full_name, role)
            if full_name and time >= 0 and label.role == role:
                total_us = time_ms * 1000 if time_ms >= 0 else time * unit_us
                found.append(operator_total(label, calls, total_us))
        return found

    def details(path: str) -> list[OperatorTotal]:
        totals = ("op_total_time(ms)", "op_total_time(us)", "op_total_time")
        return read(path, ("full_op_name", "op_full_name"), totals)

    def types(path: str) -> list[OperatorTotal]:
        return read(path, ("op_type",), ("total_compute_time", "total_time(us)", "total_time"))

    return (
        capture.read(rf"{side}_op_detail_info_\d+\.csv", details, "operators")
        or capture.read(rf"{side}_op_type_info_\d+\.csv", types, "operators")
        or []
    )


def pipeline_queues(capture: Capture) -> list[PipelineStage]:
    """In the order in which data flows: the table starts at the pipeline's end."""

    def read(path: str) -> list[PipelineStage]:
        rows = capture.rows(
            path,
            text("op_type", required=True),
            number("num_workers"),
            number("output_queue_usage_rate"),
        )
        return [
            PipelineStage(
                name=name,
                queue_fill=known(fill),
                detail=f"num_parallel_workers={as_count(workers)}" if as_count(workers) else "",
            )
            for name, workers, fill in rows
            if name
        ][::-1]

    return capture.read(r"minddata_pipeline_raw_\d+\.csv", read, "pipeline") or []
