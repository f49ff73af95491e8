"""What one call of a PyTorch function is named, takes and overwrites."""

import dataclasses
import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

_IN_PLACE = {"setitem", "iadd", "isub", "imul", "idiv", "itruediv", "ifloordiv", "ipow", "imod"}
_IN_PLACE |= {"iand", "ior", "ixor"}
_MAX_DEPTH = 8
_MAX_LISTED = 16


def tensors_in(thing: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, torch.Tensor]]:
    """Each with its place in the nested tuples, lists, dicts and dataclasses, such as `a.0`."""
    if isinstance(thing, torch.Tensor):
        yield ".".join(path), thing
    elif len(path) < _MAX_DEPTH:
        for key, member in _members(thing):
            yield from tensors_in(member, (*path, str(key)))


def _members(thing: Any) -> list[tuple[Any, Any]]:
    if isinstance(thing, Mapping):
        return list(thing.items())
    if isinstance(thing, list | tuple):
        return list(zip(getattr(thing, "_fields", range(len(thing))), thing, strict=False))
    if dataclasses.is_dataclass(thing) and not isinstance(thing, type):
        return [(each.name, getattr(thing, each.name, None)) for each in dataclasses.fields(thing)]
    return []


def name_of(function: Any) -> str:
    """`conv2d`, `add_`, `getitem`, or a property's name such as `T`."""
    name = str(getattr(function, "__name__", type(function).__name__))
    if name == "__get__":
        name = getattr(function.__self__, "__name__", "property")
    return name.strip("_") if name.endswith("__") else name.partition(".")[0]


def overwritten(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[torch.Tensor]:
    targets = [kwargs.get("out")]
    if name.endswith("_") or name in _IN_PLACE or kwargs.get("inplace"):
        targets.append(args[0] if args else kwargs.get("tensor"))
    elif name.startswith("embedding") and kwargs.get("max_norm") is not None:
        targets.append(args[1:2])
    return [tensor for _, tensor in tensors_in(targets)]


def named_arguments(function: Any, args: Sequence[Any]) -> dict[str, Any]:
    """Positional arguments by name, as far as Python or the operator's schema tells."""
    try:
        parameters = inspect.signature(function).parameters.values()
        names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    except (TypeError, ValueError):
        if len(args) > 2 and all(type(each) is int for each in args[1:]):
            gathered = (args[0], args[1:])
            args = gathered if _schema_names(name_of(function), gathered) else args
        names = _schema_names(name_of(function), args)
    return {names[i] if i < len(names) else f"arg{i}": each for i, each in enumerate(args)}


def _schema_names(name: str, args: Sequence[Any]) -> list[str]:
    schemas = torch._C._jit_get_schemas_for_operator(f"aten::{name}")
    for schema in schemas:
        slots = [slot for slot in schema.arguments if not slot.kwarg_only]
        if len(slots) >= len(args) and all(map(_fits, args, (str(slot.type) for slot in slots))):
            return [slot.name for slot in slots]
    return []


def _fits(value: Any, kind: str) -> bool:
    if isinstance(value, list | tuple):
        return "List" in kind
    return value is None or isinstance(value, torch.Tensor) == ("Tensor" in kind)


def simple(values: Mapping[str, Any]) -> dict[str, object]:
    """Those that are worth showing as a node's attributes."""
    return {name: value for name, value in values.items() if _is_simple(value)}


def _is_simple(value: Any) -> bool:
    if isinstance(value, list | tuple):
        short = 0 < len(value) <= _MAX_LISTED
        return short and all(isinstance(each, int | float | str) for each in value)
    return isinstance(value, int | float | str)
