"""Checks what users hand to a watched run, before any of it is written."""

import argparse
import dataclasses
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from numpy.typing import NDArray

from tb_plugin_msinsight.collector.values import as_array, as_float, as_tag

Logged = float | str | NDArray[Any]
NO_VALUE: Any = object()


def as_hparams(hparams: Any) -> dict[str, Any]:
    if hparams is None:
        return {}
    if isinstance(hparams, argparse.Namespace | SimpleNamespace):
        return dict(vars(hparams))
    if dataclasses.is_dataclass(hparams) and not isinstance(hparams, type):
        return dataclasses.asdict(hparams)
    if isinstance(hparams, Mapping):
        return {as_tag(name, "A hyperparameter's name"): value for name, value in hparams.items()}
    raise TypeError(
        f"hparams must be a dict, a namespace or a dataclass, not a {type(hparams).__name__}."
    )


def as_logged(first: Any, value: Any, named: Mapping[str, Any]) -> dict[str, Logged]:
    """The arguments of `Run.log` by tag."""
    if isinstance(first, str) and value is not NO_VALUE:
        return _flatten({first: value, **named}, "")
    if value is NO_VALUE and (first is None or isinstance(first, Mapping)):
        return _flatten({**(first or {}), **named}, "")
    raise TypeError(
        'Write log({"loss": loss}), log(loss=loss) or log("loss", loss), and a step as step=n.'
    )


def batch_size(inputs: Any) -> int:
    """The leading length of the first array among `inputs`, however nested; 0 if there is none."""
    if isinstance(inputs, Mapping):
        inputs = list(inputs.values())
    if isinstance(inputs, list | tuple):
        return next(filter(None, map(batch_size, inputs)), 0)
    shape: Any = getattr(inputs, "shape", ())
    return int(shape[0]) if len(shape) else 0


def _flatten(values: Mapping[str, Any], prefix: str) -> dict[str, Logged]:
    flat: dict[str, Logged] = {}
    for name, value in values.items():
        tag = prefix + as_tag(name)
        if isinstance(value, Mapping):
            flat.update(_flatten(value, tag + "/"))
        else:
            flat[tag] = _convert(value, f"The value of {tag!r}")
    return flat


def _convert(value: Any, what: str) -> Logged:
    if isinstance(value, str):
        return value
    if isinstance(value, float | int) or getattr(value, "shape", None) == ():
        return as_float(value, what)
    array = as_array(value, what)
    if array.size == 0:
        raise ValueError(f"{what} is empty.")
    return float(array.item()) if array.size == 1 else array
