"""A graph made ready to draw: a tree of groups in which any number per node can be summed."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.graph import wiring
from tb_plugin_msinsight.backend.analysis.graph.nesting import Group, nest
from tb_plugin_msinsight.model import NotFoundError
from tb_plugin_msinsight.model.graph import Graph, Module, Phase, Role
from tb_plugin_msinsight.model.phrases import say

Item = Group | int
"""A group, or a node by its position in the graph."""

_ENOUGH_TO_SEE = 6
"""The first picture opens scopes until it shows this many parts of the forward pass."""


class Drawing:
    """An item's id is `s<number>` for a group and `n<position>` for a node.

    A node's id is the same in the simplified and the stored drawing.
    """

    def __init__(self, graph: Graph, simplify: bool = True) -> None:
        self.graph = graph
        self.simplified = simplify
        self.wiring = wiring.simplified(graph) if simplify else wiring.as_stored(graph)
        self.root, self._modules = nest(graph, self.wiring, simplify)
        self.groups: list[Group] = []
        self.parents: dict[int, Group] = {}
        """Of each drawn node."""
        self._number()
        self.leaves = np.fromiter(self.parents, np.intp, len(self.parents))
        """The drawn nodes, depth first."""
        self.places = np.full(len(graph.nodes), -1, np.intp)
        """Each node's place in `leaves`: its owner's if it has one, and -1 if it has none."""
        self.places[self.leaves] = np.arange(len(self.leaves))
        owners = self.wiring.owners
        self.places[list(owners)] = self.places[list(owners.values())]

    def _number(self) -> None:
        # Not recursive: scopes can be hundreds deep.
        self.groups.append(self.root)
        stack = [(self.root, iter(self.root.children))]
        while stack:
            group, rest = stack[-1]
            for child in rest:
                if isinstance(child, int):
                    self.parents[child] = group
                    continue
                child.parent, child.number, child.start = group, len(self.groups), len(self.parents)
                self.groups.append(child)
                stack.append((child, iter(child.children)))
                break
            else:
                group.stop = len(self.parents)
                stack.pop()

    def find(self, item_id: str) -> Item:
        kind, digits = item_id[:1], item_id[1:]
        if digits.isdecimal() and len(digits) < 10:
            if kind == "s" and int(digits) < len(self.groups):
                return self.groups[int(digits)]
            if kind == "n" and int(digits) < len(self.graph.nodes):
                return int(digits)
        raise NotFoundError(
            say("The graph has no scope or node {item_id!r}; it may have changed.", item_id=item_id)
        )

    def drawn_as(self, item: Item) -> Item | None:
        """The item itself, or the operator that a hidden parameter or constant belongs to."""
        if isinstance(item, Group):
            return item
        return self.leaves.item(self.places[item]) if self.places[item] >= 0 else None

    def ancestors(self, item: Item) -> list[Group]:
        """The groups around a drawn item, from the root inwards."""
        found = []
        group = item.parent if isinstance(item, Group) else self.parents[item]
        while group is not None:
            found.append(group)
            group = group.parent
        return found[::-1]

    def span(self, item: Item) -> tuple[int, int]:
        """Where a drawn item lies in `leaves`."""
        if isinstance(item, Group):
            return item.start, item.stop
        return self.places.item(item), self.places.item(item) + 1

    def title(self, item: Item) -> Module:
        """An item's short label and type. An operator that is all of a module has its name."""
        if isinstance(item, Group):
            return Module(item.label, item.type)
        node = self.graph.nodes[item]
        if item in self._modules:
            return Module(self._modules[item].label, self._modules[item].type or node.op)
        name = node.name
        if node.role is Role.OPERATOR and self.simplified and "::" in node.op:
            name = node.op.rpartition("::")[2]  # A PyTorch trace only numbers its operators.
        elif node.scope or node.role is Role.OPERATOR:
            name = name.rpartition("/")[2]
        return Module(name or node.op, node.op)

    def call(self, item: Item) -> int:
        group = item if isinstance(item, Group) else self._modules.get(item)
        return group.call if group else 0

    def sums(self, values: NDArray[np.float64], items: list[Item]) -> NDArray[np.float64]:
        """Adds up a number for each node of the graph over each of these drawn items."""
        counted = self.places >= 0
        by_leaf = np.bincount(self.places[counted], values[counted], len(self.leaves))
        return np.array([by_leaf[slice(*self.span(item))].sum() for item in items])

    def walk(self) -> Iterator[Item]:
        """Every drawn item but the root, each group before its children."""
        stack = self.root.children[::-1]
        while stack:
            item = stack.pop()
            yield item
            if isinstance(item, Group):
                stack += reversed(item.children)

    @cached_property
    def operators(self) -> NDArray[np.float64]:
        """1 for each node that is an operator."""
        return np.array([node.role is Role.OPERATOR for node in self.graph.nodes], np.float64)

    @cached_property
    def parameters(self) -> NDArray[np.float64]:
        """How many trainable values each node holds."""
        counts = np.zeros(len(self.graph.nodes))
        for index, node in enumerate(self.graph.nodes):
            if node.role is Role.PARAMETER and node.trainable:
                counts[index] = node.output().size or 0
        return counts

    @cached_property
    def signatures(self) -> NDArray[np.int64]:
        """For each of `leaves`, a hash of its operator and of its parameters' types."""
        nodes, inputs = self.graph.nodes, self.wiring.inputs
        weights = {i: node.outputs for i, node in enumerate(nodes) if node.role is Role.PARAMETER}
        hashes = [
            hash((nodes[index].op, *[weights[s] for s, _, _ in inputs[index] if s in weights]))
            for index in self.parents
        ]
        return np.array(hashes, np.int64)

    @cached_property
    def edges(self) -> NDArray[np.intp]:
        """A row for each edge between drawn nodes: source, its output, whether control, target."""
        drawn = self.parents
        flat = [
            number
            for target in drawn
            for source, output, control in self.wiring.inputs[target]
            if source in drawn
            for number in (source, output, control, target)
        ]
        return np.array(flat, np.intp).reshape(-1, 4)

    def first_open(self) -> list[Group]:
        """The scopes to open, outermost first, so that the first picture shows the model."""
        opened: list[Group] = []
        shown = self._forward(self.root)
        while len(shown) < _ENOUGH_TO_SEE:
            scopes = [item for item in shown if isinstance(item, Group) and item.kind == "scope"]
            largest = max(scopes, key=lambda group: group.stop - group.start, default=None)
            if largest is None or (len(shown) > 1 and len(largest.children) > 60):
                break
            opened.append(largest)
            shown = [item for item in shown if item is not largest] + self._forward(largest)
        return opened

    def _forward(self, group: Group) -> list[Item]:
        def counts(item: Item) -> bool:
            if isinstance(item, Group):
                return item.kind in ("scope", "page")
            node = self.graph.nodes[item]
            return node.role is Role.OPERATOR and node.phase is Phase.FORWARD

        return list(filter(counts, group.children))


def item_id(item: Item) -> str:
    return f"s{item.number}" if isinstance(item, Group) else f"n{item}"
