"""One axis of a search, and how its values become numbers that a model can measure between."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tb_plugin_msinsight.backend.analysis.sweep.evidence import Floats
from tb_plugin_msinsight.backend.analysis.sweep.factors import is_number


@dataclass(frozen=True)
class Dimension:
    """The bounds are inclusive. With `choices` the value is one of them, and bounds are unused.

    A *code* is a value as a float: the number itself, or a choice's place; NaN if it is missing.
    A *position* runs from 0 to 1 along the axis.
    """

    name: str
    low: float = 0.0
    high: float = 1.0
    log: bool = False
    integer: bool = False
    choices: tuple[Any, ...] = ()

    @cached_property
    def _ordered(self) -> bool:
        return all(is_number(choice) for choice in self.choices)

    @cached_property
    def _choices(self) -> list[Any]:
        return sorted(self.choices) if self._ordered else list(self.choices)

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """Whole numbers at the bounds get as much room as the others."""
        if self.choices:
            return -0.5, len(self.choices) - 0.5
        room = 0.49 if self.integer else 0.0
        low, high = self.low - room, self.high + room
        return (math.log(low), math.log(high)) if self._logarithmic else (low, high)

    @property
    def _logarithmic(self) -> bool:
        return self.log and not self.choices and self.low >= (1 if self.integer else 1e-300)

    def code(self, value: Any) -> float:
        if not self._ordered:
            return self._choices.index(value) if value in self._choices else math.nan
        if not is_number(value):
            return math.nan
        if self.choices:
            return float(np.argmin([abs(value - choice) for choice in self._choices]))
        return float(value)

    def value(self, code: float) -> Any:
        if self.choices:
            return self._choices[int(code)]
        return int(code) if self.integer else float(code)

    def positions(self, codes: Floats) -> Floats:
        """A missing value lies in the middle, and one far outside the bounds is drawn in."""
        start, end = self._ends
        along = np.log(np.maximum(codes, 1e-300)) if self._logarithmic else codes
        return np.clip(np.nan_to_num((along - start) / (end - start or 1), nan=0.5), -1, 2)

    def codes(self, positions: Floats) -> Floats:
        """The nearest allowed values, with no more digits than tell them apart."""
        start, end = self._ends
        along = start + np.clip(positions, 0, 1) * (end - start)
        if self.choices:
            return np.clip(along.round(), 0, len(self.choices) - 1)
        numbers = np.exp(along) if self._logarithmic else along
        if self.integer:
            return np.clip(numbers.round(), math.ceil(self.low), math.floor(self.high))
        size = (
            numbers * min(end - start, 9) if self._logarithmic else np.full_like(along, end - start)
        )
        places = 3 - np.floor(np.log10(np.maximum(size, 1e-300))).astype(int)
        rounded = [round(n, p) for n, p in zip(numbers.tolist(), places.tolist(), strict=True)]
        allowed: Floats = np.clip(rounded, self.low, self.high)
        return allowed

    def features(self, codes: Floats) -> Floats:
        """One column if the values have an order, else one for each choice."""
        if self._ordered or len(self.choices) <= 2:
            return self.positions(codes)[:, None]
        return 0.5 * np.equal.outer(codes, np.arange(len(self.choices))).astype(np.float64)
