"""Turns arguments and results into the values of dump.json."""

import dataclasses
import hashlib
import os
import re
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.precision.adapter import Adapter
from tb_plugin_msinsight.formats.precision.encode import TENSOR_FOLDER, Described

_MAX_DEPTH = 10
_MAX_NAME_BYTES = 230
_UNFIT_FOR_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|]')
_PLAIN = (bool, int, float, str)


class Records:
    """Nothing here raises: a value that cannot be recorded is null, with one warning."""

    def __init__(self, adapter: Adapter, folder: str, checksums: bool, notices: Notices) -> None:
        self._adapter = adapter
        self._folder = os.path.join(folder, TENSOR_FOLDER)
        self._checksums = checksums
        self._notices = notices

    def of(self, value: Any, name: str | None, depth: int = 0) -> Any:
        """With a `name`, tensors are also saved, in files whose names begin with it."""
        kind = type(value)
        if value is None or kind is Described:
            return value
        if kind in _PLAIN:
            return {"type": kind.__name__, "value": value}
        try:
            if isinstance(value, self._adapter.tensor_types):
                plain = name is None and not self._checksums
                return self._adapter.describe(value) if plain else self._tensor(value, name)
            return self._other(value, name, depth + 1) if depth < _MAX_DEPTH else None
        except Exception:
            with self._notices.guard(f"a value of type {kind.__name__}"):
                raise
            return None

    def _tensor(self, tensor: Any, name: str | None) -> Described:
        record = self._adapter.describe(tensor)
        if self._checksums:
            with self._notices.guard("a tensor's checksum"):
                record["md5"] = f"{zlib.crc32(self._adapter.contents(tensor)):08x}"
        if name is not None:
            with self._notices.guard(f"a tensor in {self._folder}"):
                record["data_name"] = self._save(tensor, name)
        return record

    def _other(self, value: Any, name: str | None, depth: int) -> Any:
        kind = type(value)
        if (
            kind is not tuple
            and kind is not dict
            and (own := self._adapter.literal(value)) is not None
        ):
            return own
        if kind is tuple or isinstance(value, list | tuple):
            return [self.of(each, name and f"{name}.{i}", depth) for i, each in enumerate(value)]
        if kind is dict or isinstance(value, Mapping):
            members = list(value.items())
        elif dataclasses.is_dataclass(value) and not isinstance(value, type):
            names = (field.name for field in dataclasses.fields(value))
            members = [(each, getattr(value, each, None)) for each in names]
        else:
            return _literal(value)
        return {str(key): self.of(each, name and f"{name}.{key}", depth) for key, each in members}

    def _save(self, tensor: Any, name: str) -> str:
        stem = _UNFIT_FOR_NAMES.sub("_", name).encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
        if stem != name:
            stem += "." + hashlib.sha256(name.encode()).hexdigest()[:8]
        filename = stem + self._adapter.tensor_suffix
        os.makedirs(self._folder, exist_ok=True)
        # dump.json, which names the file, is only written later: no reader meets half of it.
        self._adapter.save(tensor, os.path.join(self._folder, filename))
        return filename


def _literal(value: Any) -> dict[str, Any] | None:
    if isinstance(value, np.generic) and isinstance(value.item(), _PLAIN):
        return {"type": type(value).__name__, "value": value.item()}
    if isinstance(value, slice):
        parts = (value.start, value.stop, value.step)
        bounds = [int(each) if isinstance(each, int | np.integer) else None for each in parts]
        return {"type": "slice", "value": bounds}
    if value is Ellipsis:
        return {"type": "ellipsis", "value": "..."}
    if isinstance(value, _PLAIN):
        return {"type": type(value).__name__, "value": value}
    return None
