"""GraphDef, as TensorFlow, PyTorch, tensorboardX and Insight's collector write it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tb_plugin_msinsight.formats.graphs import limits, phases, tensorflow, torchscript
from tb_plugin_msinsight.formats.graphs.builder import FUNCTION, NO_BODY, Builder, Function
from tb_plugin_msinsight.formats.graphs.graphdef_attributes import AttributeReader, Facts, type_name
from tb_plugin_msinsight.formats.graphs.graphdef_messages import GRAPH
from tb_plugin_msinsight.formats.protoschema import Message, decode_text
from tb_plugin_msinsight.model.graph import Graph, Input, Module, Node, Phase, Role, TensorType

_SEPARATOR = "\0"
"""Between a function's name and a name inside it."""
_BRANCHES = ("then_branch", "else_branch", "branches")
"""Attributes naming functions that do not take their caller's first input."""


class _Call(NamedTuple):
    caller: int
    functions: Mapping[str, tuple[str, ...]]


def decode(content: bytes) -> Graph:
    return build(GRAPH.parse(content))


def build(stored: Message) -> Graph:
    functions = stored.library.function
    limits.check_nodes(len(stored.node) + sum(len(each.node_def) for each in functions))
    reader = _Reader()
    reader.add_nodes(stored.node)
    bodies = {decode_text(each.signature.name): reader.add_function(each) for each in functions}
    return reader.finish(bodies)


class _Reader:
    def __init__(self) -> None:
        self._builder = Builder()
        self._attributes = AttributeReader()
        self._calls: list[_Call] = []
        self._op_counts: Counter[str] = Counter()

    def add_nodes(self, nodes: Iterable[Message], function: str = "") -> None:
        """Runs once per node of a large graph, so all that nodes can share is looked up."""
        prefix = function and function + _SEPARATOR
        within = (Module(tensorflow.function_label(function), FUNCTION),) if function else ()
        add, facts_of = self._builder.add, self._attributes.facts
        places: dict[str, tensorflow.Place] = {}
        kinds: dict[bytes, tensorflow.Operator] = {}
        ops = []
        for stored in nodes:
            name, raw_op = decode_text(stored.name), stored.op
            kind = kinds.get(raw_op) or kinds.setdefault(raw_op, tensorflow.operator(raw_op))
            path = name.rpartition("/")[0]
            place = places.get(path) or places.setdefault(path, tensorflow.place(path, within))
            facts = facts_of(tuple(stored.attr[:]), stored.device)
            node = Node(
                f"{function}/{name}" if function else name,
                kind.op,
                kind.role,
                place.scope,
                place.module,
                (),
                facts.outputs,
                facts.attributes,
                kind.phase or place.phase,
                kind.plumbing,
            )
            sources = list(map(decode_text, stored.input[:]))
            if prefix:
                sources = [prefix + source for source in sources]
            if kind.special:
                sources = _adapt(node, facts, sources)
            index = add(node, prefix + name, sources)
            if facts.functions:
                self._calls.append(_Call(index, facts.functions))
            ops.append(kind.op)
        self._op_counts.update(ops)

    def add_function(self, stored: Message) -> Function:
        name, function = decode_text(stored.signature.name), Function()
        module = (Module(tensorflow.function_label(name), FUNCTION),)
        for argument in stored.signature.input_arg:
            own, outputs = decode_text(argument.name), (TensorType(type_name(argument.type)),)
            node = Node(f"{name}/{own}", "Argument", Role.INPUT, (module[0].name,), module)
            node.outputs = outputs
            function.arguments.append(self._builder.add(node, name + _SEPARATOR + own))
        self.add_nodes(stored.node_def, name)
        results = {result.key: decode_text(result.value) for result in stored.ret}
        wanted = (output.name for output in stored.signature.output_arg)
        function.results = [name + _SEPARATOR + results[key] for key in wanted if key in results]
        return function

    def finish(self, bodies: Mapping[str, Function]) -> Graph:
        builder = self._builder
        for caller, functions in self._calls:
            for attribute, names in functions.items():
                for name in names:
                    if name in bodies:
                        builder.call(caller, bodies[name], int(attribute in _BRANCHES))
                    else:
                        builder.nodes[caller].note = NO_BODY
        builder.link(self._interpret)
        traced = any(op.startswith(("aten::", "prim::")) for op in self._op_counts)
        graph = builder.graph("graph", "PyTorch trace" if traced else "GraphDef")
        graph.node_count, graph.op_counts = self._op_counts.total(), self._op_counts
        if traced and graph.parameter_count:
            graph.notes += (torchscript.NO_SHAPES,)
        tensorflow.finish(graph.nodes)
        phases.settle(graph.nodes)
        return graph

    def _interpret(self, key: str) -> Input:
        """`^node`, `node:1` or, inside a function, `node:output:1`."""
        function, separator, given = key.rpartition(_SEPARATOR)
        name, output = given.removeprefix("^"), 0
        prefix, known = function + separator, self._builder.values
        head, colon, number = name.rpartition(":")
        is_number = number.isascii() and number.isdigit() and len(number) < 10
        if prefix + name not in known and colon and is_number:
            name, output = head.partition(":")[0] if function else head, int(number)
        found = known.get(prefix + name) or self._builder.missing(prefix + name, name)
        return Input(found.node, output, given.startswith("^"))


def _adapt(node: Node, facts: Facts, sources: list[str]) -> list[str]:
    """For the operators whose meaning depends on their attributes. Returns the true inputs."""
    if node.op in torchscript.SPECIAL:
        return torchscript.adapt(node, sources)
    if node.op in ("Parameter", "Buffer"):
        node.name = facts.attributes.get(node.op.lower(), node.name)
        node.trainable = node.op == "Parameter" and facts.attributes.get("trainable") != "False"
    elif node.op in ("Input", "Output"):
        node.module = ()
    elif node.output().dtype == "resource":
        # A tf.function is handed its variables as placeholders.
        node.role, node.phase = Role.PARAMETER, Phase.FORWARD
    return sources
