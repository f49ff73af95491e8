"""Turns a growing log file into columns of scalars and an index of everything else."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats import registry
from tb_plugin_msinsight.formats.framing import OVERHEAD
from tb_plugin_msinsight.formats.logformat import Event, Indexer, LogFormat
from tb_plugin_msinsight.formats.stream.bulk import Block, BulkDecoder
from tb_plugin_msinsight.formats.stream.frames import Frames, Positions
from tb_plugin_msinsight.formats.stream.scanner import CHUNK_SIZE, Damage, Scanner, Source
from tb_plugin_msinsight.model import FormatError, Kind

_SINGLE = np.dtype("i8,i4,i8,f8,f8")
"""A scalar's record, tag id, step, wall time and value."""


class ScalarRows(NamedTuple):
    """Scalars in file order. A tag's id is its place in `LogReader.tags`."""

    tag_ids: NDArray[np.int32]
    steps: NDArray[np.int64]
    wall_times: NDArray[np.float64]
    values: NDArray[np.floating]


class Location(NamedTuple):
    """Where to find an entry that is not a scalar."""

    step: int
    wall_time: float
    offset: int
    position: int
    part: int


@dataclass
class Batch:
    """The contents of consecutive records."""

    scalars: ScalarRows
    locations: dict[tuple[Kind, str], list[Location]] = field(default_factory=dict)
    restart: Event | None = None
    """The restart marker that ends the batch, if one does."""


class LogReader:
    """Remembers its place, so each `read` yields only what the file gained since the last."""

    def __init__(self, log_format: LogFormat, chunk_size: int = CHUNK_SIZE) -> None:
        self.format = log_format
        self.scanner = Scanner(chunk_size)
        self.tags: list[str] = []
        self._tag_ids: dict[str, int] = {}
        self._decoders: tuple[Indexer, BulkDecoder] | None = None
        self._fault: Damage | None = None

    def read(self, source: Source) -> Iterator[Batch | Damage]:
        if source.size > CHUNK_SIZE:
            _keep_scratch_memory()
        for item in self.scanner.scan(source):
            if isinstance(item, Damage):
                yield item
            else:
                yield from self._decode(item)

    def _decode(self, frames: Frames) -> Iterator[Batch | Damage]:
        if self._decoders is None:
            self.format = registry.confirm_format(self.format, frames.payload(0))
            indexer = self.format.new_indexer()
            self._decoders = indexer, BulkDecoder(self.format.scalar_fields, indexer, self._tag_id)
        indexer, bulk = self._decoders
        blocks = list(bulk.decode(frames))
        counts = np.zeros(len(frames), np.intp)
        for block in blocks:
            counts[block.records] = block.values.shape[1]

        singles: list[tuple[int, int, int, float, float]] = []
        parts: list[tuple[int, dict[tuple[Kind, str], list[Location]], Event | None]] = []
        locations: dict[tuple[Kind, str], list[Location]] = {}
        for record in np.flatnonzero(counts == 0).tolist():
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

        rows, edges = _in_file_order(blocks, singles, counts)
        start = 0
        for end_record, located, restart in parts:
            stop = edges.item(end_record)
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
    blocks: list[Block], singles: list[tuple[int, int, int, float, float]], counts: Positions
) -> tuple[ScalarRows, Positions]:
    """Merges what both decoders found. Also returns the first row of each record."""
    if len(blocks) == 1 and blocks[0].values.shape == (len(counts), 1):
        _, steps, wall_times, tag_ids, values = blocks[0]
        return ScalarRows(tag_ids[:, 0], steps, wall_times, values[:, 0]), np.arange(
            len(counts) + 1
        )

    table = np.array(singles, _SINGLE)
    records = table["f0"]
    if singles:
        counts = counts + np.bincount(records, minlength=len(counts))
    edges = np.concatenate([[0], counts.cumsum()])
    value_type = np.result_type("f8" if singles else "f4", *{b.values.dtype for b in blocks})
    rows = ScalarRows._make(np.empty(edges[-1], t) for t in ("i4", "i8", "f8", value_type))
    with np.errstate(invalid="ignore"):
        for block in blocks:
            slots = edges.take(block.records)[:, None] + np.arange(block.values.shape[1])
            rows.tag_ids[slots] = block.tag_ids
            rows.steps[slots] = block.steps[:, None]
            rows.wall_times[slots] = block.wall_times[:, None]
            rows.values[slots] = block.values
    slots = edges.take(records) + np.arange(len(records)) - records.searchsorted(records)
    rows.tag_ids[slots], rows.steps[slots] = table["f1"], table["f2"]
    rows.wall_times[slots], rows.values[slots] = table["f3"], table["f4"]
    return rows, edges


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
