"""Python's objects as the plain values that a pack holds."""

import argparse
import dataclasses
import enum
import inspect
import math
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from importlib import metadata
from types import SimpleNamespace
from typing import Any

import numpy as np

from tb_plugin_msinsight.collector.values import as_array
from tb_plugin_msinsight.model.setup import TensorSketch

_MAX_DEPTH = 8
_MAX_ITEMS = 256
_CHUNK = 1 << 20


def packages() -> dict[str, str]:
    """Of two copies, the one that an import finds."""
    found: dict[str, str] = {}
    for distribution in metadata.distributions():
        about = distribution.metadata
        if about and "Name" in about and "Version" in about:
            found.setdefault(about["Name"], about["Version"])
    return dict(sorted(found.items()))


def namespaces_of_callers() -> list[argparse.Namespace]:
    """For a script that parsed its arguments before the patches were there."""
    found: dict[int, argparse.Namespace] = {}
    frame = inspect.currentframe()
    while frame := frame.f_back if frame else None:
        if frame.f_globals.get("__name__") == "__main__":
            values = [*frame.f_globals.values(), *frame.f_locals.values()]
            found |= {id(each): each for each in values if type(each) is argparse.Namespace}
    return list(found.values())


def plain(value: Any, depth: int = 0) -> Any:
    """Fit for JSON, and the same in every process: no addresses, no order of a set."""
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if depth < _MAX_DEPTH:
        if (members := _members(value)) is not None:
            return {str(name): plain(item, depth + 1) for name, item in members.items()}
        if isinstance(value, list | tuple | set | frozenset):
            items = [plain(item, depth + 1) for item in value]
            return items if isinstance(value, list | tuple) else sorted(items, key=str)
    if _is_tensor(value):
        small = math.prod(value.shape) <= _MAX_ITEMS
        return as_array(value, "A setting").tolist() if small else f"shape {list(value.shape)}"
    if type(value).__name__ in ("dtype", "device", "Decimal", "Fraction", "range"):
        return str(value)
    return str(getattr(value, "__qualname__", type(value).__name__))


def tensors_in(value: Any, name: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    if _is_tensor(value):
        yield name, value
    elif depth < _MAX_DEPTH:
        members = dict(enumerate(value)) if isinstance(value, list | tuple) else _members(value)
        for key, item in list((members or {}).items())[:_MAX_ITEMS]:
            yield from tensors_in(item, f"{name}.{key}", depth + 1)


def sketch(tensor: Any) -> TensorSketch:
    """Computed on the host a piece at a time, so that no kernel and no gradient is involved."""
    flat = np.ascontiguousarray(as_array(tensor, "A tensor")).reshape(-1)
    dtype = re.sub(r".*\.|_$", "", str(tensor.dtype)).lower()
    total = squares = 0.0
    with np.errstate(all="ignore"):
        for start in range(0, flat.size, _CHUNK):
            piece = flat[start : start + _CHUNK].astype(np.float64)
            total += float(piece.sum())
            squares += float(np.square(piece).sum())
        figures = (flat.max(), flat.min(), total / flat.size, squares**0.5) if flat.size else ()
    layout = f"{dtype}{[int(length) for length in tensor.shape]}"
    return TensorSketch(tuple(map(float, figures)), layout, f"{zlib.crc32(flat.data):08x}")


def _is_tensor(value: Any) -> bool:
    return not isinstance(value, type) and hasattr(value, "dtype") and hasattr(value, "shape")


def _members(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, argparse.Namespace | SimpleNamespace):
        return vars(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name, None) for each in dataclasses.fields(value)}
    return value if isinstance(value, Mapping) else None
