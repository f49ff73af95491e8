"""Sorts the drawn nodes into a tree of groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tb_plugin_msinsight.backend.analysis.graph.wiring import Wiring
from tb_plugin_msinsight.model.graph import Graph, Module, Node, Phase, Role

MAX_CHILDREN = 500
"""A group with more is split into pages."""
PAGE_SIZE = 200
_LOOSE_NODES = 12
"""More parameters or constants than this outside any scope get a group of their own."""
_CALL_SEARCH_BUDGET = 200_000

GroupKind = Literal["scope", "page", "phase", "role"]


@dataclass(eq=False, slots=True)
class Group:
    label: str
    """For a phase or a role, its value; for a page, a range such as `201–400`."""
    kind: GroupKind = "scope"
    type: str = ""
    children: list["Group | int"] = field(default_factory=list)
    """Groups and positions of nodes, in the order of flow."""
    call: int = 0
    """Which use of a shared module this is, from 1; 0 if it has only one."""
    parent: "Group | None" = None
    number: int = 0
    start: int = 0
    stop: int = 0
    """Its nodes at any depth are `Drawing.leaves[start:stop]`."""


_Level = tuple[str, str] | tuple[str, str, GroupKind]
"""A group's label and type, and its kind unless it is a scope."""


def nest(graph: Graph, wiring: Wiring, simplify: bool) -> tuple[Group, dict[int, Group]]:
    """The root; and, for each node that was all of a module, the group that it stands for."""
    nodes = graph.nodes
    paths = _paths(nodes, wiring.order, simplify)
    root = Group(graph.name)
    modules: dict[int, Group] = {}
    pending = [(root, wiring.order, 0)]
    while pending:
        group, members, depth = pending.pop()
        inner, interrupted = _divide(group, members, paths, depth, {})
        if simplify and interrupted and (calls := _calls(nodes, wiring, members, paths, depth)):
            inner, _ = _divide(group, members, paths, depth, calls)
        lone = {}
        for child, held in inner:
            if simplify and len(held) == 1 and child.kind == "scope":
                below = [level[0] for level in paths[held[0]][depth:]]
                child.label, child.type = ".".join(below), paths[held[0]][-1][1]
                modules[held[0]], lone[child] = child, held[0]
            else:
                pending.append((child, held, depth + 1))
        if lone:
            group.children = [lone.get(c, c) if isinstance(c, Group) else c for c in group.children]
        group.children = _paged(group.children)
    return root, modules


def _divide(
    group: Group,
    members: list[int],
    paths: dict[int, Sequence[_Level]],
    depth: int,
    calls: dict[int, int],
) -> tuple[list[tuple[Group, list[int]]], bool]:
    """Sets the group's children. Returns the inner groups with their members, and whether the
    members of any are interrupted by others.
    """
    inner: dict[tuple[_Level, int], tuple[Group, list[int]]] = {}
    group.children = []
    interrupted = False
    previous: Sequence[_Level] | None = None
    held: list[int] = []
    for index in members:
        path = paths[index]
        if path is previous and not calls:
            held.append(index)
        elif len(path) == depth:
            group.children.append(index)
            previous = None
        else:
            key = path[depth], calls.get(index, 0)
            if key not in inner:
                label, module_type, *kind = path[depth]
                child = Group(label, kind[0] if kind else "scope", module_type, call=key[1])
                inner[key] = child, []
                group.children.append(child)
            elif previous is None or inner[key][1] is not held:
                interrupted = True
            previous, held = path, inner[key][1]
            held.append(index)
    return list(inner.values()), interrupted


def _paths(nodes: Sequence[Node], order: list[int], simplify: bool) -> dict[int, Sequence[_Level]]:
    known: dict[object, Sequence[_Level]] = {}
    paths = {}
    loose: dict[Role, list[int]] = {Role.PARAMETER: [], Role.CONSTANT: []}
    for index in order:
        node = nodes[index]
        key = (node.phase, node.module) if simplify else node.scope
        if key not in known:
            known[key] = _module_path(node) if simplify else [Module(name) for name in node.scope]
        paths[index] = known[key]
        if not paths[index] and node.role in loose:
            loose[node.role].append(index)
    for role, members in loose.items():
        if len(members) > _LOOSE_NODES:
            paths.update(dict.fromkeys(members, ((role.value, "", "role"),)))
    return paths


def _module_path(node: Node) -> Sequence[_Level]:
    if node.phase is Phase.FORWARD:
        return node.module
    return [(node.phase.value, "", "phase"), *node.module]


def _calls(
    nodes: Sequence[Node],
    wiring: Wiring,
    members: list[int],
    paths: dict[int, Sequence[_Level]],
    depth: int,
) -> dict[int, int]:
    """Tells apart the uses of a module that is called several times, such as one shared ReLU.

    Drawn as one box it would make the forward pass a cycle. A new use begins where the flow
    has left the module and comes back.
    """
    levels = {
        index: paths[index][depth] if len(paths[index]) > depth else None
        for index in members
        if nodes[index].phase is Phase.FORWARD
    }
    # Only a module whose nodes are interrupted by others can be left and entered again.
    spans: dict[_Level, list[int]] = {}
    for place, level in enumerate(levels.values()):
        if level is not None:
            spans.setdefault(level, []).append(place)
    sequence = list(levels)
    calls = {}
    budget = _CALL_SEARCH_BUDGET + len(sequence)
    for level, places in spans.items():
        between = places[-1] + 1 - places[0]
        if between == len(places) or between > budget:
            continue
        budget -= between
        exits: dict[int, int] = {}
        for index in sequence[places[0] : places[-1] + 1]:
            outside = levels[index] != level
            sources = (source for source, _, _ in wiring.inputs[index] if source in exits)
            counts = [exits[s] + (outside and levels[s] == level) for s in sources]
            if counts or not outside:
                exits[index] = max(counts, default=0)
        found = {sequence[place]: exits[sequence[place]] + 1 for place in places}
        if len(set(found.values())) > 1:
            calls.update(found)
    return calls


def _paged(children: list[Group | int]) -> list[Group | int]:
    total, each = len(children), 1
    while len(children) > (MAX_CHILDREN if each == 1 else PAGE_SIZE):
        children = [
            Group(
                f"{start * each + 1:,}–{min((start + PAGE_SIZE) * each, total):,}",
                "page",
                children=children[start : start + PAGE_SIZE],
            )
            for start in range(0, len(children), PAGE_SIZE)
        ]
        each *= PAGE_SIZE
    return children
