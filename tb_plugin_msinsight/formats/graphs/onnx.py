"""ONNX models, with their subgraphs and functions."""

import re
from collections import ChainMap, Counter
from collections.abc import Iterable, Mapping
from typing import BinaryIO, NamedTuple

from tb_plugin_msinsight.formats.graphs import limits, phases
from tb_plugin_msinsight.formats.graphs.builder import FUNCTION, Builder, Function, Modules
from tb_plugin_msinsight.formats.graphs.onnx_messages import FILE, TYPE_NAMES, stored_tensor_text
from tb_plugin_msinsight.formats.graphs.values import LazyAttributes, listed, shape_of, text
from tb_plugin_msinsight.formats.protoschema import Message, decode_text
from tb_plugin_msinsight.model.graph import Graph, Input, Module, Node, Plumbing, Role, TensorType
from tb_plugin_msinsight.model.phrases import say

_NAMES, _CLASSES = b"pkg.torch.onnx.name_scopes", b"pkg.torch.onnx.class_hierarchy"
_QUOTED = re.compile(r"'([^']*)'")
_STATISTICS = slice(3, 5)
"""BatchNormalization's inputs that are not trained."""
_NO_SHAPES = say(
    "The file stores no shapes between its operators. Add them with "
    "onnx.shape_inference.infer_shapes_path."
)

check = FILE.check


class _Body(NamedTuple):
    """A graph or a function that is being read."""

    within: Modules
    keys: ChainMap[bytes, str]
    """The builder's key for each name in sight. Subgraphs may repeat each other's names."""
    types: Mapping[bytes, TensorType]

    def key(self, name: bytes) -> str:
        return self.keys.get(name) or decode_text(name)


def read(file: BinaryIO) -> Graph:
    model = FILE.read(file)
    reader = _Reader(model.functions)
    reader.add_graph(model.graph, (), ChainMap())
    for stored in model.functions:
        reader.add_function(stored)
    reader.builder.link()
    graph = reader.builder.graph(decode_text(model.graph.name), "ONNX")
    graph.node_count, graph.op_counts = reader.op_counts.total(), reader.op_counts
    if len(model.graph.node) > 1 and not model.graph.value_info:
        graph.notes += (_NO_SHAPES,)
    for node in graph.nodes:
        for given in node.inputs[_STATISTICS] if node.op == "BatchNormalization" else ():
            graph.nodes[given.node].trainable = False
    phases.settle(graph.nodes)
    return graph


class _Reader:
    def __init__(self, functions: Iterable[Message]) -> None:
        self.builder = Builder()
        self.op_counts: Counter[str] = Counter()
        self._functions = {(f.domain, f.name, f.overload): Function() for f in functions}
        self._places: dict[object, tuple[tuple[str, ...], Modules]] = {}
        self._bodies = 0

    def add_graph(self, stored: Message, within: Modules, outer: ChainMap[bytes, str]) -> Function:
        weights = {tensor.name: _tensor_type(tensor, tensor) for tensor in stored.initializer}
        weights |= {t.values.name: _tensor_type(t.values, t) for t in stored.sparse_initializer}
        inputs = [info.name for info in stored.input if info.name not in weights]
        types = _types([*stored.input, *stored.output, *stored.value_info])
        body = _Body(within, outer.new_child(self._keys(stored.node, [*weights, *inputs])), types)
        for name, tensor in weights.items():
            node = Node(decode_text(name), "Initializer", Role.PARAMETER, outputs=(tensor,))
            self.builder.add(node, body.key(name))
        return self._add_body(body, inputs, stored.node, [info.name for info in stored.output])

    def add_function(self, stored: Message) -> None:
        within = (Module(decode_text(stored.name), FUNCTION),)
        keys = ChainMap(self._keys(stored.node, stored.input))
        body = _Body(within, keys, _types(stored.value_info))
        found = self._add_body(body, stored.input, stored.node, stored.output)
        function = self._functions[stored.domain, stored.name, stored.overload]
        function.arguments, function.results = found.arguments, found.results

    def _keys(self, nodes: Message, others: Iterable[bytes]) -> dict[bytes, str]:
        limits.check_nodes(len(nodes))
        self._bodies += 1
        names = [*others, *(name for node in nodes for name in node.output)]
        return {name: f"{self._bodies}\0{decode_text(name)}" for name in names}

    def _add_body(
        self, body: _Body, inputs: Iterable[bytes], nodes: Message, outputs: Iterable[bytes]
    ) -> Function:
        function = Function(results=[body.key(name) for name in outputs])
        scope = tuple(level.name for level in body.within)
        op = "Argument" if scope else "Input"
        for name in inputs:
            node = Node("/".join([*scope, decode_text(name)]), op, Role.INPUT, scope, body.within)
            node.outputs = (body.types.get(name, TensorType()),)
            function.arguments.append(self.builder.add(node, body.key(name)))
        for stored in nodes:
            self._add_node(stored, body)
        return function

    def _add_node(self, stored: Message, body: _Body) -> None:
        op, outputs = decode_text(stored.op_type), stored.output[:]
        self.op_counts[op] += 1
        name = decode_text(stored.name or next(iter(outputs), b"")) or op
        node = Node(name, op, Role.OPERATOR, *self._place(stored, body.within))
        node.outputs = tuple([body.types.get(output, TensorType()) for output in outputs])
        node.attributes = LazyAttributes(_attributes, stored)
        if op == "Constant":
            node.role = Role.CONSTANT
            values = (each.t for each in stored.attribute if each.HasField("t"))
            node.outputs = tuple(_tensor_type(value, value) for value in values) or node.outputs
        elif op == "Identity":
            node.plumbing = Plumbing.FIRST
        index = self.builder.add(node, None, [body.key(each) for each in stored.input if each])
        for number, output in enumerate(outputs):
            if output:
                self.builder.define(body.key(output), Input(index, number))
        if function := self._functions.get((stored.domain, stored.op_type, stored.overload)):
            self.builder.call(index, function)
        for attribute in stored.attribute:
            for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                label = f"{name.rpartition('/')[2]}.{decode_text(attribute.name)}"
                inner = self.add_graph(graph, (*node.module, Module(label, FUNCTION)), body.keys)
                self._call_subgraph(index, inner, stored.input)

    def _call_subgraph(self, caller: int, inner: Function, given: Iterable[bytes]) -> None:
        """An input that was left out, such as a loop's trip count, feeds no argument."""
        pairs = zip(inner.arguments, given, strict=False)
        self.builder.call(caller, Function([each for each, name in pairs if name], inner.results))

    def _place(self, stored: Message, within: Modules) -> tuple[tuple[str, ...], Modules]:
        hints = {each.key: each.value for each in stored.metadata_props}
        key = within, stored.name.rpartition(b"/")[0], hints.get(_NAMES), hints.get(_CLASSES)
        if key not in self._places:
            _, path, names, classes = key
            scope = [part for part in decode_text(path).split("/") if part]
            kinds: list[str] = []
            if names:
                # Both lists end with the operator itself.
                scope = _QUOTED.findall(decode_text(names))[:-1]
                kinds = _QUOTED.findall(decode_text(classes or b""))
            modules = _modules(scope, kinds)
            outer = tuple(level.name for level in within)
            self._places[key] = (*outer, *filter(None, scope)), (*within, *modules)
        return self._places[key]


def _modules(scope: list[str], classes: list[str]) -> list[Module]:
    """PyTorch's exporters repeat a module's name in its children's: `features/features.0`."""
    modules = []
    for depth, part in enumerate(scope):
        kind = classes[depth].rpartition(".")[2] if depth < len(classes) else ""
        name = part.removeprefix(f"{scope[depth - 1]}.") if depth else part
        modules.append(Module(name or kind, kind))
    return [module for module in modules if module.name]


def _types(infos: Iterable[Message]) -> dict[bytes, TensorType]:
    types = {}
    for info in infos:
        tensor = info.type.tensor_type
        sizes = (dim.dim_value if dim.HasField("dim_value") else -1 for dim in tensor.shape.dim)
        shape = shape_of(sizes) if tensor.HasField("shape") else None
        types[info.name] = TensorType(TYPE_NAMES.get(tensor.elem_type, ""), shape)
    return types


def _tensor_type(values: Message, shaped: Message) -> TensorType:
    return TensorType(TYPE_NAMES.get(values.data_type, ""), shape_of(shaped.dims))


def _attributes(node: Message) -> dict[str, str]:
    texts = {decode_text(each.name): _value_text(each) for each in node.attribute}
    if node.op_type == b"Constant":
        return {"value": next(iter(texts.values()), "")}
    return dict(sorted(texts.items()))


def _value_text(attribute: Message) -> str:
    for field, content in attribute.ListFields():
        if field.name == "t":
            return stored_tensor_text(_tensor_type(content, content), content)
        if field.name in ("g", "graphs"):
            return "subgraph"
        if field.name != "name":
            return listed(content) if len(field.name) > 1 else text(content)
    return ""
