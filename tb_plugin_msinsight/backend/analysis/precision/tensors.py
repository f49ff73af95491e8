"""How far two saved tensors lie apart, and whether one is the other in another arrangement."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.tensors import Array, is_numeric
from tb_plugin_msinsight.model.phrases import Phrase, say

_CHUNK = 1 << 18
_ALIKE = 0.01
"""The share of its norm by which a rearranged tensor may differ: bfloat16's rounding fits."""
_PROBED = 256


@dataclass(frozen=True)
class TensorErrors:
    """Errors are of the places where both values are finite. None stands for undefined."""

    count: int
    differing: int
    """NaN equals NaN."""
    nonfinite: int
    """The places that differ and hold NaN or an infinity on either side."""
    first_nonfinite: tuple[int, ...] | None
    cosine: float | None
    max_absolute: float
    max_absolute_at: tuple[int, ...] | None
    mean_absolute: float
    max_relative: float
    """The largest |b - a| / |a| where a is not zero."""
    max_relative_at: tuple[int, ...] | None
    relative_norm: float | None
    """The norm of b - a over that of a."""


def tensor_errors(a: Array, b: Array) -> TensorErrors | None:
    """None unless both are numbers in one shape. Complex values count by their magnitude."""
    if a.shape != b.shape or not (is_numeric(a) and is_numeric(b)):
        return None
    scale_a, scale_b = _scale(a), _scale(b)
    scale = max(scale_a, scale_b)
    differing = nonfinite = compared = 0
    first: int | None = None
    absolute = relative = (0.0, 0)
    sums = np.zeros(5)
    for number, pair in enumerate(zip(_chunks(a), _chunks(b), strict=True)):
        start, (x, y) = number * _CHUNK, pair
        finite = np.isfinite(x) & np.isfinite(y)
        unequal = (x != y) & ~(np.isnan(x) & np.isnan(y))
        odd = unequal & ~finite
        differing += int(unequal.sum())
        nonfinite += int(odd.sum())
        compared += int(finite.sum())
        if first is None and odd.any():
            first = start + int(odd.argmax())
        x, y = np.where(finite, x, 0), np.where(finite, y, 0)
        with np.errstate(over="ignore"):
            gap = np.abs(y - x)
            share = np.divide(gap, np.abs(x), out=np.zeros_like(gap), where=x != 0)
        absolute, relative = _larger(absolute, gap, start), _larger(relative, share, start)
        gap, x, y = np.abs(y / scale - x / scale), x / scale_a, y / scale_b
        sums += [(x * y).sum(), (x * x).sum(), (y * y).sum(), (gap * gap).sum(), gap.sum()]
    dot, square_a, square_b, square_gap, total_gap = sums.tolist()
    norms = math.sqrt(square_a * square_b)

    def index(position: int) -> tuple[int, ...]:
        return tuple(int(at) for at in np.unravel_index(position, a.shape))

    return TensorErrors(
        count=a.size,
        differing=differing,
        nonfinite=nonfinite,
        first_nonfinite=None if first is None else index(first),
        cosine=max(-1.0, min(1.0, dot / norms)) if norms else None,
        max_absolute=absolute[0],
        max_absolute_at=index(absolute[1]) if absolute[0] else None,
        mean_absolute=total_gap / max(compared, 1) * scale,
        max_relative=relative[0],
        max_relative_at=index(relative[1]) if relative[0] else None,
        relative_norm=math.sqrt(square_gap / square_a) * (scale / scale_a) if square_a else None,
    )


def _floats(array: Array) -> NDArray[np.float64]:
    return np.asarray(np.abs(array) if array.dtype.kind == "c" else array, np.float64)


def _chunks(array: Array) -> Iterator[NDArray[np.float64]]:
    values = array.reshape(-1)
    return (_floats(values[start : start + _CHUNK]) for start in range(0, values.size, _CHUNK))


def _scale(array: Array) -> float:
    """Dividing by a power of two is exact, and keeps the squares of huge values finite."""
    sizes = (np.abs(each).max(initial=0, where=np.isfinite(each)) for each in _chunks(array))
    return math.ldexp(0.5, math.frexp(max(sizes, default=0))[1])


def _larger(best: tuple[float, int], values: Array, start: int) -> tuple[float, int]:
    at = int(values.argmax())
    return (float(values[at]), start + at) if values[at] > best[0] else best


def difference(a: Array, b: Array) -> NDArray[np.float64]:
    """b - a. It is 0 where both hold the same non-finite value, as two masks do."""
    x, y = _floats(a), _floats(b)
    with np.errstate(all="ignore"):
        return np.where((x == y) | (np.isnan(x) & np.isnan(y)), 0.0, y - x)


@dataclass(frozen=True)
class Arrangement:
    hint: Phrase
    a: Array | None = None
    """a, arranged as b is. None where the order of the values is not known."""


def find_arrangement(a: Array, b: Array) -> Arrangement | None:
    """How b holds the values of a in other places, if it does."""
    if a.size != b.size or not a.size or not (is_numeric(a) and is_numeric(b)):
        return None
    if _alike(a, b):
        return None
    if a.shape != b.shape and _alike(a.reshape(b.shape), b):
        hint = say("The two hold the same values in the same order: one is the other reshaped.")
        return Arrangement(hint, a.reshape(b.shape))
    for order in _axis_orders(a.ndim):
        if _alike(turned := a.transpose(order), b):
            hint = say(
                "One tensor is the transpose of the other, with the axes in the order {order}. "
                "Look for a missing or extra transpose, or a weight loaded in another layout.",
                order=str(list(order)),
            )
            return Arrangement(hint, turned)
    # Sorted, any two large samples of one distribution are alike, so these must be equal.
    if np.array_equal(np.sort(a, None), np.sort(b, None), equal_nan=True):
        return Arrangement(
            say(
                "The two hold the same values in another order. Look for a reshape in place of a "
                "transpose, or for shuffled data."
            )
        )
    return None


def _axis_orders(rank: int) -> Iterator[tuple[int, ...]]:
    """Every order of a few axes; of many, the swaps of two."""
    if rank <= 5:
        yield from list(permutations(range(rank)))[1:]
        return
    for i, j in combinations(range(rank), 2):
        yield tuple(j if axis == i else i if axis == j else axis for axis in range(rank))


def _alike(a: Array, b: Array) -> bool:
    if a.shape != b.shape:
        return False
    probe = np.random.default_rng(0).integers(a.size, size=_PROBED)
    return _within(a.flat[probe], b.flat[probe], 10 * _ALIKE) and _within(a, b, _ALIKE)


def _within(a: Array, b: Array, share: float) -> bool:
    errors = tensor_errors(a, b)
    if errors is None or errors.nonfinite:
        return False
    return not errors.differing if errors.relative_norm is None else errors.relative_norm <= share
