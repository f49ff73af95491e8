"""All the runs under some log directories, kept in step with the disk."""

import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType
from typing import NamedTuple

from tb_plugin_msinsight.backend.store.discovery import Folder, Root, Survey, printable, survey
from tb_plugin_msinsight.backend.store.documents import Document
from tb_plugin_msinsight.backend.store.logfile import LogFile
from tb_plugin_msinsight.backend.store.run import Run
from tb_plugin_msinsight.backend.store.settings import ConfigFile
from tb_plugin_msinsight.formats import registry
from tb_plugin_msinsight.model import NotFoundError, Problem

_MAX_READERS = 8
"""Bounds open files and buffers. More threads would only queue for the interpreter's lock."""
_SHARED_FROM_BYTES = 1 << 20
"""Less than this is read by the calling thread: small reads gain nothing from threads."""


class Progress(NamedTuple):
    """How far the current, or else the latest, refresh has come."""

    bytes_done: int = 0
    bytes_total: int = 0


OnProgress = Callable[[Progress], None]


class _Job(NamedTuple):
    size: int
    run: Run
    file: LogFile


class _AbandonedError(BaseException):
    """Unwinds a reader thread, so that an interrupt need not wait for a large file."""


class LogDir:
    """Reads nothing until `refresh`. Any thread may look at it while another refreshes."""

    def __init__(self, roots: Sequence[Root]) -> None:
        self.roots = tuple(roots)
        self.loading = True
        """True until the first refresh is done."""
        self.progress = Progress()
        # Starting from the clock keeps a page from mistaking a new server's data for the old one's.
        self.version = time.time_ns() // 1000
        """Changes whenever the runs, their data or the problems do."""
        self.refresh_wanted = threading.Event()
        """Set it to have whoever follows this directory refresh it now."""
        self._runs: dict[str, Run] = {}
        self._shown: tuple[int, Mapping[str, Run]] = (0, {})
        self._survey_problems: list[Problem] = []
        self._refreshing = threading.Lock()
        self._counting = threading.Lock()

    @property
    def runs(self) -> Mapping[str, Run]:
        """The runs by name, in name order."""
        # Another thread may store an older listing at any moment, so `_shown` is read only once.
        version, (listed_at, shown) = self.version, self._shown
        if listed_at != version:
            runs = sorted(self._runs.copy().items())
            shown = MappingProxyType({name: run for name, run in runs if run.holds_records})
            self._shown = version, shown
        return shown

    @property
    def problems(self) -> list[Problem]:
        runs = self._runs.copy().values()
        problems = [*self._survey_problems, *(p for run in runs for p in run.problems)]
        return sorted(
            dict.fromkeys(problems), key=lambda problem: (problem.path, problem.offset or 0)
        )

    def refresh(self, on_progress: OnProgress | None = None) -> None:
        """Reads what was added, and forgets what was deleted."""
        with self._refreshing:
            jobs = self._plan(survey(self.roots))
            self.progress = Progress(0, sum(job.size for job in jobs))
            self._read(jobs, on_progress)
            if self.loading:
                self.loading = False
                self._changed()

    def __repr__(self) -> str:
        return f"<LogDir {', '.join(root.path for root in self.roots)}: {len(self.runs)} runs>"

    def _plan(self, found: Survey) -> list[_Job]:
        """Brings the lists of runs and files up to date, and returns what must be read."""
        unreachable = tuple(os.path.join(path, "") for path in found.unreachable)
        gone = [
            name
            for name, run in self._runs.items()
            if name not in found.folders and not os.path.join(run.path, "").startswith(unreachable)
        ]
        for name in gone:
            del self._runs[name]
        if gone or found.problems != self._survey_problems:
            self._survey_problems = found.problems
            self._changed()
        jobs = []
        configs = {config.path: config for run in self._runs.values() for config in run.configs}
        for name, folder in found.folders.items():
            run = self._runs.get(name)
            if run is None or run.path != folder.path:
                run = self._runs[name] = Run(name, folder.path, self._changed)
            self._update_files(run, folder)
            self._update_configs(run, folder, configs)
            for file in run.files:
                size = file.unread_bytes(folder.files[file.path])
                if size is not None:
                    jobs.append(_Job(size, run, file))
        self._link_children()
        return jobs

    def _update_configs(self, run: Run, folder: Folder, known: dict[str, ConfigFile]) -> None:
        """Runs that share a file share its reading, and so its problem."""
        for path, stamp in folder.configs.items():
            if path not in known or not known[path].is_current(stamp):
                known[path] = ConfigFile(path, stamp, run.name)
        configs = [known[path] for path in folder.configs]
        if configs != run.configs:
            run.configs = configs
            self._changed(run)

    def _link_children(self) -> None:
        below: dict[str, list[Run]] = {}
        for _, run in sorted(self._runs.items()):
            below.setdefault(os.path.dirname(run.path), []).append(run)
        for run in self._runs.values():
            children = [child for child in below.get(run.path, ()) if child is not run]
            if children != run.children:
                run.children = children
                self._changed(run)

    def _update_files(self, run: Run, folder: Folder) -> None:
        known = {file.path: file for file in run.files}
        if known.keys() | run.documents.keys() == folder.files.keys() and all(
            document.is_current(folder.files[path]) for path, document in run.documents.items()
        ):
            return
        files, documents = [], {}
        for path, stamp in folder.files.items():
            name = os.path.basename(path)
            if document_format := registry.document_format(name, chosen=True):
                document = run.documents.get(path)
                if document is None or not document.is_current(stamp):
                    document = Document(path, document_format, stamp, run.name)
                    document.check()
                documents[path] = document
            elif log_format := registry.log_format(name):
                files.append(known.get(path) or LogFile(path, log_format, run.name))
        run.files, run.documents = files, documents
        self._changed(run)

    def _read(self, jobs: list[_Job], on_progress: OnProgress | None) -> None:
        abandoned = threading.Event()

        def work(job: _Job) -> None:
            def advance(count: int) -> None:
                if abandoned.is_set():
                    raise _AbandonedError
                self._changed(job.run, count)
                if on_progress:
                    on_progress(self.progress)

            job.file.update(advance)

        large = sorted((j for j in jobs if j.size >= _SHARED_FROM_BYTES), key=lambda j: -j.size)
        with ThreadPoolExecutor(_reader_count(), "insight-reader") as pool:
            try:
                futures = [pool.submit(work, job) for job in large]
                for job in jobs:
                    if job.size < _SHARED_FROM_BYTES:
                        work(job)
                for future in futures:
                    future.result()
            finally:
                abandoned.set()
                pool.shutdown(cancel_futures=True)

    def _changed(self, run: Run | None = None, bytes_read: int = 0) -> None:
        with self._counting:
            done, total = self.progress
            self.progress = Progress(min(done + bytes_read, total), total)
            if run:
                run.version = self.version + 1
            self.version += 1


def _reader_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_READERS)


def open_logdir(path: str | os.PathLike[str], on_progress: OnProgress | None = None) -> LogDir:
    """Reads every run under `path`. What cannot be read is listed in the result's `problems`."""
    root = Root(os.fspath(path))
    if "://" not in root.path and not os.path.exists(root.location):
        raise NotFoundError(f"{printable(root.path)}: there is no such directory; check the path")
    logs = LogDir([root])
    logs.refresh(on_progress)
    return logs
