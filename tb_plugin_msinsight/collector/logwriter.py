"""Takes event payloads from the training and has a thread of its own write them."""

import contextlib
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable
from queue import Empty, SimpleQueue

from tb_plugin_msinsight.collector import shutdown
from tb_plugin_msinsight.collector.appendfile import AppendFile
from tb_plugin_msinsight.collector.notices import Notices

DELAY_SECONDS = 0.2
"""How long records wait for company before they are written."""
STALL_SECONDS = 10.0
"""How long the training waits for a disk that makes no progress. It does so once per stall."""
MAX_HELD_BYTES = 16 << 20
"""Beyond this the training waits for the disk."""
_BATCH = 4096
_OBJECT_BYTES = 48


class LogWriter:
    """One stream of records, safe for threads, forks and signal handlers. No method raises.

    `name` makes a file's name from a time in seconds, and `header` its first payload. A new file
    begins before one would outgrow `max_file_size`, and after `close`. With `lazy`, the first is
    only created by the first record. A writer that is forgotten closes itself.
    """

    def __init__(
        self,
        directory: str | os.PathLike[str],
        name: Callable[[int], str],
        header: Callable[[], bytes] | None = None,
        *,
        max_file_size: int | None = None,
        lazy: bool = False,
        delay: float = DELAY_SECONDS,
        notices: Notices | None = None,
        next_second: int = 0,
    ) -> None:
        notices = notices or Notices()
        self._file = AppendFile(os.path.abspath(directory), name, header, max_file_size, notices)
        self._file.next_second = next_second
        if not lazy:
            self._file.append([])
        self._queue = _Queue(self._file, min(delay, DELAY_SECONDS), notices)
        self.write: Callable[[bytes], None] = self._queue.write
        self.flush: Callable[[], None] = self._queue.flush
        """Returns once all earlier records are with the operating system."""
        self.close: Callable[[], None] = self._queue.close
        weakref.finalize(self, self._queue.abandon).atexit = False

    @property
    def path(self) -> str | None:
        return self._file.path

    @property
    def next_second(self) -> int:
        """A writer that is given this names its files so that they sort after this one's."""
        return self._file.next_second

    @property
    def dropped(self) -> int:
        """How many records could not be written."""
        return self._queue.dropped


class _Request:
    """A plain lock is the only thing that a signal handler can safely wait for."""

    def __init__(self, close: bool) -> None:
        self.close = close
        self.done = threading.Lock()
        self.done.acquire()


class _Queue:
    def __init__(self, file: AppendFile, delay: float, notices: Notices) -> None:
        self._file, self._delay, self._notices = file, delay, notices
        self._reset()
        self._protect()

    def _reset(self) -> None:
        self._held: deque[bytes] = deque()
        self._requests: SimpleQueue[_Request | None] = SimpleQueue()
        self._writing = threading.RLock()
        self._starting = threading.RLock()
        self._offered = self._taken = 0
        self._limit = -1
        """`write` has nothing else to do while `_offered` stays within this."""
        self._stalled_at: int | None = None
        self._refused = self._reported = 0
        self._running = False
        self._direct = False
        """Whether callers write for themselves, where nothing could flush after them."""

    def _protect(self) -> None:
        self._protected = True
        self._direct |= not shutdown.protect(self)

    @property
    def dropped(self) -> int:
        return self._file.dropped + self._refused

    def write(self, payload: bytes) -> None:
        self._held.append(payload)
        self._offered += len(payload) + _OBJECT_BYTES
        if self._offered > self._limit:
            self._attend()

    def flush(self) -> None:
        self._ask(close=False)

    def close(self) -> None:
        self._ask(close=True)
        self._report()
        self._protected = False
        shutdown.release(self)

    def abandon(self) -> None:
        """Closes without waiting: the garbage collector can call this on any thread."""
        if self._running:
            self._requests.put(_Request(close=True))
        else:
            self._file.close()

    def on_exit(self) -> None:
        self.flush()
        self._report()
        self._direct, self._limit = self._stalled_at is None, -1

    def on_fork(self) -> None:
        """The parent keeps its file and its unwritten records."""
        self._reset()
        self._direct = True
        self._file.close()
        self._file.dropped = 0

    def _attend(self) -> None:
        if not self._protected:
            self._protect()
        if self._direct:
            self._drain()
        elif self._offered - self._taken <= MAX_HELD_BYTES:
            self._limit = self._taken + MAX_HELD_BYTES
            # In this order, a thread that is about to stop either sees the request or is replaced.
            self._requests.put(None)
            if not self._start():
                self._direct, self._limit = True, -1
                self._drain()
        else:
            self._start()  # So that it is not the caller whom a stalled disk holds.
            if not self._ask(close=False):
                self._drop_newest()

    def _drop_newest(self) -> None:
        try:
            self._offered -= len(self._held.pop()) + _OBJECT_BYTES
            self._refused += 1
        except IndexError:
            pass

    def _start(self) -> bool:
        with self._starting:
            if not self._running:
                self._running = True
                try:
                    threading.Thread(target=self._run, name="insight-writer", daemon=True).start()
                except RuntimeError:
                    self._running = False
            return self._running

    def _ask(self, close: bool) -> bool:
        """Has everything written. False if the disk has stalled."""
        if self._stalled_at == self._taken:
            return False
        self._stalled_at = None
        request = _Request(close)
        with self._starting:
            running = self._running
            if running:
                self._requests.put(request)
        if not running:
            self._drain(close)
            return True
        taken = self._taken
        while not request.done.acquire(timeout=STALL_SECONDS):
            if taken == self._taken:
                self._stalled_at = taken
                self._notices.warn(
                    "disk",
                    f"{self._file.directory} does not answer. Training goes on; records are held "
                    f"up to {MAX_HELD_BYTES >> 20} MB, then dropped and counted until it does.",
                )
                return False
            taken = self._taken
        return True

    def _run(self) -> None:
        while True:
            request = self._requests.get()
            if request is None:
                try:
                    request = self._requests.get(timeout=self._delay)
                except Empty:
                    request = None
            # Set before draining, so that a record that comes too late wakes this thread again.
            self._limit = -1
            self._drain(request is not None and request.close)
            if request is not None:
                request.done.release()
                if request.close and self._stop():
                    return

    def _stop(self) -> bool:
        with self._starting:
            self._limit = -1
            self._running = not self._requests.empty() or bool(self._held)
            if self._held:
                self._requests.put(None)
            return not self._running

    def _drain(self, close: bool = False) -> None:
        with self._writing:
            # Only what is there now, or a busy thread could keep another's flush from returning.
            left = len(self._held)
            while left > 0 and (batch := self._take(min(left, _BATCH))):
                left -= len(batch)
                self._file.append(batch)
                self._taken += sum(map(len, batch)) + _OBJECT_BYTES * len(batch)
            if close:
                self._file.close()

    def _take(self, count: int) -> list[bytes]:
        batch: list[bytes] = []
        with contextlib.suppress(IndexError):
            batch.extend(self._held.popleft() for _ in range(count))
        return batch

    def _report(self) -> None:
        dropped = self.dropped + (0 if self._stalled_at is None else len(self._held))
        if dropped > self._reported:
            self._reported = dropped
            message = f"{dropped:,} records could not be written to {self._file.directory}."
            self._notices.warn(message, message)
