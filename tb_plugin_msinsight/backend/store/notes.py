"""Users' notes, tags and stars on runs.

They live in one SQLite file in the user's data directory, because logs are often read-only and
are never ours to change. A run is known by its directory's real path.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tb_plugin_msinsight.backend.store.userdata import Database, path_key

FORMAT_VERSION = 1
_TABLE = """CREATE TABLE notes (
    path BLOB PRIMARY KEY, star INTEGER NOT NULL, tags TEXT NOT NULL, text TEXT NOT NULL
)"""
_NOTES = Database("notes", FORMAT_VERSION, [_TABLE])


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
    return _NOTES.path


def read_notes(run_paths: Sequence[str]) -> list[Note | None]:
    rows = _NOTES.select("SELECT * FROM notes")
    notes = {path: _note(*fields) for path, *fields in rows}
    return [notes.get(path_key(path)) if notes else None for path in run_paths]


def edit_note(run_path: str, edit: Edit) -> Note:
    key = path_key(run_path)
    with _NOTES.changing() as database:
        query = "SELECT star, tags, text FROM notes WHERE path = ?"
        row = database.execute(query, (key,)).fetchone()
        note = edit.apply(_note(*row) if row else Note())
        fields = key, note.star, json.dumps(note.tags), note.text
        database.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)", fields)
    return note


def _note(star: int, tags: str, text: str) -> Note:
    return Note(bool(star), tuple(json.loads(tags)), text)
