"""Lets idle cores work on the next chunks of a large file.

Where the next chunk begins is guessed from the end of the one before. A chunk is used only when
the scanner asks for those very bytes, so a wrong guess costs time and changes nothing.
"""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ClassVar, Generic, TypeVar

from tb_plugin_msinsight.formats import framing
from tb_plugin_msinsight.formats.stream.frames import Frames, header_positions, leading_frames
from tb_plugin_msinsight.formats.stream.scanner import Source

T = TypeVar("T")

_MAX_HELPERS = 4
"""Of all files together. A reader keeps no more busy, and each holds a chunk's scratch memory."""
_MIN_CHUNKS = 3
"""With less to read, threads gain nothing."""
_TAILS = (1 << 10, 1 << 16)
"""How far from a chunk's end its last header is looked for."""


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


class LookAhead(Generic[T]):
    """Serves one pass through a file. Only the calling thread touches the file."""

    _active: ClassVar[set[object]] = set()

    def __init__(self, source: Source, chunk_size: int, prepare: Callable[[Frames], T]) -> None:
        self.prepared: T | None = None
        """What a helper made of the latest frames, if one had them."""
        self._source, self._chunk_size, self._prepare = source, chunk_size, prepare
        self._queue: deque[tuple[int, Future[tuple[Frames, T]]]] = deque()
        self._next: int | None = None
        self._pool: ThreadPoolExecutor | None = None

    def frames(self, offset: int, count: int) -> Frames:
        """As `Source.frames`."""
        whole = count == self._chunk_size
        if not (whole and self._queue and self._queue[0][0] == offset):
            self._forget()
            if whole and self._source.size - offset >= _MIN_CHUNKS * count:
                self._active.add(self)
                self._next = offset
        self._fill()
        if not self._queue:
            self.prepared = None
            return self._source.frames(offset, count)
        frames, self.prepared = self._queue.popleft()[1].result()
        return frames

    def close(self) -> None:
        self._active.discard(self)
        self._forget()
        if self._pool:
            self._pool.shutdown()

    def _fill(self) -> None:
        if self._next is None:
            return
        helpers = min(usable_cores(), _MAX_HELPERS) // len(self._active)
        while helpers > 1 and len(self._queue) <= helpers and self._next is not None:
            offset, self._next = self._next, None
            try:
                data = self._source.read(offset, self._chunk_size)
                self._pool = self._pool or ThreadPoolExecutor(helpers, "insight-helper")
                self._queue.append((offset, self._pool.submit(self._work, data, offset)))
            except RuntimeError:  # No thread is to be had.
                return
            except OSError:
                # What lies before a disk's error still shows: the reader meets it in its turn.
                if not self._queue:
                    raise
                return
            if len(data) == self._chunk_size and (size := _guess_size(data)):
                self._next = offset + size

    def _work(self, data: bytes, offset: int) -> tuple[Frames, T]:
        frames = leading_frames(data, offset)
        return frames, self._prepare(frames)

    def _forget(self) -> None:
        self._next = None
        while self._queue:
            self._queue.pop()[1].cancel()


def _guess_size(data: bytes) -> int:
    """Where the last complete record seems to end, or 0."""
    for tail in _TAILS:
        skipped = max(len(data) - tail, 0)
        headers = header_positions(data[skipped:])
        if len(headers):
            last: int = skipped + headers.item(-1)
            end = last + (framing.payload_length(data, last) or 0) + framing.OVERHEAD
            return end if end <= len(data) else last
    return 0
