"""The files of a capture in which any one may be absent or unreadable."""

import json
import math
import os
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from tb_plugin_msinsight.formats.bundles import Bundle
from tb_plugin_msinsight.formats.charsets import text_encoding
from tb_plugin_msinsight.formats.files import open_binary
from tb_plugin_msinsight.formats.profiles.tables import Column, read_rows
from tb_plugin_msinsight.model.errors import FormatError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Part, Profile

T = TypeVar("T")

MAX_JSON_BYTES = 512 << 20


class Capture:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.notes: list[str] = []
        self._faults: dict[Part | None, str] = {}

    def find(self, pattern: str) -> list[str]:
        """The files whose whole name matches, in any letter case."""
        name = re.compile(pattern, re.IGNORECASE)
        return [path for path in self.bundle.files if name.fullmatch(os.path.basename(path))]

    def read(self, pattern: str, read: Callable[[str], T], *parts: Part) -> T | None:
        """The first matching file that gives something. A failure explains the `parts`' absence."""
        for path in self.find(pattern):
            try:
                if found := read(path):
                    return found
            except (OSError, FormatError) as error:
                fault = _explain(os.path.basename(path), error)
                if fault not in self.notes:
                    self.notes.append(fault)
                for part in (None, *parts):
                    self._faults.setdefault(part, fault)
        return None

    def rows(self, path: str, *columns: Column) -> Iterator[list[Any]]:
        return read_rows(path, columns, self.notes)

    def explain_absences(self, profile: Profile, reasons: dict[Part, str], if_empty: str) -> None:
        """Fills in `missing` and `notes`. Raises FormatError if the profile holds nothing."""
        present: dict[Part, object] = {
            "steps": profile.steps,
            "operators": profile.operators or profile.trace,
            "timeline": profile.trace,
            "communication": profile.collectives,
            "pipeline": profile.pipeline,
            "memory": profile.memory,
        }
        if not any(present.values()):
            raise FormatError(self._faults.get(None) or next(iter(self.notes), if_empty))
        for part, found in present.items():
            if not found and (reason := self._faults.get(part) or reasons.get(part)):
                profile.missing[part] = reason
        profile.notes.extend(dict.fromkeys(self.notes))


def _explain(name: str, error: OSError | FormatError) -> str:
    if isinstance(error, PermissionError):
        return say(
            "{file} cannot be read: permission is denied. The profiler writes some files for "
            "their owner alone; have the owner run chmod -R a+rX on the capture.",
            file=name,
        )
    cause = error.strerror or str(error) if isinstance(error, OSError) else error.args[0]
    if cause.startswith(name):
        return cause
    return say(
        "{file} cannot be read: {cause}. Copy the original file again.", file=name, cause=cause
    )


def read_json(path: str, hook: Callable[[dict[str, Any]], Any] | None = None) -> dict[str, Any]:
    with open_binary(path) as file:
        if file.seek(0, os.SEEK_END) > MAX_JSON_BYTES:
            raise FormatError(say("it is larger than {size} MiB", size=MAX_JSON_BYTES >> 20))
        file.seek(0)
        data = file.read()
    try:
        source = data.decode(text_encoding(data[: 1 << 20]), "replace").strip("\0\x1a")
        return mapping(json.loads(source, object_hook=hook, strict=False))
    except (ValueError, RecursionError):
        raise FormatError(say("it is cut off or is no JSON")) from None


def mapping(value: Any, *keys: str) -> dict[str, Any]:
    """The object that the keys lead to, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def as_float(value: Any) -> float:
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return result if abs(result) < 1e30 else math.nan


def as_count(value: Any) -> int | None:
    result = as_float(value)
    return int(result) if 0 <= result < 2**53 and result.is_integer() else None


def known(value: float) -> float | None:
    return None if math.isnan(value) else value
