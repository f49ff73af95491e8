"""MindSpore's tensors. Its writer puts every type into `float_data` and only names the original."""

import math
from typing import NamedTuple

import numpy as np

from tb_plugin_msinsight.formats.arrays import (
    ELEMENT_TYPES,
    Array,
    ElementType,
    Shape,
    checked_shape,
    count_mismatch,
    from_field,
)
from tb_plugin_msinsight.formats.protoschema import Message
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say

TYPE_NAMES = {
    1: "bool",
    2: "int8",
    3: "int16",
    4: "int32",
    5: "int64",
    6: "uint8",
    7: "uint16",
    8: "uint32",
    9: "uint64",
    10: "float16",
    11: "float32",
    12: "float64",
    43: "complex64",
    44: "complex128",
    46: "bfloat16",
    48: "int4",
}
_UNDEFINED = 0
_FIELD_TYPES = {
    "float_data": "float32",
    "double_data": "float64",
    "int32_data": "int32",
    "int64_data": "int64",
    "uint64_data": "uint64",
}


class Layout(NamedTuple):
    element: ElementType
    shape: Shape
    field: str
    """The one that holds the data."""


def checked_layout(tensor: Message) -> Layout:
    """Checks that type, shape and data agree, without decoding the data."""
    shape = checked_shape(tensor.dims)
    field = next((name for name in _FIELD_TYPES if getattr(tensor, name)), "raw_data")
    if tensor.data_type == _UNDEFINED:
        element = ELEMENT_TYPES[_FIELD_TYPES.get(field, "float32")]
    elif tensor.data_type in TYPE_NAMES:
        element = ELEMENT_TYPES[TYPE_NAMES[tensor.data_type]]
    else:
        raise FormatError(
            say(
                "its data type {data_type} is not a numeric type of MindSpore",
                data_type=tensor.data_type,
            )
        )

    if field == "raw_data":
        element.check_bytes(tensor.raw_data, shape)
    else:
        numbers_each = 2 if element.name.startswith("complex") else 1
        count = len(getattr(tensor, field))
        if count != math.prod(shape) * numbers_each:
            raise count_mismatch(shape, count // numbers_each)
    return Layout(element, shape, field)


def decode_tensor(tensor: Message) -> tuple[Array, str]:
    """The values, and the name of their declared type."""
    element, shape, field = checked_layout(tensor)
    if field == "raw_data":
        values = element.from_bytes(tensor.raw_data)
    else:
        numbers = from_field(getattr(tensor, field), _FIELD_TYPES[field])
        with np.errstate(over="ignore", invalid="ignore"):
            values = _convert(numbers, element.from_bytes(b"").dtype)
    return values.reshape(shape), element.name


def _convert(numbers: Array, dtype: np.dtype[np.generic]) -> Array:
    if dtype.kind == "c":
        return numbers.astype(f"f{dtype.itemsize // 2}").view(dtype)
    values = numbers.astype(dtype)
    if dtype.kind in "iu" and numbers.dtype.kind == "f":
        # float32 rounds the largest integers up, past their type's range; they must not wrap.
        limits = np.iinfo(dtype.name)
        values[numbers >= float(limits.max)] = limits.max
        values[numbers <= float(limits.min)] = limits.min
    return values
