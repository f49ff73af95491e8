"""What has been read from one log file: its scalars, and an index of the rest."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tb_plugin_msinsight.backend.store.columns import Columns, fits
from tb_plugin_msinsight.formats.stream.reader import Batch, Location, ScalarRows
from tb_plugin_msinsight.model import Kind

SCALAR_COLUMNS = ("i8", "f8", "f4")
"""Step, wall time and value."""
INDEX_COLUMNS = ("i8", "f8", "i8", "i4", "i4")
"""The fields of a `Location`."""
_LOCATION = np.dtype(",".join(INDEX_COLUMNS))

MAX_TAGS = 200_000
"""Of one kind. A step that slips into a tag's name would otherwise take all memory."""

_ROWS_PER_TAG = 512
"""Rows wait until there are about this many for each tag: each append has a fixed cost."""
_MAX_WAITING_ROWS = 1 << 20
_LOCATIONS_PER_TAG = 64


class Restart(NamedTuple):
    step: int
    wall_time: float
    counts: dict[tuple[Kind, str], int]
    """How many records of each tag the file held before the marker."""


class Contents:
    def __init__(self, tags: list[str]) -> None:
        self.columns: dict[Kind, dict[str, Columns]] = {kind: {} for kind in Kind}
        self.restarts: list[Restart] = []
        self.has_records = False
        self.newest = -math.inf
        """The latest finite wall time."""
        self.oldest = math.inf
        """The earliest, leaving out the 0 of records that were given none."""
        self._tags = tags
        self._waiting: list[ScalarRows] = []
        self._waiting_rows = 0
        self._waiting_locations: dict[tuple[Kind, str], list[Location]] = {}
        self._waiting_restarts: list[Restart] = []
        self._counted = 0
        """How many of the waiting batches the latest of those restarts has counted."""
        self._counts: dict[tuple[Kind, str], int] = {}
        """While restarts wait: the latest one's counts, and the other kinds' records since."""

    def add(self, batch: Batch, foresight: float) -> None:
        """Takes in a batch. It may stay out of sight until `flush`."""
        self.has_records = True
        for key, locations in batch.locations.items():
            waiting = self._waiting_locations.setdefault(key, [])
            waiting += locations
            # A tag's first records show at once.
            if len(waiting) >= min(len(self.columns[key[0]].get(key[1], ())), _LOCATIONS_PER_TAG):
                self._index([key], foresight)
        if len(batch.scalars.steps):
            self._waiting.append(batch.scalars)
            self._waiting_rows += len(batch.scalars.steps)
        if batch.restart:
            self._index(list(self._waiting_locations), foresight)
            restart = Restart(batch.restart.step, batch.restart.wall_time, self._count())
            self._waiting_restarts.append(restart)
        if self._waiting_rows >= min(_ROWS_PER_TAG * len(self._tags), _MAX_WAITING_ROWS):
            self._show_scalars(foresight)

    def flush(self, foresight: float = 1.0) -> None:
        self._index(list(self._waiting_locations), foresight)
        self._show_scalars(foresight)

    def _index(self, keys: list[tuple[Kind, str]], foresight: float) -> None:
        for kind, tag in keys:
            table = np.array(self._waiting_locations.pop((kind, tag)), _LOCATION)
            self._append(kind, tag, [table[name] for name in table.dtype.names or ()], foresight)
            self._note_times(table["f1"])
            if self._waiting_restarts and tag in self.columns[kind]:
                self._counts[kind, tag] = len(self.columns[kind][tag])

    def _show_scalars(self, foresight: float) -> None:
        self._sort_in(foresight)
        self.restarts += self._waiting_restarts
        self._waiting_restarts, self._counts, self._counted = [], {}, 0

    def _count(self) -> dict[tuple[Kind, str], int]:
        """The records of each tag, waiting ones too: a flush for each marker would be slow."""
        if not self._waiting_restarts:
            self._counts = {
                (kind, tag): len(columns)
                for kind, tags in self.columns.items()
                for tag, columns in tags.items()
            }
        counts = self._counts
        for rows in self._waiting[self._counted :]:
            tally = np.bincount(rows.tag_ids)
            seen = tally.nonzero()[0]
            for tag_id, count in zip(seen.tolist(), tally[seen].tolist(), strict=True):
                key = Kind.SCALAR, self._tags[tag_id]
                counts[key] = counts.get(key, 0) + count
        self._counted = len(self._waiting)
        return counts.copy()

    def _sort_in(self, foresight: float) -> None:
        waiting, self._waiting, self._waiting_rows = self._waiting, [], 0
        if not waiting:
            return
        with np.errstate(invalid="ignore"):
            tag_ids, *fields = (
                pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
                for pieces in zip(*waiting, strict=True)
            )
            del waiting
            # One test for all tags spares one for each.
            if fits(fields[2], np.dtype(np.float32)):
                fields[2] = fields[2].astype(np.float32, copy=False)
            # NumPy sorts the narrowest integers by radix, in linear time.
            order = tag_ids.astype(np.min_scalar_type(len(self._tags))).argsort(kind="stable")
            for index in range(len(fields)):
                fields[index] = fields[index].take(order)
            steps, wall_times, values = fields
            tally = np.bincount(tag_ids)
            seen = tally.nonzero()[0]
            edges = pairwise([0, *tally.take(seen).cumsum().tolist()])
            for tag_id, (start, stop) in zip(seen.tolist(), edges, strict=True):
                parts = [steps[start:stop], wall_times[start:stop], values[start:stop]]
                self._append(Kind.SCALAR, self._tags[tag_id], parts, foresight)
        self._note_times(fields[1])

    def _append(self, kind: Kind, tag: str, parts: list[np.ndarray], foresight: float) -> None:
        tags = self.columns[kind]
        columns = tags.get(tag)
        if columns is None:
            if len(tags) >= MAX_TAGS:
                return
            columns = Columns(SCALAR_COLUMNS if kind is Kind.SCALAR else INDEX_COLUMNS)
        columns.append(parts, foresight)
        tags[tag] = columns

    def _note_times(self, wall_times: np.ndarray) -> None:
        newest = float(wall_times.max())
        if not math.isfinite(newest):
            newest = float(wall_times.max(where=np.isfinite(wall_times), initial=-math.inf))
        self.newest = max(self.newest, newest)
        self.oldest = float(wall_times.min(where=wall_times > 0, initial=self.oldest))
