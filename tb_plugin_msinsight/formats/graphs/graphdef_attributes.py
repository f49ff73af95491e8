"""A GraphDef's attributes. Nodes repeat each other's, so each is decoded once, or never."""

from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from typing import NamedTuple

from tb_plugin_msinsight.formats.graphs.graphdef_messages import ATTRIBUTE
from tb_plugin_msinsight.formats.graphs.values import (
    LazyAttributes,
    listed,
    shape_of,
    tensor_text,
    text,
)
from tb_plugin_msinsight.formats.protoschema import Message, decode_text
from tb_plugin_msinsight.formats.tfevents.tensors import DATA_TYPES
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.graph import TensorType

_LARGE = 4096
"""An attribute beyond this size is a constant, whose values are passed over."""
_HANDLES = {20: "resource", 21: "variant"}
_REFERENCE_OFFSET = 100
_TYPE_KEYS = ("dtype", "DstT", "out_type", "output_type", "T", "Tparams")
"""The attributes that can tell an output's type, the most telling first."""
_FUNCTION_KEYS = ("f", "then_branch", "else_branch", "branches", "cond", "body")
_EAGER = {
    key.encode() for key in (*_TYPE_KEYS, *_FUNCTION_KEYS, "_output_shapes", "shape", "value")
}


class Facts(NamedTuple):
    outputs: tuple[TensorType, ...]
    attributes: Mapping[str, str]
    functions: Mapping[str, tuple[str, ...]]
    """The names of the functions that it calls, by attribute."""


class _Entry(NamedTuple):
    """What one attribute tells of outputs and calls."""

    key: str = ""
    dtype: str = ""
    shapes: tuple[tuple[int | None, ...] | None, ...] = ()
    functions: tuple[str, ...] = ()


class AttributeReader:
    def __init__(self) -> None:
        self._facts: dict[tuple[tuple[bytes, ...], bytes], Facts] = {}
        self._entries: dict[bytes, _Entry] = {}

    def facts(self, stored: tuple[bytes, ...], device: bytes) -> Facts:
        known = self._facts.get((stored, device))
        if known is None:
            stored = tuple([raw if len(raw) <= _LARGE else _stripped(raw) for raw in stored])
            known = self._facts[stored, device] = self._gather(stored, device)
        return known

    def _gather(self, stored: tuple[bytes, ...], device: bytes) -> Facts:
        known = self._entries
        found = [known.get(raw) or known.setdefault(raw, _entry(raw)) for raw in stored]
        entries = {entry.key: entry for entry in found}
        dtype = next((entries[key].dtype for key in _TYPE_KEYS if key in entries), "")
        shapes = entries.get("_output_shapes", _Entry()).shapes
        if "dtype" in entries and not (shapes and shapes[0]):
            # A variable's handle is a scalar, and a graph may be stored without shapes.
            own = entries.get("shape") or entries.get("value")
            shapes = own.shapes if own and own.shapes else shapes
        outputs = [
            TensorType("" if i else dtype, shape) for i, shape in enumerate(shapes or [None])
        ]
        functions = {entry.key: entry.functions for entry in found if entry.functions}
        return Facts(tuple(outputs), LazyAttributes(_texts, (stored, device)), functions)


def type_name(code: int) -> str:
    code %= _REFERENCE_OFFSET
    return DATA_TYPES[code][0] if code in DATA_TYPES else _HANDLES.get(code, "")


def _stripped(raw: bytes) -> bytes:
    return bytes(ATTRIBUTE.read(BytesIO(raw)).SerializeToString())


def _entry(raw: bytes) -> _Entry:
    if raw[:1] == b"\n" and len(raw) > 1 and raw[2 : 2 + raw[1]] not in _EAGER:
        return _Entry()
    attribute = ATTRIBUTE.parse(raw)
    key, value = decode_text(attribute.key), attribute.value
    sort = value.WhichOneof("value")
    if sort == "list":
        names = tuple([decode_text(function.name) for function in value.list.func])
        return _Entry(key, "", tuple(map(_shape, value.list.shape)), names)
    if sort in ("shape", "tensor"):
        shape = value.shape if sort == "shape" else value.tensor.tensor_shape
        return _Entry(key, shapes=(_shape(shape),))
    if sort == "func":
        return _Entry(key, functions=(decode_text(value.func.name),))
    return _Entry(key, type_name(value.type) if sort == "type" else text(value.s))


def _shape(shape: Message) -> tuple[int | None, ...] | None:
    return None if shape.unknown_rank else shape_of([dim.size for dim in shape.dim])


def _texts(given: tuple[tuple[bytes, ...], bytes]) -> dict[str, str]:
    stored, device = given
    texts = {"device": text(device)} if device else {}
    for raw in stored:
        with suppress(FormatError):
            attribute = ATTRIBUTE.parse(raw)
            if attribute.key != b"_output_shapes":
                texts[decode_text(attribute.key)] = _value_text(attribute.value)
    return dict(sorted(texts.items()))


def _value_text(value: Message) -> str:
    sort = value.WhichOneof("value")
    if sort == "list":
        fields = value.list.ListFields()
        return listed(_item_text(field.name, item) for field, items in fields for item in items)
    return _item_text(sort, getattr(value, sort)) if sort else ""


def _item_text(sort: str, item: Message) -> str:
    if sort == "type":
        return type_name(item)
    if sort == "shape":
        return TensorType("", _shape(item)).shape_text or "unknown"
    if sort == "tensor":
        tensor = TensorType(type_name(item.dtype), _shape(item.tensor_shape))
        values = (values for field, values in item.ListFields() if field.name.endswith("_val"))
        return tensor_text(tensor, item.tensor_content, next(values, ()))
    return text(item.name if sort == "func" else item)
