"""A model's graph as TensorFlow's GraphDef, which TensorBoard's Graphs tab opens."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from tb_plugin_msinsight.formats.protoschema import Message
from tb_plugin_msinsight.formats.tfevents.messages import CONTENTS
from tb_plugin_msinsight.formats.tfevents.tensors import TYPE_CODES
from tb_plugin_msinsight.formats.tfevents.wire import utf8

_PRODUCER = 22
"""The version that PyTorch states."""


@dataclass
class Node:
    name: str
    """Unique. Slashes separate its scopes."""
    op: str
    inputs: Sequence[str] = ()
    """Names of nodes, followed by `:n` for an output other than the first."""
    output_shapes: Sequence[Sequence[int]] = ()
    dtype: str | None = None
    """Of the first output, such as `float32`."""
    attributes: Mapping[str, object] = field(default_factory=dict)
    """Numbers, booleans and lists of whole numbers keep their type; the rest becomes text."""


def encode_graph(nodes: Iterable[Node]) -> bytes:
    graph = CONTENTS["GraphDef"]()
    graph.versions.producer = _PRODUCER
    for node in nodes:
        stored = graph.node.add(name=utf8(node.name), op=utf8(node.op))
        stored.input.extend(map(utf8, node.inputs))
        for key, value in node.attributes.items():
            _set_attribute(stored.attr[key], value)
        if node.dtype in TYPE_CODES:
            stored.attr["dtype"].type = TYPE_CODES[node.dtype]
        elif node.dtype:
            _set_attribute(stored.attr["dtype"], node.dtype)
        for sizes in node.output_shapes:
            shape = stored.attr["_output_shapes"].list.shape.add()
            for size in sizes:
                shape.dim.add(size=size)
    return bytes(graph.SerializeToString(deterministic=True))


def _set_attribute(attribute: Message, value: object) -> None:
    if isinstance(value, bool):
        attribute.b = value
    elif _is_int64(value):
        attribute.i = value
    elif isinstance(value, float) and abs(value) <= float(np.finfo(np.float32).max):
        attribute.f = value
    elif isinstance(value, list | tuple) and value and all(map(_is_int64, value)):
        attribute.list.i.extend(value)
    else:
        attribute.s = utf8(str(value))


def _is_int64(value: object) -> bool:
    return type(value) is int and -(2**63) <= value < 2**63
