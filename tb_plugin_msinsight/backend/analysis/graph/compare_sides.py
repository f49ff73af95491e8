"""What counts about each operator when two graphs are compared."""

import re
from dataclasses import dataclass

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.analysis.graph.flops import only_moves_data
from tb_plugin_msinsight.model.graph import Node, Role, TensorType

_IDENTIFIERS = re.compile(r"^_|(^|_)(names?|unique_id|debug_info)$|^(parameter|buffer)$")
"""Attributes that only name things."""
_SERIAL_NUMBER = re.compile(r"(?<=[^\W\d])(?:[_.]|-op)\d+\b")
_INDEX = re.compile(r"(^|[_.])\d+$")


@dataclass(slots=True, eq=False)
class Part:
    """A drawn node, with its hidden parameters and constants."""

    index: int
    node: Node
    settings: dict[str, str]
    """Its attributes, and its constant operands as `input 2` and so on."""
    weights: tuple[TensorType, ...]
    data: tuple[TensorType, ...]
    """The operands that are neither weights nor constants."""
    is_weight: bool
    """Whether it only transposes, casts or reshapes a parameter."""
    name: str
    """Of its module, without a position in a sequence: those shift."""
    sources: list[tuple["Part", int]]
    """Each with the output that is taken from it."""
    users: list[tuple["Part", int]]
    """Each with the place among its sources."""
    twin: "Part | None" = None
    """Its match in the other graph."""
    pair: int = 0
    """A number, from 1, that it shares with its twin."""


def parts_of(drawing: Drawing) -> list[Part]:
    """In the order of flow."""
    parts: dict[int, Part] = {}
    for index in drawing.wiring.order:
        parts[index] = _part(drawing, index, parts)
    for index, part in parts.items():
        for source, output, _ in drawing.wiring.inputs[index]:
            if source in parts:
                parts[source].users.append((part, len(part.sources)))
                part.sources.append((parts[source], output))
    return list(parts.values())


def _part(drawing: Drawing, index: int, earlier: dict[int, Part]) -> Part:
    nodes = drawing.graph.nodes
    node = nodes[index]
    settings = {
        key: _SERIAL_NUMBER.sub("", value)
        for key, value in node.attributes.items()
        if not _IDENTIFIERS.search(key)
    }
    weights, data = [], []
    for place, (source, output, _) in enumerate(drawing.wiring.inputs[index], 1):
        given, tensor = nodes[source], nodes[source].output(output)
        if given.role is Role.CONSTANT:
            value = given.attributes.get("value") or f"{tensor.dtype} {tensor.shape_text}"
            settings[f"input {place}"] = _SERIAL_NUMBER.sub("", value)
        elif given.role is Role.PARAMETER or (source in earlier and earlier[source].is_weight):
            weights.append(tensor)
        else:
            data.append(tensor)
    is_weight = bool(weights) and not data and only_moves_data(node.op)
    name = _INDEX.sub("", node.module[-1].name) if node.module else ""
    return Part(index, node, settings, tuple(weights), tuple(data), is_weight, name, [], [])
