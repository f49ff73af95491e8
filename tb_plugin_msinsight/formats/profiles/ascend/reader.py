"""Puts a capture's files together into a Profile."""

from dataclasses import replace
from functools import partial

from tb_plugin_msinsight.formats.bundles import Bundle
from tb_plugin_msinsight.formats.profiles.ascend.communication import read_collectives
from tb_plugin_msinsight.formats.profiles.ascend.database import EVENTS
from tb_plugin_msinsight.formats.profiles.ascend.identity import identify
from tb_plugin_msinsight.formats.profiles.ascend.kernels import (
    Kernels,
    read_event_database,
    read_kernel_table,
    read_statistics,
)
from tb_plugin_msinsight.formats.profiles.ascend.memory import read_memory
from tb_plugin_msinsight.formats.profiles.ascend.steps import place_steps, read_steps
from tb_plugin_msinsight.formats.profiles.ascend.timeline import (
    merge,
    read_cpu_timestamps,
    read_view,
)
from tb_plugin_msinsight.formats.profiles.capture import Capture, as_count, known
from tb_plugin_msinsight.formats.profiles.links import matrix_links
from tb_plugin_msinsight.formats.profiles.mindspore_tables import pipeline_queues, tabled_operators
from tb_plugin_msinsight.formats.profiles.tables import number, text
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Part, PipelineStage, Profile
from tb_plugin_msinsight.model.trace import Label, Role, Trace, Track


def read_capture(bundle: Bundle) -> Profile:
    capture = Capture(bundle)
    profile = identify(capture)
    steps = read_steps(capture)
    trace, kernels = _read_events(capture, mark_steps=steps is None)
    labels = trace.labels if trace else []
    operators = kernels.totals
    if not operators and not any(label.role == Role.KERNEL for label in labels):
        statistics = partial(read_statistics, capture)
        operators = capture.read(r"op_statistic\.csv", statistics, "operators") or []
    on_cpu = _is_of_cpu(capture, trace)
    if not trace:
        operators = operators + tabled_operators(capture, "cpu")
    origin_ns = trace.origin_ns if trace else None
    stages = capture.read(r"dataset\.csv", partial(_read_dataset, capture), "pipeline") or []
    profile = replace(
        profile,
        framework="mindspore" if on_cpu else profile.framework,
        device="cpu" if on_cpu else "npu",
        steps=steps and place_steps(steps, trace, kernels.steps, capture.notes),
        operators=operators,
        collectives=read_collectives(capture, origin_ns),
        links=capture.read(r"communication_matrix\.json", matrix_links) or [],
        pipeline=stages + pipeline_queues(capture),
        memory=read_memory(capture, origin_ns),
        trace=trace,
        single_process_loader=any(
            label.role == Role.LOADER and "_SingleProcess" in label.name for label in labels
        ),
    )
    reasons = _cpu_reasons() if on_cpu else _npu_reasons(profile)
    capture.explain_absences(
        profile,
        reasons,
        if_empty=say(
            "{capture} holds no results in ASCEND_PROFILER_OUTPUT; wait for the profiler "
            "to finish, or run the framework's offline analyse() on it",
            capture=bundle.key,
        ),
    )
    if any(label.role == Role.COMMUNICATION for label in labels):
        profile.missing.pop("communication", None)  # The events give the collectives.
    return profile


def _read_events(capture: Capture, *, mark_steps: bool) -> tuple[Trace | None, Kernels]:
    parts: tuple[Part, ...] = ("timeline", "operators")
    view = capture.read(r"trace_view\.json(?:\.gz)?", partial(read_view, capture), *parts)
    kernels = capture.read(r"kernel_details\.csv", partial(read_kernel_table, capture), *parts)
    if not view and (exported := capture.read(EVENTS, read_event_database, *parts)):
        view = exported.events.build()
    if not view and not kernels:
        view = capture.read(r"cpu_op_execute_timestamp_\d+\.txt", read_cpu_timestamps, *parts)
    if not kernels or not kernels.events:
        return view, kernels or Kernels()
    if view:
        return merge(view, kernels.events.build()), kernels
    if mark_steps and kernels.steps:
        capture.notes.append(
            say(
                "Steps are derived from kernel_details.csv, each from its first kernel to its "
                "last, so idle time between steps is left out. For the profiler's own figures, "
                "copy step_trace_time.csv too."
            )
        )
        for step, (start, end) in kernels.steps.items():
            label = Label(f"Step#{step}", Role.STEP, "Step")
            kernels.events.add(label, Track("Steps", "From kernels"), start, (end - start) / 1000)
    return kernels.events.build(), kernels


def _is_of_cpu(capture: Capture, trace: Trace | None) -> bool:
    tracks = trace.tracks if trace else []
    of_npu = r"(?:step_trace_time|kernel_details|op_statistic)\.csv|.*\.db"
    if capture.find(of_npu) or any(track.on_device for track in tracks):
        return False
    return bool(capture.find("cpu_op_.*")) or any("CPU OP" in track.process for track in tracks)


def _read_dataset(capture: Capture, path: str) -> list[PipelineStage]:
    rows = capture.rows(
        path,
        text("Operation", required=True),
        text("Stage"),
        number("Occurrences"),
        number("Avg. time (us)"),
        text("Custom Info"),
    )
    return [
        PipelineStage(
            name=name, stage=stage, calls=as_count(calls), mean_us=known(mean), detail=detail
        )
        for name, stage, calls, mean, detail in rows
        if name
    ]


def _cpu_reasons() -> dict[Part, str]:
    return {
        "steps": say(
            "MindSpore's profiler marks no steps on a CPU, even with a schedule. Import the "
            "profiler from tb_plugin_msinsight.collector instead to get them."
        ),
        "communication": say("MindSpore's profiler records no communication on a CPU."),
        "memory": say("MindSpore's profiler records no memory on a CPU."),
    }


def _npu_reasons(profile: Profile) -> dict[Part, str]:
    reasons: dict[Part, str] = {
        "steps": say(
            "The capture has no step_trace_time.csv or analysis.db with steps. Copy all of "
            "ASCEND_PROFILER_OUTPUT, or profile with a schedule and ProfilerActivity.NPU."
        ),
        "operators": say(
            "This rank has no kernel_details.csv, op_statistic.csv or database of kernels. "
            "Copy all of its ASCEND_PROFILER_OUTPUT."
        ),
        "timeline": say(
            "This rank has no trace_view.json, and no kernels with their start times. "
            "Copy all of its ASCEND_PROFILER_OUTPUT."
        ),
        "communication": say(
            "The capture has no collectives in communication.json or analysis.db. They are "
            "recorded from profiler_level Level1, in a job with several ranks."
        ),
    }
    if profile.framework == "mindspore":
        reasons["pipeline"] = say(
            "The capture has no dataset.csv. Profile with data_process=True and without a "
            "schedule, which switches it off."
        )
    return reasons
