"""Walks log directories for the files that some format claims."""

import errno
import os
import re
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from tb_plugin_msinsight.formats import registry
from tb_plugin_msinsight.formats.configs import CONFIG_NAMES
from tb_plugin_msinsight.model import Problem

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_NEVER_RUNS = {".git", ".ipynb_checkpoints", ".rsync-partial", ".~tmp~", "__pycache__", "__MACOSX"}

TIMESTAMP = re.compile(r"\d{9,10}\.\d+")
"""The name that `add_hparams` gives its sub-directory."""
LOG_FOLDER = re.compile(
    r"(?:(?:tb|tf|tensorboard|lightning)_?)?logs?|tb|tensorboard|summary(?:_dir)?|summaries|events|"
    r"insight|version_\d+|train|val|valid|validation|eval|test",
    re.IGNORECASE,
)
"""A directory that is named for holding the logs of the job above it."""
_HYDRA = ".hydra"
_HYDRA_REACH = 3
"""How many levels below a Hydra job's directory its logs may lie."""


@dataclass(frozen=True)
class Root:
    """A log directory. Its `name`, if it has one, is put before the names of its runs."""

    path: str
    name: str = ""

    @property
    def location(self) -> str:
        """The path in full."""
        return (
            self.path if _URL.match(self.path) else os.path.abspath(os.path.expanduser(self.path))
        )


def parse_logdir_spec(text: str) -> list[Root]:
    """Reads TensorBoard's `name1:path1,name2:path2`, in which names are optional."""
    roots = []
    for item in filter(None, text.split(",")):
        name, colon, path = item.partition(":")
        is_drive = os.name == "nt" and len(name) == 1
        is_named = colon and not is_drive and not _URL.match(item) and not item.startswith("/")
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


@dataclass
class Folder:
    """A directory with files of ours in it."""

    path: str
    files: dict[str, Stamp]
    """By path, in name order."""
    configs: dict[str, Stamp] = field(default_factory=dict)
    """The configuration files that apply to it, by path. Later ones win."""


@dataclass
class Survey:
    folders: dict[str, Folder] = field(default_factory=dict)
    """By run name."""
    problems: list[Problem] = field(default_factory=list)
    unreachable: list[str] = field(default_factory=list)
    """Paths that exist but could not be looked into: what was read from them is still good."""

    def note(self, path: str, error: OSError, run: str | None = None) -> None:
        self.problems.append(Problem(printable(path), explain_os_error(error), run=run))
        self.unreachable.append(path)


def survey(roots: Sequence[Root]) -> Survey:
    result = Survey()
    for root in roots:
        path = root.location
        if _URL.match(path):
            message = "remote logs are not supported; mount or copy them to a local directory"
            result.problems.append(Problem(path, message))
        elif os.path.isfile(path):
            _add_lone_file(result, root)
        elif not os.path.exists(path):
            message = "there is no such directory; check the path, or wait for the job to create it"
            result.problems.append(Problem(printable(path), message))
        else:
            _walk(result, root)
    return result


def explain_os_error(error: OSError) -> str:
    advice = (
        "give this user read access" if error.errno == errno.EACCES else "check the disk or mount"
    )
    return f"cannot be read ({error.strerror or error}); {advice}"


def printable(path: str) -> str:
    """Spells out the bytes of a name that is not UTF-8."""
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")


def _is_ours(filename: str, *, chosen: bool = False) -> bool:
    return bool(registry.log_format(filename) or registry.document_format(filename, chosen=chosen))


def _add_lone_file(result: Survey, root: Root) -> None:
    path = root.location
    if _is_ours(os.path.basename(path), chosen=True):
        folder = Folder(os.path.dirname(path), {path: Stamp.of(os.stat(path))})
        _add_folder(result, root.name or ".", folder)
    else:
        message = "this file is not named like a log; give the directory that holds the logs"
        result.problems.append(Problem(printable(path), message))


def _add_folder(result: Survey, name: str, folder: Folder) -> None:
    """Several unnamed roots can hold runs of one name; the later ones are numbered."""
    unique, count = name, 1
    while unique in result.folders:
        count += 1
        unique = f"{name} ({count})"
    result.folders[unique] = folder


def _walk(result: Survey, root: Root) -> None:
    top = root.location
    followed: set[str] = set()
    # Each item: a path, its run's name, its real path, and the real paths where links were taken.
    pending: list[tuple[str, str, str, tuple[str, ...]]] = [
        (top, root.name, os.path.realpath(top), ())
    ]
    links: list[tuple[str, str, str, tuple[str, ...]]] = []
    configs: dict[str, list[str]] = {}
    while pending or links:
        path, name, real, trail = pending.pop() if pending else links.pop(0)
        files, directories, own = _list(result, path, name or ".")
        if own := _hydra_configs(directories) + own:
            configs[path] = own
        if files or any(TIMESTAMP.fullmatch(entry.name) for entry in directories):
            _add_folder(result, name or ".", Folder(path, files, _configs_for(path, configs)))
        for entry in directories:
            child = f"{name}/{printable(entry.name)}" if name else printable(entry.name)
            place = os.path.join(real, entry.name)
            if not entry.is_symlink():
                pending.append((entry.path, child, place, trail))
                continue
            # A link that leads back above itself is a loop. Any other is followed once,
            # however many other links lead to it.
            target = os.path.realpath(place)
            above = os.path.join(target, "")
            if place not in followed and not any(p.startswith(above) for p in (*trail, place)):
                followed.add(place)
                links.append((entry.path, child, target, (*trail, place)))


def _hydra_configs(directories: list[os.DirEntry[str]]) -> list[str]:
    hydra = [entry.path for entry in directories if entry.name.lower() == _HYDRA]
    return [config for path in hydra for config in _list(Survey(), path, "")[2]]


def _configs_for(path: str, configs: dict[str, list[str]]) -> dict[str, Stamp]:
    """A run's own, and those of the job directory above it if its logs have a folder there."""
    paths: list[str] = []
    within_job = True
    for _ in range(_HYDRA_REACH + 1 if configs else 0):
        found = configs.get(path, [])
        paths[:0] = [p for p in found if within_job or os.path.dirname(p) != path]
        path, name = os.path.split(path)
        within_job = within_job and bool(LOG_FOLDER.fullmatch(name) or TIMESTAMP.fullmatch(name))
    stamps = {}
    for config in paths:
        with suppress(OSError):
            if stat.S_ISREG((status := os.stat(config)).st_mode):
                stamps[config] = Stamp.of(status)
    return stamps


def _list(
    result: Survey, path: str, run: str
) -> tuple[dict[str, Stamp], list[os.DirEntry[str]], list[str]]:
    """A directory's files of ours, its sub-directories and its configuration files."""
    files: dict[str, Stamp] = {}
    directories = []
    try:
        with os.scandir(path) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except FileNotFoundError:
        entries = []
    except OSError as error:
        result.note(path, error)
        entries = []
    for entry in entries:
        try:
            if entry.is_dir():
                if entry.name not in _NEVER_RUNS:
                    directories.append(entry)
            elif _is_ours(entry.name):
                status = os.stat(entry.path)
                if stat.S_ISREG(status.st_mode):
                    files[entry.path] = Stamp.of(status)
        except FileNotFoundError:
            if os.path.islink(entry.path):
                message = "it links to a file that does not exist; mend or remove the link"
                result.problems.append(Problem(printable(entry.path), message, run=run))
        except OSError as error:
            if error.errno != errno.ELOOP:
                result.note(entry.path, error, run)
    named = {entry.name.lower(): entry.path for entry in entries}
    return files, directories, [named[name] for name in CONFIG_NAMES if name in named]
