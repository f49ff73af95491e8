"""Decides which run is read next, and on which thread."""

import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from tb_plugin_msinsight.backend.store.logfile import LogFile
from tb_plugin_msinsight.backend.store.roster import Roster
from tb_plugin_msinsight.backend.store.run import Run
from tb_plugin_msinsight.backend.store.workers import worker_count

_SHARED_FROM_BYTES = 1 << 20
"""Less than this is read by the calling thread: small reads gain nothing from threads."""
_URGENT_BYTES = 32 << 20
"""So is this much of an urgent run, when every other thread is taken."""


class _Job(NamedTuple):
    is_urgent: bool
    size: int
    run: Run


class _AbandonedError(BaseException):
    """Unwinds a reader thread, so that an interrupt need not wait for a large file."""


class Readers:
    """Runs wait in line. Large files go to other threads, so that they hold up no other run.

    Only `hurry` and `wait_for` are for other threads than the one that refreshes.
    """

    def __init__(
        self, roster: Roster, on_read: Callable[[Run, int], None], on_change: Callable[[Run], None]
    ) -> None:
        self.unsettled: set[Run] = set()
        """Runs to come back to after the next look: a file failed, or grew while it was read."""
        self._news = threading.Event()
        self._roster, self._on_read, self._on_change = roster, on_read, on_change
        self._line: OrderedDict[Run, bool] = OrderedDict()
        """With whether each is urgent."""
        self._large: dict[LogFile, _Job] = {}
        self._running: dict[LogFile, tuple[Run, Future[None]]] = {}
        self._read_since_look: set[LogFile] = set()
        self._hurried: deque[list[str]] = deque(maxlen=1000)
        self._threads = worker_count()
        self._abandoned = False
        self._served = threading.Condition()

    def is_idle(self) -> bool:
        return not (self._line or self._large or self._running)

    def is_at_work_on(self, run: Run) -> bool:
        return run in self._line or any(f in self._large or f in self._running for f in run.files)

    def begin_look(self) -> None:
        self._read_since_look.clear()

    def add(self, runs: Iterable[Run]) -> None:
        for run in runs:
            self._line.setdefault(run, False)

    def add_urgent(self, runs: list[Run]) -> None:
        for run in reversed(runs):
            self._line[run] = True
            self._line.move_to_end(run, last=False)

    def hurry(self, names: list[str]) -> None:
        self._hurried.append(names)
        self._news.set()

    def wait_for(self, is_done: Callable[[], bool], timeout_s: float) -> None:
        with self._served:
            self._served.wait_for(is_done, timeout_s)

    def tell_waiting(self) -> None:
        with self._served:
            self._served.notify_all()

    def work(self, between: Callable[[], float | None]) -> None:
        """Until idle. `between` may add runs, and says how soon it must be called again."""
        self._abandoned = False
        with ThreadPoolExecutor(2 * self._threads, "insight-reader") as pool:
            try:
                while not self.is_idle():
                    self._news.clear()
                    self._take_hurried()
                    if self._line:
                        self._visit(*self._line.popitem(last=False))
                    self._reap()
                    self._start_large(pool)
                    pause = between()
                    if self._running and not self._line:
                        self._news.wait(pause)
            finally:
                self._abandoned = True
                pool.shutdown()
                self._running.clear()

    def _take_hurried(self) -> None:
        while self._hurried:
            runs = [run for name in self._hurried.popleft() if (run := self._roster.runs.get(name))]
            self.add_urgent([run for run in runs if run in self._line])
            for file in (file for run in runs for file in run.files if file in self._large):
                self._large[file] = self._large[file]._replace(is_urgent=True)

    def _visit(self, run: Run, is_urgent: bool) -> None:
        folder = self._roster.folders.get(run)
        if folder is None:
            self._note_opened(run)
            return
        self.unsettled.add(run)
        self._roster.update(run)
        is_crowded = is_urgent and len(self._running) >= self._threads
        for file in run.files:
            # A file that was read after the last look is newer than its stamp.
            if file in self._running or file in self._read_since_look:
                continue
            size = file.unread_bytes(folder.files[file.path])
            waiting = self._large.pop(file, None)
            if size is None:
                continue
            if size < (_URGENT_BYTES if is_crowded else _SHARED_FROM_BYTES):
                self._read(run, file, is_large=False)
                self._read_since_look.add(file)
            else:
                self._large[file] = _Job(is_urgent or bool(waiting and waiting[0]), size, run)
        if not any(file in self._large or file in self._running for file in run.files):
            self._note_opened(run)
            if self._roster.is_current(run):
                self.unsettled.discard(run)

    def _start_large(self, pool: ThreadPoolExecutor) -> None:
        """The largest first. Urgent ones have as many threads again to themselves."""
        while self._large and len(self._running) < 2 * self._threads:
            file, job = max(self._large.items(), key=lambda item: item[1][:2])
            if len(self._running) >= self._threads and not job.is_urgent:
                return
            del self._large[file]
            future = pool.submit(self._read, job.run, file, True)
            self._running[file] = job.run, future
            future.add_done_callback(lambda _: self._news.set())

    def _reap(self) -> None:
        for file in [file for file, (_, future) in self._running.items() if future.done()]:
            run, future = self._running.pop(file)
            self._read_since_look.add(file)
            future.result()
            if not self.is_at_work_on(run):
                self._note_opened(run)

    def _read(self, run: Run, file: LogFile, is_large: bool) -> None:
        def advance(count: int) -> None:
            if self._abandoned:
                raise _AbandonedError
            self._on_read(run, count)
            if is_large and not run.is_opened and run.kinds:
                self._note_opened(run)

        file.update(advance)

    def _note_opened(self, run: Run) -> None:
        if not run.is_opened:
            run.is_opened = True
            self._on_change(run)
            self.tell_waiting()
