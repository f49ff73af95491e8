"""Which steps are recorded."""

import math
from dataclasses import dataclass

from tb_plugin_msinsight.collector.values import as_count

Gaps = tuple[tuple[float, int], ...]
"""Pairs of an age in steps, and the gap between records while the run is younger than that."""

_TOTALS: Gaps = ((10, 1), (1_000, 10), (math.inf, 100))
_LAYERS: Gaps = ((10, 1), (1_000, 10), (10_000, 100), (math.inf, 1_000))
_HISTOGRAMS: Gaps = ((10, 5), (1_000, 100), (10_000, 1_000), (math.inf, 10_000))


class Cadence:
    """The first step, then round numbers. A step that is missed passes its turn to the next."""

    def __init__(self, start: int, every: int | None, default: Gaps) -> None:
        self._start = start
        self._gaps: Gaps = default if every is None else ((math.inf, every),)
        self._next = math.inf if every == 0 else start + 1

    def due(self, step: int) -> bool:
        return step >= self._next

    def served(self, step: int) -> None:
        if self.due(step):
            gap = next(gap for age, gap in self._gaps if step - self._start < age)
            self._next = (step // gap + 1) * gap


@dataclass(frozen=True)
class Cadences:
    totals: Cadence
    layers: Cadence
    histograms: Cadence

    @classmethod
    def of(cls, start: int, every: int | None, histograms_every: int | None) -> "Cadences":
        if every is not None:
            every = as_count(every, "every", least=0)
        if histograms_every is not None:
            histograms_every = as_count(histograms_every, "histograms_every", least=0)
        return cls(
            Cadence(start, every, _TOTALS),
            Cadence(start, every, _LAYERS),
            Cadence(start, histograms_every, _HISTOGRAMS),
        )
