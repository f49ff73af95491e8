"""Fetches what is new in small files side by side, so that their waits overlap."""

import threading
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple

from tb_plugin_msinsight.formats.remote.ranged import EDGE, Piece
from tb_plugin_msinsight.formats.remote.store import Store, Version

_SMALL_BYTES = 256 << 10
_BUDGET_BYTES = 32 << 20
_THREADS = 16


class News(NamedTuple):
    version: Version
    start: int
    """Where the bytes begin that the listing before did not have."""

    @property
    def spans(self) -> list[tuple[int, int]]:
        """With the old bytes by which a reader knows its file again."""
        if self.start <= 4 * EDGE:
            return [(0, self.version.size)]
        return [(0, EDGE), (self.start - EDGE, self.version.size)]

    @property
    def size(self) -> int:
        return sum(end - start for start, end in self.spans)


class Prefetch:
    """Holds a bounded number of bytes; each file that is taken makes room for the next."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[str, News] = {}
        self._begun: dict[str, tuple[News, Future[list[Piece]]]] = {}
        self._taken: deque[tuple[str, list[Piece]]] = deque(maxlen=_THREADS)
        self._held = 0
        self._workers = 0
        self._lock = threading.Lock()

    def add(self, news: Mapping[str, News]) -> None:
        with self._lock:
            for url, new in news.items():
                if 0 < new.size <= _SMALL_BYTES and url not in self._begun:
                    self._waiting[url] = new
        self._hire()

    def take(self, url: str) -> list[Piece]:
        """Nothing, if the file is not fetched ahead, or that failed."""
        with self._lock:
            self._waiting.pop(url, None)
            if url not in self._begun:
                # A file is often opened twice in a row: to tell its kind, and to read it.
                return next((pieces for taken, pieces in self._taken if taken == url), [])
            news, future = self._begun.pop(url)
            self._held -= news.size
        self._hire()
        pieces = future.result()
        with self._lock:
            self._taken.append((url, pieces))
        return pieces

    def cancel(self) -> None:
        with self._lock:
            self._waiting.clear()

    def _hire(self) -> None:
        with self._lock:
            while self._held < _BUDGET_BYTES and self._workers < min(_THREADS, len(self._waiting)):
                self._workers += 1
                # Not a pool, whose threads would hold up the end of a command.
                threading.Thread(target=self._work, name="insight-prefetch", daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting or self._held >= _BUDGET_BYTES:
                    self._workers -= 1
                    return
                url = next(iter(self._waiting))
                news, future = self._begun[url] = self._waiting.pop(url), Future()
                self._held += news.size
            pieces: list[Piece] = []
            try:
                # The file's reader meets the same fault, and reports it.
                with suppress(OSError):
                    pieces = self._fetch(url, news)
            finally:
                future.set_result(pieces)

    def _fetch(self, url: str, news: News) -> list[Piece]:
        pieces = []
        for start, end in news.spans:
            data, version = self._store.read(url, start, end)
            if not version.equals(news.version):
                return []
            pieces.append((start, data))
        return pieces
