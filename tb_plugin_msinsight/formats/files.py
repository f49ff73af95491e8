"""The one way in which readers reach a user's files, on this machine or behind a URL.

Each function acts like its namesake in `os`, and fails with OSError. Only a URL imports fsspec.
"""

import os
import stat as modes
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO, Protocol

from tb_plugin_msinsight.formats.remote.errors import RemoteError
from tb_plugin_msinsight.formats.urls import is_remote as is_remote
from tb_plugin_msinsight.formats.urls import settle
from tb_plugin_msinsight.model.errors import InsightError, in_file

if TYPE_CHECKING:
    from tb_plugin_msinsight.formats.remote.access import Remote


class Entry(Protocol):
    """The part of `os.DirEntry` that a remote listing has too."""

    @property
    def name(self) -> str: ...
    @property
    def path(self) -> str: ...
    def is_dir(self) -> bool: ...
    def is_symlink(self) -> bool: ...
    def stat(self) -> os.stat_result: ...


def locate(path: str) -> str:
    """A path as a user gave it, in full. A URL loses its credentials, which are kept aside."""
    path = settle(path)
    return path if is_remote(path) else os.path.abspath(os.path.expanduser(path))


def realpath(path: str) -> str:
    return path if is_remote(path) else os.path.realpath(path)


def relist(root: str, wanted: Callable[[str], bool]) -> None:
    """Lists all below a remote `root`; `stat` and `scandir` answer from that until the next time.

    What is new in the small files that are `wanted` is fetched ahead. Does nothing to a local path.
    """
    if is_remote(root):
        _remote().relist(root, wanted)


def fetch_ahead(paths: Iterable[str]) -> None:
    """Says which files are about to be read, so that small remote ones come side by side."""
    for path in filter(is_remote, paths):
        _remote().fetch_ahead(path)


def open_binary(path: str) -> BinaryIO:
    """Opens a file for reading and seeking."""
    return _remote().open(path) if is_remote(path) else open(path, "rb")


def stat(path: str) -> os.stat_result:
    """Remotely the inode is 0, and the time's last digits change with the content."""
    return _remote().stat(path) if is_remote(path) else os.stat(path)


def fstat(file: BinaryIO) -> os.stat_result:
    """Of a file from `open_binary`."""
    return getattr(file, "status", None) or os.fstat(file.fileno())


def scandir(directory: str) -> list[Entry]:
    """In no order."""
    if is_remote(directory):
        return list(_remote().scandir(directory))
    with os.scandir(directory) as listing:
        return list(listing)


def names_in(directory: str) -> list[str]:
    """In order; none where the directory cannot be listed."""
    try:
        return sorted(entry.name for entry in scandir(directory))
    except OSError:
        return []


def exists(path: str) -> bool:
    return _mode(path) != 0


def is_missing(path: str) -> bool:
    """Raises InsightError where a remote store will not say, as with bad credentials."""
    try:
        stat(path)
    except RemoteError as error:
        raise InsightError(in_file(path, error.explanation)) from None
    except (OSError, ValueError):
        return True
    return False


def isfile(path: str) -> bool:
    return modes.S_ISREG(_mode(path))


def isdir(path: str) -> bool:
    return modes.S_ISDIR(_mode(path))


@contextmanager
def local_path(path: str) -> Iterator[str]:
    """The file's place on this machine, for a library that takes nothing but a path."""
    if is_remote(path):
        with _remote().local_copy(path) as copy:
            yield copy
    else:
        yield path


def _mode(path: str) -> int:
    try:
        return stat(path).st_mode
    except (OSError, ValueError):
        return 0


def _remote() -> "Remote":
    from tb_plugin_msinsight.formats.remote.access import REMOTE

    return REMOTE
