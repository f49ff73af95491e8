"""One input that holds several records or files.

A fuzzer cannot guess checksums, so the targets frame or zip the parts themselves.
"""

import io
import json
import re
import sqlite3
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

SEPARATOR = b"\n#PART#"
_NAME = re.compile(rb"(?:\w[\w.-]{0,60}/){0,4}\w[\w.-]{0,80}")


def join(parts: Iterable[bytes]) -> bytes:
    return SEPARATOR.join(parts)


def split(data: bytes) -> list[bytes]:
    return data.split(SEPARATOR)


def join_files(files: Mapping[str, str | bytes]) -> bytes:
    contents = (each.encode() if isinstance(each, str) else each for each in files.values())
    return join(name.encode() + b"\n" + each for name, each in zip(files, contents, strict=True))


def split_files(data: bytes) -> dict[str, bytes]:
    """Only names that stay inside a folder are kept."""
    named = (part.partition(b"\n") for part in split(data))
    return {name.decode(): content for name, _, content in named if _NAME.fullmatch(name)}


def zipped(files: Mapping[str, bytes], method: int = zipfile.ZIP_STORED) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def database(tables: Mapping[str, bytes]) -> bytes:
    """An SQLite file. Each table is a JSON list of its column names and then its rows."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "made.db")
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            for name, text in tables.items():
                with suppress(sqlite3.Error, ValueError, TypeError, OverflowError, RecursionError):
                    columns, *rows = json.loads(text)
                    quoted = ", ".join('"' + re.sub(r'["\0]', "", each) + '"' for each in columns)
                    connection.execute(f'CREATE TABLE "{name}" ({quoted})')
                    places = ", ".join("?" * len(columns))
                    connection.executemany(f'INSERT INTO "{name}" VALUES ({places})', rows)
            connection.commit()
        return path.read_bytes()
