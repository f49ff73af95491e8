"""The cache's directory: where it is, who may change an entry, and what goes when it is full."""

import errno
import logging
import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

logger = logging.getLogger(__name__)

MANIFEST = "manifest"
DRAFT = "manifest.tmp"
"""Exists from the start of a change to its end, so it marks what a killed process left."""
_LOCK = "lock"
_ENTRY = re.compile("[0-9a-f]{32}")
_SIZE = re.compile(r"(\d{1,20}(?:\.\d*)?)\s*(?:([kmgt])(i)?)?b?")
_DEFAULT_BOUND = 10 * 10**9
_NEW_SECONDS = 60
_SWEEP_SHARE = 0.02
"""Of the time, at most, goes into counting what other processes have added."""


def cache_directory() -> Path:
    directory = os.environ.get("MSINSIGHT_CACHE_DIR")
    if not directory:
        import platformdirs

        directory = platformdirs.user_cache_dir("msinsight")
    # Several users may be given the same scratch directory.
    name = "columns" if sys.platform == "win32" else f"columns-{os.getuid()}"
    return Path(os.path.abspath(os.path.expanduser(directory)), name)


def cache_bound() -> int:
    """In bytes; 0 if the cache is off."""
    return _parse_bound(os.environ.get("MSINSIGHT_CACHE_SIZE", "").strip().lower())


@cache
def _parse_bound(text: str) -> int:
    if text == "off":
        return 0
    if size := _SIZE.fullmatch(text):
        unit: int = (1024 if size[3] else 1000) ** " kmgt".index(size[2] or " ")
        return int(float(size[1]) * unit)
    if text:
        logger.warning(
            "MSINSIGHT_CACHE_SIZE is %r, so the default of 10GB applies. "
            "Set it to a size such as 500MB, or to off.",
            text,
        )
    return _DEFAULT_BOUND


def require_private(root: Path) -> None:
    if sys.platform != "win32":
        status = root.stat()
        if status.st_uid != os.getuid():
            raise PermissionError(f"{root} belongs to another user")
        if status.st_mode & 0o077:
            root.chmod(0o700)


def create(entry: Path) -> None:
    entry.parent.mkdir(0o700, parents=True, exist_ok=True)
    require_private(entry.parent)
    entry.mkdir(0o700, exist_ok=True)


@contextmanager
def locked(entry: Path) -> Iterator[None]:
    """Raises BlockingIOError rather than wait. The lock ends with its process.

    Where there are no locks, writers can undo each other's work, which only costs time.
    """
    with open(entry / _LOCK, "ab") as file:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                if isinstance(error, BlockingIOError):
                    raise
        yield


def tidy(entry: Path, segments: Collection[str]) -> None:
    """Removes all that the manifest does not need. The caller holds the lock."""
    for name in set(os.listdir(entry)) - {MANIFEST, _LOCK, *segments}:
        with suppress(OSError):
            os.unlink(entry / name)


class _Ledger:
    """The cache's size, so that it need not be counted for each of thousands of files."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._root: Path | None = None
        self._used = 0
        self._valid_until = 0.0

    def make_room(self, entry: Path, size: int) -> None:
        """For `size` more bytes in `entry`, whose lock the caller holds."""
        root, bound = entry.parent, cache_bound()
        with self._lock:
            started = time.monotonic()
            if root != self._root or started > self._valid_until or self._used + size > bound:
                self._root, self._used = root, _sweep(entry, bound - size)
                self._valid_until = started + (time.monotonic() - started) / _SWEEP_SHARE
            self._used += size
        # The logs themselves may be on this disk.
        if shutil.disk_usage(root).free < 2 * size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


make_room = _Ledger().make_room


def _sweep(spared: Path, allowed: int) -> int:
    """Removes leftovers, then the least recently used entries. Returns the size of the rest."""
    entries = []
    for name in filter(_ENTRY.fullmatch, os.listdir(spared.parent)):
        entry = spared.parent / name
        with suppress(OSError):
            found = {file.name: file.stat() for file in list(os.scandir(entry))}
            if not (entry != spared and _is_left(entry, found) and _remove(entry, if_left=True)):
                used_at = found[MANIFEST].st_mtime_ns if MANIFEST in found else 0
                entries.append((used_at, sum(file.st_size for file in found.values()), entry))
    used = sum(size for _, size, _ in entries)
    goal = allowed if used <= allowed else 0.9 * allowed
    for _, size, entry in sorted(entries):
        if used > goal and entry != spared and _remove(entry):
            used -= size
    return used


def _is_left(entry: Path, names: Collection[str]) -> bool:
    """A new entry is empty for a moment before its writer takes the lock."""
    if set(names) <= {_LOCK}:
        made = (entry / _LOCK if names else entry).stat().st_mtime
        return time.time() - made > _NEW_SECONDS
    return DRAFT in names or MANIFEST not in names


def _remove(entry: Path, if_left: bool = False) -> bool:
    try:
        with locked(entry):
            # Its writer may have finished since it was looked at.
            if if_left and not _is_left(entry, os.listdir(entry)):
                return False
            shutil.rmtree(entry, ignore_errors=True)
    except OSError:
        return False
    return True
