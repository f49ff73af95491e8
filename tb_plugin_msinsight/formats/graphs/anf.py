"""MindSpore's GraphProto, as summary files and the `.pb` files of `save_graphs` hold it."""

import re
from collections.abc import Sequence
from typing import BinaryIO

from tb_plugin_msinsight.formats.graphs import cells, limits, phases
from tb_plugin_msinsight.formats.graphs.builder import NO_BODY, Builder
from tb_plugin_msinsight.formats.graphs.values import (
    LazyAttributes,
    listed,
    shape_of,
    text,
    type_text,
)
from tb_plugin_msinsight.formats.graphs.weightless import WEIGHTS, Container
from tb_plugin_msinsight.formats.mindspore.tensors import TYPE_NAMES
from tb_plugin_msinsight.formats.protoschema import Message, Schema, decode_text
from tb_plugin_msinsight.model.graph import Graph, Node, Plumbing, Role, TensorType
from tb_plugin_msinsight.model.phrases import say

SCHEMA = Schema(
    "MindSpore",
    """
    Model
        4 graph Graph
    Graph
        1 node Node[]
        2 name bytes
        3 parameters Typed[]
        4 outputs Typed[]
        5 const_vals Named[]
    Node
        1 input Input[]
        2 name bytes
        3 op_type bytes
        4 scope bytes
        5 attribute Named[]
        6 output_type Type
        8 full_name bytes
    Input
        1 name bytes
        2 type int32  # 1 for a control edge
    Typed
        1 name bytes
        2 type Type
    Named
        1 name bytes
        2 value Value
    Type
        1 data_type int32
        2 tensor_type TensorType
        3 sequence_type Sequence
    TensorType
        1 elem_type int32
        2 shape Shape
    Sequence
        1 elem_types Type[]
    Shape
        1 dim Dim[]
    Dim
        1 size int64
    Tensor
        1 dims int64[]
        2 data_type int32
    Value
        1 dtype int32
        2 bool_val bool
        3 int_val int64
        4 uint_val uint64
        5 float_val float
        6 double_val double
        7 str_val bytes
        8 tensor_val Tensor
        10 bool_vals bool[]
        11 int_vals int64[]
        12 uint_vals uint64[]
        13 float_vals float[]
        14 double_vals double[]
        15 str_vals bytes[]
        18 values Value[]
        19 dict_val Named[]
        20 type_val Type
    """,
)
_ROUTES = {
    "Model": {4: "Graph"},
    "Graph": {1: "Node", 3: "Parameter", 5: "Named"},
    "Parameter": {3: WEIGHTS},
    "Named": {2: "Value"},
    "Value": {8: "Tensor", 18: "Value"},
    "Tensor": dict.fromkeys(range(3, 9), WEIGHTS),
}
_FILE = Container(SCHEMA, "Model", _ROUTES, graph_field=4)
_RECORD = Container(SCHEMA, "Graph", _ROUTES, advice=say("record the graph again"))
_SEQUENCES = (31, 32)
_INPUT = re.compile(r"inputs\d+")
_WEIGHT = re.compile(r".*\..*|w|b|weight|bias|gamma|beta|embedding_table|moving_\w+|global_step")
_UNSHOWN = (b"input_names", b"output_names")

check = _FILE.check


def read(file: BinaryIO) -> Graph:
    return _build(_FILE.read(file).graph, "MindSpore save_graphs")


def decode(content: bytes) -> Graph:
    return _build(_RECORD.parse(content), "MindSpore summary")


def _build(stored: Message, source: str) -> Graph:
    limits.check_nodes(len(stored.node))
    builder = Builder()
    for parameter in stored.parameters:
        name = decode_text(parameter.name)
        builder.add(Node(name, "Parameter", Role.PARAMETER, outputs=_types(parameter.type)), name)
    for constant in stored.const_vals:
        builder.add(_constant(constant), decode_text(constant.name))
    controlled = []
    for number, each in enumerate(stored.node, 1):
        key = decode_text(each.name) or str(number)
        node = _operator(each, key)
        builder.add(node, key, [decode_text(given.name) for given in each.input])
        if any(given.type for given in each.input):
            controlled.append((node, each.input))
    builder.link()
    for node, edges in controlled:
        pairs = zip(node.inputs, edges, strict=True)
        node.inputs = tuple(given._replace(control=bool(edge.type)) for given, edge in pairs)
    graph = builder.graph(cells.title(decode_text(stored.name)), source)
    _mark_inputs(graph.nodes)
    results = (builder.values.get(decode_text(output.name)) for output in stored.outputs)
    cells.finish(graph.nodes, [result.node for result in results if result])
    return graph


def _operator(stored: Message, key: str) -> Node:
    op = decode_text(stored.op_type)
    name = decode_text(stored.full_name) or f"{op or 'call'}-{key}"
    node = cells.operator(name, op, decode_text(stored.scope), _types(stored.output_type))
    node.attributes = LazyAttributes(_attributes, stored)
    node.note = "" if op else NO_BODY
    return node


def _constant(stored: Message) -> Node:
    value = stored.value
    node = Node(decode_text(stored.name), "Constant", Role.CONSTANT)
    node.attributes = {"value": _value_text(value)}
    if value.HasField("tensor_val"):
        node.outputs = (_tensor_type(value.tensor_val),)
    elif value.dtype in TYPE_NAMES:
        node.outputs = (TensorType(TYPE_NAMES[value.dtype], ()),)
    elif not value.dtype and value.str_val in (b"U", b"IO"):
        node.plumbing = Plumbing.NOTHING
    return node


def _mark_inputs(nodes: Sequence[Node]) -> None:
    """Inputs come first among the parameters, and only their use sets them apart from weights."""
    loaded = {
        node.inputs[0].node
        for node in nodes
        if node.inputs and (node.op == "Load" or phases.UPDATE.fullmatch(node.op))
    }
    leading = True
    for index, node in enumerate(nodes):
        if node.role is not Role.PARAMETER:
            break
        leading = leading and index not in loaded and not _WEIGHT.fullmatch(node.name)
        if leading or _INPUT.fullmatch(node.name):
            node.op, node.role = "Input", Role.INPUT


def _types(stored: Message) -> tuple[TensorType, ...]:
    if stored.HasField("sequence_type"):
        return tuple(map(_type, stored.sequence_type.elem_types))
    return (_type(stored),)


def _type(stored: Message) -> TensorType:
    if stored.HasField("tensor_type"):
        tensor = stored.tensor_type
        sizes = [dim.size for dim in tensor.shape.dim]
        # A lone -2 stands for an unknown rank.
        shape = None if sizes == [-2] else shape_of(sizes)
        return TensorType(TYPE_NAMES.get(tensor.elem_type, ""), shape)
    dtype = TYPE_NAMES.get(stored.data_type)
    return TensorType(dtype, ()) if dtype else TensorType()


def _tensor_type(tensor: Message) -> TensorType:
    return TensorType(TYPE_NAMES.get(tensor.data_type, ""), shape_of(tensor.dims))


def _attributes(node: Message) -> dict[str, str]:
    shown = (each for each in node.attribute if each.name not in _UNSHOWN)
    return dict(sorted((decode_text(each.name), _value_text(each.value)) for each in shown))


def _value_text(value: Message) -> str:
    for field, content in value.ListFields():
        if field.name == "tensor_val":
            return type_text(_tensor_type(content))
        if field.name == "type_val":
            return _type(content).dtype
        if field.name == "values":
            return listed(map(_value_text, content))
        if field.name == "dict_val":
            return listed(f"{text(item.name)}: {_value_text(item.value)}" for item in content)
        if field.name != "dtype":
            return listed(content) if field.name.endswith("s") else text(content)
    return "[]" if value.dtype in _SEQUENCES else ""
