"""Each operator's data types, and whether it computes in less precision than it was given."""

import re
from dataclasses import dataclass

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing, item_id
from tb_plugin_msinsight.model.graph import Node, Role, TensorType

_FLOAT_BITS = re.compile(r"b?float(\d+)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class TypedOperator:
    id: str
    name: str
    module: str
    type: str
    precision_flag: str
    """What kernel selection did for want of a kernel of the right type: `reduce` or `raise`."""
    reduced: bool
    narrows: bool
    """Its floating outputs have fewer bits than an input, as after a cast of mixed precision."""
    dynamic: bool
    inputs: str
    outputs: str

    def matches(self, words: list[str]) -> bool:
        parts = self.name, self.module, self.type, self.precision_flag, self.inputs, self.outputs
        text = " ".join(parts).lower()
        return all(word in text for word in words)


def typed_operators(drawing: Drawing) -> list[TypedOperator]:
    """The drawing's operators, in the file's order."""
    nodes = drawing.graph.nodes
    found = []
    for index, node in enumerate(nodes):
        if node.role is not Role.OPERATOR or drawing.drawn_as(index) is None:
            continue
        given = [
            nodes[each.node].output(each.output)
            for each in drawing.wiring.inputs[index]
            if not each.control
        ]
        found.append(_typed(item_id(index), node, given))
    return found


def _typed(name: str, node: Node, given: list[TensorType]) -> TypedOperator:
    flag = node.attributes.get("precision_flag", "")
    made = list(node.outputs)
    return TypedOperator(
        id=name,
        name=node.name,
        module=".".join(level.name for level in node.module),
        type=node.op,
        precision_flag=flag,
        reduced=flag == "reduce",
        # A Python number is stored as a wide scalar, and is cast to fit the tensors beside it.
        narrows=0 < _widest(made) < _widest([each for each in given if each.shape != ()]),
        dynamic=any(None in (tensor.shape or ()) for tensor in given + made),
        inputs=_dtypes(given),
        outputs=_dtypes(made),
    )


def _widest(tensors: list[TensorType]) -> int:
    floats = (_FLOAT_BITS.match(tensor.dtype) for tensor in tensors)
    return max((int(found[1]) for found in floats if found), default=0)


def _dtypes(tensors: list[TensorType]) -> str:
    return ", ".join(tensor.dtype or "?" for tensor in tensors)
