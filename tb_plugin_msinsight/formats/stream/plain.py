"""Decodes the commonest record, one float32 under a short tag, whatever mix of lengths they have.

`bulk` takes the records of each length apart, which makes its batches small where there are many
tags or few records. A plain record is a wall time, a step, a template and the value, in this order,
so it can be read from its two ends, and records of all lengths share a batch.
"""

import random
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.framing import HEADER_SIZE
from tb_plugin_msinsight.formats.logformat import Indexer
from tb_plugin_msinsight.formats.stream.frames import Frames
from tb_plugin_msinsight.formats.stream.templates import Block
from tb_plugin_msinsight.formats.wirecolumns import (
    FIXED32,
    Positions,
    Words,
    at_every_byte,
    keyed_varints,
)
from tb_plugin_msinsight.model import FormatError, Kind

_WALL_TIME_KEY, _STEP_KEY = 0x09, 0x10
_AFTER_WALL_TIME = 9
_TAG_LENGTH_AT = 5
"""In a body, which is the template and the value."""
_BESIDES_TAG = 11
_WIDEST = 16
"""Words of a body. So each length in it takes one byte."""
_BATCH = 24_000
"""More records at once would take more memory than a core's cache, and be no quicker."""
_MAX_TEMPLATES = 1 << 18
_MARK = 0.75
_MULTIPLIERS = np.frombuffer(random.Random(0).randbytes(8 * _WIDEST), "<u8") | np.uint64(1)


class _Candidates(NamedTuple):
    """The records that may be plain."""

    records: Positions
    steps: NDArray[np.int64]
    wall_times: NDArray[np.float64]
    ends: Positions
    sizes: Positions
    """Of their bodies."""


class _Known(NamedTuple):
    """Sorted by hash, and replaced as a whole, since other threads read it."""

    hashes: Words
    rows: Words
    tag_ids: NDArray[np.int32]
    """-1 for a template that is no scalar's."""
    slots: NDArray[np.int32]
    """By a hash's first bits, the place of a row that has them."""

    @classmethod
    def of(cls, hashes: Words, rows: Words, tag_ids: NDArray[np.int32]) -> "_Known":
        order = hashes.argsort()
        slots = np.zeros(1 << min(len(hashes).bit_length() + 6, 21), np.int32)
        known = cls(hashes.take(order), rows.take(order, axis=0), tag_ids.take(order), slots)
        slots[known._first_bits(known.hashes)] = np.arange(len(hashes))
        return known

    def look_up(self, rows: Words, hashes: Words) -> tuple[NDArray[np.int32], Positions]:
        """Tag ids, and which rows are unknown. A hash only proposes; all bytes must then agree."""
        slots = self.slots.take(self._first_bits(hashes))
        shared = (self.hashes.take(slots) != hashes).nonzero()[0]
        if len(shared):
            slots[shared] = self.hashes[:-1].searchsorted(hashes.take(shared))
        differ = self.rows.take(slots, axis=0) != rows
        tag_ids = self.tag_ids.take(slots)
        unknown = differ.any(axis=1).nonzero()[0] if differ.any() else shared[:0]
        tag_ids[unknown] = -1
        return tag_ids, unknown

    def _first_bits(self, hashes: Words) -> NDArray[np.int64]:
        return (hashes >> np.uint64(65 - len(self.slots).bit_length())).view(np.int64)


class PlainDecoder:
    """Serves one file, and keeps the templates that it has learnt there."""

    def __init__(self, new_indexer: Callable[[], Indexer], tag_id: Callable[[str], int]) -> None:
        self._new_indexer, self._tag_id = new_indexer, tag_id
        self._known: _Known | None = None

    def decode(
        self, frames: Frames, among: Positions | None = None, *, learn: bool = True
    ) -> list[Block]:
        """The records that it can decode; which those are never affects a result.

        Any number of threads may decode beside the one that learns.
        """
        if self._known is None and not learn:
            return []
        records = np.arange(len(frames)) if among is None else among
        count = len(records) // _BATCH + 1
        batches = np.array_split(records, count) if count > 1 else [records]
        blocks = [block for batch in batches if (block := self._decode(frames, batch, learn))]
        if len(blocks) > 1:
            return [Block._make(map(np.concatenate, zip(*blocks, strict=True)))]
        return blocks

    def _decode(self, frames: Frames, records: Positions, learn: bool) -> Block | None:
        known = self._known
        records, steps, wall_times, ends, sizes = _candidates(frames, records)
        if not len(records):
            return None
        width = max(-(-int(sizes.max()) // 8), known.rows.shape[1] if known else 0)
        rows, values = _bodies(frames.data, ends, sizes, width)
        hashes = np.einsum("ij,j", rows, _MULTIPLIERS[-width:])
        if known:
            tag_ids, unknown = _widened(known, width).look_up(rows, hashes)
        else:
            tag_ids, unknown = np.full(len(rows), -1, np.int32), np.arange(len(rows))
        if learn and len(unknown) and (known := self._learn(rows, hashes, unknown)):
            tag_ids = known.look_up(rows, hashes)[0]
        block = Block(records, steps, wall_times, tag_ids[:, None], values[:, None])
        if tag_ids.min() < 0:
            block = Block._make(column[tag_ids >= 0] for column in block)
        return block if len(block.records) else None

    def _learn(self, rows: Words, hashes: Words, unknown: Positions) -> _Known | None:
        known = self._known
        if known and len(known.hashes) >= _MAX_TEMPLATES:
            return None
        one_of_each = dict(zip(hashes.take(unknown).tolist(), unknown.tolist(), strict=True))
        chosen = np.fromiter(one_of_each.values(), np.intp, len(one_of_each))
        rows, hashes = rows.take(chosen, axis=0), hashes.take(chosen)
        tags = (_tag_of(self._new_indexer, row.tobytes()) for row in rows)
        tag_ids = np.array([-1 if tag is None else self._tag_id(tag) for tag in tags], np.int32)
        if known:
            known = _widened(known, rows.shape[1])
            fresh = known.hashes.take(known.hashes[:-1].searchsorted(hashes)) != hashes
            hashes = np.concatenate([known.hashes, hashes[fresh]])
            rows = np.concatenate([known.rows, rows[fresh]])
            tag_ids = np.concatenate([known.tag_ids, tag_ids[fresh]])
        self._known = _Known.of(hashes, rows, tag_ids)
        return self._known


def _candidates(frames: Frames, records: Positions) -> _Candidates:
    raw = np.frombuffer(frames.data, np.uint8)
    starts, lengths = frames.starts.take(records) + HEADER_SIZE, frames.lengths.take(records)
    ends = starts + lengths
    fit = (lengths > _AFTER_WALL_TIME + _BESIDES_TAG) & (raw.take(ends - 5) & 0x87 == FIXED32)
    fit &= raw.take(starts) == _WALL_TIME_KEY
    if not fit.all():
        records, starts, ends = records[fit], starts[fit], ends[fit]
    heads = at_every_byte(frames.data, "V16")[starts + 1].view("<u8").reshape(-1, 2)
    # A step of over seven bytes counts as absent, which leaves a body that is no template.
    steps, step_sizes = keyed_varints(heads[:, 1], _STEP_KEY)
    bodies = starts + _AFTER_WALL_TIME + step_sizes
    sizes = ends - bodies
    fit = (raw.take(bodies + _TAG_LENGTH_AT) == sizes - _BESIDES_TAG) & (sizes <= 8 * _WIDEST)
    found = _Candidates(records, steps, heads[:, 0].view("<f8").copy(), ends, sizes)
    return found if fit.all() else _Candidates._make(column[fit] for column in found)


def _bodies(
    data: bytes, ends: Positions, sizes: Positions, width: int
) -> tuple[Words, NDArray[np.float32]]:
    """Rows of zeros, then a template, then its body's size in the value's place; and the values."""
    size = 8 * width
    firsts = ends - size
    if firsts[0] < 0:
        data, firsts = bytes(size) + memoryview(data)[: ends[-1]], ends
    rows = at_every_byte(data, f"V{size}")[firsts].view("<u8").reshape(-1, width)
    values = rows.view("<f4")[:, -1].copy()
    rows &= _masks(width).take(sizes, axis=0)
    rows.view("<u4")[:, -1] = sizes
    return rows, values


@lru_cache(maxsize=_WIDEST)
def _masks(width: int) -> Words:
    """By the size of a body."""
    places = np.arange(8 * width, 0, -1)
    masks: Words = (np.uint8(0xFF) * (places <= np.arange(8 * width + 1)[:, None])).view("<u8")
    return masks


def _widened(known: _Known, width: int) -> _Known:
    more = width - known.rows.shape[1]
    return known._replace(rows=np.pad(known.rows, [(0, 0), (more, 0)])) if more else known


@lru_cache(maxsize=1 << 14)
def _tag_of(new_indexer: Callable[[], Indexer], row: bytes) -> str | None:
    """If the summary is one value of a tag and a float, which the indexer takes as a scalar."""
    size = row[-4]
    template = row[-size:-4]
    if template[:5] != bytes([0x2A, size - 2, 0x0A, size - 4, 0x0A]):
        return None
    try:
        event = new_indexer()(b"\x09" + bytes(8) + template + struct.pack("<f", _MARK))
    except FormatError:
        return None
    if event.faults or [(each.kind, each.value) for each in event.entries] != [
        (Kind.SCALAR, _MARK)
    ]:
        return None
    return event.entries[0].tag
