"""What has been read from one log file: its scalars, and an index of the rest."""

import math
from typing import NamedTuple

import numpy as np

from tb_plugin_msinsight.backend.store.columns import Columns
from tb_plugin_msinsight.formats.stream.reader import Batch, ScalarRows
from tb_plugin_msinsight.model import Kind

SCALAR_COLUMNS = ("i8", "f8", "f4")
"""Step, wall time and value."""
INDEX_COLUMNS = ("i8", "f8", "i8", "i4", "i4")
"""The fields of a `Location`."""
_LOCATION = np.dtype(",".join(INDEX_COLUMNS))

_ROWS_PER_TAG = 512
"""Rows wait until there are about this many for each tag: each append has a fixed cost."""
_MAX_WAITING_ROWS = 1 << 20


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
        self._tags = tags
        self._waiting: list[ScalarRows] = []
        self._waiting_rows = 0

    def add(self, batch: Batch, foresight: float) -> None:
        """Takes in a batch. Its scalars may stay out of sight until `flush`."""
        self.has_records = True
        for (kind, tag), locations in batch.locations.items():
            table = np.array(locations, _LOCATION)
            self._append(kind, tag, [table[name] for name in table.dtype.names or ()], foresight)
            self._note_times(table["f1"])
        if len(batch.scalars.steps):
            self._waiting.append(batch.scalars)
            self._waiting_rows += len(batch.scalars.steps)
        enough = min(_ROWS_PER_TAG * len(self._tags), _MAX_WAITING_ROWS)
        if batch.restart or self._waiting_rows >= enough:
            self.flush(foresight)
        if batch.restart:
            counts = {
                (kind, tag): len(columns)
                for kind, tags in self.columns.items()
                for tag, columns in tags.items()
            }
            self.restarts.append(Restart(batch.restart.step, batch.restart.wall_time, counts))

    def flush(self, foresight: float = 1.0) -> None:
        waiting, self._waiting, self._waiting_rows = self._waiting, [], 0
        if not waiting:
            return
        with np.errstate(invalid="ignore"):
            tag_ids, *fields = (
                parts[0] if len(parts) == 1 else np.concatenate(parts)
                for parts in zip(*waiting, strict=True)
            )
            # NumPy sorts the narrowest integers by radix, in linear time.
            order = tag_ids.astype(np.min_scalar_type(len(self._tags))).argsort(kind="stable")
            fields = [field.take(order) for field in fields]
            edges = tag_ids.take(order).searchsorted(np.arange(len(self._tags) + 1, dtype=np.int32))
            for tag_id in np.flatnonzero(np.diff(edges)).tolist():
                rows = slice(edges.item(tag_id), edges.item(tag_id + 1))
                self._append(Kind.SCALAR, self._tags[tag_id], [f[rows] for f in fields], foresight)
        self._note_times(fields[1])

    def _append(self, kind: Kind, tag: str, parts: list[np.ndarray], foresight: float) -> None:
        columns = self.columns[kind].get(tag)
        if columns is None:
            columns = Columns(SCALAR_COLUMNS if kind is Kind.SCALAR else INDEX_COLUMNS)
        columns.append(parts, foresight)
        self.columns[kind][tag] = columns

    def _note_times(self, wall_times: np.ndarray) -> None:
        newest = float(wall_times.max())
        if not math.isfinite(newest):
            newest = float(wall_times.max(where=np.isfinite(wall_times), initial=-math.inf))
        self.newest = max(self.newest, newest)
