"""Turns a growing log file into columns of scalars and an index of everything else."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats import registry
from tb_plugin_msinsight.formats.framing import OVERHEAD
from tb_plugin_msinsight.formats.logformat import Event, Indexer, LogFormat, MediaForm
from tb_plugin_msinsight.formats.stream.ahead import LookAhead, usable_cores
from tb_plugin_msinsight.formats.stream.bulk import BulkDecoder
from tb_plugin_msinsight.formats.stream.frames import Frames
from tb_plugin_msinsight.formats.stream.media import Location as Location
from tb_plugin_msinsight.formats.stream.media import Media, locate_media
from tb_plugin_msinsight.formats.stream.plain import PlainDecoder
from tb_plugin_msinsight.formats.stream.scanner import CHUNK_SIZE, Damage, Scanner, Source
from tb_plugin_msinsight.formats.stream.templates import Block
from tb_plugin_msinsight.formats.wirecolumns import Positions
from tb_plugin_msinsight.model import FormatError, Kind

_CHUNK_SIZE = CHUNK_SIZE if usable_cores() <= 2 else CHUNK_SIZE // 2
"""Each thread holds some eight chunks of scratch memory, so more threads take smaller ones."""
_SINGLE = np.dtype("i8,i4,i8,f8,f8")
"""A scalar's record, tag id, step, wall time and value."""


class ScalarRows(NamedTuple):
    """Scalars in file order. A tag's id is its place in `LogReader.tags`."""

    tag_ids: NDArray[np.int32]
    steps: NDArray[np.int64]
    wall_times: NDArray[np.float64]
    values: NDArray[np.floating]


@dataclass
class Batch:
    """The contents of consecutive records."""

    scalars: ScalarRows
    locations: dict[tuple[Kind, str], list[Location]] = field(default_factory=dict)
    restart: Event | None = None
    """The restart marker that ends the batch, if one does."""


class _Found(NamedTuple):
    """What was read of a chunk without the indexer."""

    blocks: list[Block]
    media: Media
    left: Positions
    """The other records."""

    @classmethod
    def nothing(cls, frames: Frames) -> "_Found":
        return cls([], {}, np.arange(len(frames)))

    def plus(self, blocks: list[Block], media: Media) -> "_Found":
        taken = sum(len(block.records) for block in blocks) + len(media)
        if not taken:
            return self
        left = self.left[:0].copy()
        if taken < len(self.left):
            is_left = np.ones(self.left.item(-1) + 1, bool)
            is_left[np.fromiter(media, np.intp, len(media))] = False
            for block in blocks:
                is_left[block.records] = False
            left = self.left[is_left[self.left]]
        return _Found([*self.blocks, *blocks], self.media | media, left)


class _Decoders(NamedTuple):
    """Each takes the records that the one before it leaves."""

    plain: PlainDecoder
    media_forms: Mapping[int, MediaForm]
    bulk: BulkDecoder
    indexer: Indexer

    def extend(self, found: _Found, frames: Frames, *, learn: bool) -> _Found:
        """Adds what can be read in bulk of the records that are left."""
        if len(found.left):
            found = found.plus(self.plain.decode(frames, found.left, learn=learn), {})
        found = found.plus([], locate_media(frames, found.left, self.media_forms))
        return found.plus(list(self.bulk.decode(frames, found.left, learn=learn)), {})


class LogReader:
    """Remembers its place, so each `read` yields only what the file gained since the last."""

    def __init__(self, log_format: LogFormat, chunk_size: int | None = None) -> None:
        self.format = log_format
        chunk_size = chunk_size or _CHUNK_SIZE
        self.scanner = Scanner(chunk_size)
        self._chunk_size = chunk_size
        self.tags: list[str] = []
        self._tag_ids: dict[str, int] = {}
        self._decoders: _Decoders | None = None
        self._fault: Damage | None = None

    def read(self, source: Source) -> Iterator[Batch | Damage]:
        if source.size > CHUNK_SIZE:
            _keep_scratch_memory()
        with closing(LookAhead(source, self._chunk_size, self._prepare)) as ahead:
            for item in self.scanner.scan(source, ahead.frames):
                if isinstance(item, Damage):
                    yield item
                else:
                    yield from self._decode(item, ahead.prepared)

    def bookmark(self) -> list[Any]:
        """Its place and all that it remembers, as lists, numbers and text."""
        memory = getattr(self._decoders and self._decoders.indexer, "memory", {})
        remembered = [(key, value.hex()) for key, value in memory.items()]
        fault = self._fault and (self._fault.start, self._fault.end, self._fault.cause)
        return [str(self.format.name), self.scanner.bookmark(), self.tags, fault, remembered]

    def resume(self, bookmark: list[Any]) -> None:
        """Has a new reader go on from where another, which had found a record, left off."""
        name, place, tags, fault, remembered = bookmark
        formats = {each.name: each for each in (*registry.LOG_FORMATS, self.format)}
        self._decoders = self._start(formats[name])
        memory = getattr(self._decoders.indexer, "memory", {})
        memory.update((key, bytes.fromhex(value)) for key, value in remembered)
        self.scanner.resume(place)
        self._fault = fault and Damage(*fault)
        for tag in tags:
            self._tag_id(tag)

    def _start(self, log_format: LogFormat) -> _Decoders:
        self.format, new_indexer = log_format, log_format.new_indexer
        plain = PlainDecoder(new_indexer, self._tag_id)
        # It tries records out of their order, which the file's indexer must not remember.
        bulk = BulkDecoder(log_format.scalar_fields, new_indexer(), self._tag_id)
        return _Decoders(plain, log_format.media_forms, bulk, new_indexer())

    def _prepare(self, frames: Frames) -> _Found | Batch:
        """What another thread can do for a chunk: all that needs nothing to be learnt."""
        found = _Found.nothing(frames)
        if self._decoders:
            found = self._decoders.extend(found, frames, learn=False)
        if found.media or len(found.left):
            return found
        return Batch(_in_file_order(found.blocks, [], len(frames))[0])

    def _decode(self, frames: Frames, prepared: _Found | Batch | None) -> Iterator[Batch | Damage]:
        if isinstance(prepared, Batch):
            yield prepared
            return
        if self._decoders is None:
            self._decoders = self._start(registry.confirm_format(self.format, frames.payload(0)))
        indexer = self._decoders.indexer
        found = prepared or _Found.nothing(frames)
        blocks, media, left = self._decoders.extend(found, frames, learn=True)

        singles: list[tuple[int, int, int, float, float]] = []
        parts: list[tuple[int, dict[tuple[Kind, str], list[Location]], Event | None]] = []
        locations: dict[tuple[Kind, str], list[Location]] = {}
        for record in sorted([*left.tolist(), *media]):
            if record in media:
                key, location = media[record]
                locations.setdefault(key, []).append(location)
                continue
            offset = frames.offset + frames.starts.item(record)
            payload = frames.payload(record)
            try:
                event = indexer(payload)
            except FormatError as error:
                event = Event(0.0, 0, [], faults=(str(error),))
            if event.faults:
                yield self._note_fault(offset, offset + len(payload) + OVERHEAD, event.faults[0])
            for kind, tag, position, part, value in event.entries:
                if kind is Kind.SCALAR:
                    singles.append((record, self._tag_id(tag), event.step, event.wall_time, value))
                else:
                    location = Location(event.step, event.wall_time, offset, position, part)
                    locations.setdefault((kind, tag), []).append(location)
            if event.restart:
                parts.append((record + 1, locations, event))
                locations = {}
        parts.append((len(frames), locations, None))

        rows, first_row = _in_file_order(blocks, singles, len(frames))
        start = 0
        for end_record, located, restart in parts:
            stop = first_row(end_record)
            yield Batch(ScalarRows._make(column[start:stop] for column in rows), located, restart)
            start = stop

    def _note_fault(self, start: int, end: int, cause: str) -> Damage:
        """Faulty records that follow each other are one stretch of damage."""
        if self._fault and self._fault.end == start:
            start, cause = self._fault.start, self._fault.cause
        self._fault = Damage(start, end, cause)
        return self._fault

    def _tag_id(self, tag: str) -> int:
        tag_id = self._tag_ids.setdefault(tag, len(self.tags))
        if tag_id == len(self.tags):
            self.tags.append(tag)
        return tag_id


@cache
def _keep_scratch_memory() -> None:
    """Saves a quarter of the reading time with glibc, and does nothing elsewhere.

    glibc returns freed memory to the system, and so has every chunk's scratch arrays paged in
    anew, until it has once seen a larger block freed. This block is never touched.
    """
    np.empty(6 * CHUNK_SIZE, np.uint8)


def _in_file_order(
    blocks: list[Block], singles: list[tuple[int, int, int, float, float]], size: int
) -> tuple[ScalarRows, Callable[[int], int]]:
    """Merges the scalars of `size` records. Also returns where a record's rows begin."""
    if len(blocks) == 1 and not singles and blocks[0].values.shape[1] == 1:
        held, steps, wall_times, tag_ids, values = blocks[0]
        rows = ScalarRows(tag_ids[:, 0], steps, wall_times, values[:, 0])
        return rows, partial(bisect_left, held)

    counts = np.zeros(size, np.intp)
    for block in blocks:
        counts[block.records] = block.values.shape[1]
    table = np.array(singles, _SINGLE)
    records = table["f0"]
    if singles:
        counts = counts + np.bincount(records, minlength=len(counts))
    edges = np.concatenate([[0], counts.cumsum()])
    value_type = np.result_type("f8" if singles else "f4", *{b.values.dtype for b in blocks})
    rows = ScalarRows._make(np.empty(edges[-1], t) for t in ("i4", "i8", "f8", value_type))
    with np.errstate(invalid="ignore"):
        for block in blocks:
            slots, steps, wall_times = edges.take(block.records), block.steps, block.wall_times
            if (width := block.values.shape[1]) > 1:
                slots = (slots[:, None] + np.arange(width)).ravel()
                steps, wall_times = steps.repeat(width), wall_times.repeat(width)
            rows.tag_ids[slots], rows.values[slots] = block.tag_ids.ravel(), block.values.ravel()
            rows.steps[slots], rows.wall_times[slots] = steps, wall_times
    slots = edges.take(records) + np.arange(len(records)) - records.searchsorted(records)
    rows.tag_ids[slots], rows.steps[slots] = table["f1"], table["f2"]
    rows.wall_times[slots], rows.values[slots] = table["f3"], table["f4"]
    return rows, edges.item


def read_events(source: Source, log_format: LogFormat) -> Iterator[tuple[Event, bytes]]:
    """Each good record's contents and payload, one at a time. Damage is passed over."""
    indexer = log_format.new_indexer()
    for frames in Scanner().scan(source):
        if isinstance(frames, Frames):
            for payload in map(frames.payload, range(len(frames))):
                try:
                    yield indexer(payload), payload
                except FormatError:
                    continue
