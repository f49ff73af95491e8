"""Element types and shapes of stored tensors, whichever format stores them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say

Array = NDArray[Any]
Shape = tuple[int, ...]

MAX_RANK = 32
"""What every supported NumPy can hold."""
_MAX_EXTENT = 2**48


@dataclass(frozen=True)
class ElementType:
    name: str
    storage: str
    """The NumPy type of one element's bytes."""
    widen: Callable[[Array], Array] | None = None
    """Turns those into values, for a type that NumPy lacks."""

    def from_storage(self, stored: Array) -> Array:
        return self.widen(stored) if self.widen else stored

    def from_bytes(self, raw: bytes) -> Array:
        return self.from_storage(np.frombuffer(raw, self.storage))

    def check_bytes(self, raw: bytes, shape: Shape) -> None:
        needed = math.prod(shape) * np.dtype(self.storage).itemsize
        if len(raw) != needed:
            raise FormatError(
                say(
                    "its shape {shape} needs {needed} bytes of {dtype}, but it holds {count}",
                    shape=list(shape),
                    needed=needed,
                    dtype=self.name,
                    count=len(raw),
                )
            )


def checked_shape(dims: Sequence[int]) -> Shape:
    """Refuses shapes that NumPy cannot hold, even empty ones such as `[0, 2**62]`."""
    if len(dims) > MAX_RANK:
        raise FormatError(
            say(
                "it has {count} dimensions, and at most {limit} are read",
                count=len(dims),
                limit=MAX_RANK,
            )
        )
    shape = tuple(dims)
    if shape and (min(shape) < 0 or math.prod(filter(None, shape)) > _MAX_EXTENT):
        raise FormatError(say("its shape {shape} is impossible", shape=list(shape)))
    return shape


def count_mismatch(shape: Shape, count: int) -> FormatError:
    return FormatError(
        say(
            "its shape {shape} needs {needed} values, but it holds {count}",
            shape=list(shape),
            needed=math.prod(shape),
            count=count,
        )
    )


def from_field(values: Sequence[float], dtype: str) -> Array:
    """A repeated protobuf field as an array. `dtype` must hold all that the field can."""
    return np.fromiter(values, dtype, len(values))


def _widen_bfloat16(bits: Array) -> Array:
    return (bits.astype(np.uint32) << 16).view(np.float32)


def _small_float(
    name: str, exponent_bits: int, mantissa_bits: int, bias: int, special: dict[int, float]
) -> ElementType:
    """A float of one byte or less. `special` gives the bit patterns that are not numbers."""

    @cache
    def table() -> Array:
        codes = np.arange(256)
        fraction = (codes & (2**mantissa_bits - 1)) / 2**mantissa_bits
        exponent = codes >> mantissa_bits & (2**exponent_bits - 1)
        sign = 1 - 2 * (codes >> (exponent_bits + mantissa_bits) & 1)
        values = sign * np.ldexp(fraction + (exponent > 0), np.maximum(exponent, 1) - bias)
        values[list(special)] = list(special.values())
        return np.asarray(values, np.float32)

    return ElementType(name, "u1", lambda codes: table()[codes])


def _small_integer(name: str, storage: str, bits: int) -> ElementType:
    """An integer kept in the low bits of a byte."""
    return ElementType(name, storage, lambda stored: (stored << (8 - bits)) >> (8 - bits))


def _nans(*codes: int) -> dict[int, float]:
    return dict.fromkeys(codes, math.nan)


_NUMPY_TYPES = ["i1", "<i2", "<i4", "<i8", "u1", "<u2", "<u4", "<u8"]
_NUMPY_TYPES += ["<f2", "<f4", "<f8", "<c8", "<c16"]
_E5M2_SPECIAL = {0x7C: math.inf, 0xFC: -math.inf} | _nans(0x7D, 0x7E, 0x7F, 0xFD, 0xFE, 0xFF)

ELEMENT_TYPES = {
    element.name: element
    for element in (
        *(ElementType(np.dtype(storage).name, storage) for storage in _NUMPY_TYPES),
        ElementType("bool", "u1", lambda stored: stored != 0),
        ElementType("bfloat16", "<u2", _widen_bfloat16),
        _small_float("float8_e5m2", 5, 2, 15, _E5M2_SPECIAL),
        _small_float("float8_e4m3fn", 4, 3, 7, _nans(0x7F, 0xFF)),
        _small_float("float8_e4m3fnuz", 4, 3, 8, _nans(0x80)),
        _small_float("float8_e4m3b11fnuz", 4, 3, 11, _nans(0x80)),
        _small_float("float8_e5m2fnuz", 5, 2, 16, _nans(0x80)),
        _small_float("float4_e2m1fn", 2, 1, 1, {}),
        _small_integer("int4", "i1", 4),
        _small_integer("uint4", "u1", 4),
        _small_integer("int2", "i1", 2),
        _small_integer("uint2", "u1", 2),
        ElementType("qint8", "i1"),
        ElementType("quint8", "u1"),
        ElementType("qint16", "<i2"),
        ElementType("quint16", "<u2"),
        ElementType("qint32", "<i4"),
    )
}
