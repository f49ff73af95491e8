"""Gives each event of a track a row, so that no two events of a row overlap."""

import heapq
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

_DEEPEST_SCAN = 64
"""With more events than this under way at once, rows are only packed, not nested."""


def depths_of(starts_us: NDArray[np.float64], durations: NDArray[np.float64]) -> NDArray[np.int64]:
    """The rows of one track's events, which are in a trace's order. Callees lie below callers."""
    # In whole nanoseconds, or rounding would make neighbours that touch overlap.
    starts = np.rint(starts_us * 1000).astype(np.int64)
    ends = starts + np.maximum(np.rint(durations * 1000).astype(np.int64), 1)
    opens_group = np.concatenate([[True], starts[1:] >= np.maximum.accumulate(ends)[:-1]])
    if opens_group.all():
        return np.zeros(len(starts), np.int64)

    # Where events nest, the row is the number under way. That fails where two then collide.
    depths = np.arange(len(starts)) - np.searchsorted(np.sort(ends), starts, "right")
    order = np.argsort(depths.astype(np.min_scalar_type(depths.max())), kind="stable")
    collides = (np.diff(depths[order]) == 0) & (starts[order[1:]] < ends[order[:-1]])
    bounds = np.append(np.flatnonzero(opens_group), len(starts))
    for group in np.unique(np.searchsorted(bounds, order[1:][collides], "right")).tolist():
        part = slice(bounds[group - 1], bounds[group])
        place = _nest if depths[part].max() < _DEEPEST_SCAN else _pack
        depths[part] = np.fromiter(place(starts[part].data, ends[part].data), np.int64)
    return depths


def _nest(starts: Iterable[int], ends: Iterable[int]) -> Iterator[int]:
    """The first free row below the lowest event that encloses it."""
    busy_until: list[int] = []
    for start, end in zip(starts, ends, strict=True):
        while busy_until and busy_until[-1] <= start:
            busy_until.pop()
        row = len(busy_until)
        for above in range(row - 1, -1, -1):
            if busy_until[above] >= end:
                break
            if busy_until[above] <= start:
                row = above
        busy_until[row : row + 1] = [end]
        yield row


def _pack(starts: Iterable[int], ends: Iterable[int]) -> Iterator[int]:
    """The first free row."""
    busy: list[tuple[int, int]] = []
    free: list[int] = []
    for start, end in zip(starts, ends, strict=True):
        while busy and busy[0][0] <= start:
            heapq.heappush(free, heapq.heappop(busy)[1])
        row = heapq.heappop(free) if free else len(busy)
        heapq.heappush(busy, (end, row))
        yield row
