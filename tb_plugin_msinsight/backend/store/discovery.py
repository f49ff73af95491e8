"""Walks log directories for the files that some format claims."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tb_plugin_msinsight.backend.store.directories import (
    Listing,
    Part,
    as_part,
    is_ours,
    list_directory,
)
from tb_plugin_msinsight.backend.store.places import Root, Stamp, explain_os_error, printable
from tb_plugin_msinsight.backend.store.places import parse_logdir_spec as parse_logdir_spec
from tb_plugin_msinsight.formats import files, registry
from tb_plugin_msinsight.formats.bundles import BundleFormat
from tb_plugin_msinsight.formats.configs import CONFIG_NAMES
from tb_plugin_msinsight.model import Problem
from tb_plugin_msinsight.model.phrases import say

Lister = Callable[[str], Listing]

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


@dataclass
class Folder:
    """A directory with files of ours in it."""

    path: str
    files: dict[str, Stamp]
    """By path, in name order."""
    configs: dict[str, Stamp] = field(default_factory=dict)
    """The configuration files that apply to it, by path. Later ones win."""
    bundles: dict[tuple[BundleFormat[Any], str], dict[str, Stamp]] = field(default_factory=dict)
    """The files that are read together, which may lie further down, by format and key."""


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


def survey(roots: Sequence[Root], lister: Lister = list_directory) -> Survey:
    """`lister` is asked once for each directory."""
    result, lister = Survey(), cache(lister)
    for root in roots:
        path = root.location
        try:
            files.relist(path, _is_read_at_once)
        except OSError as error:
            result.note(path, error)
            continue
        if files.isfile(path):
            try:
                _add_lone_file(result, root)
            except OSError as error:
                result.note(path, error)
        elif not files.exists(path):
            message = say(
                "there is no such directory; check the path, or wait for the job to create it"
            )
            result.problems.append(Problem(printable(path), message))
        else:
            _walk(result, root, lister)
    return result


def _is_read_at_once(path: str) -> bool:
    name = os.path.basename(path)
    if is_ours(name) or name.lower() in CONFIG_NAMES:
        return True
    return any(claim.tentative for _, claim in registry.bundle_claims(path)[:1])


def _add_part(folder: Folder, part: Part) -> None:
    folder.bundles.setdefault((part.format, part.claim.key), {})[part.path] = part.stamp


def _add_lone_file(result: Survey, root: Root) -> None:
    path = root.location
    if is_ours(os.path.basename(path), chosen=True):
        folder = Folder(os.path.dirname(path), {path: Stamp.of(files.stat(path))})
        _add_folder(result, root.name or ".", folder)
    elif part := as_part(path):
        _add_part(folder := Folder(os.path.dirname(path), {}), part)
        _add_folder(result, root.name or ".", folder)
    else:
        message = say("this file is not named like a log; give the directory that holds the logs")
        result.problems.append(Problem(printable(path), message))


def _add_folder(result: Survey, name: str, folder: Folder) -> None:
    """Several unnamed roots can hold runs of one name; the later ones are numbered."""
    unique, count = name, 1
    while unique in result.folders:
        count += 1
        unique = f"{name} ({count})"
    result.folders[unique] = folder


def _walk(result: Survey, root: Root, lister: Lister) -> None:
    top = root.location
    followed: set[str] = set()
    # Each item: a path, its run's name, its real path, and the real paths where links were taken.
    pending: list[tuple[str, str, str, tuple[str, ...]]] = [
        (top, root.name, files.realpath(top), ())
    ]
    links: list[tuple[str, str, str, tuple[str, ...]]] = []
    configs: dict[str, dict[str, Stamp]] = {}
    folders: dict[str, Folder] = {}
    companions: list[tuple[str, Part]] = []

    def folder_at(path: str, name: str) -> Folder:
        if path not in folders:
            folders[path] = Folder(path, {}, _configs_for(path, configs))
            _add_folder(result, name or ".", folders[path])
        return folders[path]

    while pending or links:
        path, name, real, trail = pending.pop() if pending else links.pop(0)
        listing = lister(path)
        _note_troubles(result, listing, path, name or ".")
        if own := _hydra_configs(listing, lister) | listing.configs:
            configs[path] = own
        if listing.files or any(TIMESTAMP.fullmatch(entry.name) for entry in listing.directories):
            folder_at(path, name).files = listing.files
        for part in listing.parts:
            run_path, run_name = _climb(path, name, part.claim.run_depth, top)
            if part.claim.companion:
                companions.append((run_path, part))
            else:
                _add_part(folder_at(run_path, run_name), part)
        for entry in listing.directories:
            child = f"{name}/{printable(entry.name)}" if name else printable(entry.name)
            place = os.path.join(real, entry.name)
            if not entry.is_link:
                pending.append((entry.path, child, place, trail))
                continue
            # A link that leads back above itself is a loop. Any other is followed once,
            # however many other links lead to it.
            target = os.path.realpath(place)
            above = os.path.join(target, "")
            if place not in followed and not any(p.startswith(above) for p in (*trail, place)):
                followed.add(place)
                links.append((entry.path, child, target, (*trail, place)))
    _add_companions(folders, companions)


def _add_companions(folders: dict[str, Folder], companions: list[tuple[str, Part]]) -> None:
    for path, part in companions:
        if path in folders and (part.format, part.claim.key) in folders[path].bundles:
            _add_part(folders[path], part)


def _climb(path: str, name: str, levels: int, top: str) -> tuple[str, str]:
    """The path and run name some levels up, but no higher than the log directory."""
    for _ in range(levels):
        if path != top:
            path, name = os.path.dirname(path), name.rpartition("/")[0]
    return path, name


def _note_troubles(result: Survey, listing: Listing, directory: str, run: str) -> None:
    for path, message, exists in listing.troubles:
        result.problems.append(
            Problem(printable(path), message, run=None if path == directory else run)
        )
        if exists:
            result.unreachable.append(path)


def _hydra_configs(listing: Listing, lister: Lister) -> dict[str, Stamp]:
    configs: dict[str, Stamp] = {}
    for entry in listing.directories:
        if entry.name.lower() == _HYDRA:
            configs |= lister(entry.path).configs
    return configs


def _configs_for(path: str, configs: dict[str, dict[str, Stamp]]) -> dict[str, Stamp]:
    """A run's own, and those of the job directory above it if its logs have a folder there."""
    stamps: dict[str, Stamp] = {}
    within_job = True
    for _ in range(_HYDRA_REACH + 1 if configs else 0):
        found = configs.get(path, {}).items()
        stamps = {p: s for p, s in found if within_job or os.path.dirname(p) != path} | stamps
        path, name = os.path.split(path)
        within_job = within_job and bool(LOG_FOLDER.fullmatch(name) or TIMESTAMP.fullmatch(name))
    return stamps
