"""What one directory holds for us."""

import errno
import stat
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from tb_plugin_msinsight.backend.store.places import Stamp, explain_os_error
from tb_plugin_msinsight.formats import files, registry
from tb_plugin_msinsight.formats.bundles import HEAD_SIZE, BundleFormat, Claim
from tb_plugin_msinsight.formats.configs import CONFIG_NAMES
from tb_plugin_msinsight.formats.files import Entry
from tb_plugin_msinsight.formats.remote.errors import PassingError
from tb_plugin_msinsight.model.phrases import say

_NEVER_RUNS = {
    "dump_tensor_data",
    ".git",
    ".ipynb_checkpoints",
    ".rsync-partial",
    ".~tmp~",
    "__pycache__",
    "__MACOSX",
}


class Part(NamedTuple):
    """A file of a bundle."""

    path: str
    stamp: Stamp
    format: BundleFormat[Any]
    claim: Claim


class Subdirectory(NamedTuple):
    name: str
    path: str
    is_link: bool


class Trouble(NamedTuple):
    path: str
    message: str
    exists: bool = True


@dataclass(slots=True)
class Listing:
    """Equal to an earlier one if nothing that matters to us has changed."""

    files: dict[str, Stamp] = field(default_factory=dict)
    """Logs and documents, by path, in name order."""
    parts: list[Part] = field(default_factory=list)
    directories: list[Subdirectory] = field(default_factory=list)
    configs: dict[str, Stamp] = field(default_factory=dict)
    troubles: list[Trouble] = field(default_factory=list)
    exists: bool = True
    others: dict[str, Stamp] = field(default_factory=dict, compare=False)
    """The parts, the configuration files, and the files that may yet turn out to be parts."""
    names_hash: int = field(default=0, compare=False)
    is_partial: bool = field(default=False, compare=False)
    """Whether a file went away while it was listed. It may come back under the same name."""


def list_directory(path: str, known: Listing | None = None) -> Listing:
    """While the names are those of the `known` listing, unrelated files are passed over."""
    try:
        entries = sorted(files.scandir(path), key=attrgetter("name"))
    except (FileNotFoundError, NotADirectoryError):
        return Listing(exists=False)
    except OSError as error:
        return Listing(troubles=[Trouble(path, explain_os_error(error))])
    names_hash = hash(tuple(entry.name for entry in entries))
    found = Listing(names_hash=names_hash)
    if known and (known.names_hash != names_hash or known.troubles or known.is_partial):
        known = None
    for entry in entries:
        try:
            _sort_in(found, entry, known)
        except FileNotFoundError:
            found.is_partial = True
            if entry.is_symlink():
                message = say("it links to a file that does not exist; mend or remove the link")
                found.troubles.append(Trouble(entry.path, message, exists=False))
        except OSError as error:
            if error.errno != errno.ELOOP:
                found.troubles.append(Trouble(entry.path, explain_os_error(error)))
    named = {name: entry for entry in entries if (name := entry.name.lower()) in CONFIG_NAMES}
    for entry in (named[name] for name in CONFIG_NAMES if name in named):
        with suppress(OSError):
            if stamp := _stamp_of_file(entry.path):
                found.configs[entry.path] = found.others[entry.path] = stamp
    return found


def is_ours(filename: str, *, chosen: bool = False) -> bool:
    return bool(registry.log_format(filename) or registry.document_format(filename, chosen=chosen))


def as_part(path: str, claimed: dict[str, Stamp] | None = None) -> Part | None:
    """A file whose name alone would do is noted in `claimed`."""
    claims = registry.bundle_claims(path)
    if claims and (stamp := _stamp_of_file(path)):
        if claimed is not None:
            claimed[path] = stamp
        for bundle_format, claim in claims:
            try:
                if not claim.tentative or _is_confirmed(bundle_format, path, stamp):
                    return Part(path, stamp, bundle_format, claim)
            except PassingError:
                raise
            except OSError:
                continue
    return None


def _sort_in(found: Listing, entry: Entry, known: Listing | None) -> None:
    path = entry.path
    if entry.is_dir():
        if entry.name not in _NEVER_RUNS:
            found.directories.append(Subdirectory(entry.name, path, entry.is_symlink()))
    elif known and path not in known.files and path not in known.others:
        return
    elif (known and path in known.files) or is_ours(entry.name):
        status = entry.stat()
        if stat.S_ISREG(status.st_mode):
            found.files[path] = Stamp.of(status)
    elif part := as_part(path, found.others):
        found.parts.append(part)


def _stamp_of_file(path: str) -> Stamp | None:
    status = files.stat(path)
    return Stamp.of(status) if stat.S_ISREG(status.st_mode) else None


@lru_cache(maxsize=1 << 16)
def _is_confirmed(bundle_format: BundleFormat[Any], path: str, _stamp: Stamp) -> bool:
    with files.open_binary(path) as file:
        return bundle_format.confirm(file.read(HEAD_SIZE))
