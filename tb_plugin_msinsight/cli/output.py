"""Writing results to disk: whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tb_plugin_msinsight.formats.drafts import drafted
from tb_plugin_msinsight.model import InsightError


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A stream that replaces `path` once it is complete. Pipes and devices are written directly."""
    with _naming(path):
        if path.exists() and not path.is_file():
            with path.open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        with drafted(target, contested=True) as draft, draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream


@contextmanager
def fresh_directory(path: Path, argument: str = "--output") -> Iterator[None]:
    """Makes `path`, or accepts it if empty. A failure inside removes all that was put there."""
    with _naming(path, argument):
        existed = path.exists()
        if existed and (not path.is_dir() or any(path.iterdir())):
            raise InsightError(f"{path} is in use. Give {argument} a new or empty directory.")
        path.mkdir(parents=True, exist_ok=True)
        try:
            yield
        except BaseException:
            for entry in path.iterdir():
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            if not existed:
                path.rmdir()
            raise


@contextmanager
def _naming(path: Path, argument: str = "--output") -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InsightError(
            f"Cannot write {path}: {error.strerror or error}. Choose another {argument}."
        ) from error
