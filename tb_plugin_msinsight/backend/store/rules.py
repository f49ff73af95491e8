"""A log directory's rules: those of its `insight.yaml`, and those that were set on the page."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tb_plugin_msinsight.backend.store.places import Root, Stamp, explain_os_error, printable
from tb_plugin_msinsight.backend.store.userdata import Database, path_key
from tb_plugin_msinsight.formats.files import isfile, names_in, stat
from tb_plugin_msinsight.formats.remote.errors import PassingError
from tb_plugin_msinsight.formats.rules import RULES_NAMES, read_sound_rules
from tb_plugin_msinsight.model import InsightError, Problem
from tb_plugin_msinsight.model.rules import Rules, TagRole, Threshold

if TYPE_CHECKING:
    from tb_plugin_msinsight.backend.store.logdir import LogDir

_SAVED = Database(
    "rules",
    version=1,
    tables=(
        "CREATE TABLE roles (logdir BLOB, tag TEXT, role TEXT NOT NULL, PRIMARY KEY (logdir, tag))",
        # An empty `run` stands for all of them.
        """CREATE TABLE thresholds (
            logdir BLOB, tag TEXT, run TEXT, above REAL, below REAL, severity TEXT NOT NULL,
            PRIMARY KEY (logdir, tag, run)
        )""",
    ),
)


@dataclass(frozen=True)
class RulesEdit:
    """A change rather than a new state, so that edits made at the same time add up."""

    roles: Mapping[str, TagRole | None] = field(default_factory=dict)
    """None takes a role back."""
    remove_thresholds: Sequence[tuple[str, str | None]] = ()
    """By tag and run."""
    set_thresholds: Sequence[Threshold] = ()
    """Each replaces the one of its tag and run."""


def rules_of(logs: LogDir) -> Rules:
    """As of the last refresh or edit."""
    return logs.rulebook.rules


def joined(*parts: Rules) -> Rules:
    """Where roles disagree the earlier part wins. All thresholds hold."""
    return Rules(
        tuple(dict.fromkeys(role for part in parts for role in part.roles)),
        tuple(dict.fromkeys(limit for part in parts for limit in part.thresholds)),
    )


class Rulebook:
    def __init__(self, roots: Sequence[Root], on_change: Callable[[], None]) -> None:
        self.saved = Rules()
        """Set on the page."""
        self.written = Rules()
        """From files."""
        self.rules = Rules()
        self.problems: list[Problem] = []
        self._directories = [root.location for root in roots]
        self._on_change = on_change
        self._files: dict[str, tuple[Stamp, Rules, list[str]]] = {}
        self._listed: tuple[object, list[str]] = None, []
        self._lock = threading.Lock()

    def refresh(self, names: object = None) -> None:
        """The directories are not listed again while `names` stands for the same files in them."""
        with self._lock:
            if names is None or names != self._listed[0]:
                self._listed = names, self._paths()
            problems: list[Problem] = []
            written = joined(*(self._read_file(path, problems) for path in self._listed[1]))
            try:
                saved = joined(*map(_read_saved, self._directories))
            except InsightError as error:
                saved = self.saved
                problems.append(Problem(printable(str(_SAVED.path)), str(error)))
            if (saved, written, problems) != (self.saved, self.written, self.problems):
                self.saved, self.written, self.problems = saved, written, problems
                self.rules = joined(saved, written)
                self._on_change()

    def edit(self, edit: RulesEdit) -> None:
        with _SAVED.changing() as database:
            for key in map(path_key, self._directories):
                for tag, role in edit.roles.items():
                    database.execute("DELETE FROM roles WHERE logdir = ? AND tag = ?", (key, tag))
                    if role:
                        database.execute("INSERT INTO roles VALUES (?, ?, ?)", (key, tag, role))
                database.executemany(
                    "DELETE FROM thresholds WHERE logdir = ? AND tag = ? AND run = ?",
                    [(key, tag, run or "") for tag, run in edit.remove_thresholds],
                )
                database.executemany(
                    "INSERT OR REPLACE INTO thresholds VALUES (?, ?, ?, ?, ?, ?)",
                    [
                        (key, each.tag, each.run or "", each.above, each.below, each.severity)
                        for each in edit.set_thresholds
                    ],
                )
        self.refresh()

    def _paths(self) -> list[str]:
        paths = [
            os.path.join(directory, name)
            for directory in self._directories
            for name in names_in(directory)
            if name.lower() in RULES_NAMES
        ]
        return [path for path in paths if isfile(path)]

    def _read_file(self, path: str, problems: list[Problem]) -> Rules:
        try:
            stamp = Stamp.of(stat(path))
            if path not in self._files or self._files[path][0] != stamp:
                self._files[path] = stamp, *read_sound_rules(path)
            _, rules, faults = self._files[path]
        except OSError as error:
            stays = isinstance(error, PassingError) and path in self._files
            rules, faults = self._files[path][1] if stays else Rules(), [explain_os_error(error)]
        problems += [Problem(printable(path), fault) for fault in faults]
        return rules


def _read_saved(directory: str) -> Rules:
    key = path_key(directory)
    roles = _SAVED.select("SELECT tag, role FROM roles WHERE logdir = ? ORDER BY tag", key)
    rows = _SAVED.select("SELECT * FROM thresholds WHERE logdir = ? ORDER BY tag, run", key)
    thresholds = (
        Threshold(tag=tag, run=run or None, above=above, below=below, severity=severity)
        for _, tag, run, above, below, severity in rows
    )
    return Rules(tuple(roles), tuple(thresholds))
