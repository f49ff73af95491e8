"""Robust measures of a few hundred values."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_HUGE = 1e150


def usable(values: NDArray[np.floating]) -> Floats:
    """A copy whose products cannot overflow, with NaN for whatever is not finite."""
    result = values.astype(np.float64)
    if not (np.abs(result) < _HUGE).all():
        result[np.isinf(result)] = np.nan
        np.clip(result, -_HUGE, _HUGE, out=result)
    return result


def median(values: Floats) -> float:
    """NaN if there are none. Several times quicker than NumPy's on short arrays."""
    if not len(values):
        return math.nan
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def noise(values: Floats) -> float:
    """The standard deviation about the trend, judged by the changes between neighbours."""
    if len(values) < 3:
        return 0.0
    changes = values[1:] - values[:-1]
    return 1.05 * median(np.abs(changes - median(changes)))


def smoothed(values: Floats, reach: int) -> Floats:
    """The median of each value and `reach` neighbours on either side, mirrored at the ends."""
    reach, last = min(reach, len(values) - 1), len(values) - 1
    around = np.abs(np.arange(len(values))[:, None] + np.arange(-reach, reach + 1))
    return np.sort(values[last - np.abs(last - around)], axis=1)[:, reach]


def opening(values: Floats) -> float:
    """Where a loss began. Its first value may be the only one from before the descent."""
    return max(median(values[:5]), float(values[0]) - 2 * noise(values[:32]))


def split(values: Floats) -> int:
    """Where two levels, one after the other, fit best. Needs two values."""
    before = np.arange(1, len(values))
    sums = np.cumsum(values - values.mean())[:-1]
    return int(np.argmax(np.abs(sums) / np.sqrt(before * (len(values) - before)))) + 1
