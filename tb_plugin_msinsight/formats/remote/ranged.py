"""A remote object as a file, fetched in ranges."""

import errno
import io
import os
import sys
from collections.abc import Sequence
from typing import Any

from tb_plugin_msinsight.formats.remote import errors
from tb_plugin_msinsight.formats.remote.store import Store, Version
from tb_plugin_msinsight.formats.remote.tree import status_of

Piece = tuple[int, bytes]
"""Bytes with their offset."""

EDGE = 512
"""The least that is fetched, and how much tells whether a longer object continues the old one."""
_MOST_AHEAD = 4 << 20
_MOST_AT_ONCE = 32 << 20


class RangedFile(io.BufferedIOBase):
    """Reads one content to its end, or fails.

    Objects cannot be appended to, so a log grows by being replaced. Reading goes on in a longer
    successor that has the same bytes at its start and where the last fetch ended.
    """

    def __init__(self, store: Store, url: str, version: Version, pieces: Sequence[Piece]) -> None:
        self.name = url
        self.status = status_of(version)
        self._store = store
        self._version = version
        self._size = version.size
        self._position = 0
        self._held = list(pieces)
        self._last: Piece = (0, b"")
        self._ahead = EDGE

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._position = position
        return position

    def read(self, size: int | None = -1) -> bytes:
        left = sys.maxsize if size is None or size < 0 else size
        parts = []
        while left and self._position < self._size and (part := self._next(left)):
            parts.append(part)
            self._position += len(part)
            left -= len(part)
        return b"".join(parts)

    read1 = read

    def peek(self, size: int = 0) -> bytes:
        """Lets `readline` take more than a byte at a time."""
        return self._next(EDGE) if self._position < self._size else b""

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)

    def _next(self, count: int) -> bytes:
        position = self._position
        for start, data in (self._last, *self._held):
            if start <= position < start + len(data):
                return data[position - start : position - start + count]
        start, before = self._last
        goes_on = bool(before) and position == start + len(before)
        self._ahead = min(self._ahead * 8, _MOST_AHEAD) if goes_on else EDGE
        wanted = min(max(count, self._ahead), _MOST_AT_ONCE)
        data = self._fetch(position, min(position + wanted, self._size))
        if position == 0:
            self._held.append((0, data[:EDGE]))
        # A scanner steps back to the start of the record that its last chunk cut.
        kept = before[-(64 << 10) :] if goes_on else b""
        self._last = position - len(kept), kept + data
        return data[:count]

    def _fetch(self, start: int, end: int) -> bytes:
        data, version = self._store.read(self.name, start, end)
        if not version.equals(self._version):
            if not (self._held or self._last[1]):
                # It changed since it was listed, and nothing of the old one has been seen.
                self._size = version.size
            elif not self._continues(version):
                raise errors.noted(errors.replaced())
            self._version = version
        return data

    def _continues(self, version: Version) -> bool:
        if version.size <= self._version.size:
            return False
        for start, data in (*self._held, self._last):
            edge, end = data[-EDGE:], start + len(data)
            if edge and self._store.read(self.name, end - len(edge), end)[0] != edge:
                return False
        return True
