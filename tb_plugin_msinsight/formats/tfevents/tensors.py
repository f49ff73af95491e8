"""TensorFlow's TensorProto: raw bytes, or listed values, the last of which may stand for more."""

import math
from typing import NamedTuple

import numpy as np

from tb_plugin_msinsight.formats.arrays import (
    ELEMENT_TYPES,
    Array,
    Shape,
    checked_shape,
    count_mismatch,
    from_field,
)
from tb_plugin_msinsight.formats.protoschema import Message, decode_text
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say

MAX_REPEATED = 2**24
"""How many values, or bytes of text, a tensor may stand for beyond those that it stores."""
MAX_STRING_CELLS = 2**26
"""The most characters in an array of strings, where each takes the room of the longest."""

DATA_TYPES = {
    1: ("float32", "float_val"),
    2: ("float64", "double_val"),
    3: ("int32", "int_val"),
    4: ("uint8", "int_val"),
    5: ("int16", "int_val"),
    6: ("int8", "int_val"),
    7: ("string", "string_val"),
    8: ("complex64", "scomplex_val"),
    9: ("int64", "int64_val"),
    10: ("bool", "bool_val"),
    11: ("qint8", "int_val"),
    12: ("quint8", "int_val"),
    13: ("qint32", "int_val"),
    14: ("bfloat16", "half_val"),
    15: ("qint16", "int_val"),
    16: ("quint16", "int_val"),
    17: ("uint16", "int_val"),
    18: ("complex128", "dcomplex_val"),
    19: ("float16", "half_val"),
    22: ("uint32", "uint32_val"),
    23: ("uint64", "uint64_val"),
    24: ("float8_e5m2", "float8_val"),
    25: ("float8_e4m3fn", "float8_val"),
    26: ("float8_e4m3fnuz", "float8_val"),
    27: ("float8_e4m3b11fnuz", "float8_val"),
    28: ("float8_e5m2fnuz", "float8_val"),
    29: ("int4", "int_val"),
    30: ("uint4", "int_val"),
    31: ("int2", "int_val"),
    32: ("uint2", "int_val"),
    33: ("float4_e2m1fn", "float8_val"),
}
"""For each `dtype`, its name and the field that lists its values."""
TYPE_CODES = {name: code for code, (name, _) in DATA_TYPES.items()}

_REFERENCE_OFFSET = 100
_FIELD_TYPES = {
    "float_val": "<f4",
    "double_val": "<f8",
    "int_val": "<i4",
    "scomplex_val": "<f4",
    "int64_val": "<i8",
    "bool_val": "u1",
    "dcomplex_val": "<f8",
    "half_val": "<i4",
    "uint32_val": "<u4",
    "uint64_val": "<u8",
    "float8_val": "u1",
}


class Layout(NamedTuple):
    dtype: str
    shape: Shape
    field: str
    """The one that holds the data."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_real(self) -> bool:
        return not self.dtype.startswith(("string", "complex"))


def checked_layout(tensor: Message) -> Layout:
    """Checks that type, shape and data agree, without decoding the data."""
    code = tensor.dtype - _REFERENCE_OFFSET if tensor.dtype > _REFERENCE_OFFSET else tensor.dtype
    if code not in DATA_TYPES:
        raise FormatError(
            say("its data type {dtype} holds neither numbers nor strings", dtype=tensor.dtype)
        )
    dtype, field = DATA_TYPES[code]
    shape = checked_shape([dim.size for dim in tensor.tensor_shape.dim])
    if content := tensor.tensor_content:
        if dtype == "string":
            raise FormatError(say("its strings are packed in a form that no summary writer uses"))
        ELEMENT_TYPES[dtype].check_bytes(content, shape)
        return Layout(dtype, shape, "tensor_content")
    if field == "int_val" and tensor.uint32_val:
        field = "uint32_val"  # Where PyTorch puts unsigned bytes.
    layout = Layout(dtype, shape, field)
    _check_listed_values(tensor, layout)
    return layout


def _check_listed_values(tensor: Message, layout: Layout) -> None:
    values = getattr(tensor, layout.field)
    count, half_of_a_pair = divmod(len(values), 2 if "complex" in layout.dtype else 1)
    repeats = layout.size - count
    if repeats < 0 or half_of_a_pair:
        raise count_mismatch(layout.shape, count)
    if repeats and count and layout.dtype == "string":
        repeats *= max(len(values[-1]), 1)
    if repeats > MAX_REPEATED:
        raise FormatError(
            say(
                "it stores {count} values for the shape {shape}, and its last value is repeated "
                "for at most {limit:,} values or bytes of text",
                count=count,
                shape=list(layout.shape),
                limit=MAX_REPEATED,
            )
        )


def decode_numbers(tensor: Message, layout: Layout) -> Array:
    element = ELEMENT_TYPES[layout.dtype]
    if layout.field == "tensor_content":
        return element.from_bytes(tensor.tensor_content).reshape(layout.shape)
    numbers = from_field(getattr(tensor, layout.field), _FIELD_TYPES[layout.field])
    if layout.field == "half_val":
        values = _decode_halves(numbers, layout.dtype)
    elif "complex" in layout.dtype:
        values = numbers.view(element.storage)
    else:
        values = element.from_storage(numbers.astype(element.storage, copy=False))
    return _fill(values, layout, 0)


def decode_strings(tensor: Message, layout: Layout) -> Array:
    """An array of `str` objects."""
    return _fill(np.array([decode_text(raw) for raw in tensor.string_val], object), layout, "")


def decode_array(tensor: Message, layout: Layout) -> Array:
    """Any tensor. Strings get NumPy's own string type, which `.npy` stores without pickling."""
    if layout.dtype != "string":
        return decode_numbers(tensor, layout)
    if layout.size * max(map(len, tensor.string_val), default=0) > MAX_STRING_CELLS:
        raise FormatError(
            say(
                "its strings would fill more than {limit:,} characters as an array; record them "
                "as text instead",
                limit=MAX_STRING_CELLS,
            )
        )
    return _fill(np.array([decode_text(raw) for raw in tensor.string_val], str), layout, "")


def _decode_halves(bits: Array, dtype: str) -> Array:
    """TensorFlow lists each value's own 16 bits, PyTorch the 32 bits of the value as a float32.

    Zero is the only 16-bit float whose float32 bits fit in 16, so the two cannot be confused.
    """
    element = ELEMENT_TYPES[dtype]
    if not (bits >> 16).any():
        return element.from_bytes(bits.astype("<u2").tobytes())
    with np.errstate(over="ignore", invalid="ignore"):
        return bits.view("<f4").astype(element.from_bytes(b"").dtype)


def _fill(values: Array, layout: Layout, default: object) -> Array:
    if len(values) == layout.size:
        return values.reshape(layout.shape)
    filled = np.full(layout.size, values[-1] if len(values) else default, values.dtype)
    filled[: len(values)] = values
    return filled.reshape(layout.shape)
