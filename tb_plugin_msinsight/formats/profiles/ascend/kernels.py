"""The device's tasks from the kernel table or the database, and the latter's host events."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tb_plugin_msinsight.formats.profiles.ascend import labels
from tb_plugin_msinsight.formats.profiles.ascend.database import Database, open_database, whole_ns
from tb_plugin_msinsight.formats.profiles.capture import Capture, as_count, known
from tb_plugin_msinsight.formats.profiles.mindspore_tables import is_collective, operator_total
from tb_plugin_msinsight.formats.profiles.tables import clock, figure, number, text
from tb_plugin_msinsight.formats.profiles.tracebuilder import TraceBuilder
from tb_plugin_msinsight.model.profile import OperatorTotal
from tb_plugin_msinsight.model.trace import Label, Role, Track

_API_CATEGORIES = {50001: "cpu_op", 50002: "queue", 50003: "python_function"}


@dataclass
class Kernels:
    events: TraceBuilder = field(default_factory=TraceBuilder)
    steps: dict[int, tuple[int, int]] = field(default_factory=dict)
    """When each step's first task began and its last ended, in nanoseconds."""
    totals: list[OperatorTotal] = field(default_factory=list)
    """Given instead of events where the table's timestamps are lost."""

    def __bool__(self) -> bool:
        return bool(self.events or self.totals)


def read_kernel_table(capture: Capture, path: str) -> Kernels:
    rows = capture.rows(
        path,
        text("Name", "Op Name", required=True),
        figure("Duration(us)", "Task Duration(us)"),
        clock("Start Time(us)", "Task Start Time(us)"),
        text("Type", "OP Type"),
        text("Accelerator Core", "Task Type"),
        text("Input Shapes"),
        number("Step Id"),
        number("Stream ID"),
    )
    kernels, label_of, stream_of = Kernels(), cache(labels.kernel_label), cache(_stream)
    sums: dict[Label, tuple[int, float, float]] = {}
    untimed = 0
    for name, duration, start, kind, core, shapes, step, stream in rows:
        if not (name or kind) or not 0 <= duration < 1e12:
            continue
        label = label_of(name or kind, kind, core, shapes)
        if computes := label.role == Role.KERNEL:
            calls, total, longest = sums.get(label, (0, 0.0, 0.0))
            sums[label] = calls + 1, total + duration, max(longest, duration)
        if start is None:
            untimed += 1
            continue
        track = stream_of(as_count(stream)) if computes else labels.COLLECTIVES
        kernels.events.add(label, track, start, duration)
        if (step := as_count(step)) is not None:
            end = start + round(duration * 1000)
            first, last = kernels.steps.get(step, (start, end))
            kernels.steps[step] = min(first, start), max(last, end)
    if untimed:
        kernels.totals = [operator_total(label, *figures) for label, figures in sums.items()]
    return kernels


def read_statistics(capture: Capture, path: str) -> list[OperatorTotal]:
    rows = capture.rows(
        path,
        text("OP Type", required=True),
        text("Core Type"),
        number("Count"),
        figure("Total Time(us)"),
        number("Max Time(us)"),
    )
    return [
        operator_total(Label(kind, Role.KERNEL, kind, core=core.upper()), calls, total, known(most))
        for kind, core, calls, total, most in rows
        if kind and total >= 0 and not is_collective(kind)
    ]


def read_event_database(path: str) -> Kernels:
    kernels = Kernels()
    with open_database(path) as database:
        names = database.strings()
        launchers = _add_host(database, names, kernels.events)

        def link(connection: Any) -> int:
            return launchers.get(connection, _correlation(connection, 0))

        label_of, stream_of = cache(labels.kernel_label), cache(_stream)
        described = database.rows(
            "COMPUTE_TASK_INFO", "globalTaskId", "name", "opType", "taskType", "inputShapes"
        )
        computing = {
            task: label_of(*(names.get(each, "") for each in texts)) for task, *texts in described
        }
        tasks = _spans(database, "TASK", "globalTaskId", "taskType", "streamId", "connectionId")
        for start, duration, task, kind, stream, connection in tasks:
            label = computing.get(task)
            if label is None or label.role != Role.KERNEL:
                label = labels.task_label(names.get(kind, "Task"))
            kernels.events.add(label, stream_of(stream), start, duration, link(connection))
        collectives = _spans(database, "COMMUNICATION_OP", "opName", "connectionId")
        for start, duration, name, connection in collectives:
            label = labels.kernel_label(names.get(name, "Collective"), "", "HCCL")
            kernels.events.add(label, labels.COLLECTIVES, start, duration, link(connection))
    return kernels


def _add_host(database: Database, names: dict[Any, str], events: TraceBuilder) -> dict[Any, int]:
    """Gives the correlation of the framework's operator behind each of the runtime's calls."""
    label_of, thread_of = cache(labels.host_label), cache(_thread)
    operators, marked = set(), False
    calls = _spans(
        database, "PYTORCH_API", "globalTid", "name", "type", "inputShapes", "connectionId"
    )
    for start, duration, thread, name, kind, shapes, key in calls:
        cat = _API_CATEGORIES.get(kind, "user_annotation")
        if label := label_of(cat, names.get(name, ""), names.get(shapes, "")):
            correlation = _correlation(key, 1) if cat == "cpu_op" else -1
            events.add(label, thread_of("Python", thread), start, duration, correlation)
            operators.add(correlation)
            marked = marked or label.role == Role.STEP
    if not marked:
        for start, duration, step in _spans(database, "STEP_TIME", "id"):
            name = f"ProfilerStep#{step}"
            events.add(Label(name, Role.STEP, name), Track("Host", "Steps"), start, duration)
    calls = _spans(database, "CANN_API", "globalTid", "name", "connectionId")
    for start, duration, thread, name, connection in calls:
        label = labels.runtime_label(names.get(name, ""))
        events.add(label, thread_of("CANN", thread), start, duration, _correlation(connection, 0))
    links = database.rows("CONNECTION_IDS", "id", "connectionId")
    return {to: _correlation(key, 1) for key, to in links if _correlation(key, 1) in operators}


def _spans(database: Database, table: str, *columns: str) -> Iterator[tuple[Any, ...]]:
    for begun, ended, *rest in database.rows(table, "startNs", "endNs", *columns):
        start, end = whole_ns(begun), whole_ns(ended)
        if start is not None and end is not None and end >= start:
            yield start, (end - start) / 1000, *rest


def _correlation(key: Any, side: int) -> int:
    """The runtime and the framework number their calls apart: even and odd here."""
    count = as_count(key)
    return -1 if count is None else 2 * count + side


def _stream(stream: Any) -> Track:
    return Track(labels.HARDWARE, "Kernels" if stream is None else f"Stream {stream}", True)


def _thread(process: str, thread: Any) -> Track:
    return Track(process, f"Thread {(whole_ns(thread) or 0) & 0xFFFFFFFF}")
