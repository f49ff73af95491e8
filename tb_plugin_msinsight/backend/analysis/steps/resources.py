"""A rank's wait for data, and its memory over a stretch of time."""

from dataclasses import dataclass, replace

import numpy as np

from tb_plugin_msinsight.backend.analysis.steps.bars import (
    Floats,
    Integers,
    largest_in_runs,
    run_starts,
    with_nulls,
)
from tb_plugin_msinsight.backend.analysis.steps.statistics import has_column, step_statistics
from tb_plugin_msinsight.model.profile import Memory, Steps

_PAUSE_STEPS = 10
"""A pause as long as so many steps would squeeze those around it into slivers."""


@dataclass(frozen=True, kw_only=True)
class DataWait:
    step: int | None
    """None for the usual steps."""
    mean_us: float
    longest_us: float
    share: float


@dataclass(frozen=True, kw_only=True)
class Peak:
    bytes: float
    time_us: float
    step: int | None


@dataclass(frozen=True, kw_only=True)
class Stretch:
    """Steps that were recorded without a long pause, as one cycle of a profiler's schedule."""

    first: int
    last: int
    range: tuple[float, float]


@dataclass(frozen=True, eq=False, kw_only=True)
class MemoryCurve:
    """A value holds until the next."""

    times_us: Floats
    allocated: list[float | None]
    reserved: list[float | None]
    range: tuple[float, float]
    extent: tuple[float, float]
    """All that was recorded, or the stretch that holds `range`."""
    stretches: list[Stretch]
    """Empty unless there are several."""
    capacity: float | None
    peak: Peak | None
    """Of what was allocated within `range`."""
    peak_reserved: float | None


def data_wait(steps: Steps, step: int | None = None) -> DataWait | None:
    """Of the given step; of the usual ones where there is no such step."""
    if not has_column(steps, "data_us"):
        return None
    waits, durations = steps.columns["data_us"], steps.columns["duration_us"]
    statistics = step_statistics(steps)
    known = np.isfinite(waits + durations)
    rows = known & (steps.numbers == step) if step is not None else np.zeros(len(steps), bool)
    searched = rows
    if not rows.any():
        step, rows, searched = None, known & statistics.usual, known & statistics.steady
    if not rows.any():
        return None
    whole = float(durations[rows].sum())
    return DataWait(
        step=step,
        mean_us=float(waits[rows].mean()),
        longest_us=float(waits[searched].max()),
        share=float(waits[rows].sum()) / whole if whole > 0 else 0.0,
    )


def memory_curve(
    memory: Memory, steps: Steps | None, window: tuple[float, float] | None, runs: int
) -> MemoryCurve:
    """Keeps the highest and the lowest of both curves in each of so many runs of samples.

    Without a window, it covers the stretch that holds the peak.
    """
    times = memory.times_us
    extent = (float(times[0]), float(times[-1])) if len(times) else (0.0, 0.0)
    stretches = _stretches(steps) if steps and len(times) else []
    if stretches:
        middle = sum(window) / 2 if window else times[_highest(memory.allocated) or 0]
        extent = min(stretches, key=lambda s: max(s.range[0] - middle, middle - s.range[1])).range
    extent = (extent[0], max(extent[1], extent[0] + 1))
    start, end = window or extent
    # The sample before the window says what is held as it opens.
    first = max(0, int(np.searchsorted(times, start, "left")) - 1)
    rows = slice(first, int(np.searchsorted(times, end, "right")))
    times = np.maximum(times[rows], start)
    allocated, reserved = memory.allocated[rows], memory.reserved[rows]
    kept = _extremes(allocated, reserved, runs)
    peak = None
    if (at := _highest(allocated)) is not None:
        when = float(times[at])
        peak = Peak(bytes=float(allocated[at]), time_us=when, step=_step_at(steps, when))
    return MemoryCurve(
        times_us=times[kept],
        allocated=with_nulls(allocated[kept]),
        reserved=with_nulls(reserved[kept]),
        range=(start, end),
        extent=extent,
        stretches=stretches,
        capacity=memory.capacity,
        peak=peak,
        peak_reserved=None if (at := _highest(reserved)) is None else float(reserved[at]),
    )


def thinned(memory: Memory, runs: int) -> Memory:
    """With the same peaks, in at most four samples for each of so many runs."""
    kept = _extremes(memory.allocated, memory.reserved, runs)
    return replace(
        memory,
        times_us=memory.times_us[kept],
        allocated=memory.allocated[kept],
        reserved=memory.reserved[kept],
    )


def _extremes(allocated: Floats, reserved: Floats, runs: int) -> Integers:
    every = np.arange(len(allocated))
    if len(every) <= 4 * runs:
        return every
    starts = run_starts(len(every), runs)
    curves = (allocated, -allocated, reserved, -reserved)
    extremes = [largest_in_runs(curve, starts) for curve in curves]
    return np.unique(np.concatenate([every[[0, -1]], *extremes]))


def _stretches(steps: Steps) -> list[Stretch]:
    if "start_us" not in steps.columns:
        return []
    starts = steps.columns["start_us"]
    ends = starts + steps.columns["duration_us"]
    pauses = starts[1:] - ends[:-1] > _PAUSE_STEPS * step_statistics(steps).typical_us
    if not pauses.any() or not np.isfinite(ends).all():
        return []
    return [
        Stretch(
            first=int(steps.numbers[rows[0]]),
            last=int(steps.numbers[rows[-1]]),
            range=(float(starts[rows[0]]), float(ends[rows[-1]])),
        )
        for rows in np.split(np.arange(len(steps)), np.flatnonzero(pauses) + 1)
    ]


def _highest(values: Floats) -> int | None:
    known = np.isfinite(values)
    return int(np.where(known, values, -np.inf).argmax()) if known.any() else None


def _step_at(steps: Steps | None, time_us: float) -> int | None:
    if not steps or steps.whole_capture or "start_us" not in steps.columns:
        return None
    since = time_us - steps.columns["start_us"]
    rows = np.flatnonzero((since >= 0) & (since <= steps.columns["duration_us"]))
    return int(steps.numbers[rows[-1]]) if len(rows) else None
