"""Writes files so that readers find them whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafted(path: Path, *, contested: bool = False) -> Iterator[Path]:
    """A hidden file to write, which then takes the place of `path`, unless the writing fails.

    `contested` says that others may be writing `path` at the same time, on any machine.
    """
    draft = path.with_name(f".{uuid.uuid4().hex if contested else path.name}.partial")
    try:
        yield draft
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
