"""Each parameter's gradient and weight over time, from norms or from histograms."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from statistics import median
from typing import Literal, NamedTuple

import numpy as np

from tb_plugin_msinsight.backend.analysis.attempts import split_attempts
from tb_plugin_msinsight.model import Histogram, InsightError, Series, Timeline

Quantity = Literal["gradient", "weight"]

RECENT = 3
"""So many records in a row make a state, where one would be an accident."""

_GRADIENT = r"grad(?:ient)?s?"
_WEIGHT = r"(?:weights?|param(?:eter)?s?)"
_NORM = r"[_ -]?(?:(?:l?[\d.]+|inf)_)?norms?"
_NORM_TAGS: tuple[tuple[Quantity, str], ...] = (
    ("gradient", rf"(?:.*/)?{_GRADIENT}{_NORM}/(.+?)(?:_step)?"),
    ("gradient", r"grad_(?:[\d.]+|inf)_norm_(.+?)(?:_step)?"),
    ("weight", rf"(?:.*/)?{_WEIGHT}{_NORM}/(.+)"),
)
_HISTOGRAM_TAGS: tuple[tuple[Quantity, str], ...] = (
    ("gradient", rf"{_GRADIENT}[/.](.+?)(?:/auto)?"),
    ("gradient", rf"(.+?)[/._]{_GRADIENT}(?:/histogram|/auto)?"),
    ("weight", rf"{_WEIGHT}/(.+)"),
    ("weight", r"(.+)/auto"),
    ("weight", r"(.*(?:weight|kernel|bias|gamma|beta|embeddings)(?:[_:]0)?)(?:/histogram|/data)?"),
)
_NO_PARAMETER = re.compile(
    r"^(?:total|global|all|max|min|mean|avg|learning_rate)$|_epoch$|running_|moving_|"
    r"num_batches|global_step|^(?:moments?\d?|accum|adam_[mv])\.",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"bias|beta|(?:^|[./_])b\d*$", re.IGNORECASE)


@lru_cache(maxsize=1 << 14)
def parameter_of(tag: str, histogram: bool) -> tuple[Quantity, str] | None:
    """What the tag measures, and of which parameter. Buffers and totals are none."""
    for quantity, pattern in _HISTOGRAM_TAGS if histogram else _NORM_TAGS:
        if found := re.fullmatch(pattern, tag, re.IGNORECASE):
            return None if _NO_PARAMETER.search(found[1]) else (quantity, found[1])
    return None


class Reading(NamedTuple):
    size: float
    """A norm, or a histogram's largest magnitude. NaN if any value is not finite."""
    fingerprint: Hashable


Readings = dict[tuple[int, float], Reading]
"""By position and wall time."""


class Track:
    """A tag's last attempt, up to its last finite record. A histogram is read only if asked for."""

    def __init__(
        self,
        name: str,
        tag: str,
        timeline: Timeline,
        histograms: Sequence[Histogram] = (),
        earlier: "Track | None" = None,
    ) -> None:
        self.name, self.tag, self.timeline = name, tag, timeline
        self.is_norm = isinstance(timeline, Series)
        self.is_offset = bool(_OFFSET.search(name))
        """Biases start at zero, and before a normalisation they rightly get no gradient."""
        self._histograms = histograms
        self._known: Readings = earlier._known if earlier and len(earlier._known) < 64 else {}
        current = split_attempts(timeline).current
        steps = timeline.steps[current]
        self._positions: Sequence[int] = range(len(timeline))
        if not isinstance(current, slice) or not (steps[1:] > steps[:-1]).all():
            last_of_step = np.append(steps[1:] != steps[:-1], True)[: len(steps)]
            self._positions = np.arange(len(timeline))[current][last_of_step].tolist()
        self.count = len(self._positions)
        self.broken = bool(self.count) and math.isnan(self.size(self.count - 1))
        """Whether it ends non-finite."""
        if self.broken:
            self.count = self.onset(lambda reading: math.isnan(reading.size))

    def step(self, index: int) -> int:
        return int(self.timeline.steps[self._positions[index]])

    @property
    def last_step(self) -> int:
        return self.step(self.count - 1)

    def size(self, index: int) -> float:
        return self.read(index).size

    def read(self, index: int) -> Reading:
        position = self._positions[index]
        if isinstance(self.timeline, Series):
            value = abs(self.timeline.values.item(position))
            return Reading(value if math.isfinite(value) else math.nan, value)
        key = position, self.timeline.wall_times.item(position)
        if key not in self._known:
            try:
                self._known[key] = _reading(self._histograms[position])
            except InsightError:  # The file has changed under us.
                return Reading(math.nan, object())
        return self._known[key]

    def recent(self) -> list[Reading]:
        return [self.read(index) for index in range(max(0, self.count - RECENT), self.count)]

    @property
    def start(self) -> float:
        """The first size, or the usual one of the first few where there are many."""
        return median(map(self.size, range(RECENT if self.count >= 8 * RECENT else 1)))

    @property
    def end(self) -> float:
        """The usual recent size, or the last one before it stopped being finite."""
        sizes = [reading.size for reading in self.recent()]
        return sizes[-1] if self.broken else median(sizes)

    def onset(self, holds: Callable[[Reading], bool]) -> int:
        """Where the state in which it ends began, by bisection."""
        found = bisect_left(range(self.count), True, key=lambda index: holds(self.read(index)))
        return min(found, self.count - 1)


def _reading(histogram: Histogram) -> Reading:
    size = max(abs(histogram.min), abs(histogram.max))
    if histogram.nan_count or histogram.pos_inf_count or histogram.neg_inf_count:
        size = math.nan
    fingerprint = histogram.min, histogram.max, histogram.sum, hash(histogram.counts.tobytes())
    return Reading(size if math.isfinite(size) else math.nan, fingerprint)
