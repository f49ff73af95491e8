"""All that is known of one node or group. Keys are described in `frontend/api/graphInspect.ts`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing, Item
from tb_plugin_msinsight.backend.analysis.graph.nesting import Group
from tb_plugin_msinsight.backend.analysis.graph.scopes import label
from tb_plugin_msinsight.backend.analysis.graph.trace import (
    CONTROL,
    OUTPUT,
    SOURCE,
    TARGET,
    links,
    members,
)
from tb_plugin_msinsight.model.graph import Input, Phase, Role, TensorType

MAX_LISTED = 100
"""How many entries of each list are given, beside its length."""

_KINDS = r"(?:weights?|bias(?:es)?|grad(?:ient)?s?|param(?:eter)?s?|data|values?)"
_KIND_BEFORE = re.compile(rf"^{_KINDS}\.", re.IGNORECASE)
_KIND_AFTER = re.compile(r"[._](?:grad(?:ient)?s?|data|values?|histogram)$", re.IGNORECASE)


class HistogramTags:
    """Finds the tags under which a run keeps a parameter's histograms."""

    def __init__(self, tags: Iterable[str]) -> None:
        self._tags: dict[str, list[str]] = {}
        for tag in tags:
            name = _dotted(tag.removesuffix("/auto"))
            for key in {name, _KIND_BEFORE.sub("", name), _dotted(_KIND_AFTER.sub("", name))}:
                self._tags.setdefault(key, []).append(tag)

    def of(self, parameter: str) -> list[str]:
        return self._tags.get(_dotted(parameter), [])


def _dotted(name: str) -> str:
    return name.replace("/", ".").removesuffix(":0")


def mention(drawing: Drawing, item: Item) -> dict[str, Any]:
    """An item's label, and where to find it."""
    drawn = drawing.drawn_as(item)
    around = [] if drawn is None else drawing.ancestors(drawn)[1:]
    scope = [group.label for group in around if group.kind == "scope"]
    if isinstance(item, Group):
        phase = next((g.label for g in around if g.kind == "phase"), Phase.FORWARD.value)
    else:
        node = drawing.graph.nodes[item]
        phase = node.phase.value
        if drawn is None:
            scope = [level.name for level in node.module]
    return {
        **label(drawing, item),
        "scope": "/".join(scope),
        "phase": phase,
        "hidden": drawn is None,
    }


def describe_item(drawing: Drawing, item: Item, histograms: HistogramTags) -> dict[str, Any]:
    edges, inside = links(drawing), members(drawing, item)
    from_inside, to_inside = inside[edges[:, SOURCE]], inside[edges[:, TARGET]]
    leaving = edges[from_inside & ~to_inside if isinstance(item, Group) else from_inside]
    users = {row[TARGET]: Input(*row[:TARGET]) for row in leaving[::-1].tolist()}
    nodes = drawing.graph.nodes
    in_order = sorted(users, key=lambda i: (nodes[i].phase is not Phase.FORWARD, i))
    described = mention(drawing, item)
    described["users"] = {
        "total": len(users),
        "items": [_link(drawing, user, users[user], histograms) for user in in_order[:MAX_LISTED]],
    }
    if not isinstance(item, Group):
        return {**described, **_describe_node(drawing, item, histograms)}
    carried = leaving[leaving[:, CONTROL] == 0][:, [SOURCE, OUTPUT]].tolist()
    outputs = [
        nodes[source].output(output) for source, output in dict.fromkeys(map(tuple, carried))
    ]
    entering = [Input(*row) for row in edges[to_inside & ~from_inside, :TARGET].tolist()]
    return {
        **described,
        **_describe_group(drawing, item, list(dict.fromkeys(entering)), histograms),
        "name": "/".join(filter(None, (described["scope"], item.label))),
        "outputs": _tensors(outputs),
    }


def _describe_node(drawing: Drawing, index: int, histograms: HistogramTags) -> dict[str, Any]:
    nodes = drawing.graph.nodes
    node, inputs = nodes[index], drawing.wiring.inputs[index]
    sources = list(dict.fromkeys([index, *(given.node for given in inputs)]))
    held = [i for i in sources if nodes[i].role is Role.PARAMETER]
    is_parameter = node.role is Role.PARAMETER
    notes = {
        node.note: bool(node.note),
        "missing": node.role is Role.MISSING,
        "missing_input": any(nodes[i].role is Role.MISSING for i in sources[1:]),
        "not_trained": is_parameter and not node.trainable,
    }
    return {
        "name": node.name,
        "op": node.op,
        "module": ".".join(level.name for level in node.module),
        "attributes": sorted(node.attributes.items()),
        "inputs": _sources(drawing, inputs, histograms),
        "outputs": _tensors(node.outputs),
        "values": int(drawing.parameters[held].sum()),
        "histograms": histograms.of(node.name) if is_parameter else [],
        "notes": [note for note, applies in notes.items() if applies],
    }


def _describe_group(
    drawing: Drawing, group: Group, entering: list[Input], histograms: HistogramTags
) -> dict[str, Any]:
    nodes = drawing.graph.nodes
    held = [nodes[index] for index in drawing.leaves[group.start : group.stop].tolist()]
    placed = np.flatnonzero((drawing.places >= group.start) & (drawing.places < group.stop))
    near = dict.fromkeys([*(given.node for given in entering), *placed.tolist()])
    parameters = [index for index in near if nodes[index].role is Role.PARAMETER]
    inputs = [i for i in entering if nodes[i.node].role not in (Role.PARAMETER, Role.CONSTANT)]
    types = Counter(node.op for node in held if node.role is Role.OPERATOR)
    return {
        "operators": types.total(),
        "types": types.most_common(MAX_LISTED),
        "inputs": _sources(drawing, inputs, histograms),
        "parameters": _sources(drawing, [Input(index) for index in parameters], histograms),
        "values": int(drawing.parameters[placed].sum()),
        "notes": sorted({f"holds_{node.note}" for node in held if node.note}),
    }


def _sources(
    drawing: Drawing, inputs: Sequence[Input], histograms: HistogramTags
) -> dict[str, Any]:
    listed = [_link(drawing, given.node, given, histograms) for given in inputs[:MAX_LISTED]]
    return {"total": len(inputs), "items": listed}


def _link(drawing: Drawing, index: int, edge: Input, histograms: HistogramTags) -> dict[str, Any]:
    """A neighbour, and what passes along the edge that it shares with the item."""
    nodes = drawing.graph.nodes
    node = nodes[index]
    return {
        **mention(drawing, index),
        **_tensor(TensorType() if edge.control else nodes[edge.node].output(edge.output)),
        "control": bool(edge.control),
        "value": node.attributes.get("value", "") if node.role is Role.CONSTANT else "",
        "histograms": histograms.of(node.name) if node.role is Role.PARAMETER else [],
    }


def _tensors(tensors: Sequence[TensorType]) -> dict[str, Any]:
    return {"total": len(tensors), "items": list(map(_tensor, tensors[:MAX_LISTED]))}


def _tensor(tensor: TensorType) -> dict[str, str]:
    return {"shape": tensor.shape_text, "dtype": tensor.dtype}
