"""Joins nodes that name each other into a graph, whatever is odd about the names."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tb_plugin_msinsight.formats.graphs import limits
from tb_plugin_msinsight.model.graph import Graph, Input, Module, Node, Plumbing, Role
from tb_plugin_msinsight.model.phrases import say

Modules = tuple[Module, ...]

FUNCTION = "function"
"""The kind of a module that is a function's body."""
NO_BODY = "no_body"


@dataclass
class Function:
    """A body that is drawn once, however often it is called."""

    arguments: list[int] = field(default_factory=list)
    """The positions of the nodes that stand for them."""
    results: list[str] = field(default_factory=list)


class Builder:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.values: dict[str, Input] = {}
        """What inputs can name."""
        self._sources: list[Sequence[str]] = []
        self._calls: list[tuple[int, Function, int]] = []
        self._repeated = 0

    def add(self, node: Node, key: str | None, sources: Sequence[str] = ()) -> int:
        """Adds a node that others know as `key`, and returns its position."""
        index = len(self.nodes)
        if index >= limits.MAX_NODES:
            limits.check_nodes(index + 1)
        self.nodes.append(node)
        self._sources.append(sources)
        if key is not None:
            self.define(key, Input(index))
        return index

    def define(self, key: str, value: Input) -> None:
        if self.values.setdefault(key, value) is not value:
            self._repeated += 1

    def call(self, caller: int, function: Function, first_argument: int = 0) -> None:
        """Has `link` pass the caller's inputs, from this one on, through the function."""
        self._calls.append((caller, function, first_argument))

    def link(self, interpret: Callable[[str], Input | None] = lambda _: None) -> None:
        """Looks up every input. `interpret` is asked about those that are no plain key."""
        known = self.values.get

        def other(key: str) -> Input:
            found = self.values[key] = interpret(key) or self.missing(key, key)
            return found

        for node, sources in zip(self.nodes, self._sources, strict=False):
            if sources:
                node.inputs = tuple([known(key) or other(key) for key in sources])
        given = {caller: self.nodes[caller].inputs for caller, _, _ in self._calls}
        for caller, function, first in self._calls:
            results = tuple(known(key) or other(key) for key in function.results)
            self._wire(self.nodes[caller], given[caller], function, first, results)

    def missing(self, key: str, name: str) -> Input:
        """A stand-in for what no node provides."""
        self.values[key] = Input(len(self.nodes))
        self.nodes.append(Node(name, role=Role.MISSING, note="missing"))
        return self.values[key]

    def graph(self, name: str, source: str) -> Graph:
        """Counts the nodes by their roles."""
        roles = Counter([node.role for node in self.nodes])
        ops = Counter([node.op for node in self.nodes if node.role is Role.OPERATOR])
        bodiless = sum([node.note == NO_BODY for node in self.nodes])
        facts = {
            say("Inputs that name no node in the file, drawn as missing"): roles[Role.MISSING],
            say("Nodes that repeat an earlier name, whose users go to the first"): self._repeated,
            say("Calls whose function the file does not hold"): bodiless,
        }
        notes = tuple(
            say("{fact}: {count:,}.", fact=fact, count=count)
            for fact, count in facts.items()
            if count
        )
        if not self.nodes:
            notes = (say("The graph has no nodes; record or export it again."),)
        counts = roles[Role.OPERATOR], roles[Role.PARAMETER], roles[Role.CONSTANT]
        return Graph(name, source, self.nodes, *counts, ops, notes)

    def _wire(
        self,
        caller: Node,
        given: tuple[Input, ...],
        function: Function,
        first: int,
        results: tuple[Input, ...],
    ) -> None:
        """Values flow from a function's first caller through its body and back to every caller.

        That caller's own edges from its arguments then only order it, so nothing is drawn twice.
        """
        inputs = list(caller.inputs)
        for place, position in zip(range(first, len(given)), function.arguments, strict=False):
            argument = self.nodes[position]
            if given[place].control:
                break
            if not argument.inputs:
                inputs[place] = given[place]._replace(control=True)
                argument.inputs, argument.plumbing = (given[place],), Plumbing.FIRST
        caller.inputs = (*inputs, *results)
