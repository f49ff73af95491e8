"""Users' hyperparameters as the numbers, booleans and strings that an event file can hold."""

import dataclasses
import enum
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tb_plugin_msinsight.collector.values import as_array, framework_of
from tb_plugin_msinsight.formats.tfevents.hparams import Setting

_MAX_DEPTH = 16
_MAX_EXACT = 2**53


def flatten(hparams: Any) -> dict[str, Any]:
    """Of a mapping, a dataclass or a namespace. Nested names are joined with dots."""
    members = _members(hparams)
    if members is None and not hasattr(hparams, "__dict__"):
        raise TypeError(
            "The hyperparameters must be a dict, a dataclass or a namespace, "
            f"not a {type(hparams).__name__}."
        )
    return dict(_leaves(vars(hparams) if members is None else members, "", 0))


def as_setting(value: Any) -> Setting:
    """What a double would alter, or TensorBoard refuse (NaN, infinities), is kept as text."""
    if isinstance(value, enum.Enum):
        return value.name
    if framework_of(value) and hasattr(value, "item"):
        value = as_array(value, "A hyperparameter")
    if isinstance(value, np.generic | np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, bool | str):
        return value
    if isinstance(value, int) and abs(value) <= _MAX_EXACT:
        return float(value)
    if isinstance(value, float) and math.isfinite(value):
        return value
    return str(getattr(value, "__qualname__", value))


def _members(thing: Any) -> Mapping[Any, Any] | None:
    if isinstance(thing, Mapping):
        return thing
    if dataclasses.is_dataclass(thing) and not isinstance(thing, type):
        return {each.name: getattr(thing, each.name, None) for each in dataclasses.fields(thing)}
    return vars(thing) if type(thing).__name__.endswith("Namespace") else None


def _leaves(members: Mapping[Any, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in members.items():
        if depth < _MAX_DEPTH and (inner := _members(value)):
            yield from _leaves(inner, f"{prefix}{key}.", depth + 1)
        else:
            yield f"{prefix}{key}", value
