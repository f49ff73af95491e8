"""The time during which at least one of some events runs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.steps.nesting import Mask, blocks
from tb_plugin_msinsight.model.trace import Trace

Times = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Cover:
    """Intervals that do not touch, in order."""

    starts: Times
    ends: Times

    @classmethod
    def merged(cls, starts: Times, ends: Times) -> "Cover":
        """The union of intervals that are ordered by start."""
        if not len(starts):
            return cls(starts, ends)
        reach = np.maximum.accumulate(ends)
        gaps = starts[1:] > reach[:-1]
        return cls(starts[np.r_[True, gaps]], reach[np.r_[gaps, True]])

    @classmethod
    def of(cls, trace: Trace, chosen: Mask) -> "Cover":
        parts = [cls(np.empty(0), np.empty(0))]
        for block in blocks(len(trace)):
            starts = trace.starts[block][chosen[block]]
            parts.append(cls.merged(starts, starts + trace.durations[block][chosen[block]]))
        return cls.merged(
            np.concatenate([part.starts for part in parts]),
            np.concatenate([part.ends for part in parts]),
        )

    def length(self) -> float:
        return float((self.ends - self.starts).sum())

    def within(self, starts: Times, ends: Times) -> Times:
        """How much of each window is covered."""
        if not len(self.starts):
            return np.zeros(len(starts))
        totals = np.cumsum(self.ends - self.starts)

        def until(times: Times) -> Times:
            last = np.searchsorted(self.starts, times, "right") - 1
            return np.where(last < 0, 0, totals[last] - np.maximum(self.ends[last] - times, 0))

        covered: Times = np.clip(until(ends) - until(starts), 0, ends - starts)
        return covered


def holding(starts: Times, ends: Times, times: Times) -> NDArray[np.intp]:
    """Which of some ordered windows each time lies in, or -1."""
    if not len(starts):
        return np.full(len(times), -1, np.intp)
    last = np.searchsorted(starts, times, "right") - 1
    return np.where(times < ends[last], last, -1)
