"""Decodes records that hold only scalars, thousands at a time.

Such records differ from earlier ones only in their time, step and values. The rest of a
record's bytes are its *template*. The format's own indexer says once what a template means;
every record that equals it byte for byte is then read by slicing columns out of a matrix.
Any other record is left to the indexer.
"""

import random
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.framing import HEADER_SIZE
from tb_plugin_msinsight.formats.logformat import FieldPath, Indexer
from tb_plugin_msinsight.formats.stream.frames import Frames, Positions, at_every_byte
from tb_plugin_msinsight.formats.stream.layout import Layout, find_layout
from tb_plugin_msinsight.model import FormatError, Kind

_MIN_GROUP = 12
"""Fewer records of one length are quicker to decode one by one."""
_MAX_LENGTH = 0xFFFF
_MAX_MISSES = 4
"""How many layouts of one length may fail to pay before the rest are left to the indexer."""
_MAX_SHAPES = 32
"""How many layouts of one length are remembered."""

Words = NDArray[np.uint64]


class Block(NamedTuple):
    """Scalars of some records: a row for each record, a column for each of its values."""

    records: Positions
    steps: NDArray[np.int64]
    wall_times: NDArray[np.float64]
    tag_ids: NDArray[np.int32]
    values: NDArray[np.floating]


class BulkDecoder:
    """Serves one file, and keeps the templates that it has learnt there."""

    def __init__(
        self,
        scalar_fields: Mapping[FieldPath, tuple[str, ...]],
        indexer: Indexer,
        tag_id: Callable[[str], int],
    ) -> None:
        self._scalar_fields = scalar_fields
        self._indexer = indexer
        self._tag_id = tag_id
        self._shapes: dict[int, list[_Shape]] = {}

    def decode(self, frames: Frames) -> Iterator[Block]:
        """Yields the records that it can decode; which those are never affects a result."""
        if not self._scalar_fields or len(frames) < _MIN_GROUP:
            return
        for length, records in _by_length(frames.lengths):
            lead = _lead(length)
            places = frames.starts.take(records) + (HEADER_SIZE - lead)
            rows = at_every_byte(frames.data, f"V{lead + length}")[places]
            yield from self._decode_group(rows.view("<u8").reshape(len(rows), -1), records, length)

    def _decode_group(self, rows: Words, records: Positions, length: int) -> Iterator[Block]:
        misses = 0
        while len(rows) >= _MIN_GROUP and misses < _MAX_MISSES:
            shape = self._shape_of(rows[0].tobytes()[-length:])
            if shape is None:
                return
            block, others = shape.decode(rows, records)
            if block is not None:
                yield block
            misses += len(rows) - len(others) < _MIN_GROUP
            rows, records = rows.take(others, axis=0), records.take(others)

    def _shape_of(self, payload: bytes) -> "_Shape | None":
        shapes = self._shapes.setdefault(len(payload), [])
        for shape in shapes:
            if shape.layout.fits(payload):
                return shape
        layout = find_layout(payload, self._scalar_fields)
        if layout is None:
            return None
        shapes.insert(0, _Shape(layout, self._indexer, self._tag_id))
        del shapes[_MAX_SHAPES:]
        return shapes[0]


def _lead(length: int) -> int:
    """How many bytes of the header a row begins with, so that it is made of whole words."""
    return -length % 8


def _by_length(lengths: Positions) -> Iterator[tuple[int, Positions]]:
    short = np.minimum(lengths, _MAX_LENGTH).astype(np.uint16)
    order = short.argsort(kind="stable")
    ordered = short.take(order)
    edges = [0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist(), len(order)]
    for start, stop in pairwise(edges):
        length = ordered.item(start)
        if stop - start >= _MIN_GROUP and 0 < length < _MAX_LENGTH:
            yield length, order[start:stop]


class _Shape:
    """The templates of one layout."""

    def __init__(self, layout: Layout, indexer: Indexer, tag_id: Callable[[str], int]) -> None:
        self.layout, self._lead = layout, _lead(len(layout.structure))
        self._indexer, self._tag_id = indexer, tag_id
        self._structure = self._as_column(layout.structure)
        self._skeleton = self._as_column(layout.skeleton)
        self._identity = self._as_column(layout.identity())
        odd = random.Random(0)
        self._multipliers = np.array([[odd.getrandbits(64) | 1] for _ in self._identity], np.uint64)
        self._dtypes: tuple[str, ...] | None = None
        self._hashes = np.empty(0, np.uint64)
        self._templates = np.empty((len(self._identity), 0), np.uint64)
        self._tag_ids = np.empty((0, len(layout.holes)), np.int32)

    def decode(self, rows: Words, records: Positions) -> tuple[Block | None, Positions]:
        """The rows that fit a template, and the positions of those with another layout."""
        masked = np.bitwise_and(rows.T, self._identity, order="C")
        hashes = (masked * self._multipliers).sum(axis=0)
        slots, known = self._look_up(masked, hashes)
        if known.all():
            return self._extract(rows, records, slots), records[:0]
        mine = ((masked & self._structure) == self._skeleton).all(axis=0)
        if self._learn(masked, hashes, np.flatnonzero(mine & ~known)):
            slots, known = self._look_up(masked, hashes)
        hits = np.flatnonzero(known)
        if not len(hits):
            return None, np.flatnonzero(~mine)
        block = self._extract(rows.take(hits, axis=0), records.take(hits), slots.take(hits))
        return block, np.flatnonzero(~mine)

    def _look_up(self, masked: Words, hashes: Words) -> tuple[Positions, NDArray[np.bool_]]:
        """The hash only proposes a template; all the bytes must then agree."""
        if not len(self._hashes):
            return np.zeros(len(hashes), np.intp), np.zeros(len(hashes), bool)
        slots = self._hashes[:-1].searchsorted(hashes)
        known: NDArray[np.bool_] = (self._templates.take(slots, axis=1) == masked).all(axis=0)
        return slots, known

    def _learn(self, masked: Words, hashes: Words, unknown: Positions) -> bool:
        if not self.layout.holes or not len(unknown):
            return False
        firsts = unknown[np.unique(hashes[unknown], return_index=True)[1]]
        firsts = firsts[~np.isin(hashes[firsts], self._hashes)]
        learnt, tag_ids = [], []
        failures = 0
        for row in firsts.tolist():
            tags = self._probe(masked[:, row].astype("<u8").tobytes())
            if tags is not None:
                learnt.append(row)
                tag_ids.append([self._tag_id(tag) for tag in tags])
            elif (failures := failures + 1) > len(learnt) + _MAX_MISSES:
                break
        if not learnt:
            return False
        merged = np.concatenate([self._hashes, hashes[learnt]])
        order = merged.argsort()
        self._hashes = merged[order]
        self._templates = np.hstack([self._templates, masked[:, learnt]]).take(order, axis=1)
        self._tag_ids = np.vstack([self._tag_ids, np.array(tag_ids, np.int32)])[order]
        return True

    def _probe(self, template: bytes) -> list[str] | None:
        """A template's tags, if the indexer reads from it just what slicing would.

        The holes are filled with bytes that tell them, and their possible types, apart.
        """
        layout = self.layout
        row = bytearray(template)
        payload = memoryview(row)[self._lead :]
        for index, (span, _) in enumerate(layout.holes):
            payload[span.start : span.stop] = (0x3F << 8 * len(span) - 8 | index + 1).to_bytes(
                len(span), "little"
            )
        for fixed in (layout.wall_time, layout.step):
            if fixed:
                payload[fixed.start] |= 0x55
        try:
            event = self._indexer(bytes(payload))
        except FormatError:
            return None
        if event.restart or event.faults or len(event.entries) != len(layout.holes):
            return None
        dtypes = []
        for entry, (span, options) in zip(event.entries, layout.holes, strict=True):
            fits = (
                d for d in options if np.frombuffer(payload, d, 1, span.start).item() == entry.value
            )
            dtype = next(fits, None)
            if entry.kind is not Kind.SCALAR or dtype is None:
                return None
            dtypes.append(dtype)
        if self._dtypes is None:
            rows = np.frombuffer(row, "<u8")[None]
            if (self._steps(rows).item(), self._wall_times(rows).item()) == event[1::-1]:
                self._dtypes = tuple(dtypes)
        return [entry.tag for entry in event.entries] if tuple(dtypes) == self._dtypes else None

    def _extract(self, rows: Words, records: Positions, slots: Positions) -> Block:
        dtypes = self._dtypes or ()
        values = np.empty((len(rows), len(dtypes)), np.result_type(np.float32, *set(dtypes)))
        with np.errstate(invalid="ignore"):
            for index, (hole, dtype) in enumerate(zip(self.layout.holes, dtypes, strict=True)):
                values[:, index] = self._column(rows, hole.span.start, dtype)
        tag_ids = self._tag_ids.take(slots, axis=0)
        return Block(records, self._steps(rows), self._wall_times(rows), tag_ids, values)

    def _steps(self, rows: Words) -> NDArray[np.int64]:
        steps = np.zeros(len(rows), np.int64)
        for position in reversed(self.layout.step or ()):
            steps <<= 7
            steps |= self._column(rows, position, "u1") & 0x7F
        return steps

    def _wall_times(self, rows: Words) -> NDArray[np.float64]:
        span = self.layout.wall_time
        return self._column(rows, span.start, "<f8").copy() if span else np.zeros(len(rows))

    def _column(self, rows: Words, position: int, dtype: str) -> NDArray[Any]:
        return np.ndarray((len(rows),), dtype, rows, self._lead + position, (rows.shape[1] * 8,))

    def _as_column(self, mask: bytes) -> Words:
        return np.frombuffer(bytes(self._lead) + mask, "<u8")[:, None]
