"""What names and operators mean in a GraphDef: TensorFlow's habits, and `Class[name]` scopes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tb_plugin_msinsight.formats.graphs import phases, torchscript
from tb_plugin_msinsight.formats.protoschema import decode_text
from tb_plugin_msinsight.model.graph import Module, Node, Phase, Plumbing, Role

_ROLES = {
    **dict.fromkeys(("Placeholder", "PlaceholderV2", "_Arg", "Input"), Role.INPUT),
    **dict.fromkeys(("Const", "Constant", "prim::Constant"), Role.CONSTANT),
    **dict.fromkeys(("Variable", "VariableV2", "VarHandleOp"), Role.PARAMETER),
    **dict.fromkeys(("Parameter", "Buffer", "prim::GetAttr"), Role.PARAMETER),
}
_PLUMBING = {
    **dict.fromkeys(("Identity", "ReadVariableOp", "RefIdentity", "Snapshot"), Plumbing.FIRST),
    **dict.fromkeys(("prim::ListConstruct", "prim::TupleConstruct"), Plumbing.PACK),
    "_Retval": Plumbing.FIRST,
    "NoOp": Plumbing.NOTHING,
}
_SPECIAL = {"Placeholder", "_Arg", "Input", "Output", "Parameter", "Buffer", *torchscript.SPECIAL}
_AUXILIARY_OP = re.compile(
    r"\w+Summary(V2)?|\w*SummaryWriter|(Save|Restore|Print)(V2)?|Assert"
    r"|VarIsInitializedOp|IsVariableInitialized"
)
_AUXILIARY_ROOT = re.compile(r"(save|report_uninitialized_variables)(_\d+)?")
_GRADIENTS = re.compile(r"(gradients|gradient_tape)(_\d+)?")
_OPTIMIZER = re.compile(
    r"(adamw?|nadam|adamax|adagrad|adadelta|adafactor|ftrl|rmsprop|sgd|momentum|lamb|lion"
    r"|gradientdescent|optimizer|optimizeloss)(_\d+)?",
    re.IGNORECASE,
)
_CLASS_AND_NAME = re.compile(r"([^\[\]]+)\[(.+)\]")
_FUNCTION_NAME = re.compile(r"^__inference_+")
_INITIALISER = re.compile(r"(.*)/Assign(VariableOp)?")


class Operator(NamedTuple):
    op: str
    role: Role
    plumbing: Plumbing | None
    phase: Phase | None
    """If the operator alone settles it."""
    special: bool
    """Whether its attributes must be looked at to know more."""


class Place(NamedTuple):
    scope: tuple[str, ...]
    module: tuple[Module, ...]
    phase: Phase


def operator(stored: bytes) -> Operator:
    op = decode_text(stored)
    phase = Phase.OPTIMIZER if phases.UPDATE.fullmatch(op) else None
    phase = Phase.AUXILIARY if _AUXILIARY_OP.fullmatch(op) else phase
    return Operator(op, _ROLES.get(op, Role.OPERATOR), _PLUMBING.get(op), phase, op in _SPECIAL)


def place(path: str, within: tuple[Module, ...]) -> Place:
    """`within` is the function that the scope lies in, if any."""
    parts = path.split("/") if path else []
    phase, start = _phase(parts)
    modules = [_module(part) for part in parts[start:] if part]
    return Place((*(level.name for level in within), *parts), (*within, *modules), phase)


def function_label(name: str) -> str:
    return _FUNCTION_NAME.sub("", name) or name


def finish(nodes: Sequence[Node]) -> None:
    """For linked nodes: finds initialisers, and the shapes of a tf.function's variables."""
    for node in nodes:
        if node.op == "ReadVariableOp" and node.inputs:
            variable = nodes[phases.origin(nodes, node.inputs[0].node)]
            if variable.role is Role.PARAMETER and variable.output().dtype == "resource":
                variable.outputs = node.outputs
        elif node.op in ("Assign", "AssignVariableOp") and node.inputs:
            initialised = _INITIALISER.fullmatch(node.name)
            if initialised and initialised[1] == nodes[node.inputs[0].node].name:
                node.phase = Phase.AUXILIARY
        elif node.op.startswith("AssignAdd") and _OPTIMIZER.fullmatch(node.name):
            # The step counter's increment is named after the optimizer, outside its scope.
            node.phase = Phase.OPTIMIZER


def _phase(parts: list[str]) -> tuple[Phase, int]:
    """And how many of the parts say no more than that."""
    if "Initializer" in parts or (parts and _AUXILIARY_ROOT.fullmatch(parts[0])):
        return Phase.AUXILIARY, 0
    for phase, pattern in ((Phase.BACKWARD, _GRADIENTS), (Phase.OPTIMIZER, _OPTIMIZER)):
        for depth, part in enumerate(parts, 1):
            if pattern.fullmatch(part):
                return phase, depth
    return Phase.FORWARD, 0


def _module(part: str) -> Module:
    named = _CLASS_AND_NAME.fullmatch(part)
    return Module(named[2], named[1]) if named else Module(part)
