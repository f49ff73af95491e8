"""Which trials a model may learn from, and their scores on a scale that it can fit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model.sweep import Goal, Study

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

Z90 = 1.645
"""Nine in ten normal values lie within so many deviations of their mean."""
_LARGEST = 1e150
_FAILURE_MARGIN = 0.15


def evidence(study: Study) -> tuple[Rows, Floats]:
    """The trials that finished with the metric or diverged, and their scores: NaN if diverged."""
    diverged = np.array([trial.status == "diverged" for trial in study.trials], dtype=bool)
    finished = np.array([trial.status == "ok" for trial in study.trials], dtype=bool)
    rows = np.flatnonzero(diverged | (finished & ~np.isnan(study.scores)))
    return rows, np.where(finished & np.isfinite(study.scores), study.scores, np.nan)[rows]


@dataclass(frozen=True)
class CostScale:
    """Turns scores into costs, of which lower is better, and back.

    It is nearly linear among ordinary scores and squeezes the tails, so that one loss of 1e30
    does not hide every other difference.
    """

    sign: int
    centre: float
    spread: float
    worst: float
    """The worst finite score, times `sign`."""

    @classmethod
    def of(cls, scores: Floats, goal: Goal) -> "CostScale":
        """At least one score must be finite."""
        sign = 1 if goal == "min" else -1
        losses = np.clip(sign * scores[np.isfinite(scores)], -_LARGEST, _LARGEST)
        good, centre = np.quantile(losses, [0.1, 0.5], method="lower")
        gaps = np.abs(losses[losses != centre] - centre)
        spread = centre - good or (np.quantile(gaps, 0.25, method="lower") if gaps.size else 1.0)
        return cls(sign, float(centre), max(1.5 * float(spread), 1 / _LARGEST), float(losses.max()))

    def costs(self, scores: Floats) -> Floats:
        """A score that is not finite is a failure, which costs a little more than the worst."""
        finite = np.isfinite(scores)
        losses = np.clip(self.sign * scores, -_LARGEST, _LARGEST)
        costs: Floats = 2 * np.arcsinh(np.arcsinh((losses - self.centre) / self.spread) / 2)
        costs[~finite] = costs[finite].max() + (_FAILURE_MARGIN * np.ptp(costs[finite]) or 1.0)
        return costs

    def scores(self, costs: Floats) -> Floats:
        """In the metric's units, and no worse than the worst score that was seen."""
        with np.errstate(over="ignore"):
            losses = self.centre + self.spread * np.sinh(2 * np.sinh(costs / 2))
        scores: Floats = self.sign * np.clip(losses, -_LARGEST, self.worst)
        return scores
