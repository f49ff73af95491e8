"""What a chart shows of one series: attempts, range, reduction and smoothing put together."""

import math
from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.attempts import Attempts, Index, Restart, split_attempts
from tb_plugin_msinsight.backend.analysis.reduction import nonfinite_kinds, reduce_line
from tb_plugin_msinsight.backend.analysis.smoothing import smooth_at
from tb_plugin_msinsight.model import Series

Axis = Literal["step", "relative", "wall"]

LISTED_RESTARTS = 200


class _Facts:
    """What every query of a series needs."""

    def __init__(self, series: Series) -> None:
        self.attempts = split_attempts(series)
        self.origin = float(np.fmin.reduce(series.wall_times, initial=np.inf))
        self.current_steps = series.steps[self.attempts.current]
        self.current_values = series.values[self.attempts.current]


_known: WeakKeyDictionary[Series, _Facts] = WeakKeyDictionary()
"""A Series is a snapshot, so its facts hold for as long as it lives."""


@dataclass(frozen=True)
class Window:
    """An inclusive range of steps, of seconds since the first record, or of Unix seconds."""

    low: float = -math.inf
    high: float = math.inf
    axis: Axis = "step"
    neighbours: bool = False
    """Whether to add each line's nearest record beyond either end."""


@dataclass(frozen=True)
class Point:
    step: int
    wall_time: float
    value: float
    smoothed: float


@dataclass(frozen=True, eq=False)
class Curve:
    """The arrays are parallel and in file order."""

    steps: NDArray[np.int64]
    values: NDArray[np.floating]
    wall_times: NDArray[np.float64]
    lines: Index
    """0 for the last attempt; for a replaced record, the attempt that wrote it, from 1."""
    smoothed: NDArray[np.float64]
    """Replaced records are not smoothed."""
    total: int
    """The records in the window."""
    exact: bool
    """Whether all of them are here."""
    nonfinite: dict[str, int]
    """How many of them are NaN, Infinity and -Infinity."""
    restarts: tuple[Restart, ...]
    """The latest of the whole series."""
    restart_count: int
    first_wall_time: float | None
    last: Point | None
    """The end of the last attempt, whatever the window."""


@dataclass(frozen=True, eq=False)
class _Part:
    """The current line, or all replaced ones end to end, and where it meets the window."""

    values: NDArray[np.floating]
    inside: Index | slice
    neighbours: Index

    def choose(self, x: NDArray[np.int64], points: int) -> Index:
        picked = reduce_line(x[self.inside], self.values[self.inside], points)
        return np.union1d(_pick(self.inside, picked), self.neighbours)


def build_curve(series: Series, points: int, window: Window, smoothing: float = 0) -> Curve:
    """About `points` records of the window, with every extreme and kind of non-finite value."""
    facts = _known.get(series) or _known.setdefault(series, _Facts(series))
    attempts, origin = facts.attempts, facts.origin
    sides = _sides(series, window, origin)
    current = _part(facts.current_values, attempts.current, None, sides, window.neighbours)
    old = attempts.replaced_records
    replaced = _part(series.values[old], old, attempts.replaced_lines, sides, window.neighbours)
    shown = [part.values[part.inside] for part in (current, replaced)]
    total = len(shown[0]) + len(shown[1])

    for_replaced = _replaced_budget(len(shown[0]), len(shown[1]), points)
    on_current = current.choose(facts.current_steps, points - for_replaced)
    on_replaced = replaced.choose(np.arange(len(replaced.values)), for_replaced)
    if for_replaced < len(shown[1]):
        on_replaced = np.union1d(on_replaced, _line_ends(attempts, replaced, for_replaced // 4))

    end = np.arange(len(current.values) - 1, len(current.values))[: len(current.values)]
    smoothed = smooth_at(current.values, smoothing, np.concatenate((on_current, end)))
    records = np.concatenate(
        (_pick(attempts.current, on_current), attempts.replaced_records[on_replaced])
    )
    lines = np.concatenate((np.zeros_like(on_current), attempts.replaced_lines[on_replaced]))
    by_file = np.argsort(records)
    records = records[by_file]
    return Curve(
        steps=series.steps[records],
        values=series.values[records],
        wall_times=series.wall_times[records],
        lines=lines[by_file],
        smoothed=np.append(smoothed[: len(on_current)], replaced.values[on_replaced])[by_file],
        total=total,
        exact=total <= points,
        nonfinite=_count_nonfinite(shown),
        restarts=attempts.restarts[-LISTED_RESTARTS:],
        restart_count=len(attempts.restarts),
        first_wall_time=origin if len(series) else None,
        last=_point(series, _pick(attempts.current, end)[0], smoothed[-1]) if len(end) else None,
    )


def _pick(records: Index | slice, positions: Index) -> Index:
    return positions + records.start if isinstance(records, slice) else records[positions]


def _point(series: Series, record: int, smoothed: float) -> Point:
    step, time, value = series.steps[record], series.wall_times[record], series.values[record]
    return Point(int(step), float(time), float(value), float(smoothed))


def _part(
    values: NDArray[np.floating],
    records: Index | slice,
    lines: Index | None,
    sides: NDArray[np.int8] | None,
    with_neighbours: bool,
) -> _Part:
    neighbours = np.empty(0, np.intp)
    if sides is None:
        return _Part(values, slice(0, len(values)), neighbours)
    side = sides[records]
    if with_neighbours:
        crossings = np.flatnonzero(side[1:] != side[:-1])
        if lines is not None:
            crossings = crossings[lines[crossings] == lines[crossings + 1]]
        if len(crossings) > 2 * LISTED_RESTARTS:  # countless attempts, or writers taking turns
            crossings = crossings[[0, -1]]
        neighbours = np.union1d(crossings, crossings + 1)
        neighbours = neighbours[side[neighbours] != 0]
    inside = side == 0
    count = int(np.count_nonzero(inside))
    first = int(inside.argmax()) if count else 0
    if inside[first : first + count].all():
        return _Part(values, slice(first, first + count), neighbours)
    return _Part(values, np.flatnonzero(inside), neighbours)


def _sides(series: Series, window: Window, origin: float) -> NDArray[np.int8] | None:
    """For each record: -1 before the window, 0 inside it, 1 after it. None without bounds."""
    if window.low == -math.inf and window.high == math.inf:
        return None
    x = series.steps if window.axis == "step" else series.wall_times
    shifted = x - origin if window.axis == "relative" else x
    return (shifted > window.high).view(np.int8) - (shifted < window.low).view(np.int8)


def _replaced_budget(current: int, replaced: int, points: int) -> int:
    """Their share of the records, from an eighth to a half, and what `current` leaves over."""
    share = points * replaced // max(1, current + replaced)
    return min(replaced, max(min(share, points // 2), points // 8, points - current))


def _line_ends(attempts: Attempts, replaced: _Part, most: int) -> Index:
    """The last record of each replaced line and the first of the next, unless too many."""
    lines = attempts.replaced_lines[replaced.inside]
    ends = np.flatnonzero(lines[1:] != lines[:-1])
    if 2 * len(ends) > most:
        return ends[:0]
    return _pick(replaced.inside, np.concatenate((ends, ends + 1)))


def _count_nonfinite(parts: list[NDArray[np.floating]]) -> dict[str, int]:
    odd = [nonfinite_kinds(values) for values in parts if not np.isfinite(values).all()]
    counts = (sum(int(np.count_nonzero(masks[kind])) for masks in odd) for kind in range(3))
    return dict(zip(("NaN", "Infinity", "-Infinity"), counts, strict=True))
