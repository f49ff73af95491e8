"""Chooses the points of a line that a chart needs: no spike and no NaN is sampled away."""

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.attempts import Index

POINTS_PER_BUCKET = 4
"""Its first, lowest, highest and last."""


def reduce_line(x: NDArray[np.int64], values: NDArray[np.floating], points: int) -> Index:
    """The rising positions of about `points` of the values; all of them if they fit.

    `x` must not fall. Non-finite values are all kept while there are at most `points` of them;
    beyond that, each bucket keeps its first NaN, +Inf and -Inf.
    """
    count = len(values)
    if count <= points:
        return np.arange(count)
    starts = bucket_starts(x, max(1, points // POINTS_PER_BUCKET))
    ends = np.append(starts[1:], count)
    chosen = [starts, ends - 1]
    lows = highs = values
    finite = np.isfinite(values)
    if not finite.all():
        if count - np.count_nonzero(finite) <= points:
            chosen.append(np.flatnonzero(~finite))
        else:
            chosen += [_first_in_buckets(kind, starts) for kind in nonfinite_kinds(values)]
        lows, highs = np.where(finite, values, np.inf), np.where(finite, values, -np.inf)
    buckets = list(map(slice, starts.tolist(), ends.tolist()))
    chosen.append(starts + np.array([lows[bucket].argmin() for bucket in buckets]))
    chosen.append(starts + np.array([highs[bucket].argmax() for bucket in buckets]))
    return _topped_up(np.unique(np.concatenate(chosen)), count, points)


def nonfinite_kinds(values: NDArray[np.floating]) -> list[NDArray[np.bool_]]:
    """Where the values are NaN, +Inf and -Inf."""
    return [np.isnan(values), values == np.inf, values == -np.inf]


def bucket_starts(x: NDArray[np.int64], buckets: int) -> Index:
    """Buckets of equal width. Those left empty are spent on splitting the fullest."""
    low, width = int(x[0]), int(x[-1]) - int(x[0])
    # Python's integers, because the width of int64 steps need not fit an int64.
    edges = np.array([low + width * k // buckets for k in range(buckets)], np.int64)
    starts = np.unique(np.searchsorted(x, edges))
    sizes = np.diff(starts, append=len(x))
    parts = 1 + (buckets - len(starts)) * sizes // len(x)
    parent = np.repeat(np.arange(len(starts)), parts)
    part = np.arange(len(parent)) - (np.cumsum(parts) - parts)[parent]
    return np.unique(starts[parent] + sizes[parent] * part // parts[parent])


def _first_in_buckets(mask: NDArray[np.bool_], starts: Index) -> Index:
    """The first marked position of each bucket that has one."""
    marked = np.flatnonzero(mask)
    found = np.searchsorted(marked, starts)
    return marked[found[found < len(marked)]]


def _topped_up(chosen: Index, count: int, points: int) -> Index:
    """Spreads what is left of the budget evenly over the positions not yet chosen."""
    spare, others = points - len(chosen), count - len(chosen)
    if spare <= 0:
        return chosen
    ranks = (2 * np.arange(spare) + 1) * others // (2 * spare)
    skipped = np.searchsorted(chosen - np.arange(len(chosen)), ranks, side="right")
    return np.union1d(chosen, ranks + skipped)
