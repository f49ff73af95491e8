"""How log directories are given, and how their files are told apart and named to the user."""

import errno
import os
from dataclasses import dataclass
from typing import NamedTuple

from tb_plugin_msinsight.formats import files
from tb_plugin_msinsight.formats.remote.errors import RemoteError
from tb_plugin_msinsight.formats.urls import settle
from tb_plugin_msinsight.model.phrases import say


@dataclass(frozen=True)
class Root:
    """A log directory. Its `name`, if it has one, is put before the names of its runs."""

    path: str
    name: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", settle(self.path))

    @property
    def location(self) -> str:
        """The path in full."""
        return files.locate(self.path)


def parse_logdir_spec(text: str) -> list[Root]:
    """Reads TensorBoard's `name1:path1,name2:path2`, in which names are optional."""
    roots = []
    for item in filter(None, text.split(",")):
        name, colon, path = item.partition(":")
        is_drive = os.name == "nt" and len(name) == 1
        is_named = colon and not is_drive and not files.is_remote(item) and not item.startswith("/")
        roots.append(Root(path, name) if is_named else Root(item))
    return roots


class Stamp(NamedTuple):
    """Changes whenever a file does."""

    inode: int
    size: int
    modified_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_ino, status.st_size, status.st_mtime_ns)


def explain_os_error(error: OSError) -> str:
    if isinstance(error, RemoteError):
        return error.explanation
    advice = (
        say("give this user read access")
        if error.errno == errno.EACCES
        else say("check the disk or mount")
    )
    return say(
        "cannot be read ({cause}); {advice}", cause=error.strerror or str(error), advice=advice
    )


def printable(path: str) -> str:
    """Spells out the bytes of a name that is not UTF-8. A phrase without any stays one."""
    spelt = path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")
    return path if spelt == path else spelt
