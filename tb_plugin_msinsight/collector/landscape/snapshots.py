"""Weights kept during a training, for the path on its landscape."""

import contextlib
import os
from typing import Any

import numpy as np

from tb_plugin_msinsight.collector.landscape.subject import Source, subject_of
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.values import as_count, as_directory, as_step


class Snapshots:
    """Call `take` as often as you like: at most `limit` evenly spaced snapshots are kept.

    They stay in the host's memory or, with a `directory`, go there as checkpoints.
    """

    def __init__(
        self, model: Any, directory: str | os.PathLike[str] | None = None, *, limit: int = 20
    ) -> None:
        self.kept: dict[int, Source] = {}
        """By step."""
        self._subject = subject_of(model)
        self._directory = None if directory is None else as_directory(directory, "directory")
        self._limit = as_count(limit, "limit", least=3)
        self._notices = Notices()
        self._latest = -1
        self._calls, self._stride = 0, 1

    def take(self, step: int | None = None) -> None:
        """`step` labels the point of the path; by default, the calls are counted from 0."""
        step = self._latest + 1 if step is None else as_step(step)
        if not self._latest < step < 2**31 - 1:
            self._notices.warn("order", f"the snapshot at {step} is left out: steps must rise.")
            return
        self._latest, call = step, self._calls
        self._calls += 1
        if call % self._stride == 0 and len(self.kept) == self._limit:
            self._stride *= 2
            for dropped in list(self.kept)[1::2]:
                self._drop(dropped)
        if call % self._stride == 0:
            with self._notices.guard("a snapshot of the weights"):
                self.kept[step] = self._store(step)

    def path(self) -> dict[int, Source]:
        """What is kept, ending at the model's present weights."""
        now, last = self._subject.copy(), self._latest
        if last in self.kept:
            then = self._subject.read(self.kept[last])
            names = self._subject.trained()
            last += not all(np.array_equal(then[n], now[n], equal_nan=True) for n in names)
        return {**self.kept, max(last, 0): now}

    def clear(self) -> None:
        """Forgets the snapshots, and deletes their files."""
        for step in list(self.kept):
            self._drop(step)
        self._latest, self._calls, self._stride = -1, 0, 1

    def _store(self, step: int) -> Source:
        if self._directory is None:
            return self._subject.copy()
        os.makedirs(self._directory, exist_ok=True)
        path = os.path.join(self._directory, f"snapshot_{step}{self._subject.suffix}")
        self._subject.save(path)
        return path

    def _drop(self, step: int) -> None:
        if isinstance(source := self.kept.pop(step), str):
            with contextlib.suppress(OSError):
                os.remove(source)
