"""The forward pass as a table of the layers that its author named."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing, Item, item_id
from tb_plugin_msinsight.backend.analysis.graph.flops import forward_flops
from tb_plugin_msinsight.backend.analysis.graph.nesting import Group
from tb_plugin_msinsight.model.graph import Phase, Role

_EXITS = ("Output", "IO Node", "_Retval", "Return")
"""Operators that only mark a result."""


@dataclass(frozen=True, slots=True)
class Layer:
    id: str
    """In the simplified drawing."""
    node: str
    """The id of its last operator, which holds in the stored drawing too."""
    number: int
    name: str
    type: str
    shape: str
    size: int | None
    """Of its output."""
    parameters: int
    flops: int | None
    """None if nothing that it computes can be estimated."""
    unknown: int
    """How many of its operators `flops` leaves out."""


@dataclass(frozen=True)
class Totals:
    layers: int
    parameters: int
    flops: int | None
    unknown: int
    per_sample: bool
    """Whether a batch size is unknown, and was counted as one."""


def layer_table(drawing: Drawing) -> tuple[list[Layer], Totals]:
    """A layer is an innermost module, or an operator that is called outside those."""
    nodes, names = drawing.graph.nodes, Names(drawing)
    estimates = forward_flops(drawing)
    items = list(_layers(drawing))
    flops, unknown = np.nan_to_num(estimates), np.isnan(estimates).astype(np.float64)
    layers: list[Layer] = []
    columns = (_sums(drawing, values, items) for values in (drawing.parameters, flops, unknown))
    for item, parameters, cost, missing in zip(items, *columns, strict=True):
        last = drawing.leaves.item(drawing.span(item)[1] - 1)
        output = nodes[last].output()
        layer = Layer(
            id=item_id(item),
            node=item_id(last),
            number=len(layers) + 1,
            name=names.of(item),
            type=drawing.title(item).kind or _costliest(drawing, item, estimates),
            shape=output.shape_text,
            size=output.size,
            parameters=parameters,
            flops=_estimate(cost, missing),
            unknown=missing,
        )
        layers.append(layer)
    left_out = sum(layer.unknown for layer in layers)
    return layers, Totals(
        len(layers),
        int(drawing.parameters.sum()),
        _estimate(sum(layer.flops or 0 for layer in layers), left_out),
        left_out,
        per_sample=any(layer.shape.startswith("?") and layer.flops for layer in layers),
    )


class Names:
    """Names such as `layer1.0.conv2`, without the scopes that hold the whole model."""

    def __init__(self, drawing: Drawing) -> None:
        self._drawing = drawing
        wrappers = _wrappers(drawing)
        self._prefixes = dict.fromkeys([*wrappers, *_backbone(drawing, wrappers[-1])], "")
        for group in drawing.groups:
            if group.parent and group not in self._prefixes:
                own = "" if group.kind == "page" else f"{group.label}."
                self._prefixes[group] = self._prefixes[group.parent] + own

    def of(self, item: Item) -> str:
        drawing = self._drawing
        parent = item.parent if isinstance(item, Group) else drawing.parents[item]
        call = f" ({drawing.call(item)})" if drawing.call(item) else ""
        return f"{self._prefixes[parent or drawing.root]}{drawing.title(item).name}{call}"


def _parts(drawing: Drawing, group: Group) -> list[Item]:
    """The children that compute some of the forward pass."""

    def computes(item: Item) -> bool:
        if isinstance(item, Group):
            return item.kind in ("scope", "page")
        node = drawing.graph.nodes[item]
        return node.role is Role.OPERATOR and node.phase is Phase.FORWARD and node.op not in _EXITS

    return list(filter(computes, group.children))


def _wrappers(drawing: Drawing) -> list[Group]:
    """The root, and the scopes below it that each hold all of the forward pass."""
    found = [drawing.root]
    while len(parts := _parts(drawing, found[-1])) == 1 and isinstance(parts[0], Group):
        found.append(parts[0])
    return found


def _backbone(drawing: Drawing, top: Group) -> list[Group]:
    """The model beside its loss. It goes by its class, since the author gave it no name."""
    groups = (part for part in _parts(drawing, top) if isinstance(part, Group))
    unnamed = [group for group in groups if group.label == group.type]
    return unnamed if len(unnamed) == 1 else []


def _layers(drawing: Drawing) -> Iterator[Item]:
    stack = _parts(drawing, _wrappers(drawing)[-1])[::-1]
    while stack:
        item = stack.pop()
        if not isinstance(item, Group):
            yield item
            continue
        parts = _parts(drawing, item)
        # An operator that is all of a module stands in its parent, without a group of its own.
        modules = {drawing.graph.nodes[p].module if isinstance(p, int) else None for p in parts}
        if item.kind == "page" or None in modules or len(modules) > 1:
            stack += reversed(parts)
        elif parts:
            yield item


def _sums(drawing: Drawing, values: NDArray[np.float64], items: list[Item]) -> list[int]:
    return [int(total) for total in np.nan_to_num(drawing.sums(values, items)).tolist()]


def _costliest(drawing: Drawing, item: Item, flops: NDArray[np.float64]) -> str:
    """For a scope of no known class, the type of the operator that does most of its work.

    Where some of the work is unknown, weights tell more than the rest of it.
    """
    members: list[int] = drawing.leaves[slice(*drawing.span(item))].tolist()
    work = flops[members]
    if np.isnan(work).any():
        inputs = (drawing.wiring.inputs[index] for index in members)
        weights = np.array([sum(drawing.parameters[i.node] for i in each) for each in inputs])
        work = weights if weights.any() else np.nan_to_num(work)
    return drawing.graph.nodes[members[int(work.argmax())]].op


def _estimate(flops: int, unknown: int) -> int | None:
    return None if unknown and not flops else flops
