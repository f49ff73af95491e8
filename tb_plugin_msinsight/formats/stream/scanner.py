"""Walks a growing file of framed records, stepping over damage."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from tb_plugin_msinsight.formats import framing
from tb_plugin_msinsight.formats.framing import HEADER_SIZE, OVERHEAD
from tb_plugin_msinsight.formats.stream.frames import Frames, header_positions, leading_frames
from tb_plugin_msinsight.model.phrases import say

CHUNK_SIZE = 2 << 20
_CAUTIOUS_SIZE = 4 << 10
"""Reads start again from this size after damage, which seldom comes alone."""
_SEARCH_SIZE = 16 << 20
"""A search through damage reports back after this many bytes, so that it can be interrupted."""
_RECHECKED = 16
"""How many of the latest damaged records are looked at again when a file grows."""
_WASTE_PER_BYTE, _FREE_WASTE = 16, 256 << 20
"""Bound what one scan reads in vain. Real damage wastes its own size, but false headers whose
records overlap would waste the square of it."""


@dataclass(frozen=True)
class Damage:
    """Bytes that were skipped. A later one with the same start replaces this one."""

    start: int
    end: int
    cause: str


class _HopelessError(Exception):
    pass


class Source:
    """The first `size` bytes of an open file. No read reaches past them, whatever is asked."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file = file
        self.size = size
        self.on_read: Callable[[int, bytes], None] | None = None

    def read(self, offset: int, count: int) -> bytes:
        count = min(count, self.size - offset)
        if count <= 0:
            return b""
        self._file.seek(offset)
        data = self._file.read(count)
        if len(data) < count:
            self.size = offset + len(data)
        if self.on_read:
            self.on_read(offset, data)
        return data

    def frames(self, offset: int, count: int) -> Frames:
        """The intact records at the start of these bytes."""
        return leading_frames(self.read(offset, count), offset)

    def record_end(self, offset: int) -> int | None:
        """Where the record at `offset` says that it ends, if its header is intact."""
        length = framing.payload_length(self.read(offset, HEADER_SIZE))
        return None if length is None else offset + length + OVERHEAD

    def payload(self, offset: int) -> bytes | None:
        """The payload of the record at `offset`, if the record is complete and intact."""
        end = self.record_end(offset)
        if end is None or end > self.size:
            return None
        return framing.unframe(self.read(offset, end - offset))


class Scanner:
    """Remembers its place, so each `scan` yields only what the file gained since the last."""

    def __init__(self, chunk_size: int = CHUNK_SIZE) -> None:
        self.offset = 0
        self._chunk_size = chunk_size
        self._damage: tuple[int, str] | None = None
        self._skipped: deque[int] = deque(maxlen=_RECHECKED)
        self._may_waste = 0

    def bookmark(self) -> list[Any]:
        return [self.offset, self._damage, list(self._skipped)]

    def resume(self, bookmark: list[Any]) -> None:
        self.offset, damage, skipped = bookmark
        self._damage = damage and tuple(damage)
        self._skipped.extend(skipped)

    def misjudged(self, source: Source) -> bool:
        """Whether a record that was skipped is intact after all, so the file must be read afresh.

        A network file system can show zeros where a writer's data has yet to arrive. And an
        unfinished record whose payload holds records looks just like a torn one.
        """
        return any(source.payload(offset) is not None for offset in self._skipped)

    def scan(
        self, source: Source, frames_at: Callable[[int, int], Frames] | None = None
    ) -> Iterator[Frames | Damage]:
        """`frames_at` may stand in for `Source.frames`."""
        self._may_waste = _WASTE_PER_BYTE * source.size + _FREE_WASTE
        try:
            yield from self._walk(source, frames_at or source.frames)
        except _HopelessError:
            start = self._damage[0] if self._damage else self.offset
            cause = say("too much of the rest only looks like records to search it")
            self.offset, self._damage = source.size, (start, cause)
            yield Damage(start, source.size, cause)

    def _waste(self, count: int) -> None:
        self._may_waste -= count
        if self._may_waste < 0:
            raise _HopelessError

    def _walk(
        self, source: Source, frames_at: Callable[[int, int], Frames]
    ) -> Iterator[Frames | Damage]:
        window = self._chunk_size
        while True:
            if self._damage:
                start, cause = self._damage
                limit = self.offset + _SEARCH_SIZE
                self.offset, found = self._next_record(source, self.offset, before=limit)
                if self.offset >= limit:
                    yield Damage(start, self.offset, cause)
                    continue
                if not found and limit < source.size:
                    self.offset, found = self._next_record(source, self.offset)
                yield Damage(start, self.offset if found else source.size, cause)
                if not found:
                    return
                self._damage, window = None, min(_CAUTIOUS_SIZE, self._chunk_size)
            if source.size - self.offset < HEADER_SIZE:
                return
            end = source.record_end(self.offset)
            if end is not None and end <= source.size:
                frames = frames_at(self.offset, max(window, end - self.offset))
                if len(frames):
                    self.offset += frames.size
                    window = min(window * 2, self._chunk_size)
                    yield frames
                    continue
                self._waste(end - self.offset)
            if not self._open_damage(source, end):
                return

    def _open_damage(self, source: Source, end: int | None) -> bool:
        """Steps into the bad record here, unless it is merely unfinished."""
        start = self.offset
        if end is None:
            self.offset, cause = start + 1, say("a record's header is corrupt")
        else:
            inner, found = self._next_record(source, start + 1, before=end)
            # Records within the stated length are real if they lead out of it; otherwise
            # they are part of the payload.
            goal = end if end <= source.size else source.size - HEADER_SIZE + 1
            if found and _chain_reaches(source, inner, goal):
                self.offset, cause = inner, say("a record is cut short")
            elif end <= source.size:
                self.offset, cause = end, say("a record fails its checksum")
            else:
                return False
        self._damage = (start, cause)
        self._skipped.append(start)
        return True

    def _next_record(
        self, source: Source, offset: int, before: int | None = None
    ) -> tuple[int, bool]:
        """The next intact record and True, or where to look again later and False."""
        unfinished: int | None = None
        window = min(_CAUTIOUS_SIZE, self._chunk_size)
        while offset + HEADER_SIZE <= source.size and (before is None or offset < before):
            data = source.read(offset, window + HEADER_SIZE - 1)
            for position in (header_positions(data) + offset).tolist():
                if source.payload(position) is not None:
                    return position, before is None or position < before
                end = source.record_end(position) or position
                if end <= source.size:
                    self._waste(end - position)
                elif unfinished is None:
                    unfinished = position
            offset += max(len(data) - HEADER_SIZE + 1, 0)
            window = min(window * 2, self._chunk_size)
        return offset if unfinished is None else unfinished, False


def _chain_reaches(source: Source, offset: int, goal: int) -> bool:
    while offset < goal:
        end = source.record_end(offset)
        if end is None:
            return False
        offset = end
    return True
