"""The profiled jobs of a log directory. Summaries stay in memory; traces are read when needed."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from weakref import WeakKeyDictionary

from tb_plugin_msinsight.backend.analysis.steps.breakdown import complete
from tb_plugin_msinsight.backend.analysis.steps.operators import totals
from tb_plugin_msinsight.backend.analysis.steps.windows import (
    Ranks,
    Window,
    join_windows,
    sort_into_jobs,
)
from tb_plugin_msinsight.backend.store import summaries
from tb_plugin_msinsight.backend.store.bundles import StoredBundle
from tb_plugin_msinsight.backend.store.logdir import LogDir
from tb_plugin_msinsight.backend.store.summaries import Files
from tb_plugin_msinsight.backend.store.summary_codec import unpack
from tb_plugin_msinsight.backend.store.traces import keep_trace, kept_trace
from tb_plugin_msinsight.backend.store.workers import outcomes, processes, worker_count
from tb_plugin_msinsight.formats.files import fetch_ahead
from tb_plugin_msinsight.formats.remote.errors import undisturbed
from tb_plugin_msinsight.model import InsightError, Kind, NotFoundError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Job, OperatorTotal, Profile
from tb_plugin_msinsight.model.trace import Trace

Capture = StoredBundle[Profile]

RANK_FOLDER = re.compile(r"(?:rank|device|worker)[_-]?(\d{1,9})", re.IGNORECASE)
_NODE_FOLDER = re.compile(r"(?:node|host)[_-]?\d{1,9}", re.IGNORECASE)
_PROCESSES_FROM_BYTES = 48 << 20
"""Less than this is read sooner than a process starts."""

_windows: WeakKeyDictionary[Capture, Window] = WeakKeyDictionary()
_listing = threading.Lock()


@dataclass(eq=False)
class _Captures:
    """One tool's captures in one directory or in its ranks' directories, as of one moment."""

    captures: list[Capture]
    version: int
    lock: threading.Lock = field(default_factory=threading.Lock)
    jobs: list[Ranks] = field(default_factory=list)
    """The latest first. Empty until they are read."""
    of_window: dict[Window, Capture] = field(default_factory=dict)

    def read(self, executor: Executor | None) -> list[Ranks]:
        with self.lock:
            if not self.jobs:
                _summarize_all([each for each in self.captures if each not in _windows], executor)
                self.of_window = {_windows[c]: c for c in self.captures if c in _windows}
                self.jobs = sort_into_jobs(list(self.of_window))
            if not self.jobs:
                raise InsightError(str(self.captures[0].problem))
            return self.jobs


class StoredJob:
    """A job's files as they were at one moment."""

    def __init__(self, name: str, source: _Captures, age: int = 0) -> None:
        self.captures = captures = source.captures
        self.name = name
        self.age = age
        """How many later jobs wrote into the same directory."""
        self.id = f"{captures[0].format.key}{f'~{age}' if age else ''}:{name}"
        self.format = captures[0].format.name
        self.runs = list(dict.fromkeys(capture.run for capture in captures))
        self.version = source.version
        self._source = source
        self._job: Job | None = None
        self._earlier: list[StoredJob] = []

    def job(self, executor: Executor | None = None) -> Job:
        """Reads each rank's summary, once. Ranks that cannot be read are named in its notes.

        An executor is taken to be far away: it sends long memory curves thinned to their extremes.
        """
        if self._job is None:
            ranks = self._source.read(executor)[self.age]
            profiles = {rank: join_windows(rank, windows) for rank, windows in ranks.items()}
            self._job = Job(
                id=self.id,
                name=self.name,
                format=self.format,
                ranks=profiles,
                notes=self._notes(profiles),
            )
        return self._job

    def earlier(self) -> "list[StoredJob]":
        """The jobs that wrote into the same directory before it. They are known once it is read."""
        if not self.age and not self._earlier:
            ages = range(1, len(self._source.jobs))
            self._earlier = [StoredJob(self.name, self._source, age) for age in ages]
        return self._earlier

    def trace(self, rank: int) -> Trace:
        """A rank's events. The same object comes back for as long as it is kept."""
        profile = self.job().ranks[rank]
        if not profile.events:
            raise NotFoundError(profile.missing.get("timeline", say("This rank has no events.")))
        captures = self._traced(rank)
        with self._source.lock:
            trace = kept_trace(captures)
            if trace is None:
                parts = [kept_trace((each,)) or each.read().trace for each in captures]
                trace = summaries.whole_trace(parts)
            keep_trace(captures, trace)
        return trace

    def operators_within(
        self, spans: Mapping[int, tuple[float, float]], executor: Executor | None = None
    ) -> dict[int, list[OperatorTotal]]:
        """Each rank's operators between two times. With an executor, no trace is read here."""
        if executor is None:
            return {rank: totals(self.trace(rank), span) for rank, span in spans.items()}
        calls = (
            (rank, partial(summaries.within, list(map(Files.of, self._traced(rank))), span))
            for rank, span in spans.items()
        )
        return {
            rank: self._traced(rank)[0].attempt(partial(_unpacked, outcome)).profile.operators
            for rank, outcome in outcomes(executor, calls)
        }

    def _traced(self, rank: int) -> tuple[Capture, ...]:
        windows = self._source.jobs[self.age][rank]
        return tuple(self._source.of_window[each] for each in windows if each.profile.events)

    def _notes(self, profiles: Mapping[int, Profile]) -> list[str]:
        notes: list[str] = [
            say("A capture is left out. {problem}", problem=str(capture.problem))
            for capture in self._source.captures
            if capture.problem
        ]
        expected = max((profile.world_size or 0 for profile in profiles.values()), default=0)
        if expected > len(profiles):
            note = say(
                "Only {found:,} of the job's {expected:,} ranks are here, so the slowest may be "
                "missing. Copy the others' captures beside these.",
                found=len(profiles),
                expected=expected,
            )
            notes.append(note)
        if len(self._source.jobs) > 1 and not self.age:
            notes.append(
                say(
                    "This is the latest of {count} jobs that were profiled into this directory.",
                    count=len(self._source.jobs),
                )
            )
        return notes


_jobs: WeakKeyDictionary[LogDir, tuple[int, dict[str, StoredJob]]] = WeakKeyDictionary()


def jobs_of(logs: LogDir) -> Mapping[str, StoredJob]:
    """The jobs by id, in name order. Nothing is read."""
    with _listing:
        version = logs.version
        listed_at, jobs = _jobs.get(logs, (None, {}))
        if listed_at != version:
            jobs = _list_jobs(logs, jobs)
            _jobs[logs] = version, jobs
    return {each.id: each for job in jobs.values() for each in (job, *job.earlier())}


def find_stored_job(
    logs: LogDir, job_id: str, executor: Executor | None = None
) -> StoredJob | None:
    """Finds an earlier job too, though that takes reading its directory's captures."""
    latest = jobs_of(logs).get(re.sub(r"^(\w+)~\d+:", r"\1:", job_id))
    if latest and latest.id != job_id:
        latest.job(executor)
    return jobs_of(logs).get(job_id)


def _list_jobs(logs: LogDir, known: Mapping[str, StoredJob]) -> dict[str, StoredJob]:
    groups: dict[tuple[str, str], list[Capture]] = {}
    for run in logs.runs.values():
        for capture in run.bundles:
            if capture.format.kind is Kind.PROFILE:
                groups.setdefault((_job_name(capture), capture.format.key), []).append(capture)
    jobs = {}
    for (name, key), captures in sorted(groups.items()):
        captures.sort(key=lambda capture: capture.bundle.files)
        job = known.get(f"{key}:{name}")
        if job is None or job.captures != captures:
            job = StoredJob(name, _Captures(captures, logs.version))
        jobs[job.id] = job
    return jobs


def _job_name(capture: Capture) -> str:
    name = capture.run
    # Two machines' separate step times would be taken for one run and its restart.
    levels = [RANK_FOLDER] if capture.format.key == "steps" else [RANK_FOLDER, _NODE_FOLDER]
    for folder in levels:
        above, _, last = name.rpartition("/")
        if folder.fullmatch(last):
            name = above or "."
    return name


def readers_for(
    captures: Sequence[Capture], executor: Executor | None
) -> AbstractContextManager[Executor | None]:
    """The executor, or else processes where they pay."""
    sizes = sorted(capture.size for capture in captures)
    pays = worker_count() > 1 and sum(sizes[:-1]) >= _PROCESSES_FROM_BYTES
    return processes(len(captures)) if pays and not executor else nullcontext(executor)


def _summarize_all(captures: Sequence[Capture], executor: Executor | None) -> None:
    unread = []
    for capture in captures:
        if window := summaries.recall(Files.of(capture)):
            _windows[capture] = _with_rank(window, capture)
        else:
            unread.append(capture)
    fetch_ahead(path for capture in unread for path in capture.bundle.files)
    works: Iterable[tuple[Capture, Callable[[], Window]]]
    with readers_for(unread, executor) as pool:
        if pool:
            pack = summaries.brief if executor else summaries.packed
            sent = outcomes(pool, ((each, partial(pack, Files.of(each))) for each in unread))
            works = ((each, partial(_unpacked, outcome)) for each, outcome in sent)
        else:
            works = ((each, partial(_summarize_here, each)) for each in unread)
        for capture, work in works:
            with suppress(InsightError):
                _windows[capture] = _with_rank(capture.attempt(work), capture)


def _unpacked(outcome: Callable[[], bytes]) -> Window:
    return unpack(outcome())


def _summarize_here(capture: Capture) -> Window:
    profile = complete(undisturbed(partial(capture.format.read, capture.bundle)))
    if profile.trace:
        keep_trace((capture,), profile.trace)
    window = Window.of(profile)
    summaries.offer(Files.of(capture), window)
    return window


def _with_rank(window: Window, capture: Capture) -> Window:
    """A directory's name stands in for a rank that the files do not state."""
    folder = RANK_FOLDER.fullmatch(os.path.basename(capture.run))
    if folder and window.profile.rank is None:
        return replace(window, profile=replace(window.profile, rank=int(folder[1])))
    return window
