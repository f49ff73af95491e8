"""What the page needs to draw one open scope: its children, and the edges between them."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing, Item, item_id
from tb_plugin_msinsight.backend.analysis.graph.nesting import Group
from tb_plugin_msinsight.model.graph import Node, Role

_ATTACHED = 6
"""How many of an operator's parameters are named on it."""


@dataclass(frozen=True)
class Scope:
    """The keys of items and edges are described in `frontend/api/graph.ts`."""

    id: str
    items: list[dict[str, Any]]
    edges: list[dict[str, Any]]


def describe_scope(drawing: Drawing, group: Group) -> Scope:
    children = group.children
    operators = drawing.sums(drawing.operators, children).tolist()
    parameters = drawing.sums(drawing.parameters, children).tolist()
    repeats = _repeats(drawing, children)
    items = [
        {
            **_describe(drawing, child),
            "operators": int(operators[place]),
            "parameters": int(parameters[place]),
            "repeat": repeats.get(child, 1) if isinstance(child, Group) else 1,
        }
        for place, child in enumerate(children)
    ]
    return Scope(item_id(group), items, _edges(drawing, group))


def label(drawing: Drawing, item: Item) -> dict[str, Any]:
    """Enough to name an item in a list or a breadcrumb."""
    name, kind = drawing.title(item)
    shown_as = item.kind if isinstance(item, Group) else drawing.graph.nodes[item].role.value
    return {"id": item_id(item), "kind": shown_as, "label": name, "type": kind}


def _describe(drawing: Drawing, item: Item) -> dict[str, Any]:
    nodes = drawing.graph.nodes
    last = nodes[drawing.leaves[drawing.span(item)[1] - 1]]
    has_output = not isinstance(item, Group) or item.kind == "scope"
    described = {
        **label(drawing, item),
        "call": drawing.call(item),
        "shape": last.output().shape_text if has_output else "",
        "dtype": last.output().dtype if has_output else "",
    }
    if isinstance(item, Group):
        repeats = _repeats(drawing, item.children)
        block = max(repeats, key=repeats.__getitem__, default=None)
        holds = block and {"type": block.type or block.label, "count": repeats[block]}
        return {**described, "children": len(item.children), "holds": holds}
    hidden = [s for s, _, _ in drawing.wiring.inputs[item] if s in drawing.wiring.owners]
    attached = [
        {
            "id": item_id(index),
            "label": nodes[index].name,
            "shape": nodes[index].output().shape_text,
        }
        for index in dict.fromkeys(hidden)
        if nodes[index].role is Role.PARAMETER
    ]
    return {**described, "attached": attached[:_ATTACHED], "note": last.note}


def _repeats(drawing: Drawing, siblings: list[Item]) -> dict[Group, int]:
    """For each block that has twins among its siblings, how many of them there are.

    Twins have the same operators in the same order, on parameters of the same shapes.
    """
    blocks = [item for item in siblings if isinstance(item, Group) and item.kind == "scope"]
    sizes = Counter(block.stop - block.start for block in blocks)
    signatures = {
        block: drawing.signatures[block.start : block.stop].tobytes()
        for block in blocks
        if sizes[block.stop - block.start] > 1 and not block.call
    }
    counts = Counter(signatures.values())
    return {block: counts[key] for block, key in signatures.items() if counts[key] > 1}


def _edges(drawing: Drawing, group: Group) -> list[dict[str, Any]]:
    """One for each pair of children, however many edges run between the nodes inside them."""
    children = group.children
    starts = np.array([drawing.span(child)[0] for child in children], np.intp)
    ends = drawing.places[drawing.edges[:, [0, 3]]]
    inside = ((ends >= group.start) & (ends < group.stop)).all(axis=1)
    pairs = starts.searchsorted(ends[inside], side="right") - 1
    crossing = pairs[:, 0] != pairs[:, 1]
    tensors: dict[tuple[int, int], dict[tuple[int, int], None]] = {}
    rows = zip(pairs[crossing].tolist(), drawing.edges[inside][crossing].tolist(), strict=True)
    for (tail, head), (source, output, control, _) in rows:
        carried = tensors.setdefault((tail, head), {})
        if not control:
            carried[source, output] = None
    return [
        {
            "from": item_id(children[tail]),
            "to": item_id(children[head]),
            "tensors": len(carried),
            "shape": _only_shape(drawing.graph.nodes, list(carried)),
        }
        for (tail, head), carried in tensors.items()
    ]


def _only_shape(nodes: list[Node], tensors: list[tuple[int, int]]) -> str:
    return nodes[tensors[0][0]].output(tensors[0][1]).shape_text if len(tensors) == 1 else ""
