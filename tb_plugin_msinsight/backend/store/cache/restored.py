"""Columns that come from the cache. They are loaded and verified when they are first used."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.store.cache.segments import Piece
from tb_plugin_msinsight.backend.store.columns import Arrays, Columns

Load = Callable[[Piece, int], Arrays]
"""The rows of a piece that begins at this row."""


class RestoredColumns(Columns):
    """New rows wait apart from the stored ones, so an append copies nothing until both are used."""

    __slots__ = ("_last", "_load", "_lock", "_pieces", "_stored", "_whole")

    def __init__(self, pieces: Sequence[Piece], last: Sequence[float], load: Load) -> None:
        super().__init__(pieces[-1].dtypes)
        self._pieces, self._last, self._load = pieces, tuple(last), load
        self._stored = sum(piece.rows for piece in pieces)
        self._whole: Arrays | None = None
        """The stored rows, once they are loaded, for as long as they are all the rows."""
        self._lock = threading.RLock()

    def __len__(self) -> int:
        with self._lock:
            return self._stored + super().__len__()

    def last(self) -> tuple[float, ...]:
        with self._lock:
            if super().__len__():
                return tuple(array.item(-1) for array in super().snapshot())
            return self._last

    def append(self, parts: Sequence[NDArray[Any]], foresight: float = 1.0) -> None:
        with self._lock:
            super().append(parts, 1.0 if self._stored else foresight)

    def snapshot(self) -> Arrays:
        with self._lock:
            if self._stored and (len(self._pieces) > 1 or super().__len__()):
                self._move_into_memory()
            if not self._stored:
                return super().snapshot()
            self._whole = self._whole or self._load(self._pieces[0], 0)
            return self._whole

    def since(self, start: int) -> Arrays:
        with self._lock:
            if not self._stored:
                return super().since(start)
            return _join(self._parts(start))

    def _move_into_memory(self) -> None:
        total, parts = len(self), self._parts(0)
        super().__init__([array.dtype.str for array in parts[-1]])
        for part in parts:
            super().append(part, 1.1 * total / len(part[0]) if part is parts[0] else 1.0)
        self._stored, self._whole = 0, None

    def _parts(self, start: int) -> list[Arrays]:
        parts, first = [], 0
        for piece in self._pieces:
            if first + piece.rows > start:
                arrays = self._whole or self._load(piece, first)
                parts.append(tuple(array[max(start - first, 0) :] for array in arrays))
            first += piece.rows
        return [*parts, tuple(array[max(start - first, 0) :] for array in super().snapshot())]


def _join(parts: Sequence[Arrays]) -> Arrays:
    with np.errstate(invalid="ignore"):
        return tuple(map(np.concatenate, zip(*parts, strict=True)))
