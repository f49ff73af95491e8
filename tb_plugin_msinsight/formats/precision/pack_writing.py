"""Writes a configuration pack: msprobe's members, and `insight/rank<R>.json` for the rest."""

import json
import os
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tb_plugin_msinsight.formats.drafts import drafted
from tb_plugin_msinsight.formats.precision.claims import MEMBER
from tb_plugin_msinsight.formats.precision.packs import STATISTICS, VERSION, rank_of
from tb_plugin_msinsight.formats.secrets import Redactor, as_text
from tb_plugin_msinsight.model.setup import Sketches, TensorSketch

_PATIENCE_S = 120


@dataclass
class Record:
    """One rank's set-up, with its secrets still in it."""

    framework: str
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    """`env`, `seeds`, and hyperparameters by their Source."""
    pip: dict[str, str] = field(default_factory=dict)
    random: dict[str, dict[tuple[str, ...], int]] | None = None
    """Calls by function and stack."""
    weights: Sketches = field(default_factory=dict)
    data: Sketches = field(default_factory=dict)


def encode(record: Record, rank: int, redactor: Redactor) -> dict[str, str]:
    """The members' texts by name, with every secret masked."""
    ours: dict[str, Any] = {"version": VERSION, "framework": record.framework}
    ours |= {"settings": {}, "seals": {}, "sealed_by": "", "weights": {}, "dataset": {}}
    for section, values in record.settings.items():
        stored = ours["settings"][section] = {}
        for given, value in values.items():
            name, setting = redactor.text(given), redactor.setting(given, value)
            stored[name] = value if setting.text == as_text(value) else setting.text
            if setting.seal:
                ours["sealed_by"], ours["seals"].setdefault(section, {})[name] = setting.seal
    ours["pip"] = {name: redactor.text(version) for name, version in record.pip.items()}
    members: dict[str, Any] = {f"insight/rank{rank}.json": ours}
    if rank == 0:
        members["env"] = ours["settings"].get("env", {})
        members["pip"] = "".join(f"{name}={version}\n" for name, version in ours["pip"].items())
        for section, kind in (("script", "static"), ("megatron", "dynamic")):
            if section in ours["settings"]:
                members[f"hyperparameters/hyperparameters_{kind}.json"] = ours["settings"][section]
    if record.random is not None:
        members[f"random/rank{rank}.json"] = {
            name: [
                {"count": count, "stack": [redactor.text(line) for line in stack]}
                for stack, count in sites.items()
            ]
            for name, sites in record.random.items()
        }
    for step, sketches in record.weights.items():
        figures = {name: _figures(sketch) for name, sketch in sketches.items()}
        members[f"weights/step{step}/rank{rank}/weight.json"] = figures
    for step, sketches in record.data.items():
        members[f"dataset/step{step}/rank{rank}/dataset.json"] = _nested(sketches)
    for area, steps in (("weights", record.weights), ("dataset", record.data)):
        for step, sketches in steps.items():
            ours[area][step] = {name: [s.layout, s.checksum] for name, s in sketches.items()}
    return {
        name: content if isinstance(content, str) else json.dumps(content, indent=4)
        for name, content in members.items()
    }


def store(path: Path, members: Mapping[str, str], rank: int, ranks: int | None) -> None:
    """Replaces this rank's members and keeps those of the job's other ranks.

    The file appears whole or not at all. `ranks` is the job's size, if that is known.
    """
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=_PATIENCE_S)
    with lock, drafted(path) as draft, draft.open("wb") as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in {**members, **_of_others(path, rank, ranks)}.items():
                archive.writestr(name, text)
        file.flush()
        os.fsync(file.fileno())


def _of_others(path: Path, rank: int, ranks: int | None) -> dict[str, str]:
    """Only what we wrote: a pack that msprobe left here holds secrets."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        names = set(archive.namelist())
        owners = {name: rank_of(place) for name in names if (place := MEMBER.fullmatch(name))}
        return {
            name: archive.read(name).decode()
            for name, owner in sorted(owners.items())
            if owner != rank and (ranks is None or owner < ranks)
            if f"insight/rank{owner}.json" in names
        }
    return {}


def _figures(sketch: TensorSketch) -> dict[str, float | None]:
    return dict(zip(STATISTICS, sketch.statistics or (None,) * len(STATISTICS), strict=True))


def _nested(sketches: Mapping[str, TensorSketch]) -> dict[str, Any]:
    nested: dict[str, Any] = {"args": {}, "kwargs": {}}
    for name, sketch in sketches.items():
        *parents, leaf = name.split(".")
        place = nested
        for parent in parents:
            place = place.setdefault(parent, {})
        place[leaf] = _figures(sketch)
    return nested
