"""Views of an array of any type and rank: statistics, a heat map and windows of a table.

A rank above 2 is laid out as a matrix whose columns are the last axis. Complex values count by
their magnitude and booleans as 0 and 1.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntFlag
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.slicing import Index, numpy_index
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.phrases import say

Array = NDArray[Any]

HISTOGRAM_BUCKETS = 40
LONGEST_CELL = 1000
_CHUNK = 1 << 18
_LARGEST_TEXT_ARRAY = 1 << 30


@dataclass(frozen=True)
class Distribution:
    """Of the finite values."""

    min: float
    max: float
    min_text: str
    """Exact, also for integers that a float cannot hold."""
    max_text: str
    mean: float
    std: float
    counts: NDArray[np.int64]
    """Even buckets from `min` to `max`; a single one where those are equal."""


@dataclass(frozen=True)
class Statistics:
    count: int
    zeros: int = 0
    nan: int = 0
    pos_inf: int = 0
    neg_inf: int = 0
    first_nonfinite: int | None = None
    """Its position in row-major order."""
    finite: Distribution | None = None


class Mark(IntFlag):
    """What a cell of a heat map holds besides finite values."""

    NAN = 1
    POS_INF = 2
    NEG_INF = 4
    NO_FINITE = 8


@dataclass(frozen=True)
class HeatMap:
    """Cells in row-major order. Each stands for a block of values; those at the far edges less."""

    rows: int
    columns: int
    block_rows: int
    block_columns: int
    low: Array
    """Each block's smallest finite value, or 0 where it has none."""
    high: Array | None
    """Each block's largest finite value; None where the blocks are single values."""
    marks: NDArray[np.uint8] | None
    """`Mark` flags; None where every value is finite."""


def take(array: Array, index: Index) -> Array:
    """A view, which stays an array even where it is a single value."""
    return array[(*numpy_index(index), ...)]


def is_numeric(array: Array) -> bool:
    return array.dtype.kind in "biufc"


def table_shape(array: Array) -> tuple[int, int]:
    """A vector runs down the table."""
    if array.ndim < 2:
        return array.size, 1
    return math.prod(array.shape[:-1]), array.shape[-1]


def _real(array: Array) -> Array:
    if array.dtype.kind == "c":
        with np.errstate(over="ignore"):
            return np.where(np.isnan(array), np.nan, np.abs(array.astype(np.complex128)))
    return array.view(np.uint8) if array.dtype.kind == "b" else array


def statistics(array: Array) -> Statistics:
    if not is_numeric(array):
        return Statistics(array.size)
    values = _real(array).reshape(-1)
    finite = np.isfinite(values)
    others = values[~finite]
    return Statistics(
        count=values.size,
        zeros=values.size - int(np.count_nonzero(values)),
        nan=int(np.isnan(others).sum()),
        pos_inf=int((others > 0).sum()),
        neg_inf=int((others < 0).sum()),
        first_nonfinite=int(finite.argmin()) if others.size else None,
        finite=_distribution(values[finite] if others.size else values),
    )


def _distribution(values: Array) -> Distribution | None:
    if not values.size:
        return None
    smallest, largest = values.min(), values.max()
    low, high = float(smallest), float(largest)
    texts = cell_text(smallest), cell_text(largest)
    if low == high:
        return Distribution(low, high, *texts, low, 0.0, np.array([values.size]))
    # Dividing by a power of two is exact, and keeps the squares of huge values finite.
    scale = math.ldexp(0.5, math.frexp(max(abs(low), abs(high)))[1])
    start, width = low / scale, high / scale - low / scale
    mean = math.fsum(chunk.sum() for chunk in _scaled_chunks(values, scale)) / values.size
    squares, counts = 0.0, np.zeros(HISTOGRAM_BUCKETS, np.int64)
    for chunk in _scaled_chunks(values, scale):
        squares += float(np.square(chunk - mean).sum())
        buckets = ((chunk - start) / width * HISTOGRAM_BUCKETS).astype(np.intp)
        counts += np.bincount(buckets.clip(max=len(counts) - 1), minlength=len(counts))
    std = math.sqrt(squares / values.size)
    return Distribution(low, high, *texts, mean * scale, std * scale, counts)


def _scaled_chunks(values: Array, scale: float) -> Iterator[NDArray[np.float64]]:
    for start in range(0, values.size, _CHUNK):
        yield values[start : start + _CHUNK].astype(np.float64) / scale


def heat_map(array: Array, max_rows: int, max_columns: int) -> HeatMap:
    """Reduces to at most this many cells, keeping each block's extremes. A vector runs across."""
    if not is_numeric(array) or not array.size:
        raise InsightError(say("A heat map needs at least one number; use the table instead."))
    matrix = _real(array).reshape(-1, array.shape[-1] if array.ndim else 1)
    block = math.ceil(matrix.shape[0] / max_rows), math.ceil(matrix.shape[1] / max_columns)

    def reduce(how: np.ufunc, values: Array) -> Array:
        for axis in (1, 0):
            if block[axis] > 1:
                starts = np.arange(0, values.shape[axis], block[axis])
                values = how.reduceat(values, starts, axis)
        return values

    finite = np.isfinite(matrix)
    marks = None
    if not finite.all():
        found = {
            Mark.NAN: reduce(np.logical_or, np.isnan(matrix)),
            Mark.POS_INF: reduce(np.logical_or, matrix == np.inf),
            Mark.NEG_INF: reduce(np.logical_or, matrix == -np.inf),
            Mark.NO_FINITE: ~reduce(np.logical_or, finite),
        }
        marks = np.sum([where * int(mark) for mark, where in found.items()], 0, np.uint8).ravel()
        matrix = np.where(finite, matrix, np.nan)
    low = np.nan_to_num(reduce(np.fmin, matrix))
    high = np.nan_to_num(reduce(np.fmax, matrix)).ravel() if block != (1, 1) else None
    return HeatMap(low.shape[0], low.shape[1], *block, low.ravel(), high, marks)


def window(array: Array, row: int, column: int, rows: int, columns: int) -> list[list[str]]:
    """The text of some cells of the table, cut off at its edges. Nothing else is copied."""
    height, width = table_shape(array)
    stop = min(column + columns, width)
    return [
        [cell_text(value) for value in array.flat[at * width + column : at * width + stop]]
        for at in range(row, min(row + rows, height))
        if column < stop
    ]


def cell_text(value: Any) -> str:
    """The shortest text that gives the value back in its own type; long strings are cut."""
    if isinstance(value, np.floating) and not np.isfinite(value):
        return "NaN" if np.isnan(value) else "Inf" if value > 0 else "-Inf"
    if isinstance(value, np.complexfloating):
        return str(value).strip("()")
    text = value.decode("utf-8", "backslashreplace") if isinstance(value, bytes) else str(value)
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…"


def without_objects(array: Array) -> Array:
    """The array in a type that `.npy` holds without pickling: text, or bytes if it is not UTF-8."""
    if array.dtype.kind not in "OT":
        return array
    items = [item.encode() if isinstance(item, str) else item for item in array.flat]
    if 4 * len(items) * max(map(len, items), default=0) > _LARGEST_TEXT_ARRAY:
        raise InsightError(
            say(
                "A .npy file pads every string to the longest, which would take over 1 GiB here; "
                "download a smaller slice."
            )
        )
    try:
        return np.array([item.decode() for item in items], np.str_).reshape(array.shape)
    except UnicodeDecodeError:
        return np.array(items, np.bytes_).reshape(array.shape)
