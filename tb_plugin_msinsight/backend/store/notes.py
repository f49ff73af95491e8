"""Users' notes, tags and stars on runs.

They live in one SQLite file in the user's data directory, because logs are often read-only and
are never ours to change. A run is known by its directory's real path.
"""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from tb_plugin_msinsight.model import InsightError

FORMAT_VERSION = 1
_TABLE = """CREATE TABLE notes (
    path BLOB PRIMARY KEY, star INTEGER NOT NULL, tags TEXT NOT NULL, text TEXT NOT NULL
)"""
_WAIT_SECONDS = 30


@dataclass(frozen=True)
class Note:
    star: bool = False
    tags: tuple[str, ...] = ()
    text: str = ""


@dataclass(frozen=True)
class Edit:
    """A change rather than a new state, so that edits made at the same time add up."""

    star: bool | None = None
    add_tags: Sequence[str] = ()
    remove_tags: Sequence[str] = ()
    text: str | None = None
    base: str | None = None
    """The text that the editor began from. If it has changed since, both versions are kept."""

    def apply(self, note: Note) -> Note:
        kept = [tag for tag in note.tags if tag not in self.remove_tags]
        text = note.text if self.text is None else self.text
        if self.base is not None and note.text not in (self.base, text):
            text = "\n\n".join(filter(None, (note.text, text)))
        star = note.star if self.star is None else self.star
        return Note(star, tuple(dict.fromkeys([*kept, *self.add_tags])), text)


def notes_file() -> Path:
    directory = os.environ.get("MSINSIGHT_DATA_DIR") or platformdirs.user_data_dir("msinsight")
    return Path(directory, "notes.sqlite").expanduser()


def read_notes(run_paths: Sequence[str]) -> list[Note | None]:
    if not notes_file().exists():
        return [None] * len(run_paths)
    with _database() as database:
        rows = database.execute("SELECT * FROM notes").fetchall() if _version(database) else []
    notes = {path: _note(*fields) for path, *fields in rows}
    return [notes.get(_key(path)) if notes else None for path in run_paths]


def edit_note(run_path: str, edit: Edit) -> Note:
    key = _key(run_path)
    with _database() as database:
        database.execute("BEGIN IMMEDIATE")
        if not _version(database):
            database.execute(_TABLE)
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        query = "SELECT star, tags, text FROM notes WHERE path = ?"
        row = database.execute(query, (key,)).fetchone()
        note = edit.apply(_note(*row) if row else Note())
        fields = key, note.star, json.dumps(note.tags), note.text
        database.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)", fields)
        database.execute("COMMIT")
    return note


def _key(run_path: str) -> bytes:
    return os.fsencode(os.path.realpath(run_path))


def _note(star: int, tags: str, text: str) -> Note:
    return Note(bool(star), tuple(json.loads(tags)), text)


def _version(database: sqlite3.Connection) -> int:
    """0 for a file that nothing has been written to."""
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise InsightError(f"{notes_file()} was written by a newer Insight. Upgrade to use it.")
    return version


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    path = notes_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, _WAIT_SECONDS, isolation_level=None)) as database:
            yield database
    except (OSError, sqlite3.Error) as error:
        raise InsightError(
            f"The notes in {path} cannot be used ({error}). Mend or move that file, or set "
            "MSINSIGHT_DATA_DIR to a writable directory."
        ) from error
