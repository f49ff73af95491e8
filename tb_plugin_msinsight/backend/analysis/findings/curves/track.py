"""The last attempt of one growing series, with views of it whose cost ignores its length."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.attempts import Attempts, Index, split_attempts
from tb_plugin_msinsight.backend.analysis.findings.curves.jumps import JumpScan
from tb_plugin_msinsight.backend.analysis.findings.curves.levels import Floats, median, usable
from tb_plugin_msinsight.model import Series

RECOVERED = 3
"""So many finite values in a row end a stretch of non-finite ones."""
BLOCKS = 512
_SAMPLES = np.arange(1, 10) * 0.6180339887 % 1
"""Where in a block to look: unevenly, so as not to keep time with an epoch."""


@dataclass(frozen=True)
class Outline:
    """The finite values of a stretch, or for a long one the typical value of each block."""

    positions: Index
    values: Floats
    width: int

    def __len__(self) -> int:
        return len(self.values)


class Track:
    """A position counts the points of the attempt, in step order."""

    def __init__(self, tag: str, series: Series, records: Index | None = None) -> None:
        self.tag, self.series = tag, series
        self.attempts = split_attempts(series) if records is None else Attempts(records)
        current = self.attempts.current
        # The points are the records in `_head`, then all records from `_rest` on.
        self._head = np.empty(0, np.intp) if isinstance(current, slice) else current
        self._rest = 0 if isinstance(current, slice) else len(series)
        self.bad_count = 0
        self.first_bad = self.last_bad = self.bad_since = -1
        self._jumps = JumpScan()
        self._outline: Outline | None = None
        self._note_nonfinite(0)

    def __len__(self) -> int:
        return len(self._head) + len(self.series) - self._rest

    def follow(self, series: Series) -> bool:
        """Takes in new points, unless they do more than continue the attempt."""
        if series is self.series:
            return True
        if not self._is_continued_by(series):
            return False
        known, self.series = len(self), series
        if len(self) > known:
            self._outline = None
            self._note_nonfinite(known)
        return True

    def _is_continued_by(self, new: Series) -> bool:
        old, last = self.series, len(self.series) - 1
        if len(new) <= last or (new.file_starts, new.markers) != (old.file_starts, old.markers):
            return False
        ends = [0, last]
        columns = (old.steps, new.steps), (old.wall_times, new.wall_times), (old.values, new.values)
        if any(a[ends].tobytes() != b[ends].astype(a.dtype).tobytes() for a, b in columns):
            return False
        if len(new) == len(old):
            return True
        steps = new.steps[last:]
        ends_the_attempt = len(self) > 0 and self._record(len(self) - 1) == last
        return ends_the_attempt and not (steps[1:] < steps[:-1]).any()

    def _note_nonfinite(self, start: int) -> None:
        finite = np.isfinite(self._raw(start, len(self)))
        if finite.all():
            return
        bad = np.flatnonzero(~finite) + start
        before = self.last_bad if self.bad_count else -RECOVERED - 1
        fresh = bad[np.diff(bad, prepend=before) > RECOVERED]
        self.bad_since = int(fresh[-1]) if len(fresh) else self.bad_since
        self.first_bad = self.first_bad if self.bad_count else int(bad[0])
        self.last_bad = int(bad[-1])
        self.bad_count += len(bad)

    @property
    def ends_badly(self) -> bool:
        """Whether the non-finite stretch that began at `bad_since` still lasts."""
        return self.bad_count > 0 and len(self) - self.last_bad <= RECOVERED

    def _record(self, position: int) -> int:
        beyond = position - len(self._head)
        return self._rest + beyond if beyond >= 0 else int(self._head[position])

    def records(self, positions: Index) -> Index:
        records = positions + (self._rest - len(self._head))
        early = positions < len(self._head)
        records[early] = self._head[positions[early]]
        return records

    def step(self, position: int) -> int:
        return int(self.series.steps[self._record(position)])

    def value(self, position: int) -> float:
        return float(self.series.values[self._record(position)])

    @property
    def last_step(self) -> int:
        return self.step(len(self) - 1)

    def position(self, step: int) -> int:
        """That of the first point at or after the step."""
        return bisect_left(range(len(self)), step, key=self.step)

    def _raw(self, start: int, end: int) -> NDArray[np.floating]:
        head, values = len(self._head), self.series.values
        rest = values[self._rest + max(start - head, 0) : self._rest + max(end - head, 0)]
        return rest if start >= head else np.concatenate((values[self._head[start:end]], rest))

    def values(self, start: int, end: int) -> Floats:
        """With NaN for whatever is not finite."""
        return usable(self._raw(max(start, 0), max(end, 0)))

    def level(self, start: int, end: int) -> float:
        return median(self.outline(start, end).values)

    def jumps(self) -> JumpScan:
        self._jumps.advance(self.values, len(self))
        return self._jumps

    def outline(self, start: int = 0, end: int | None = None) -> Outline:
        if start > 0 or end is not None:
            return self._outlined(max(start, 0), len(self) if end is None else min(end, len(self)))
        if self._outline is None:
            self._outline = self._outlined(0, len(self))
        return self._outline

    def _outlined(self, start: int, end: int) -> Outline:
        # Widths are powers of two, so that blocks stay as they are while the series grows.
        width = 1 << (max(end - start - 1, 0) // BLOCKS).bit_length()
        positions = np.arange(start, end, width)
        if width == 1:
            values = self.values(start, end)
        else:
            sizes = np.minimum(end - positions, width)[:, None]
            chosen = positions[:, None] + (sizes * _SAMPLES).astype(np.intp)
            samples = np.sort(usable(self.series.values[self.records(chosen)]), axis=1)
            values = samples[np.arange(len(samples)), np.isfinite(samples).sum(axis=1) // 2]
        kept = np.isfinite(values)
        return Outline(positions[kept], values[kept], width)
