"""Reads protobuf's wire format at many places of a buffer at once."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Positions = NDArray[np.intp]
Words = NDArray[np.uint64]
Numbers = NDArray[np.int64]

VARINT, FIXED64, BYTES, FIXED32 = 0, 1, 2, 5
"""The wire types."""
_MAX_HEAD = 5
"""A key and a length of four bytes. Protobuf's back ends disagree about longer ones."""
_SQUEEZES = (
    (0x007F007F007F007F, 0x7F007F007F007F00, 1),
    (0x00003FFF00003FFF, 0x3FFF00003FFF0000, 2),
    (0x000000000FFFFFFF, 0x0FFFFFFF00000000, 4),
)
"""Each closes the gap between every two groups of a varint's bits."""


def at_every_byte(buffer: Any, dtype: DTypeLike) -> NDArray[Any]:
    """A view whose element `i` is the value that begins at byte `i`."""
    count = max(len(buffer) - np.dtype(dtype).itemsize + 1, 0)
    return np.ndarray((count,), dtype, buffer, strides=(1,))


def keyed_varints(words: Words, key: int) -> tuple[Numbers, Numbers]:
    """The varint after the key that each word begins with, and the size of both together.

    Both are 0 where the word begins otherwise, or the varint takes over seven bytes.
    """
    digits = words >> np.uint64(8)
    lasts = ~digits & np.uint64(0x0080808080808080)
    lasts *= words.astype(np.uint8) == key
    present = lasts != 0
    mask = (lasts ^ (lasts - np.uint64(1))) * present
    ones = np.uint64(0x0101010101010101)
    sizes = ((mask & ones) * ones >> np.uint64(56)).view(np.int64) + present
    values = (digits & mask).view(np.int64)
    longest = sizes.max(initial=0) - 1
    for low, high, gap in _SQUEEZES:
        if longest > gap:
            values = values & low | (values & high) >> gap
    return values, sizes


class Cursors:
    """Steps through many messages, which are expected to have the same fields in the same order.

    Field numbers go up to 15. A number that is absent is 0, as in protobuf. What is read from a
    message means nothing unless that message is among `finished` in the end.
    """

    def __init__(self, data: bytes, starts: Positions, ends: Positions) -> None:
        self._data, self._words = data, at_every_byte(data, "<u8")
        self.places, self._ends = starts, ends
        self._sound = np.ones(len(starts), bool)

    def double(self, field: int) -> NDArray[np.float64]:
        present = self._word(self.places).astype(np.uint8) == field << 3 | FIXED64
        values: Words = self._word(self.places + 1) * present
        self.places = self.places + 9 * present
        return values.view(np.float64)

    def skip_doubles(self, fields: range) -> None:
        raw = np.frombuffer(self._data, np.uint8)
        for field in fields:
            keys = raw[np.minimum(self.places, len(raw) - 1)]
            self.places = self.places + 9 * (keys == field << 3 | FIXED64)

    def number(self, field: int) -> Numbers:
        values, sizes = keyed_varints(self._word(self.places), field << 3 | VARINT)
        self.places = self.places + sizes
        return values

    def skip(self, field: int) -> Numbers:
        """Steps over a field of bytes, which must be there. Returns their length."""
        lengths = self._head(field)
        self.places = self.places + lengths
        return lengths

    def enter(self, field: int) -> None:
        """Steps into a message, which must be there and be the last field."""
        lengths = self._head(field)
        self.require(self.places + lengths == self._ends)

    def require(self, holds: NDArray[np.bool_]) -> None:
        self._sound &= holds

    def fork(self, field: int) -> "tuple[Positions, Cursors]":
        """Which messages go on with a message in this field, and new cursors inside those."""
        comes = self._word(self.places).astype(np.uint8) == field << 3 | BYTES
        which = np.flatnonzero(self._sound & comes)
        inner = Cursors(self._data, self.places[which], self._ends[which])
        inner.enter(field)
        return which, inner

    def finished(self) -> NDArray[np.bool_]:
        """Which messages were as expected, and hold nothing more."""
        finished: NDArray[np.bool_] = self._sound & (self.places == self._ends)
        return finished

    def _head(self, field: int) -> Numbers:
        lengths, sizes = keyed_varints(self._word(self.places), field << 3 | BYTES)
        self.require((sizes > 0) & (sizes <= _MAX_HEAD))
        self.places = self.places + sizes
        return lengths

    def _word(self, places: Positions) -> Words:
        """Zeros near the buffer's end, which begin no field."""
        last = len(self._words) - 1
        words: Words = self._words[np.minimum(places, last)] * (places <= last)
        return words
