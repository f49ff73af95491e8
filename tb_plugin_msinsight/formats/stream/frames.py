"""Finds and verifies all the records of a buffer at once."""

import struct
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from google_crc32c import value as crc32c
from numpy.typing import NDArray

from tb_plugin_msinsight.formats import framing
from tb_plugin_msinsight.formats.framing import HEADER_SIZE, MASK_DELTA, OVERHEAD
from tb_plugin_msinsight.formats.wirecolumns import Positions as Positions
from tb_plugin_msinsight.formats.wirecolumns import at_every_byte as at_every_byte

_SHORT = 256
"""Shorter payloads are found in bulk. Longer ones are few enough to step through."""

_BYTES_PER_STEP = 1024
"""Searching this many bytes in bulk costs about as much as stepping over one record."""

_length_at = struct.Struct("<Q").unpack_from

_CRC_POLYNOMIAL = np.uint32(0x82F63B78)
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


def leading_frames(data: bytes, offset: int) -> Frames:
    """The records of `data` up to the first that is damaged or incomplete."""
    bounds = _chain(data)
    lengths = bounds[1:] - bounds[:-1] - OVERHEAD
    if len(lengths) and not _all_intact(data, bounds, lengths):
        edges = bounds.tolist()
        for index in range(len(edges) - 1):
            if framing.unframe(data[edges[index] : edges[index + 1]]) is None:
                bounds, lengths = bounds[: index + 1], lengths[:index]
                break
    return Frames(data, offset, bounds[:-1], lengths)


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
    while position + OVERHEAD <= len(data):
        (length,) = _length_at(data, position)
        end = position + length + OVERHEAD
        is_short = length < _SHORT
        # A long record's header is left to `_all_intact`: a false one seldom ends within `data`.
        if end > len(data) or (is_short and not data.startswith(framing.header(length), position)):
            break
        crowded = runs is not None or len(singles) > 8 + position // _BYTES_PER_STEP
        if is_short and crowded and length and _short_header_at(data, end):
            runs = runs or _ShortRuns(data)
            ends = runs.ends_from(position)
            pieces += [np.array(singles, np.intp), ends]
            singles, position = [], ends.item(-1)
        else:
            position = end
            singles.append(position)
    return np.concatenate([*pieces, np.array(singles, np.intp)])


def _short_header_at(data: bytes, position: int) -> bool:
    return data[position + 1 : position + 8] == bytes(7)


class _ShortRuns:
    """The complete records of a buffer that seem to be short, as runs that follow each other."""

    def __init__(self, data: bytes) -> None:
        # The seven zeros after a short length cover one aligned word. The length is the last
        # byte that is not zero in the word before, and the checksum begins in the word after.
        words = np.frombuffer(data, "<u4", len(data) // 4)
        zero = words[:-1] == 0
        found = (zero[1:] > zero[:-1]).nonzero()[0]
        before = words.take(found)
        within = (before > 0xFF).view(np.uint8) + (before > 0xFFFF) + (before > 0xFFFFFF)
        bits = within * np.uint32(8)
        starts, lengths = found * 4 + within, before >> bits.astype(np.uint32, copy=False)
        # One byte of the checksum weeds out nearly all look-alikes; `_all_intact` tests the rest.
        after = words[2:].take(found) << (24 - bits).astype(np.uint32, copy=False)
        plausible = after == _short_checksum_bytes().take(lengths)
        ends = starts + (lengths + OVERHEAD)
        plausible &= ends <= len(data)
        if not plausible.all():
            starts, ends = starts[plausible], ends[plausible]
        self._starts: Positions = starts
        self._ends: Positions = ends
        self._lasts = np.concatenate([(ends[:-1] != starts[1:]).nonzero()[0], [len(starts) - 1]])

    def ends_from(self, position: int) -> Positions:
        first = self._starts.searchsorted(position)
        last = self._lasts.item(self._lasts.searchsorted(first))
        return self._ends[first : last + 1]


def _all_intact(data: bytes, bounds: Positions, lengths: Positions) -> bool:
    """Verifies both checksums of every record in one pass of the processor's CRC instruction.

    Each stored checksum is replaced by the word that resets the CRC's state if, and only if,
    the checksum is right. A wrong one leaves a difference that the later bytes carry to the end.
    A short record's header stays as it is, since the word before it can allow for it.
    """
    copy = np.frombuffer(data, np.uint8, bounds.item(-1)).copy()
    words = at_every_byte(copy, "<u4")
    headers = np.append(0, bounds[1:-1][lengths[1:] >= _SHORT]) + 8
    words[headers] = _unmask(words[headers]) ^ _CRC_RESET
    footers = bounds[1:] - 4
    resets = _unmask(words[footers]) ^ _CRC_RESET
    resets[:-1] ^= _header_allowances().take(lengths[1:], mode="clip")
    words[footers] = resets
    return bool(crc32c(copy) == 0)


def _unmask(stored: NDArray[np.uint32]) -> NDArray[np.uint32]:
    rotated: NDArray[Any] = stored - np.uint32(MASK_DELTA)
    crcs: NDArray[np.uint32] = rotated >> 17 | rotated << 15
    return crcs


@cache
def _short_checksum_bytes() -> NDArray[np.uint32]:
    return np.array([framing.header(length)[8] << 24 for length in range(_SHORT)], np.uint32)


@cache
def _header_allowances() -> NDArray[np.uint32]:
    """By a short length, the change to the word before its header that acts as replacing the
    header's checksum would: that difference, run backwards through the CRC. Then 0, for others."""
    stored = np.frombuffer(b"".join(map(framing.header, range(_SHORT))), "<u4")[2::3]
    changes: NDArray[Any] = np.append(stored ^ _unmask(stored) ^ _CRC_RESET, np.uint32(0))
    for _ in range(8 * HEADER_SIZE):
        carries = changes >> 31
        changes = (changes ^ carries * _CRC_POLYNOMIAL) << 1 | carries
    return changes


@cache
def _length_crc_tables() -> tuple[int, NDArray[np.uint32]]:
    """A CRC is linear: that of a length is that of zero, XOR one entry for each of its bytes."""
    empty = crc32c(bytes(8))
    tables = [
        [crc32c((byte << shift).to_bytes(8, "little")) ^ empty for byte in range(256)]
        for shift in (0, 8, 16, 24)
    ]
    return empty, np.array(tables, np.uint32)
