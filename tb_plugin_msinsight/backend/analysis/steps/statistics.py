"""What a rank's steps are like: their layers, the typical one, and those that are not typical."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model.profile import STACKS, Steps

Mask = NDArray[np.bool_]

NOISE_US = 1000.0
"""An operating system's scheduler alone moves a step by this much."""
TIME_SLICE_US = 4000.0
"""Ranks that share a CPU wait this long for each other merely by taking turns."""

_MAD_TO_SIGMA = 1.4826
_STUB_SHARE = 0.1
_IDLE_SHARE = 0.001
_MOST_WARMUP_STEPS = 10
_FEWEST_FOR_OUTLIERS = 5
_RARE_SHARE = 0.02


@dataclass(frozen=True, eq=False, kw_only=True)
class StepStatistics:
    """The masks have one entry for each step. The figures are NaN where no step has a duration."""

    stubs: Mask
    """What was left of a step when the profiler stopped."""
    warmup: Mask
    """The slow steps at the start."""
    outliers: Mask
    """Later steps that are much slower than the typical one."""
    steady: Mask
    """All but stubs and warm-up. The figures below are of these."""
    usual: Mask
    """The steady steps less the few worst outliers, so that a stall counts only if it recurs."""
    typical_us: float
    """The median."""
    spread_us: float
    """A standard deviation that outliers do not move."""
    mean_us: float
    p10_us: float
    p90_us: float
    shortest_us: float
    longest_us: float


_known: WeakKeyDictionary[Steps, StepStatistics] = WeakKeyDictionary()


def has_column(steps: Steps, column: str) -> bool:
    """Whether at least half of the steps state it."""
    values = steps.columns.get(column)
    return values is not None and 2 * int(np.isfinite(values).sum()) >= max(len(steps), 1)


def stack_of(steps: Steps) -> tuple[str, ...]:
    """The first of STACKS that these steps have, or () if only durations are known."""
    known = {name for name in steps.columns if has_column(steps, name)}
    return next((stack for stack in STACKS if known.issuperset(stack)), ())


def step_statistics(steps: Steps) -> StepStatistics:
    if (known := _known.get(steps)) is None:
        known = _known[steps] = _measure(steps)
    return known


def usual_mean(steps: Steps, column: str) -> float | None:
    """A column's mean over the usual steps. Unlike medians, those of a stack add up to the step."""
    if column not in steps.columns:
        return None
    values = steps.columns[column][step_statistics(steps).usual]
    values = values[np.isfinite(values)]
    return float(values.mean()) if len(values) else None


def _measure(steps: Steps) -> StepStatistics:
    durations = steps.columns.get("duration_us", np.full(len(steps), np.nan))
    timed = np.isfinite(durations) & (durations >= 0)
    stubs = _stubs(steps, durations, timed)
    warmup = _warmup(durations, timed & ~stubs)
    steady = timed & ~stubs & ~warmup
    values = durations[steady] if steady.any() else np.array([np.nan])
    typical, spread = _centre(values)
    outliers = np.zeros(len(steps), bool)
    if len(values) >= _FEWEST_FOR_OUTLIERS:
        outliers = steady & (durations > typical + max(typical / 2, 6 * spread, NOISE_US))
    rows = np.flatnonzero(outliers)
    usual = steady.copy()
    usual[rows[np.argsort(-durations[rows])[: max(1, int(_RARE_SHARE * len(values)))]]] = False
    shortest, p10, p90, longest = np.percentile(values, [0, 10, 90, 100]).tolist()
    return StepStatistics(
        stubs=stubs,
        warmup=warmup,
        outliers=outliers,
        steady=steady,
        usual=usual,
        typical_us=typical,
        spread_us=spread,
        mean_us=float(values.mean()),
        p10_us=p10,
        p90_us=p90,
        shortest_us=shortest,
        longest_us=longest,
    )


def _centre(values: NDArray[np.float64]) -> tuple[float, float]:
    median = float(np.median(values))
    return median, _MAD_TO_SIGMA * float(np.median(np.abs(values - median)))


def _stubs(steps: Steps, durations: NDArray[np.float64], timed: Mask) -> Mask:
    """Only the last step of a window of consecutive steps can be one."""
    last = np.ones(len(steps), bool)
    last[:-1] = np.diff(steps.numbers) != 1
    whole = durations[timed & ~last]
    if not len(whole):
        return np.zeros(len(steps), bool)
    reference = float(np.percentile(whole, 50, method="lower"))
    stubs: Mask = last & timed & (durations < _STUB_SHARE * reference)
    work = steps.columns.get("launched_compute_us", steps.columns.get("compute_us"))
    if len(whole) == 1:
        # The other step may be a warm-up, beside which any real step looks like a stub.
        stubs &= durations < NOISE_US if work is None else ~(work > _STUB_SHARE * durations)
    if work is not None:
        # What follows a loop can take long, as a loader's workers shut down, but does no work.
        stubs |= last & timed & (work < _IDLE_SHARE * np.min(work[timed & ~last]))
    return stubs


def _warmup(durations: NDArray[np.float64], real: Mask) -> Mask:
    warmup = np.zeros(len(durations), bool)
    rows = np.flatnonzero(real)
    if len(rows) < 2:
        return warmup
    typical, spread = _centre(durations[rows[1:]])
    # Fewer than three later steps say nothing about the spread, so the margin is wider.
    margin = max(typical / 4 if len(rows) > 3 else typical, 5 * spread, NOISE_US)
    leading = rows[: min(_MOST_WARMUP_STEPS, len(rows) // 2)]
    warmup[leading] = np.logical_and.accumulate(durations[leading] > typical + margin)
    return warmup
