"""A capture's summary as compressed bytes, for the cache and for the way between processes.

It is MessagePack, in which every list begins with a word that says what it is. Reading builds
nothing but arrays of numbers and the classes listed here, so a shared cache cannot run code.
"""

import re
import sys
import zlib
from dataclasses import fields
from typing import Any

import msgspec
import numpy as np

from tb_plugin_msinsight.backend.analysis.steps.windows import Window
from tb_plugin_msinsight.model import FormatError, profile
from tb_plugin_msinsight.model.phrases import Phrase

_VERSION = 1
"""Raise it when a reader comes to other figures. A change of fields is noticed without."""
_CLASSES: dict[str, Any] = {
    each.__name__: each
    for each in (
        Window,
        profile.Profile,
        profile.Steps,
        profile.OperatorTotal,
        profile.Collective,
        profile.Link,
        profile.Flops,
        profile.PipelineStage,
        profile.Memory,
        profile.MemoryUser,
    )
}
_FIELDS = {name: [field.name for field in fields(each)] for name, each in _CLASSES.items()}
_PLAIN = {type(None), bool, int, float, str}
_NUMBER_TYPE = re.compile("[<>|][biuf][1248]")
_MOST_BYTES = 1 << 30

LAYOUT = f"{_VERSION}.{zlib.crc32(repr(_FIELDS).encode()):08x}"


def pack(window: Window) -> bytes:
    return zlib.compress(msgspec.msgpack.encode([LAYOUT, _flatten(window)]), 3)


def unpack(packed: bytes) -> Window:
    """Raises FormatError for all that `pack` of this version did not make."""
    try:
        inflater = zlib.decompressobj()
        layout, flat = msgspec.msgpack.decode(inflater.decompress(packed, _MOST_BYTES))
        if inflater.eof and layout == LAYOUT and isinstance(window := _build(flat), Window):
            return window
    except (zlib.error, msgspec.DecodeError, LookupError, RecursionError, TypeError, ValueError):
        pass
    raise FormatError("The summary is damaged, or of another version of Insight.")


def _flatten(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) is str and not value.isascii():
        return ["text", value.encode(errors="surrogatepass")]
    if type(value) is int and not -(1 << 63) <= value < 1 << 63:
        return ["integer", str(value)]
    if type(value) in _PLAIN:
        return value
    if isinstance(value, np.ndarray):
        return ["array", value.dtype.str, value.tobytes()]
    if isinstance(value, Phrase):
        return ["phrase", _flatten(value[:]), value.template, _flatten(dict(value.values))]
    if isinstance(value, dict):
        return ["dict", _flatten(list(value)), _flatten(list(value.values()))]
    if isinstance(value, list | tuple):
        return _flatten_list(value)
    if type(value).__name__ in _CLASSES:
        return ["one", _flatten_list([value])]
    return _flatten(str(value))  # A phrase may quote anything, such as an error.


def _flatten_list(items: list[Any] | tuple[Any, ...]) -> list[Any]:
    """Records are laid out by column, which compresses far better."""
    kinds = {type(item).__name__ for item in items}
    if len(kinds) == 1 and (name := kinds.pop()) in _CLASSES:
        columns = ([getattr(item, field) for item in items] for field in _FIELDS[name])
        return ["records", name, *map(_flatten_list, columns)]
    return ["list", *map(_flatten, items)]


def _build(flat: Any) -> Any:
    match flat:
        case str():
            return sys.intern(flat)  # All ranks name the same operators.
        case None | int() | float():
            return flat
        case ["list", *items]:
            return [item if type(item) is float else _build(item) for item in items]
        case ["records", name, *columns]:
            rows = zip(*map(_build, columns), strict=True)
            return [_CLASSES[name](**dict(zip(_FIELDS[name], r, strict=True))) for r in rows]
        case ["one", records]:
            return _build(records)[0]
        case ["dict", keys, values]:
            return dict(zip(_build(keys), _build(values), strict=True))
    return _build_leaf(flat)


def _build_leaf(flat: Any) -> Any:
    match flat:
        case ["array", str(dtype), bytes(data)] if _NUMBER_TYPE.fullmatch(dtype):
            return np.frombuffer(data, dtype).copy()
        case ["text", bytes(data)]:
            return sys.intern(data.decode(errors="surrogatepass"))
        case ["integer", str(digits)]:
            return int(digits)
        case ["phrase", text, str(template), values]:
            # The template is not filled in again, since a template can read attributes.
            phrase = Phrase(_build(text))
            phrase.template, phrase.values = sys.intern(template), _build(values)
            return phrase
    raise ValueError("not a part of a summary")
