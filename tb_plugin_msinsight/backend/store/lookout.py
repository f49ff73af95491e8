"""Notices what changes in log directories, at the cost of a `stat` for each run and log.

It asks for no notifications, since network mounts send none for another machine's writes.
"""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tb_plugin_msinsight.backend.store.directories import Listing, list_directory
from tb_plugin_msinsight.backend.store.discovery import Survey, survey
from tb_plugin_msinsight.backend.store.places import Root, Stamp
from tb_plugin_msinsight.formats.files import is_remote

_TICK_S = 2.5
"""Timestamps may be as coarse as 2 s, so a directory can change twice and show one time."""
_LONG_AGO_S = 24 * 3600
"""More than a file server's clock is wrong by, even with the wrong time zone."""
_BUSY_S, _MOST_BUSY = 120, 256
"""For how long, and how many, directories that have changed are checked at each glance."""
_REST_WITH_RUNS, _REST_WITHOUT_RUNS, _REST_UNCHANGED = 10, 100, 2000
"""Before it is listed again, a directory rests this many times what that costs."""
_MOST_STATS, _MOST_TURNS = 2500, 3
"""Where a glance would take more, the directories of quiet runs take turns. Logs never do."""

_Times = tuple[int, int, int, int]
"""A directory's device, inode, and times of modification and of change."""


class News(NamedTuple):
    survey: Survey | None
    """None if the last one holds. Its `Folder.files` are kept up to date."""
    touched: set[str]
    """The directories in which a log or a document has changed."""


@dataclass(slots=True, eq=False)
class _Directory:
    path: str
    listing: Listing
    times: _Times | None = None
    doubted_until: float | None = None
    """When to list it once more, for a change that left its times as they were."""
    listed_at: float = 0.0
    cost_s: float = 0.0
    leads_to_runs: bool = False


class _Round:
    """Goes round directories, a few at each glance, within a share of the time that passes."""

    def __init__(self, share: float, at_least: int) -> None:
        self._share, self._at_least = share, at_least
        self._turns: deque[_Directory] = deque()

    def cover(self, directories: Iterable[_Directory]) -> None:
        """Those that were covered before keep their turn."""
        wanted = dict.fromkeys(directories)
        self._turns = deque(dict.fromkeys(each for each in self._turns if each in wanted) | wanted)

    def go_on(self, visit: Callable[[_Directory], None], elapsed_s: float) -> None:
        end = time.perf_counter() + self._share * elapsed_s
        for count in range(len(self._turns)):
            if count >= self._at_least and time.perf_counter() > end:
                break
            self._turns.rotate(-1)
            visit(self._turns[-1])


class Lookout:
    """Keeps the listing of every local directory. One thread uses it at a time."""

    def __init__(self, roots: Sequence[Root], clock: Callable[[], float] = time.monotonic) -> None:
        self._roots, self._clock = roots, clock
        self._tops = [root.location for root in roots]
        self._directories: dict[str, _Directory] = {}
        self._near: list[_Directory] = []
        """Those of runs, and all above them."""
        self._turns = self._glances = 1
        self._busy: dict[_Directory, float] = {}
        self._timeless: set[int] = set()
        """Devices on which a directory has changed and its times have not, as in bucket mounts."""
        self._checks, self._relistings = _Round(0.0015, 32), _Round(0.0005, 4)
        self._now = clock()
        self._touched: set[str] = set()
        self._outdated = True

    def look(self) -> News:
        """Lists every directory anew."""
        self._now, self._touched = self._clock(), set()
        return News(self._survey(anew=True), self._touched)

    def glance(self) -> News:
        """Sees at once what happens to runs and beside them, and all else in turn."""
        before, self._now, self._touched = self._now, self._clock(), set()
        self._glances += 1
        for turn, directory in enumerate(self._near, self._glances):
            if turn % self._turns and directory.listing.files and directory not in self._busy:
                self._check_logs(directory)
            else:
                self._check(directory)
        self._busy = {each: at for each, at in self._busy.items() if self._now - at < _BUSY_S}
        for directory in list(self._busy):
            self._check_rest(directory)
        self._checks.go_on(self._check_rest, self._now - before)
        self._relistings.go_on(self._relist_unchanged, self._now - before)
        for top in self._tops:
            if top in self._directories:
                self._relist_unchanged(self._directories[top])
            else:
                self._outdated = True
        return News(self._survey(anew=False) if self._outdated else None, self._touched)

    def names_at_top(self) -> object:
        """Changes when a file is added to a log directory or leaves it. None if that is unknown."""
        tops = [self._directories.get(top) for top in self._tops]
        return [top.listing.names_hash for top in tops if top] if all(tops) else None

    def _survey(self, anew: bool) -> Survey:
        known, visited = self._directories, dict[str, _Directory]()

        def lister(path: str) -> Listing:
            if is_remote(path):
                return list_directory(path)
            directory = known.get(path)
            if directory is None:
                directory = _Directory(path, Listing())
                self._relist(directory, is_news=bool(known))
            elif anew:
                self._relist(directory)
            visited[path] = directory
            directory.leads_to_runs = False
            return directory.listing

        self._outdated = True
        found = survey(self._roots, lister)
        for path in (*self._tops, *(folder.path for folder in found.folders.values())):
            above = visited.get(path)
            while above and not above.leads_to_runs:
                above.leads_to_runs = True
                above = visited.get(os.path.dirname(above.path))
        every = visited.values()
        self._directories, self._outdated = visited, False
        self._near = [each for each in every if each.leads_to_runs]
        spare = _MOST_STATS - sum(len(each.listing.files) for each in self._near)
        self._turns = min(len(self._near) // max(spare, 1) + 1, _MOST_TURNS)
        self._busy = {each: at for each, at in self._busy.items() if each.path in visited}
        self._checks.cover(d for d in every if d.listing.others or not d.leads_to_runs)
        self._relistings.cover(every)
        return found

    def _check(self, directory: _Directory) -> None:
        """All that a steady pass does for a run."""
        times, doubted_until = _times_of(directory.path), directory.doubted_until
        if (
            times != directory.times
            or (doubted_until is not None and self._now >= doubted_until)
            or (self._timeless and times and times[0] in self._timeless)
        ) and self._relist_if_rested(directory):
            return
        self._check_logs(directory)

    def _check_logs(self, directory: _Directory) -> None:
        stamps = directory.listing.files
        try:
            for path, stamp in stamps.items():
                status = os.stat(path)
                if (status.st_ino, status.st_size, status.st_mtime_ns) != stamp:
                    stamps[path] = Stamp.of(status)
                    self._touched.add(directory.path)
        except OSError:
            self._relist(directory)

    def _check_rest(self, directory: _Directory) -> None:
        if not directory.leads_to_runs:
            self._check(directory)
        try:
            others = directory.listing.others.items()
            changed = any(Stamp.of(os.stat(path)) != stamp for path, stamp in others)
        except OSError:
            changed = True
        if changed:
            self._relist_if_rested(directory)

    def _relist_if_rested(self, directory: _Directory) -> bool:
        rest = _REST_WITH_RUNS if directory.leads_to_runs else _REST_WITHOUT_RUNS
        is_rested = self._now - directory.listed_at >= rest * directory.cost_s
        if is_rested:
            self._relist(directory)
        return is_rested

    def _relist_unchanged(self, directory: _Directory) -> None:
        if self._now - directory.listed_at > _REST_UNCHANGED * directory.cost_s:
            self._relist(directory)

    def _relist(self, directory: _Directory, is_news: bool = True) -> None:
        began, old = time.thread_time(), directory.listing
        times = _times_of(directory.path)
        new = list_directory(directory.path, old)
        if new.troubles or new.is_partial:
            directory.doubted_until = self._now
        elif times != directory.times:
            is_old = times and time.time() - max(times[2:]) / 1e9 > _LONG_AGO_S
            directory.doubted_until = None if is_old else self._now + _TICK_S
        elif directory.doubted_until is None:
            if times and new.names_hash != old.names_hash and times == _times_of(directory.path):
                self._timeless.add(times[0])
        elif self._now >= directory.doubted_until:
            directory.doubted_until = None
        if is_news and (new != old or times != directory.times or new.others != old.others):
            self._note_busy(directory)
        if new.files != old.files:
            self._touched.add(directory.path)
        if new.files.keys() == old.files.keys() and replace(new, files=old.files) == old:
            # The survey still holds, and shares this mapping.
            old.files.update(new.files)
            new.files = old.files
            self._outdated |= bool(new.others) != bool(old.others)
        else:
            self._outdated = True
        directory.listing, directory.times = new, times
        directory.listed_at, directory.cost_s = self._now, time.thread_time() - began

    def _note_busy(self, directory: _Directory) -> None:
        self._busy.pop(directory, None)
        self._busy[directory] = self._now
        if len(self._busy) > _MOST_BUSY:
            del self._busy[next(iter(self._busy))]


def _times_of(path: str) -> _Times | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
