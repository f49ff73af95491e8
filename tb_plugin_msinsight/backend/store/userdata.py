"""The SQLite files in the user's data directory: logs are often read-only, and never ours."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from tb_plugin_msinsight.formats.files import realpath
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.phrases import say

_WAIT_SECONDS = 30


def path_key(path: str) -> bytes:
    """A directory is known by its real path, or by its URL."""
    return os.fsencode(realpath(path))


@dataclass(frozen=True)
class Database:
    name: str
    version: int
    tables: Sequence[str]
    """The statements that create them."""

    @property
    def path(self) -> Path:
        directory = os.environ.get("MSINSIGHT_DATA_DIR") or platformdirs.user_data_dir("msinsight")
        return Path(directory, f"{self.name}.sqlite").expanduser()

    def select(self, query: str, *values: object) -> list[Any]:
        """Creates nothing."""
        if not os.path.exists(self.path):
            return []
        with self._connection() as database:
            return database.execute(query, values).fetchall() if self._is_set_up(database) else []

    @contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, for which other processes wait."""
        with self._connection() as database:
            database.execute("BEGIN IMMEDIATE")
            if not self._is_set_up(database):
                for table in self.tables:
                    database.execute(table)
                database.execute(f"PRAGMA user_version = {self.version}")
            yield database
            database.execute("COMMIT")

    def _is_set_up(self, database: sqlite3.Connection) -> bool:
        version: int = database.execute("PRAGMA user_version").fetchone()[0]
        if version > self.version:
            raise InsightError(
                say("{path} was written by a newer Insight. Upgrade to use it.", path=self.path)
            )
        return version != 0

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        path = self.path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path, _WAIT_SECONDS, isolation_level=None)) as database:
                yield database
        except (OSError, sqlite3.Error) as error:
            raise InsightError(
                say(
                    "The {name} in {path} cannot be used ({error}). Mend or move that file, or "
                    "set MSINSIGHT_DATA_DIR to a writable directory.",
                    name=self.name,
                    path=path,
                    error=str(error),
                )
            ) from error
