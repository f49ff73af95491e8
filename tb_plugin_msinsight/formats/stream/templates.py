"""The templates of one layout: what its records hold besides their time, step and values."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.logformat import Event, Indexer
from tb_plugin_msinsight.formats.stream.layout import Layout
from tb_plugin_msinsight.formats.wirecolumns import Positions, Words
from tb_plugin_msinsight.model import FormatError, Kind

_MAX_FAILURES = 4
"""How many more templates may prove useless than useful before a chunk's rest is passed over."""

Dtypes = tuple[str, ...]


class Block(NamedTuple):
    """Scalars of some records: a row for each record, a column for each of its values."""

    records: Positions
    steps: NDArray[np.int64]
    wall_times: NDArray[np.float64]
    tag_ids: NDArray[np.int32]
    values: NDArray[np.floating]


class Teacher(NamedTuple):
    """What the layouts of one file learn from."""

    indexer: Indexer
    tag_id: Callable[[str], int]
    meanings: dict[bytes, tuple[Dtypes, tuple[int, ...]]]
    """By the bytes after time and step, so that a step that grows a byte costs no new lesson."""


class _Known(NamedTuple):
    """Sorted by hash, and replaced as a whole, since other threads read it."""

    hashes: Words
    templates: Words
    tag_ids: NDArray[np.int32]


def lead(length: int) -> int:
    """How many bytes of the header a row begins with, so that it is made of whole words."""
    return -length % 8


class Templates:
    def __init__(self, layout: Layout, teacher: Teacher) -> None:
        self.layout, self._lead = layout, lead(len(layout.structure))
        self._teacher = teacher
        self._structure = self._as_column(layout.structure)
        self._skeleton = self._as_column(layout.skeleton)
        self._identity = self._as_column(layout.identity())
        self._marks = self._as_column(layout.marks())
        words = len(self._identity)
        self._multipliers = np.frombuffer(random.Random(0).randbytes(8 * words), "<u8")[:, None] | 1
        self._dtypes: Dtypes = ()
        self._marked_values: list[float] = []
        self._places: dict[str, tuple[Positions, Positions]] = {}
        """For each type, which values have it and where they lie in a row."""
        tag_ids = np.empty((0, len(layout.holes)), np.int32)
        self._known = _Known(np.empty(0, np.uint64), np.empty((words, 0), np.uint64), tag_ids)

    def decode(
        self, rows: Words, records: Positions, learn: bool
    ) -> tuple[Block | None, Positions]:
        """The rows that fit a template, and the positions of those with another layout."""
        masked = np.bitwise_and(rows.T, self._identity, order="C")
        hashes = (masked * self._multipliers).sum(axis=0)
        tag_ids, known = self._look_up(masked, hashes)
        if known.all():
            return self._extract(rows, records, tag_ids), records[:0]
        mine = ((masked & self._structure) == self._skeleton).all(axis=0)
        if learn and self._learn(masked, hashes, np.flatnonzero(mine & ~known)):
            tag_ids, known = self._look_up(masked, hashes)
        hits = np.flatnonzero(known)
        if not len(hits):
            return None, np.flatnonzero(~mine)
        rows, tag_ids = rows.take(hits, axis=0), tag_ids.take(hits, axis=0)
        return self._extract(rows, records.take(hits), tag_ids), np.flatnonzero(~mine)

    def _look_up(self, masked: Words, hashes: Words) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """The hash only proposes a template; all the bytes must then agree."""
        known = self._known
        if not len(known.hashes):
            return known.tag_ids, np.zeros(len(hashes), bool)
        slots = known.hashes[:-1].searchsorted(hashes)
        agree: Any = (known.templates.take(slots, axis=1) == masked).all(axis=0)
        return known.tag_ids.take(slots, axis=0), agree

    def _learn(self, masked: Words, hashes: Words, unknown: Positions) -> bool:
        if not self.layout.holes or not len(unknown):
            return False
        known = self._known
        merged = np.concatenate([known.hashes, hashes[unknown]])
        order = merged.argsort(kind="stable")
        ordered = merged[order]
        firsts = order[np.append(True, ordered[1:] != ordered[:-1])] - len(known.hashes)
        new = unknown[firsts[firsts >= 0]]
        marked = (masked[:, new] | self._marks).T.astype("<u8", order="C")
        learnt, tag_ids = [], []
        failures = 0
        for row, words in zip(new.tolist(), marked, strict=True):
            if meaning := self._meaning(words.tobytes()):
                learnt.append(row)
                tag_ids.append(meaning)
            elif (failures := failures + 1) > len(learnt) + _MAX_FAILURES:
                break
        if not learnt:
            return False
        merged = np.concatenate([known.hashes, hashes[learnt]])
        order = merged.argsort()
        self._known = _Known(
            merged[order],
            np.hstack([known.templates, masked[:, learnt]]).take(order, axis=1),
            np.vstack([known.tag_ids, np.array(tag_ids, np.int32)])[order],
        )
        return True

    def _meaning(self, row: bytes) -> tuple[int, ...]:
        """A marked template's tag ids, if the indexer reads from it just what slicing would."""
        indexer, tag_id, meanings = self._teacher
        payload = row[self._lead :]
        body = payload[self.layout.body_start :]
        if (meaning := meanings.get(body)) and meaning[0] == self._dtypes:
            return meaning[1]
        try:
            event = indexer(payload)
        except FormatError:
            return ()
        if event.restart or event.faults or len(event.entries) != len(self.layout.holes):
            return ()
        kinds, tags, _, _, values = zip(*event.entries, strict=True)
        if kinds.count(Kind.SCALAR) < len(kinds):
            return ()
        if not self._dtypes:
            self._settle_types(row, event)
        if list(values) != self._marked_values:
            return ()
        tag_ids = tuple(map(tag_id, tags))
        meanings[body] = self._dtypes, tag_ids
        return tag_ids

    def _settle_types(self, row: bytes, event: Event) -> None:
        rows = np.frombuffer(row, "<u8")[None]
        if (self._steps(rows).item(), self._wall_times(rows).item()) != event[1::-1]:
            return
        starts = [self._lead + hole.span.start for hole in self.layout.holes]
        dtypes = []
        for entry, hole, start in zip(event.entries, self.layout.holes, starts, strict=True):
            fits = [d for d in hole.dtypes if np.frombuffer(row, d, 1, start).item() == entry.value]
            if not fits:
                return
            dtypes.append(fits[0])
        for dtype in set(dtypes):
            which = np.flatnonzero([each == dtype for each in dtypes])
            self._places[dtype] = which, np.take(starts, which)
        self._dtypes, self._marked_values = tuple(dtypes), [entry.value for entry in event.entries]

    def _extract(self, rows: Words, records: Positions, tag_ids: NDArray[np.int32]) -> Block:
        values = np.empty(tag_ids.shape, np.result_type(np.float32, *self._places))
        size = rows.shape[1] * 8
        with np.errstate(invalid="ignore"):
            for dtype, (which, starts) in self._places.items():
                shape = len(rows), size - np.dtype(dtype).itemsize + 1
                at_every_byte: NDArray[Any] = np.ndarray(shape, dtype, rows, 0, (size, 1))
                if len(which) == 1:
                    values[:, which.item()] = at_every_byte[:, starts.item()]
                else:
                    values[:, which] = at_every_byte[:, starts]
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
