"""Finds and verifies all the records of a buffer at once."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from google_crc32c import value as crc32c
from numpy.typing import DTypeLike, NDArray

from tb_plugin_msinsight.formats import framing
from tb_plugin_msinsight.formats.framing import HEADER_SIZE, MASK_DELTA, OVERHEAD

Positions = NDArray[np.intp]

_SHORT = 256
"""Shorter payloads are found in bulk. Longer ones are few enough to step through."""

_CRC_RESET = np.uint32(0x9BE09BAB)
"""Any message, followed by its CRC32C XOR this, leaves the CRC's state as it was at first."""


@dataclass(frozen=True)
class Frames:
    """Consecutive intact records at the start of `data`, which lies at `offset` in its file."""

    data: bytes
    offset: int
    starts: Positions
    lengths: Positions

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def size(self) -> int:
        return int(self.starts[-1] + self.lengths[-1]) + OVERHEAD if len(self) else 0

    def payload(self, index: int) -> bytes:
        start = self.starts.item(index) + HEADER_SIZE
        return self.data[start : start + self.lengths.item(index)]


def at_every_byte(buffer: Any, dtype: DTypeLike) -> NDArray[Any]:
    """A view whose element `i` is the value that begins at byte `i`."""
    count = max(len(buffer) - np.dtype(dtype).itemsize + 1, 0)
    return np.ndarray((count,), dtype, buffer, strides=(1,))


def leading_frames(data: bytes, offset: int) -> Frames:
    """The records of `data` up to the first that is damaged or incomplete."""
    bounds = _chain(data)
    if not _all_intact(data, bounds):
        edges = bounds.tolist()
        for index in range(len(edges) - 1):
            if framing.unframe(data[edges[index] : edges[index + 1]]) is None:
                bounds = bounds[: index + 1]
                break
    return Frames(data, offset, bounds[:-1], np.diff(bounds) - OVERHEAD)


def header_positions(data: bytes) -> Positions:
    """Every place where an intact header of a record with a payload begins."""
    words = at_every_byte(data, "<u4")
    count = max(len(data) - HEADER_SIZE + 1, 0)
    found = np.flatnonzero((words[4 : count + 4] == 0) & (words[:count] != 0))
    raw = np.frombuffer(data, np.uint8)
    empty, tables = _length_crc_tables()
    crcs = np.full(len(found), empty, np.uint32)
    for place, table in enumerate(tables):
        crcs ^= table[raw[found + place]]
    matches: Positions = found[crcs == _unmask(words[found + 8])]
    return matches


def _chain(data: bytes) -> Positions:
    """Follows lengths from byte 0, and returns the edges of the complete records.

    A header counts only if the record before it ends there, so a payload that holds what
    looks like a record cannot mislead.
    """
    pieces: list[Positions] = []
    singles = [0]
    position = 0
    runs: _ShortRuns | None = None
    while (length := framing.payload_length(data, position)) is not None:
        if position + length + OVERHEAD > len(data):
            break
        if 0 < length < _SHORT and _short_header_at(data, position + length + OVERHEAD):
            runs = runs or _ShortRuns(data)
            ends = runs.ends_from(position)
            pieces += [np.array(singles, np.intp), ends]
            singles, position = [], ends.item(-1)
        else:
            position += length + OVERHEAD
            singles.append(position)
    return np.concatenate([*pieces, np.array(singles, np.intp)])


def _short_header_at(data: bytes, position: int) -> bool:
    return data[position + 1 : position + 8] == bytes(7)


class _ShortRuns:
    """The complete records of a buffer that seem to be short, as runs that follow each other."""

    def __init__(self, data: bytes) -> None:
        raw = np.frombuffer(data, np.uint8)
        zero = raw == 0
        two = zero[:-1] & zero[1:]
        four = two[:-2] & two[2:]
        seven = four[:-3] & four[3:]
        count = len(data) - OVERHEAD
        starts = np.flatnonzero(seven[1 : count + 1] > zero[:count])
        lengths = raw.take(starts)
        # One byte of the checksum weeds out nearly all look-alikes; `_all_intact` tests the rest.
        plausible = raw[8:].take(starts) == _short_checksum_bytes().take(lengths)
        ends = starts + lengths + OVERHEAD
        plausible &= ends <= len(data)
        if not plausible.all():
            starts, ends = starts[plausible], ends[plausible]
        self._starts, self._ends = starts, ends
        self._lasts = np.append(np.flatnonzero(ends[:-1] != starts[1:]), len(starts) - 1)

    def ends_from(self, position: int) -> Positions:
        first = self._starts.searchsorted(position)
        last = self._lasts.item(self._lasts.searchsorted(first))
        return self._ends[first : last + 1]


def _all_intact(data: bytes, bounds: Positions) -> bool:
    """Verifies both checksums of every record in one pass of the processor's CRC instruction.

    Each stored checksum is replaced by the word that resets the CRC's state if, and only if,
    the checksum is right. A wrong one leaves a difference that the later bytes carry to the end.
    """
    copy = np.frombuffer(data, np.uint8, bounds.item(-1)).copy()
    words = at_every_byte(copy, "<u4")
    for places in (bounds[:-1] + 8, bounds[1:] - 4):
        words[places] = _unmask(words[places]) ^ _CRC_RESET
    return bool(crc32c(copy) == 0)


def _unmask(stored: NDArray[np.uint32]) -> NDArray[np.uint32]:
    rotated: NDArray[Any] = stored - np.uint32(MASK_DELTA)
    crcs: NDArray[np.uint32] = rotated >> 17 | rotated << 15
    return crcs


@cache
def _short_checksum_bytes() -> NDArray[np.uint8]:
    return np.array([framing.header(length)[8] for length in range(_SHORT)], np.uint8)


@cache
def _length_crc_tables() -> tuple[int, NDArray[np.uint32]]:
    """A CRC is linear: that of a length is that of zero, XOR one entry for each of its bytes."""
    empty = crc32c(bytes(8))
    tables = [
        [crc32c((byte << shift).to_bytes(8, "little")) ^ empty for byte in range(256)]
        for shift in (0, 8, 16, 24)
    ]
    return empty, np.array(tables, np.uint32)
