"""MindIR, the format that MindSpore exports models in."""

import re
from collections.abc import Mapping
from typing import BinaryIO

from tb_plugin_msinsight.formats.graphs import cells, limits
from tb_plugin_msinsight.formats.graphs.builder import FUNCTION, Builder, Function, Modules
from tb_plugin_msinsight.formats.graphs.onnx_messages import TYPE_NAMES, stored_tensor_text
from tb_plugin_msinsight.formats.graphs.values import LazyAttributes, listed, shape_of, text
from tb_plugin_msinsight.formats.graphs.weightless import WEIGHTS, Container
from tb_plugin_msinsight.formats.protoschema import Message, Schema, decode_text
from tb_plugin_msinsight.model.graph import Graph, Module, Node, Plumbing, Role, TensorType
from tb_plugin_msinsight.model.phrases import say

SCHEMA = Schema(
    "MindIR",
    """
    Model
        7 graph Graph
        8 functions Graph[]
        12 primitives Primitive[]
    Graph
        1 node Node[]
        2 name bytes
        3 parameter Tensor[]
        5 input Info[]
        6 output Info[]
    Node
        1 input bytes[]
        2 output bytes[]
        3 name bytes
        4 op_type bytes
        5 attribute Attribute[]
        7 domain bytes
    Primitive
        1 name bytes
        2 op_type bytes
        3 attribute Attribute[]
    Info
        1 name bytes
        2 tensor Tensor[]
    Tensor
        1 dims int64[]
        2 data_type int32
        7 name bytes
        9 raw_data bytes
        13 ref_key bytes
    Attribute
        1 name bytes
        2 f float
        3 i int64
        4 d double
        5 s bytes
        6 t Tensor
        8 floats float[]
        9 doubles double[]
        10 ints int64[]
        11 strings bytes[]
        12 tensors Tensor[]
        16 type int32
        17 values Attribute[]
    """,
)
_ROUTES = {
    "Model": {7: "Graph", 8: "Graph", 12: "Primitive"},
    "Graph": {1: "Node", 3: "Tensor", 5: "Info", 6: "Info"},
    "Node": {5: "Attribute"},
    "Primitive": {3: "Attribute"},
    "Info": {2: "Tensor"},
    "Attribute": {6: "Tensor", 12: "Tensor", 17: "Attribute"},
    "Tensor": dict.fromkeys((3, 4, 5, 6, 9, 10, 11), WEIGHTS),
}
_FILE = Container(
    SCHEMA,
    "Model",
    _ROUTES,
    graph_field=7,
    advice=say("copy it again, or export it without encryption"),
)
_TYPE_NAMES = {**{code: name for code, name in TYPE_NAMES.items() if code <= 16}, 17: "float64"}
_BOOL = 9
_MONADS = (23, 24)
_VALUELESS = {20: "[]", 21: "[]", 23: "U", 24: "IO", 25: "None"}
_UNSHOWN = (b"shape", b"input_names", b"output_names")
_REFERENCE = "REF::"
_SERIAL_NUMBERS = re.compile(r"^(\d+_)+")

check = _FILE.check


def read(file: BinaryIO) -> Graph:
    model = _FILE.read(file)
    limits.check_nodes(sum(len(graph.node) for graph in (model.graph, *model.functions)))
    functions = {decode_text(graph.name): Function() for graph in model.functions}
    reader = _Reader({decode_text(each.name): each for each in model.primitives}, functions)
    main = Function()
    reader.add_graph(model.graph, main, ())
    for stored in model.functions:
        name = decode_text(stored.name)
        reader.add_graph(stored, functions[name], (Module(_label(name), FUNCTION),))
    builder = reader.builder
    builder.link()
    graph = builder.graph(cells.title(decode_text(model.graph.name)), "MindIR")
    graph.parameter_count = len(model.graph.parameter)
    results = (builder.values.get(result) for result in main.results)
    cells.finish(graph.nodes, [result.node for result in results if result])
    return graph


class _Reader:
    def __init__(self, primitives: Mapping[str, Message], functions: dict[str, Function]) -> None:
        self.builder = Builder()
        self._primitives, self._functions = primitives, functions

    def add_graph(self, stored: Message, function: Function, within: Modules) -> None:
        scope = tuple(level.name for level in within)
        for tensor in stored.parameter:
            key = decode_text(tensor.name)
            name = decode_text(tensor.ref_key) or key.partition(":")[2] or key
            self.builder.add(Node(name, "Parameter", Role.PARAMETER, outputs=(_type(tensor),)), key)
        for info in stored.input:
            key = decode_text(info.name)
            name = "/".join([*scope, key.partition(":")[2] or key])
            node = Node(name, "Argument" if within else "Input", Role.INPUT, scope, within)
            node.outputs = tuple(map(_type, info.tensor))
            function.arguments.append(self.builder.add(node, key))
        for each in stored.node:
            key = decode_text(each.output[0] if each.output else each.name)
            if each.op_type == b"Constant":
                self.builder.add(_constant(each, key), key)
            else:
                self._add_operator(each, key, within)
        function.results = [decode_text(info.name) for info in stored.output]

    def _add_operator(self, stored: Message, key: str, within: Modules) -> None:
        op = decode_text(stored.op_type)
        given = [decode_text(source) for source in stored.input]
        primitive = self._primitives.get(op.removeprefix(_REFERENCE))
        if primitive is not None:
            op = decode_text(primitive.op_type)
        elif op.startswith(_REFERENCE):
            op, given = "call", [op.removeprefix(_REFERENCE), *given]
        name = decode_text(stored.domain)
        if "/" not in name:
            name = f"{op}-{name or key}"
        shapes = (each for each in stored.attribute if each.name == b"shape")
        outputs = tuple(_type(tensor) for shape in shapes for tensor in _tensors(shape))
        scope = name.rpartition("/")[0]
        full_name = "/".join([*(level.name for level in within), name])
        node = cells.operator(full_name, op, scope, outputs, within)
        node.attributes = LazyAttributes(_attributes, (primitive, stored))
        sources = [source for source in given if source not in self._functions]
        index = self.builder.add(node, key, sources)
        for place, source in enumerate(given):
            if source in self._functions:
                # Only a function in first place is given the other inputs.
                self.builder.call(index, self._functions[source], len(sources) if place else 0)


def _label(function: str) -> str:
    return _SERIAL_NUMBERS.sub("", function) or function


def _constant(stored: Message, name: str) -> Node:
    node = Node(name, "Constant", Role.CONSTANT)
    for value in stored.attribute[:1]:
        node.attributes = {"value": _value_text(value)}
        node.outputs = tuple(map(_type, _tensors(value)))
        node.plumbing = Plumbing.NOTHING if value.type in _MONADS else None
    return node


def _tensors(attribute: Message) -> list[Message]:
    """Those of a tuple's elements too."""
    own = [attribute.t] if attribute.HasField("t") else list(attribute.tensors)
    return own or [tensor for value in attribute.values for tensor in _tensors(value)[:1]]


def _type(tensor: Message) -> TensorType:
    shape = None if list(tensor.dims) == [-2] else shape_of(tensor.dims)
    return TensorType(_TYPE_NAMES.get(tensor.data_type, ""), shape)


def _attributes(owners: tuple[Message | None, ...]) -> dict[str, str]:
    stored = (each for owner in owners if owner is not None for each in owner.attribute)
    shown = (each for each in stored if each.name not in _UNSHOWN)
    return dict(sorted((decode_text(each.name), _value_text(each)) for each in shown))


def _value_text(value: Message) -> str:
    if value.values:
        return listed(map(_value_text, value.values))
    for field, content in value.ListFields():
        if field.name in ("name", "type"):
            continue
        # A tuple's elements are lists of one.
        items = content if len(field.name) > 1 else [content]
        if field.name in ("t", "tensors"):
            items = [stored_tensor_text(_type(tensor), tensor) for tensor in items]
        elif value.type == _BOOL:
            items = [bool(item) for item in items]
        return text(items[0]) if len(items) == 1 else listed(items)
    return _VALUELESS.get(value.type, "")
