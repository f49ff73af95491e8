"""Columns that one thread appends to while others read them."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = tuple[NDArray[Any], ...]

_MAX_FORESIGHT = 64.0
_KEPT_AS_GIVEN = 256
"""So few first rows are not copied: with many runs or tags, that would be much of the work."""


class Columns:
    """Rows never change once they are appended, so a snapshot needs no copy and no lock."""

    __slots__ = ("_state",)

    def __init__(self, dtypes: Sequence[str]) -> None:
        self._state: tuple[Arrays, int] = (_no_rows(tuple(dtypes)), 0)

    def __len__(self) -> int:
        return self._state[1]

    def snapshot(self) -> Arrays:
        arrays, count = self._state
        views = tuple(array[:count] for array in arrays)
        for view in views:
            view.flags.writeable = False
        return views

    def since(self, start: int) -> Arrays:
        arrays, count = self._state
        return tuple([array[start:count] for array in arrays])

    def last(self) -> tuple[float, ...]:
        """The last row. Unlike a snapshot, it loads nothing from the cache."""
        arrays, count = self._state
        return tuple(array.item(count - 1) for array in arrays)

    def append(self, parts: Sequence[NDArray[Any]], foresight: float = 1.0) -> None:
        """Adds rows. A column is widened if it cannot hold the new values exactly.

        `foresight` is how many times the present rows are expected in the end. Room that is
        reserved for them but never written costs address space, not memory.
        """
        arrays, count = self._state
        total = count + len(parts[0])
        capacity = len(arrays[0])
        if not capacity and total <= _KEPT_AS_GIVEN and _are_like(parts, arrays):
            self._state = (tuple(parts), total)
            return
        if total <= capacity and count and _are_like(parts, arrays):
            for array, part in zip(arrays, parts, strict=True):
                array[count:total] = part
            self._state = (arrays, total)
            return
        if total > capacity:
            capacity = max(int(total * min(foresight, _MAX_FORESIGHT)), total, capacity * 3 // 2)
        updated = []
        for array, part in zip(arrays, parts, strict=True):
            dtype = array.dtype if fits(part, array.dtype) else part.dtype
            target = array
            if capacity != len(array) or dtype != array.dtype:
                target = np.empty(capacity, dtype)
                target[:count] = array[:count]
            target[count:total] = part
            updated.append(target)
        self._state = (tuple(updated), total)


@cache
def _no_rows(dtypes: tuple[str, ...]) -> Arrays:
    return tuple(np.empty(0, dtype) for dtype in dtypes)


def _are_like(parts: Sequence[NDArray[Any]], arrays: Arrays) -> bool:
    return parts[0].flags.c_contiguous and [p.dtype for p in parts] == [a.dtype for a in arrays]


def fits(values: NDArray[Any], dtype: np.dtype[Any]) -> bool:
    """Whether a type holds these values exactly."""
    if values.dtype.itemsize <= dtype.itemsize:
        return True
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(((values.astype(dtype) == values) | np.isnan(values)).all())
