"""JSON as the routes and the command line spell it: non-finite numbers are strings."""

import dataclasses
import json
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

_READY = {str, int, bool, type(None)}


def encode_json(
    value: Any, *, indent: int | None = None, reword: Callable[[Any], Any] | None = None
) -> str:
    """Encodes containers, dataclasses and NumPy values. float32 is widened exactly.

    `reword` gets the value as plain dicts and lists, and returns what to encode in its place.
    """
    plain = reword(_plain(value)) if reword else _plain(value)
    separators = (",", ":") if indent is None else None
    return json.dumps(plain, allow_nan=False, indent=indent, separators=separators)


def nonfinite_name(value: float) -> str:
    """As both Python's `float` and JavaScript's `Number` read it."""
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def _plain(value: Any) -> Any:
    if isinstance(value, str | int) or value is None:
        return value
    if isinstance(value, float):
        if math.isfinite(value):
            return value
        return nonfinite_name(value)
    if isinstance(value, np.ndarray | np.generic):
        kind = value.dtype.kind
        ready = kind in "biuU" or (kind == "f" and np.isfinite(value).all())
        return value.tolist() if ready else _plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        types = set(map(type, value))
        ready = types <= _READY or (types == {float} and math.isfinite(sum(value)))
        return value if ready else [_plain(item) for item in value]
    if dataclasses.is_dataclass(value):
        return {f.name: _plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    raise TypeError(f"{type(value).__name__} has no JSON form")
