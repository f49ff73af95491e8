"""All the runs under some log directories, kept in step with the disk."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from operator import attrgetter
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from tb_plugin_msinsight.backend.store.lookout import Lookout, News
from tb_plugin_msinsight.backend.store.places import Root, printable
from tb_plugin_msinsight.backend.store.readers import Readers
from tb_plugin_msinsight.backend.store.roster import Roster
from tb_plugin_msinsight.backend.store.rules import Rulebook
from tb_plugin_msinsight.backend.store.run import Run
from tb_plugin_msinsight.formats.files import is_remote
from tb_plugin_msinsight.formats.remote.errors import merge_outages
from tb_plugin_msinsight.model import NotFoundError, Problem
from tb_plugin_msinsight.model.building import gc_paused

if TYPE_CHECKING:
    from pandas import DataFrame

_REST_PER_LOOK = 4
"""While there is much to read, looking for more takes at most a fifth of the time."""
_EARLY_FROM_BYTES = 1 << 20
"""Runs with this much to read come first, to give the other threads work."""


class Progress(NamedTuple):
    """How far the current, or else the latest, refresh has come."""

    bytes_done: int = 0
    bytes_total: int = 0


OnProgress = Callable[[Progress], None]


class LogDir:
    """Reads nothing until `refresh`. Any thread may look at it while another refreshes."""

    def __init__(self, roots: Sequence[Root]) -> None:
        self.roots = tuple(roots)
        self.loading = True
        """True until all that the first refresh found has been read."""
        self.progress = Progress()
        # Starting from the clock keeps a page from mistaking a new server's data for the old one's.
        self.version = time.time_ns() // 1000
        """Changes whenever the runs, their data or the problems do."""
        self.refresh_wanted = threading.Event()
        """Set it to have whoever follows this directory refresh it now."""
        self.interval: float | None = None
        """A follower's. A long refresh then looks this often for runs that have grown meanwhile."""
        self.rulebook = Rulebook(self.roots, self._changed)
        self._lookout = Lookout(self.roots)
        self._roster = Roster(self._changed)
        self._readers = Readers(self._roster, self._read, self._changed)
        self._survey_problems: list[Problem] = []
        self._first_found: list[Run] | None = None
        """Those of the first look's runs that may still be unread."""
        self._on_progress: OnProgress | None = None
        self._next_look = 0.0
        self._shown: Mapping[str, Run] = MappingProxyType({})
        self._shown_of: dict[str, Run] = {}
        self._touched: set[Run] = set()
        """Changed since `_shown` was made of `_shown_of`."""
        self._refreshing = threading.Lock()
        self._showing = threading.RLock()
        self._counting = threading.Lock()

    @property
    def runs(self) -> Mapping[str, Run]:
        """The runs by name, in name order."""
        with self._showing:
            every, shown = self._roster.runs, self._shown
            if every is self._shown_of and not self._touched:
                return shown
            with self._counting:
                touched, self._touched = self._touched, set()
            if every is not self._shown_of:
                touched = set(every.values())
            # Whether a directory without records is a run depends on those in it.
            touched.update([run.parent for run in touched if run.parent])
            flipped = {run for run in touched if run.holds_records != (shown.get(run.name) is run)}
            if flipped or every is not self._shown_of:
                runs = {n: r for n, r in every.items() if (shown.get(n) is r) != (r in flipped)}
                self._shown, self._shown_of = MappingProxyType(runs), every
            return self._shown

    @property
    def found(self) -> Mapping[str, Run]:
        """Every directory that may be a run, read or not, in name order."""
        return self._roster.runs

    @property
    def problems(self) -> list[Problem]:
        return self.all_problems(attrgetter("problems"))

    def all_problems(self, of_run: Callable[[Run], list[Problem]]) -> list[Problem]:
        """`problems`, for a caller who keeps those of each run."""
        problems = [*self._survey_problems, *(p for r in self.found.values() for p in of_run(r))]
        problems += self.rulebook.problems
        problems = merge_outages(problems, [root.path for root in self.roots])
        return sorted(
            dict.fromkeys(problems), key=lambda problem: (problem.path, problem.offset or 0)
        )

    def moment(self) -> tuple[int, bool]:
        """`version` and `loading`, as they were together."""
        with self._counting:
            return self.version, self.loading

    def refresh(self, on_progress: OnProgress | None = None) -> None:
        """Reads what was added, and forgets what was deleted."""
        self._catch_up(self._lookout.look, on_progress)

    def glance(self) -> None:
        """A refresh that costs little. What is far from any run may take several to be seen."""
        self._catch_up(self._lookout.glance, None)

    def hurry(self, names: Sequence[str], wait_s: float = 0) -> None:
        """Has these runs read next, and waits up to `wait_s` for each one's first records."""
        if not names or not (self.loading or self._refreshing.locked()):
            return
        self._readers.hurry(list(names))

        def is_served() -> bool:
            runs = filter(None, map(self.found.get, names))
            return self._first_found is not None and all(run.is_opened for run in runs)

        if wait_s and self._refreshing.locked():
            self._readers.wait_for(is_served, wait_s)

    def scalars_frame(
        self, tags: str | Iterable[str] | None = None, runs: str | Iterable[str] | None = None
    ) -> "DataFrame":
        """A row for each record: run, tag, step, value, wall_time and replaced. Needs pandas."""
        from tb_plugin_msinsight.backend.store.frames import scalars_frame

        return scalars_frame(self.runs, runs, tags)

    def hparams_frame(self, results: bool = True) -> "DataFrame":
        """A row for each trial: its hyperparameters, status and last values. Needs pandas."""
        from tb_plugin_msinsight.backend.store.frames import hparams_frame

        return hparams_frame(self, results)

    def announce(self) -> None:
        """Has the page ask again, though no file has changed."""
        self._changed()

    def __repr__(self) -> str:
        return f"<LogDir {', '.join(root.path for root in self.roots)}: {len(self.runs)} runs>"

    def _catch_up(self, look: Callable[[], News], on_progress: OnProgress | None) -> None:
        with self._refreshing:
            self._on_progress, self.progress = on_progress, Progress()
            self._plan(look, is_urgent=False)
            self._readers.work(self._meanwhile)
            self.progress = Progress(self.progress.bytes_total, self.progress.bytes_total)
            self._note_if_loaded()

    def _meanwhile(self) -> float | None:
        """Keeps live runs fresh during a long read. Returns the time until it next has to."""
        if not self._readers.is_idle():
            self._note_if_loaded()
        if self.interval is None:
            return None
        if time.monotonic() >= self._next_look and not self._readers.is_idle():
            self._plan(self._lookout.glance, is_urgent=True)
        return max(self._next_look - time.monotonic(), 0)

    def _plan(self, look: Callable[[], News], is_urgent: bool) -> None:
        """Brings the list of runs up to date, and puts those with news in line."""
        began, roster, readers = time.monotonic(), self._roster, self._readers
        readers.begin_look()
        with gc_paused() if self._first_found is None else nullcontext():
            found, touched = look()
        # After the survey, whose listings it uses.
        self.rulebook.refresh(None if found else self._lookout.names_at_top())
        changed = {run for path in touched for run in roster.at(path)}
        if found:
            before = roster.runs
            with gc_paused():
                changed.update(roster.adopt(found))
            if roster.runs is not before or found.problems != self._survey_problems:
                self._survey_problems = found.problems
                self._changed()
        changed = {run for run in changed if run in roster.folders}
        readers.unsettled = {run for run in readers.unsettled if run in roster.folders}
        again = {*readers.unsettled, *roster.with_failed_reads()} - changed
        sizes = {run: roster.unread_bytes(run) for run in changed}
        sizes |= {run: roster.unread_bytes(run) for run in again if not readers.is_at_work_on(run)}
        self._expect(sizes)
        line = sorted(sizes, key=lambda run: (-(sizes[run] // _EARLY_FROM_BYTES), run.name))
        readers.add(line)
        # What has grown is on some chart, so it passes whatever is read for the first time.
        grown = [run for run in line if run in changed and (is_urgent or run.is_opened)]
        if len(grown) < len(line) or is_urgent:
            readers.add_urgent(grown)
        if self._first_found is None:
            self._first_found = line[::-1]
            readers.tell_waiting()
        now = time.monotonic()
        self._next_look = max(began + (self.interval or 0), now + _REST_PER_LOOK * (now - began))
        if found and self.interval:
            # Walking takes far longer than the glances that follow it.
            self._next_look = min(self._next_look, now + self.interval)

    def _expect(self, sizes: Mapping[Run, int]) -> None:
        """A run that is still being read has been counted."""
        more = sum(size for run, size in sizes.items() if not self._readers.is_at_work_on(run))
        with self._counting:
            self.progress = Progress(self.progress.bytes_done, self.progress.bytes_total + more)

    def _note_if_loaded(self) -> None:
        unread = self._first_found
        if not self.loading or unread is None:
            return
        while unread and not self._readers.is_at_work_on(unread[-1]):
            unread.pop()
        if not unread:
            with self._counting:
                self.loading = False
                self.version += 1

    def _read(self, run: Run, count: int) -> None:
        self._changed(run, count)
        if self._on_progress:
            self._on_progress(self.progress)

    def _changed(self, run: Run | None = None, bytes_read: int = 0) -> None:
        with self._counting:
            if bytes_read:
                done, total = self.progress
                self.progress = Progress(min(done + bytes_read, total), total)
            if run:
                run.version = self.version + 1
                self._touched.add(run)
            self.version += 1


def open_logdir(path: str | os.PathLike[str], on_progress: OnProgress | None = None) -> LogDir:
    """Reads every run under `path`. What cannot be read is listed in the result's `problems`."""
    root = Root(os.fspath(path))
    if not is_remote(root.path) and not os.path.exists(root.location):
        raise NotFoundError(f"{printable(root.path)}: there is no such directory; check the path")
    logs = LogDir([root])
    with gc_paused():
        logs.refresh(on_progress)
    for problem in logs.problems if is_remote(root.path) else ():
        if problem.run is None and problem.path == root.path:
            raise NotFoundError(str(problem))
    return logs
