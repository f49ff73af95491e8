"""The database export: SQLite files that stand in for the tables and the trace view."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tb_plugin_msinsight.formats.files import local_path, open_binary
from tb_plugin_msinsight.formats.profiles.tables import column_key
from tb_plugin_msinsight.model.errors import FormatError
from tb_plugin_msinsight.model.phrases import say

EVENTS = r"ascend_(?:pytorch|mindspore)_profiler(?:_\d+)?\.db"
SUMMARIES = rf"analysis\.db|communication_analyzer\.db|{EVENTS}"


class Database:
    def __init__(self, connection: Any) -> None:
        self._connection = connection
        # Views are left alone, since one can compute for ever.
        names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        self._tables = {str(name).lower() for (name,) in names}

    def rows(self, table: str, *columns: str) -> Iterator[tuple[Any, ...]]:
        """No rows if the table is absent, and None for an absent column. `a|b` is a, or else b."""
        if table.lower() not in self._tables:
            return
        described = self._connection.execute(f"PRAGMA table_info({table})")
        actual = {column_key(row[1]): '"' + row[1].replace('"', '""') + '"' for row in described}
        chosen = [
            next((actual[key] for key in map(column_key, each.split("|")) if key in actual), "NULL")
            for each in columns
        ]
        yield from self._connection.execute(f"SELECT {', '.join(chosen)} FROM {table}")

    def strings(self) -> dict[Any, str]:
        rows = self.rows("STRING_IDS", "id", "value")
        return {key: str(value) for key, value in rows if value not in (None, "N/A")}


@contextmanager
def open_database(path: str) -> Iterator[Database]:
    """Read-only and immutable, so that SQLite takes no lock and makes no file beside it."""
    try:
        import sqlite3
    except ImportError:
        raise FormatError(say("this Python was built without sqlite3")) from None
    open_binary(path).close()  # SQLite would not say why it cannot open a file.
    try:
        with local_path(path) as local:
            address = f"{Path(local).absolute().as_uri()}?mode=ro&immutable=1"
            with closing(sqlite3.connect(address, uri=True)) as connection:
                connection.text_factory = lambda data: data.decode(errors="replace")
                yield Database(connection)
    except sqlite3.Error as error:
        raise FormatError(str(error)) from None


def whole_ns(value: Any) -> int | None:
    """Some tables keep their timestamps as text."""
    try:
        time = int(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return time if 0 <= time < 1 << 62 else None
