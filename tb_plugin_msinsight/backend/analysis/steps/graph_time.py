"""Operators' time laid on the nodes of a graph, where scopes or module paths match."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.steps.operators import grouped, leading, steps_covered
from tb_plugin_msinsight.model.graph import Graph, Phase, Role
from tb_plugin_msinsight.model.profile import Profile

WHOLE_MODULE = ""


def node_times(graph: Graph, profile: Profile) -> NDArray[np.float64]:
    """Self time in a step, or in the capture if it has no steps, for each of `graph.nodes`.

    Compilation renumbers operators, so a node is found by its scope and type. Time of a type that
    the module lacks goes to the module's own operators. Nodes that match alike get equal shares.
    """
    places = node_places(graph)
    times = np.zeros(len(graph.nodes))
    for each in grouped(leading(profile.operators), "scope", "type"):
        nodes = places.get((each.scope, _plain(each.type))) or places.get(
            (each.scope, WHOLE_MODULE)
        )
        if nodes and each.scope:
            times[nodes] += each.self_us / len(nodes)
    return times / (steps_covered(profile) or 1)


def node_places(graph: Graph) -> dict[tuple[str, str], list[int]]:
    """The operators by scope or dotted module path, and by type or else WHOLE_MODULE."""
    places = defaultdict(list)
    for index, node in enumerate(graph.nodes):
        if node.role is not Role.OPERATOR or node.plumbing:
            continue
        names = [level.name for level in node.module]
        # A dotted path may or may not start with the model itself.
        paths = {".".join(names), ".".join(names[1:])}
        scope = "/".join(node.scope)
        for path in {scope, *paths}:
            places[path, _plain(node.op)].append(index)
            if names and (path == scope or node.phase is Phase.FORWARD):
                places[path, WHOLE_MODULE].append(index)
    return places


def _plain(operator: str) -> str:
    """`aten::relu_`, `relu` and `ReLU` are one."""
    return operator.rpartition("::")[2].replace("_", "").casefold() or operator or "?"
