"""A listing of remote objects, as directories and files."""

import os
import stat
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from tb_plugin_msinsight.formats.remote.store import Listed, Version

_SECOND = 10**9


def status_of(version: Version | None) -> os.stat_result:
    """Stores keep whole seconds, so the content's mark fills the digits after them."""
    size, mark, seconds = version or (0, "", 0)
    mode = stat.S_IFREG | 0o444 if version else stat.S_IFDIR | 0o555
    nanoseconds = seconds * _SECOND + zlib.crc32(mark.encode()) % _SECOND
    times = {"st_mtime": float(seconds), "st_mtime_ns": nanoseconds, "st_ctime_ns": nanoseconds}
    return os.stat_result((mode, 0, 0, 1, 0, 0, size, seconds, seconds, seconds), times)


class RemoteEntry(NamedTuple):
    name: str
    path: str
    version: Version | None

    def is_dir(self) -> bool:
        return self.version is None

    def is_symlink(self) -> bool:
        return False

    def stat(self) -> os.stat_result:
        return status_of(self.version)


class Tree:
    """All that lay below `root` at one moment."""

    def __init__(self, root: str, listed: Iterable[Listed]) -> None:
        self.root = root
        self.files: dict[str, Version] = {}
        self.directories: dict[str, dict[str, None]] = {}
        """The names in each."""
        for relative, version in listed:
            names = relative.split("/") if relative else []
            # A key is any text, but a run's name becomes a path when it is exported.
            if not {"", ".", ".."}.isdisjoint(names):
                continue
            path = root
            for name in names:
                self.directories.setdefault(path, {})[name] = None
                path = f"{path.removesuffix('/')}/{name}"
            if version:
                self.files[path] = version
            else:
                self.directories.setdefault(path, {})

    def holds(self, path: str) -> bool:
        return path in self.files or path in self.directories

    def version(self, path: str) -> Version | None:
        """A key that is also the prefix of others counts as a directory."""
        return None if path in self.directories else self.files[path]

    def entries(self, directory: str) -> list[RemoteEntry]:
        paths = ((n, f"{directory.removesuffix('/')}/{n}") for n in self.directories[directory])
        return [RemoteEntry(name, path, self.version(path)) for name, path in paths]
