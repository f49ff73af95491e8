"""Which nodes are drawn, and what feeds each of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tb_plugin_msinsight.model.graph import Graph, Input, Node, Phase, Plumbing, Role


@dataclass(frozen=True, eq=False)
class Wiring:
    """Lists are indexed by position in the graph."""

    order: list[int]
    """The drawn nodes, each after what feeds it, as far as cycles allow."""
    inputs: Sequence[tuple[Input, ...]]
    """With bookkeeping bridged, if it is hidden. They include parameters and constants."""
    owners: dict[int, int]
    """For each hidden parameter and constant, its first user, in the forward pass if any is."""


def as_stored(graph: Graph) -> Wiring:
    inputs = [node.inputs for node in graph.nodes]
    return Wiring(flow_order(range(len(inputs)), inputs), inputs, {})


def simplified(graph: Graph) -> Wiring:
    """Hides bookkeeping, constants and parameters; a parameter that nothing uses stays."""
    nodes = graph.nodes
    inputs = _bridged(nodes)
    drawn = [
        index
        for index, node in enumerate(nodes)
        if node.plumbing is None and node.role not in (Role.PARAMETER, Role.CONSTANT)
    ]
    order = flow_order(drawn, inputs)
    owners: dict[int, int] = {}
    for index in sorted(order, key=lambda i: nodes[i].phase is not Phase.FORWARD):
        for source, _, _ in inputs[index]:
            if nodes[source].role in (Role.PARAMETER, Role.CONSTANT):
                owners.setdefault(source, index)
    unused = [i for i, node in enumerate(nodes) if node.role is Role.PARAMETER and i not in owners]
    return Wiring([*order, *unused], inputs, owners) if order else as_stored(graph)


def flow_order(members: Iterable[int], inputs: Sequence[tuple[Input, ...]]) -> list[int]:
    """The members in their own order, except that inputs move ahead of their users."""
    waiting = dict.fromkeys(members)
    order = []
    for first in list(waiting):
        stack = [first]
        while stack:
            index = stack.pop()
            if index < 0:
                order.append(~index)
            elif index in waiting:
                del waiting[index]
                stack.append(~index)
                stack += [s for s, _, _ in reversed(inputs[index]) if s in waiting]
    return order


def _bridged(nodes: Sequence[Node]) -> list[tuple[Input, ...]]:
    """Each node's inputs, with bookkeeping replaced by what it passes on."""
    hidden = [index for index, node in enumerate(nodes) if node.plumbing is not None]
    # A value is one output, or a tuple of values. Bookkeeping that feeds itself passes on nothing.
    passed: dict[int, _Value] = dict.fromkeys(hidden, ())
    for index in flow_order(hidden, [node.inputs for node in nodes]):
        node = nodes[index]
        given = [passed.get(i.node, i) for i in node.inputs if not i.control]
        if node.plumbing is Plumbing.PACK:
            passed[index] = tuple(given)
        elif given and node.plumbing is Plumbing.FIRST:
            passed[index] = given[0]
        elif given and node.plumbing is Plumbing.PICK:
            passed[index] = _element(given[0], node.pick)

    def bridge(node: Node) -> tuple[Input, ...]:
        if not any(given.control or given.node in passed for given in node.inputs):
            return node.inputs
        return _flattened([passed.get(i.node, i) for i in node.inputs if not i.control])

    return [bridge(node) for node in nodes]


_Value = Input | tuple["_Value", ...]


def _element(value: _Value, index: int) -> _Value:
    if isinstance(value, Input):
        return Input(value.node, max(index, 0))
    return value[index] if -len(value) <= index < len(value) else value


def _flattened(values: list[_Value]) -> tuple[Input, ...]:
    found, seen = [], set()
    stack = values[::-1]
    while stack:
        value = stack.pop()
        if isinstance(value, Input):
            found.append(value)
        elif id(value) not in seen:
            seen.add(id(value))
            stack += reversed(value)
    return tuple(found)
