"""Counts values into the buckets that PyTorch's writer would give them."""

import math
import sys
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.collector.values import as_array, as_count
from tb_plugin_msinsight.formats.buckets import Floats
from tb_plugin_msinsight.formats.tfevents.wire import Histo

_CHUNK = 1 << 16
"""Values are sorted this many at a time, so a large tensor needs no memory of its size."""
_LARGEST = sys.float_info.max
_BOUNDS_OF_FINITE = np.array([-_LARGEST, math.inf, math.nan])


def count_values(values: NDArray[Any], bins: Any = "tensorflow", max_bins: Any = None) -> Histo:
    """`bins` is "tensorflow", or what `numpy.histogram` takes: a count, a rule's name or edges."""
    if max_bins is not None:
        max_bins = as_count(max_bins, "max_bins")
    values = values.reshape(-1)
    histo = Histo(min=math.inf, max=-math.inf)
    with np.errstate(all="ignore"):
        edges = _edges(values, bins)
        # The last bucket includes its right edge.
        probes = np.append(edges[:-1], math.nextafter(edges[-1], math.inf))
        below = np.zeros(len(edges), np.int64)
        for start in range(0, len(values), _CHUNK):
            below += _tally(values[start : start + _CHUNK], histo).searchsorted(probes)
    if not histo.num:
        histo.min = histo.max = 0.0
    counts = below[1:] - below[:-1]
    if edges is _default_edges():
        edges, counts = _fit_outer_buckets(edges, counts, histo)
    if max_bins is not None and len(counts) > max_bins:
        starts = np.arange(0, len(counts), len(counts) // max_bins)
        edges, counts = np.append(edges[starts], edges[-1]), np.add.reduceat(counts, starts)
    filled = counts.nonzero()[0]
    if len(filled):
        # Only right edges are stored: an empty bucket in front gives the first its left one.
        histo.bucket_limit = edges[filled[0] : filled[-1] + 2].tolist()
        histo.bucket = [0.0, *counts[filled[0] : filled[-1] + 1].astype(float).tolist()]
    return histo


def _tally(chunk: NDArray[Any], histo: Histo) -> Floats:
    """Adds to the statistics, and returns the finite values in order."""
    sortable = chunk.astype(np.float32 if chunk.dtype.char in "ef" else np.float64)
    sortable.sort()
    ordered = sortable.astype(np.float64, copy=False)
    first, end, first_nan = ordered.searchsorted(_BOUNDS_OF_FINITE).tolist()
    histo.neg_inf_count += first
    histo.pos_inf_count += first_nan - end
    histo.nan_count += len(ordered) - first_nan
    finite = ordered[first:end]
    if end > first:
        histo.num += end - first
        histo.min = min(histo.min, float(finite[0]))
        histo.max = max(histo.max, float(finite[-1]))
        histo.sum += float(finite.sum())
        # `dot` would wake the threads of BLAS, which then compete with the training's.
        histo.sum_squares += float(np.einsum("i,i", finite, finite))
    return finite


@cache
def _default_edges() -> Floats:
    """Steps of 10 % from 1e-12 to 1e20 on both sides of zero, and a bucket for all beyond."""
    positive = [1e-12]
    while positive[-1] * 1.1 < 1e20:
        positive.append(positive[-1] * 1.1)
    positive.append(_LARGEST)
    return np.array([*(-edge for edge in reversed(positive)), 0.0, *positive])


def _fit_outer_buckets(
    edges: Floats, counts: NDArray[np.int64], histo: Histo
) -> tuple[Floats, NDArray[np.int64]]:
    """They end at the extreme values, and only exist where values have exploded."""
    first, end = 0 if counts[0] else 1, len(counts) if counts[-1] else len(counts) - 1
    edges = edges.copy()
    edges[0], edges[-1] = histo.min, histo.max
    return edges[first : end + 1], counts[first:end]


def _edges(values: NDArray[Any], bins: Any) -> Floats:
    if isinstance(bins, str) and bins == "tensorflow":
        return _default_edges()
    if isinstance(bins, str | int | np.integer):
        np.histogram_bin_edges([0.0, 1.0], bins)  # Raises if `bins` is at fault, not the values.
        try:
            edges = np.histogram_bin_edges(values[np.isfinite(values)].astype(np.float64), bins)
        except (ValueError, OverflowError, MemoryError):
            return _default_edges()
        return edges if np.isfinite(edges).all() else _default_edges()
    edges = as_array(bins, "bins").astype(np.float64)
    if edges.ndim != 1 or len(edges) < 2 or not (edges[:-1] <= edges[1:]).all():
        raise ValueError("bins must be a count, a rule's name, or two or more ascending edges.")
    return edges.clip(-_LARGEST, _LARGEST)
