"""Where a difference enters and which modules inherit it, laid on the nodes of a graph."""

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.precision.tree import CallTree
from tb_plugin_msinsight.backend.analysis.steps.graph_time import WHOLE_MODULE, node_places
from tb_plugin_msinsight.model.graph import Graph

MARKS = ("agrees", "inherited", "origin", "first")
"""A node that earns several gets the last."""

_LEVELS = {"same": 0, "noise": 0, "inherited": 1, "origin": 2}
_FIRST = 3


def node_marks(graph: Graph, tree: CallTree) -> dict[str, NDArray[np.float64]]:
    """For each of MARKS, 1 for the nodes that have it. A module that was not dumped has none."""
    own = {path: nodes for (path, op), nodes in node_places(graph).items() if op == WHOLE_MODULE}
    own.pop("", None)
    inside: dict[str, list[int]] = {}
    for path, nodes in own.items():
        while path := path.rpartition(".")[0]:
            inside.setdefault(path, []).extend(nodes)

    marks = np.full(len(graph.nodes), -1)
    for names, level in _module_levels(tree).items():
        # A wrapper, such as that for data parallelism, puts one more name in front.
        paths = [*names, *(name.partition(".")[2] for name in names)]
        found = next((own[path] for path in paths if path in own), [])
        if not found and level >= _LEVELS["origin"]:
            found = _nearby(names, own, inside)
        marks[found] = np.maximum(marks[found], level)
    return {name: (marks == level).astype(np.float64) for level, name in enumerate(MARKS)}


def _nearby(
    names: tuple[str, ...], own: dict[str, list[int]], inside: dict[str, list[int]]
) -> list[int]:
    """An origin without operators of its own shows on the modules inside it, or the one around."""
    for name in names:
        if name in inside:
            return inside[name]
    for name in names:
        path = name
        while path := path.rpartition(".")[0]:
            if path in own:
                return own[path]
    return []


def _module_levels(tree: CallTree) -> dict[tuple[str, ...], int]:
    """By a module's paths in b and in a. A function's call counts for the module that made it."""
    pairs, first = tree.comparison.pairs, tree.comparison.first_index
    levels: dict[tuple[str, ...], int] = {}
    for index, pair in enumerate(pairs):
        level = _FIRST if index == first else _LEVELS.get(pair.status)
        module = index if tree.entries[index].is_module else tree.parents[index]
        if level is not None and module >= 0:
            names = tuple(entry.name for entry in (pairs[module].b, pairs[module].a) if entry)
            levels[names] = max(level, levels.get(names, 0))
    return levels
