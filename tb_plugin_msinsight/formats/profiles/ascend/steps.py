"""The profiler's own split of each step, placed on the trace's clock."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tb_plugin_msinsight.formats.profiles.ascend.database import SUMMARIES, open_database
from tb_plugin_msinsight.formats.profiles.capture import Capture, as_count, as_float
from tb_plugin_msinsight.formats.profiles.tables import figure, number
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Steps
from tb_plugin_msinsight.model.trace import Role, Trace

_STACK = {
    "compute_us": "Computing",
    "communication_us": "Communication(Not Overlapped)",
    "free_us": "Free",
}
_COLUMNS = {
    **_STACK,
    "overlapped_us": "Overlapped",
    "stage_us": "Stage",
    "preparing_us": "Preparing",
}


def read_steps(capture: Capture) -> Steps | None:
    def table(path: str) -> Steps | None:
        columns = [(figure if key in _STACK else number)(name) for key, name in _COLUMNS.items()]
        return _steps(capture.rows(path, number("Step"), *columns))

    def database(path: str) -> Steps | None:
        with open_database(path) as source:
            return _steps(source.rows("StepTraceTime", "step", *_COLUMNS.values()))

    return capture.read(r"step_trace_time\.csv", table, "steps") or capture.read(
        SUMMARIES, database, "steps"
    )


def _steps(rows: Iterable[Sequence[Any]]) -> Steps | None:
    found: dict[int | None, list[float]] = {}
    for step, *cells in rows:
        values = [as_float(cell) for cell in cells]
        if sum(values[:3]) > 0:
            found.setdefault(as_count(step), values)
    if len(found) > 1:
        found.pop(None, None)  # A row of totals that someone added.
    if not found:
        return None
    numbers = sorted(found, key=lambda step: step or 0)
    table = np.array([found[step] for step in numbers]).T
    columns = {k: v for k, v in zip(_COLUMNS, table, strict=True) if not np.isnan(v).all()}
    return Steps(
        np.array([step or 0 for step in numbers], np.int64),
        {"duration_us": table[:3].sum(axis=0), **columns},
        whole_capture=numbers == [None],
    )


def place_steps(
    steps: Steps, trace: Trace | None, spans: dict[int, tuple[int, int]], notes: list[str]
) -> Steps:
    """Adds when the device began each step, and the host's step and wait for data."""
    markers = _markers(trace) if trace else {}
    # MindSpore numbers its one row 0 where nothing marks steps.
    if steps.numbers.tolist() == [0] and 0 not in markers and 0 not in spans:
        steps = replace(steps, whole_capture=True)
    if steps.whole_capture:
        notes.append(
            say(
                "The capture marks no steps, so its one row covers all of it. Give the profiler "
                "a schedule, and call its step() after every training step."
            )
        )
    if not trace:
        return steps
    roles = trace.roles()
    tasks = trace.starts[(roles == Role.KERNEL) | (roles == Role.COMMUNICATION)]
    loads = np.flatnonzero(roles == Role.LOADER)
    load_starts = trace.starts[loads]
    waited = np.concatenate(([0], np.cumsum(trace.durations[loads])))
    leads = np.nan_to_num(steps.columns.get("preparing_us", np.zeros(len(steps))))
    starts, hosts, waits = np.full((3, len(steps)), math.nan)
    for row, step in enumerate(steps.numbers.tolist()):
        if step in markers:
            begin, hosts[row] = markers[step]
            starts[row] = begin + leads[row]
            if len(loads):
                first, stop = np.searchsorted(load_starts, [begin, begin + hosts[row]])
                waits[row] = waited[stop] - waited[first]
        if step in spans:
            starts[row] = (spans[step][0] - trace.origin_ns) / 1000
        elif len(steps) == 1 and len(tasks):
            starts[row] = tasks[0]
    added = {"start_us": starts, "host_step_us": hosts, "data_us": waits}
    added = {name: values for name, values in added.items() if not np.isnan(values).all()}
    return replace(steps, columns={**steps.columns, **added})


def _markers(trace: Trace) -> dict[int | None, tuple[float, float]]:
    return {
        as_count(trace.labels[trace.label_ids[row]].name.rpartition("#")[2]): (
            float(trace.starts[row]),
            float(trace.durations[row]),
        )
        for row in np.flatnonzero(trace.roles() == Role.STEP)
    }
