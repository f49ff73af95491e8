"""Attributes as short text, and tensors' types."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from tb_plugin_msinsight.formats.protoschema import decode_text
from tb_plugin_msinsight.model.graph import TensorType

_MAX_TEXT = 300
_MAX_ITEMS = 32
_MAX_VALUES = 8
"""A tensor with more values shows only its type."""


class LazyAttributes(Mapping[str, str]):
    """Decoded when first looked at, which for most nodes is never."""

    __slots__ = ("_decode", "_decoded", "_stored")

    def __init__(self, decode: Callable[[Any], dict[str, str]], stored: object) -> None:
        self._decode, self._stored = decode, stored
        self._decoded: dict[str, str] | None = None

    def __getitem__(self, name: str) -> str:
        return self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def __repr__(self) -> str:
        return repr(self._all())

    def _all(self) -> dict[str, str]:
        if self._decoded is None:
            self._decoded = self._decode(self._stored)
        return self._decoded


def text(value: object) -> str:
    """A number, a truth value or a string."""
    if isinstance(value, float):
        return f"{value:.7g}"
    whole = decode_text(value[: 4 * _MAX_TEXT + 4]) if isinstance(value, bytes) else str(value)
    return whole if len(whole) <= _MAX_TEXT else f"{whole[:_MAX_TEXT]}…"


def listed(values: Iterable[object]) -> str:
    items = [text(value) for value in islice(values, _MAX_ITEMS + 1)]
    if len(items) > _MAX_ITEMS:
        items[-1] = "…"
    return f"[{', '.join(items)}]"


def shape_of(sizes: Iterable[int]) -> tuple[int | None, ...]:
    return tuple([size if size >= 0 else None for size in sizes])


def type_text(tensor: TensorType) -> str:
    return f"{tensor.dtype} {tensor.shape_text}".strip()


def tensor_text(tensor: TensorType, raw: bytes, values: Sequence[object] = ()) -> str:
    """A small tensor's values, from its little-endian bytes or its list; else its type."""
    size = tensor.size
    if size is None or size > _MAX_VALUES:
        return type_text(tensor)
    if raw:
        try:
            values = np.frombuffer(raw, np.dtype(tensor.dtype).newbyteorder("<")).tolist()
        except (TypeError, ValueError):
            return type_text(tensor)
    if not values and size:
        return type_text(tensor)
    return listed(values) if tensor.shape else text(values[0])
