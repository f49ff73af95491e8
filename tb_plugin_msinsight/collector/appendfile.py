"""The files behind one writer. A disk that fails costs records, never the training."""

import contextlib
import itertools
import os
import time
from bisect import bisect_right
from collections.abc import Callable, Sequence

from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.formats.framing import frame, frame_all

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND | getattr(os, "O_BINARY", 0)


class AppendFile:
    """Appends whole records to a file that nobody else writes. For one thread at a time."""

    def __init__(
        self,
        directory: str,
        name: Callable[[int], str],
        header: Callable[[], bytes] | None,
        max_size: int | None,
        notices: Notices,
    ) -> None:
        self.directory = directory
        self.path: str | None = None
        """The latest file."""
        self.dropped = 0
        self.next_second = 0
        """The earliest time in the next file's name."""
        self._name, self._header, self._max_size = name, header, max_size
        self._notices = notices
        self._descriptor: int | None = None
        self._size = 0
        self._holds_data = False

    def append(self, payloads: Sequence[bytes]) -> None:
        """Creates the file if need be. What cannot be written is counted in `dropped`."""
        records = frame_all(payloads)
        try:
            self._check_still_there()
            while True:
                descriptor = self._open()
                count = self._fitting(records)
                self._holds_data |= count > 0
                self._write(descriptor, records, count)
                if not records:
                    return
                self.close()
        except OSError as error:
            self.dropped += len(records)
            self._notices.warn(
                "disk",
                f"cannot write to {self.directory} ({error.strerror or error}). Training goes on; "
                "records are dropped, and counted, until writing works again.",
            )

    def close(self) -> None:
        """The next `append` begins a new file."""
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            with contextlib.suppress(OSError):
                os.close(descriptor)

    def _check_still_there(self) -> None:
        if self._descriptor is None or self.path is None:
            return
        try:
            if os.path.samestat(os.fstat(self._descriptor), os.stat(self.path)):
                return
        except OSError:
            pass
        self.close()
        self._notices.warn(
            "disk", f"{self.path} was removed or moved. Recording goes on in a new file."
        )

    def _open(self) -> int:
        if self._descriptor is None:
            os.makedirs(self.directory, exist_ok=True)
            # A name that is taken moves on to the next second, which keeps name order time order.
            for second in itertools.count(max(int(time.time()), self.next_second)):
                path = os.path.join(self.directory, self._name(second))
                with contextlib.suppress(FileExistsError):
                    self._descriptor = os.open(path, _NEW_FILE, 0o666)
                    break
            self.path, self.next_second = path, second + 1
            self._size, self._holds_data = 0, False
        assert self._descriptor is not None
        if self._header and self._size == 0:
            self._write(self._descriptor, [frame(self._header())], 1)
        return self._descriptor

    def _fitting(self, records: list[bytes]) -> int:
        """How many belong in this file. One that is too large for any gets a file to itself."""
        if self._max_size is None:
            return len(records)
        count = bisect_right(_ends(records), self._max_size - self._size)
        return count if self._holds_data else min(max(count, 1), len(records))

    def _write(self, descriptor: int, records: list[bytes], count: int) -> None:
        """Writes the first `count` records, and removes from the list those that arrived whole."""
        data = memoryview(b"".join(records[:count]))
        written = 0
        try:
            while written < len(data):
                written += os.write(descriptor, data[written:])
        finally:
            if written < len(data):
                ends = _ends(records)
                count = bisect_right(ends, written)
                written = ends[count - 1] if count else 0
                try:
                    os.ftruncate(descriptor, self._size + written)
                except OSError:
                    self.close()
            self._size += written
            del records[:count]


def _ends(records: list[bytes]) -> list[int]:
    return list(itertools.accumulate(map(len, records)))
