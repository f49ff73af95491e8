"""The page's listing of runs, and what has changed in it since a version that the page has."""

import threading
from collections import deque
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from tb_plugin_msinsight.backend.store.listing import TAG_KINDS, describe_run
from tb_plugin_msinsight.backend.store.logdir import LogDir
from tb_plugin_msinsight.backend.store.run import Run
from tb_plugin_msinsight.model import Problem

_KEPT_VERSIONS = 4096
"""A page that is further behind gets the whole listing."""
_UNREAD: dict[str, Any] = {
    **{kind: [] for kind in (*TAG_KINDS, "kinds")},
    **dict.fromkeys(("last_step", "created", "last_update", "loss_tag", "last_loss")),
    "pending": True,
}


@dataclass(slots=True)
class _Entry:
    run: Run
    described: dict[str, Any]
    changed_at: int
    tags_changed_at: dict[str, int]

    def changes(self, since: int) -> dict[str, Any]:
        dates = self.tags_changed_at
        return {k: v for k, v in self.described.items() if k not in dates or dates[k] > since}


class _Ledger:
    """It is brought up to date at most once for each version, so a version names one listing."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._versions: deque[int] = deque(maxlen=_KEPT_VERSIONS)
        self._loading = True
        self._entries: dict[str, _Entry] = {}
        self._removed_at: dict[str, int] = {}
        self._problems: list[Problem] = []
        self._problems_changed_at = 0
        self._run_problems: dict[Run, tuple[int, list[Problem]]] = {}

    def reply(self, since: int | None) -> dict[str, Any]:
        status = {"version": self._versions[-1], "loading": self._loading}
        entries = self._entries.values()
        if since is None or since not in self._versions:
            return {**status, "runs": [e.described for e in entries], "problems": self._problems}
        return {
            **status,
            "since": since,
            "runs": [entry.changes(since) for entry in entries if entry.changed_at > since],
            "removed": [name for name, at in self._removed_at.items() if at > since],
            **({"problems": self._problems} if self._problems_changed_at > since else {}),
        }

    def update(self, logs: LogDir) -> None:
        # Each version is taken before the data that it stands for, so no change can be missed.
        version, loading = logs.moment()
        if self._versions and self._versions[-1] == version:
            return
        found = logs.found
        unread = {run for run in found.values() if not run.is_opened} if loading else ()
        shown = logs.runs
        entries = {
            name: self._entry(run, version, is_read=name in shown)
            for name, run in found.items()
            if name in shown or run in unread
        }
        problems = self._gather_problems(logs)
        self._versions.append(version)
        removed = self._removed_at | dict.fromkeys(self._entries.keys() - entries.keys(), version)
        oldest = self._versions[0]
        self._removed_at = {n: at for n, at in removed.items() if at > oldest and n not in entries}
        self._entries, self._loading = entries, loading
        if problems != self._problems:
            self._problems, self._problems_changed_at = problems, version

    def _entry(self, run: Run, version: int, is_read: bool) -> _Entry:
        known = self._entries.get(run.name)
        old = known.described if known and known.run is run else {}
        if known and old.get("version") == run.version and is_read != ("pending" in old):
            return known
        described: dict[str, Any] = {"version": run.version, "name": run.name}
        if is_read:
            described |= describe_run(run)
            described["last_loss"] = run.last_value(described["loss_tag"] or "")
        else:
            described |= _UNREAD
        dates = {
            kind: known.tags_changed_at[kind]
            if known and old.get(kind) == described[kind]
            else version
            for kind in TAG_KINDS
        }
        return _Entry(run, described, version, dates)

    def _gather_problems(self, logs: LogDir) -> list[Problem]:
        before, kept = self._run_problems, {}

        def of_run(run: Run) -> list[Problem]:
            known = before.get(run)
            # Those of a directory with sub-directories also depend on what these hold.
            if known is None or known[0] != run.version or run.children:
                known = run.version, run.problems
            kept[run] = known
            return known[1]

        problems = logs.all_problems(of_run)
        self._run_problems = kept
        return problems


_ledgers: WeakKeyDictionary[LogDir, _Ledger] = WeakKeyDictionary()
_keeping = threading.Lock()


def listing_since(logs: LogDir, since: int | None) -> dict[str, Any]:
    """Only the changes if `since` is the version of an earlier listing, else all."""
    with _keeping:
        ledger = _ledgers.get(logs) or _ledgers.setdefault(logs, _Ledger())
    with ledger.lock:
        ledger.update(logs)
        return ledger.reply(since)
