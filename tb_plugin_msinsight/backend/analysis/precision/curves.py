"""The first step at which two runs' scalars part."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.attempts import split_attempts
from tb_plugin_msinsight.backend.analysis.sweep.metrics import measures_the_machine
from tb_plugin_msinsight.model import Series
from tb_plugin_msinsight.model.tags import loss_tag

TOLERANCE = 1e-5
"""Relative to the larger of two values."""


@dataclass(frozen=True)
class Point:
    """One scalar at one step, in both runs."""

    tag: str
    step: int
    a: float
    b: float


@dataclass
class CurveComparison:
    compared: int = 0
    """Tags that have a step in common."""
    partings: list[Point] = field(default_factory=list)
    """Each tag's first difference: the earliest first, and within a step the loss."""
    nonfinite: list[Point] = field(default_factory=list)
    """Each tag's first value that is not finite on either side, in the same order."""
    uneven: list[str] = field(default_factory=list)
    """Tags of which one run has steps that the other lacks."""
    only_in_a: list[str] = field(default_factory=list)
    only_in_b: list[str] = field(default_factory=list)


def compare_curves(
    a: Mapping[str, Series],
    b: Mapping[str, Series],
    tolerance: float = TOLERANCE,
    step: int | None = None,
) -> CurveComparison:
    """Leaves out times and the machine's load, which no two runs share."""
    tags_a, tags_b = ({tag for tag in side if not measures_the_machine(tag)} for side in (a, b))
    found = CurveComparison(only_in_a=sorted(tags_a - tags_b), only_in_b=sorted(tags_b - tags_a))
    for tag in sorted(tags_a & tags_b):
        (steps_a, x), (steps_b, y) = _last_values(a[tag], step), _last_values(b[tag], step)
        steps, in_a, in_b = np.intersect1d(
            steps_a, steps_b, assume_unique=True, return_indices=True
        )
        found.compared += bool(len(steps))
        if len(steps) < max(len(steps_a), len(steps_b)):
            found.uneven.append(tag)
        x, y = x[in_a], y[in_b]
        finite = np.isfinite(x) & np.isfinite(y)
        with np.errstate(invalid="ignore", over="ignore"):
            close = finite & (np.abs(x - y) <= tolerance * np.maximum(np.abs(x), np.abs(y)))
        same = close | (x == y) | (np.isnan(x) & np.isnan(y))
        for fine, points in ((same, found.partings), (finite, found.nonfinite)):
            if not fine.all():
                at = int(fine.argmin())
                points.append(Point(tag, int(steps[at]), float(x[at]), float(y[at])))
    loss = loss_tag(sorted(tags_a & tags_b))
    for points in (found.partings, found.nonfinite):
        points.sort(key=lambda point: (point.step, point.tag != loss))
    return found


def _last_values(series: Series, only: int | None) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """One value for each step, of the last attempt."""
    current = split_attempts(series).current
    steps, values = series.steps[current], series.values[current]
    kept = np.ones(len(steps), np.bool_) if only is None else steps == only
    kept[:-1] &= steps[1:] != steps[:-1]
    with np.errstate(invalid="ignore"):
        return steps[kept], values[kept].astype(np.float64)
