"""Histograms of many steps, made comparable: one value range, one set of buckets, percentiles.

A bucket's values are taken to be spread evenly over it. Sums and differences of edges are
formed from halves throughout, since a diverged run reaches the ends of float64.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model import Histogram

Floats = NDArray[np.float64]

PERCENTS = (0, 1, 5, 25, 50, 75, 95, 99, 100)

BLOWN_UP = 8
"""A step is an outlier if it reaches this many times further out than the median step."""

_LARGEST = float(np.finfo(np.float64).max)


class Buckets(NamedTuple):
    """The buckets that hold something, trimmed to the smallest and the largest value."""

    lefts: Floats
    rights: Floats
    counts: Floats


class Rebucketed(NamedTuple):
    """The three parts add up to the number of finite values."""

    below: float
    counts: Floats
    above: float


def filled_buckets(histogram: Histogram) -> Buckets:
    filled = np.isfinite(histogram.counts) & (histogram.counts > 0)
    lefts, rights = histogram.lefts[filled], histogram.rights[filled]
    if histogram.min <= histogram.max:
        low, high = np.clip([histogram.min, histogram.max], -_LARGEST, _LARGEST)
        lefts, rights = np.clip(lefts, low, high), np.clip(rights, low, high)
    return Buckets(lefts, rights, histogram.counts[filled])


def spread(count: int, limit: int) -> NDArray[np.int64]:
    """At most `limit` (two or more) evenly spaced positions, the first and the last among them."""
    return np.linspace(0, count - 1, min(count, limit)).round().astype(np.int64)


def value_range(steps: Sequence[Buckets], *, ignore_outliers: bool) -> tuple[float, float]:
    """A range of non-zero width that holds every step, or every step that has not blown up."""
    ends = np.array([(s.lefts.min(), s.rights.max()) for s in steps if len(s.counts)])
    if not len(ends):
        return -1.0, 1.0
    if ignore_outliers:
        ends = ends[~_blown_up(ends)]
    low, high = float(ends.min()), float(ends.max())
    size = max(abs(low), abs(high))
    if high - low > max(size * 1e-12, 1e-300):
        return low, high
    margin = size / 2 if size > 1e-300 else 1.0
    return max(low - margin, -_LARGEST), min(high + margin, _LARGEST)


def _blown_up(ends: Floats) -> NDArray[np.bool_]:
    quarters = ends / 4
    centre = np.quantile(quarters.mean(axis=1), 0.5, method="lower")
    reach = np.abs(quarters - centre).max(axis=1)
    # Steps that are still at a constant initial value say nothing about the usual reach.
    moved = reach[reach > 0]
    if len(ends) < 3 or len(moved) < 2:
        return np.zeros(len(ends), np.bool_)
    return np.asarray(reach / BLOWN_UP > np.quantile(moved, 0.5, method="lower"))


def even_edges(low: float, high: float, buckets: int) -> Floats:
    edges = _between(low, high, np.linspace(0, 1, buckets + 1))
    return np.maximum.accumulate(edges)


def rebucket(buckets: Buckets, edges: Floats) -> Rebucketed:
    """Shares the counts out among new buckets. Only the last of them includes its right edge."""
    lefts, rights, counts = buckets
    cuts = edges[:, None]
    widths = rights / 2 - lefts / 2
    passed = np.clip(cuts, lefts, rights) / 2 - lefts / 2
    whole = cuts > lefts
    whole[-1] = edges[-1] >= lefts
    shares = np.divide(passed, widths, out=whole.astype(np.float64), where=widths > 0)
    return Rebucketed(
        float(shares[0] @ counts),
        np.diff(shares, axis=0) @ counts,
        float((1 - shares[-1]) @ counts),
    )


def percentiles(buckets: Buckets) -> Floats | None:
    """The values at `PERCENTS`, or None where no value is finite."""
    lefts, rights, counts = buckets
    if not len(counts):
        return None
    running = np.cumsum(counts)
    wanted = np.array(PERCENTS) / 100 * running[-1]
    at = np.searchsorted(running, wanted).clip(max=len(counts) - 1)
    inside = np.clip(1 - (running[at] - wanted) / counts[at], 0, 1)
    return np.maximum.accumulate(_between(lefts[at], rights[at], inside))


def mean(histogram: Histogram, buckets: Buckets) -> float | None:
    """Of the finite values: exact where their sum was stored, otherwise from the buckets."""
    total = float(buckets.counts.sum())
    if not total:
        return None
    if histogram.sum is not None and np.isfinite(histogram.sum):
        return histogram.sum / total
    return float((buckets.lefts / 2 + buckets.rights / 2) @ (buckets.counts / total))


def _between(low: Floats | float, high: Floats | float, share: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.clip(low * (1 - share) + high * share, low, high)
