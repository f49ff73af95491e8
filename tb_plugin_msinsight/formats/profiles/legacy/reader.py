"""One rank of a MindInsight-era profile: its steps and collectives, and the rest put together."""

import json
import math
import re
from dataclasses import replace
from functools import partial

import numpy as np

from tb_plugin_msinsight.formats.bundles import Bundle
from tb_plugin_msinsight.formats.profiles.capture import (
    Capture,
    as_count,
    as_float,
    known,
    mapping,
    read_json,
)
from tb_plugin_msinsight.formats.profiles.legacy.operators import (
    collective_name,
    read_operators,
    read_timeline,
)
from tb_plugin_msinsight.formats.profiles.links import hccl_links
from tb_plugin_msinsight.formats.profiles.mindspore_tables import pipeline_queues
from tb_plugin_msinsight.formats.profiles.tables import number, text
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Collective, Device, Flops, Part, Profile, Steps
from tb_plugin_msinsight.model.trace import Role, Trace

_TICKS_PER_US = 100
_PHASES = {"data_us": "iteration_interval", "fp_and_bp_us": "fp_and_bp", "tail_us": "tail"}
_CLUSTER = r"ascend_cluster_analyse_.+_(\d{1,9})_(\d{1,9})_\d+\.csv"


def read_rank(bundle: Bundle) -> Profile:
    capture, rank = Capture(bundle), int(bundle.key)
    step_file = r"step_trace_raw_\d+_detail_time\.csv"
    steps = capture.read(step_file, partial(_steps, capture), "steps")
    if steps:
        steps = capture.read(_CLUSTER, partial(_with_cluster, capture, steps)) or steps
    timeline = partial(read_timeline, capture)
    trace = capture.read(r".*timeline_display_\d+\.json", timeline, "timeline")
    operators, per_step = read_operators(capture, len(steps) if steps else 0)
    world_size, stage = _layout(capture, rank)
    collectives = capture.read(r"hccl_raw_\d+\.csv", partial(_hccl, capture), "communication")
    if steps:
        steps = _placed(steps, trace, capture.notes)
        # The table of collectives can run on into a step that never ended.
        ended = set(steps.numbers.tolist())
        collectives = [call for call in collectives or [] if call.step in ended] or collectives
    profile = Profile(
        rank=rank,
        world_size=world_size,
        pipeline_stage=stage,
        framework="mindspore",
        device=_device(capture),
        steps=steps,
        operators=operators,
        operators_per_step=per_step,
        collectives=collectives or [],
        links=capture.read(r"hccl_raw_\d+\.csv", partial(hccl_links, capture)) or [],
        flops=capture.read(r"flops_summary_\d+\.json", _flops),
        pipeline=pipeline_queues(capture),
        trace=trace,
    )
    capture.explain_absences(
        profile,
        _reasons(rank, trace),
        if_empty=say(
            "{file} has no rows of steps or operators, nor have the files beside it; "
            "call the profiler's analyse() when training ends",
            file=bundle.files[0],
        ),
    )
    return profile


def _steps(capture: Capture, path: str) -> Steps | None:
    rows = capture.rows(
        path,
        number("step_num", required=True),
        number("total", required=True),
        number("start_point"),
        *map(number, _PHASES.values()),
    )
    found = [row for row in rows if as_count(row[0]) is not None and row[1] >= 0]
    # The last row is an average, numbered "-" or, by some versions, 0.
    if len(found) > 1 and found[-1][0] == 0:
        found.pop()
    if not found:
        return None
    numbers, *ticks = np.array(found).T
    columns = {
        name: values / _TICKS_PER_US
        for name, values in zip(("duration_us", "start_us", *_PHASES), ticks, strict=True)
        if not np.isnan(values).all()
    }
    return Steps(numbers.astype(np.int64), columns)


def _placed(steps: Steps, trace: Trace | None, notes: list[str]) -> Steps:
    """The timeline counts from its first task, which is within moments of the first step."""
    columns = dict(steps.columns)
    starts = columns.pop("start_us", None)
    if trace and starts is not None and (np.diff(starts) > 0).all():
        on_one_clock = abs(starts[0] - trace.origin_ns / 1000) < columns["duration_us"].sum()
        columns["start_us"] = starts - (trace.origin_ns / 1000 if on_one_clock else starts[0])
        kernels = trace.starts[trace.roles() == Role.KERNEL]
        covered = int((columns["start_us"] <= kernels[-1]).sum()) if len(kernels) else len(steps)
        if covered < len(steps):
            notes.append(
                say(
                    "The profiler limited the timeline's size, so it has operators for only the "
                    "first {covered} of {count} steps.",
                    covered=covered,
                    count=len(steps),
                )
            )
    return replace(steps, columns=columns)


def _with_cluster(capture: Capture, steps: Steps, path: str) -> Steps:
    """Its rows are the steps in order, and then their average."""
    rows = capture.rows(
        path,
        number("computation_time", required=True),
        number("communication_alone_time"),
        number("stage_time"),
    )
    found = list(rows)
    found = found if len(found) == len(steps) else found[:-1][: len(steps)]
    table = np.full((len(steps), 3), math.nan)
    table[: len(found)] = np.reshape(found, (-1, 3)) * 1000
    names = ("compute_us", "communication_us", "stage_us")
    added = {k: v for k, v in zip(names, table.T, strict=True) if not np.isnan(v).all()}
    return replace(steps, columns={**steps.columns, **added})


def _hccl(capture: Capture, path: str) -> list[Collective]:
    rows = capture.rows(
        path,
        number("step_num", required=True),
        number("communication_cost", required=True),
        number("wait_cost"),
        text("communication_operator_cost"),
    )
    found = []
    for step, transfer, wait, calls in rows:
        if as_count(step) is None:
            continue
        try:
            costs = mapping(json.loads(calls))
        except (ValueError, RecursionError):
            costs = {}
        for name, cost in (costs or {"Collectives": [step, transfer, wait]}).items():
            if isinstance(cost, list) and len(cost) >= 3 and as_float(cost[1]) >= 0:
                transfer_us, wait_us = as_float(cost[1]) * 1000, known(as_float(cost[2]) * 1000)
                call = Collective(
                    name=collective_name(name),
                    step=int(step),
                    elapsed_us=transfer_us + (wait_us or 0),
                    wait_us=wait_us,
                    transfer_us=transfer_us,
                )
                found.append(call)
    return found


def _flops(path: str) -> Flops | None:
    """The file counts in millions, in billions a second, and in per cent."""
    figures = read_json(path)
    count, speed, use = (as_float(figures.get(k)) for k in ("FLOPs", "FLOPS", "FLOPS_Utilization"))
    return Flops(count * 1e6, known(speed * 1e9), known(use / 100)) if count > 0 else None


def _layout(capture: Capture, rank: int) -> tuple[int | None, int | None]:
    """The number of ranks and this one's pipeline stage, which a file's name tells."""
    for path in capture.find(_CLUSTER):
        if named := re.search(r"_(\d+)_(\d+)_\d+\.csv$", path, re.IGNORECASE):
            stages, ranks = int(named[1]), int(named[2])
            if rank < ranks:
                return ranks, rank * stages // ranks if stages > 1 else None
    return None, None


def _device(capture: Capture) -> Device:
    if capture.find("gpu_.*"):
        return "gpu"
    return "npu" if capture.find("(?!cpu_|minddata_).*") else "cpu"


def _reasons(rank: int, trace: Trace | None) -> dict[Part, str]:
    reasons: dict[Part, str] = {
        "steps": say(
            "There are no steps in step_trace_raw_{rank}_detail_time.csv. MindSpore wrote them "
            "only in graph mode, on an NPU or a GPU.",
            rank=rank,
        ),
        "operators": say(
            "There is no aicore_intermediate_{rank}_type.csv or gpu_op_type_info_{rank}.csv. "
            "Copy all of the profiler directory.",
            rank=rank,
        ),
        "timeline": say(
            "There is no timeline_display_{rank}.json. Copy all of the profiler directory.",
            rank=rank,
        ),
        "pipeline": say(
            "There is no minddata_pipeline_raw_{rank}.csv. Start the profiler before the dataset "
            "is made, with data_process=True.",
            rank=rank,
        ),
        "memory": say("The memory files of MindInsight's time are not read."),
    }
    if not trace or not any(label.role == Role.COMMUNICATION for label in trace.labels):
        reasons["communication"] = say(
            "There is no hccl_raw_{rank}.csv. Profile with profile_communication=True.", rank=rank
        )
    return reasons
