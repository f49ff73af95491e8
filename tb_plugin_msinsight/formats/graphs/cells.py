"""MindSpore's conventions, which its summary graphs and MindIR share."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from tb_plugin_msinsight.formats.graphs import phases
from tb_plugin_msinsight.model.graph import Module, Node, Phase, Plumbing, Role, TensorType

Modules = tuple[Module, ...]

_PLUMBING = {
    **dict.fromkeys(("Load", "Depend", "Return", "return"), Plumbing.FIRST),
    **dict.fromkeys(("MakeTuple", "make_tuple", "MakeList", "make_list"), Plumbing.PACK),
    **dict.fromkeys(("TupleGetItem", "tuple_getitem", "list_getitem"), Plumbing.PICK),
    **dict.fromkeys(("UpdateState", "ControlDepend"), Plumbing.NOTHING),
}
_AUXILIARY = re.compile(r"(Scalar|Image|Tensor|Histogram)Summary|Print|TensorDump")
_ROOT = re.compile(r"(recompute_)?Default|Gradients|")
_WRAPPER = re.compile(
    r"\w*(TrainOneStep|WithLoss|WithEval|WithGrad|VirtualDataset)\w*"
    r"|_DataWrapper|_OutputTo\w+|PipelineCell|GradAccumulationCell|MicroBatchInterleaved"
)
_WRAPPED = {"_backbone", "network", "_network"}
_OPTIMIZER = re.compile(
    r"Ada(m\w*|grad|delta|Max|max|Factor)|(Lazy|N|R)Adam|A?SGD|Momentum|RMS[Pp]rop|Rprop|FTRL"
    r"|Lamb|LARS|ProximalAdagrad|\w*Optimizer"
)
_GRADIENT_OF = re.compile(r"Grad_\w+|grad[A-Z]\w*(-expand|-meta)?")


def operator(
    name: str, op: str, scope: str, outputs: tuple[TensorType, ...], within: Modules = ()
) -> Node:
    """A node with all that its operator and scope tell. `within` is its function, if any."""
    parts, module, phase = _place(scope, within)
    phase = _phase_of(op) or phase
    plumbing = _PLUMBING.get(op)
    return Node(name, op, Role.OPERATOR, parts, module, (), outputs, phase=phase, plumbing=plumbing)


def finish(nodes: Sequence[Node], outputs: Iterable[int]) -> None:
    """For linked nodes."""
    for node in nodes:
        if node.plumbing is Plumbing.PICK and len(node.inputs) > 1:
            index = nodes[node.inputs[1].node].attributes.get("value", "")
            node.pick = int(index) if re.fullmatch(r"-?[0-9]+", index) else 0
    phases.settle(nodes, outputs)
    _separate_twins(nodes)


@lru_cache(maxsize=1024)
def _phase_of(op: str) -> Phase | None:
    if _AUXILIARY.fullmatch(op):
        return Phase.AUXILIARY
    return Phase.OPTIMIZER if phases.UPDATE.fullmatch(op) else None


@lru_cache(maxsize=4096)
def _place(scope: str, within: Modules) -> tuple[tuple[str, ...], Modules, Phase]:
    parts = scope.split("/") if scope else []
    phase = Phase.BACKWARD if "Gradients" in parts else Phase.FORWARD
    modules: list[Module] = []
    for part in parts:
        name, _, kind = part.rpartition("-")
        if _ROOT.fullmatch(part) or (phase is Phase.BACKWARD and _GRADIENT_OF.fullmatch(part)):
            continue
        if not name:
            modules.append(Module(part))
        elif phase is Phase.FORWARD and (name == "optimizer" or _OPTIMIZER.fullmatch(kind)):
            phase, modules = Phase.OPTIMIZER, []
        elif not _WRAPPER.fullmatch(kind):
            phase = Phase.BACKWARD if kind.endswith("GradReducer") else phase
            if not modules:
                name = kind if name in _WRAPPED else "loss" if name == "_loss_fn" else name
            modules.append(Module(name, kind))
    return (*(level.name for level in within), *parts), (*within, *modules), phase


def _separate_twins(nodes: Sequence[Node]) -> None:
    """MindSpore 1.0 and 2.0 give cells of one class the scope of the last of them.

    Their weights' names, such as `fc1.weight`, still tell them apart.
    """
    owners = _owners(nodes)
    sharing: dict[Modules, set[tuple[str, ...]]] = defaultdict(set)
    for node, owner in owners.items():
        sharing[node.module].add(owner)
    homes: dict[tuple[Modules, tuple[str, ...]], Modules] = {}
    for module, paths in sharing.items():
        names = tuple(level.name for level in module)
        own = max((path for path in paths if names[-len(path) :] == path), key=len, default=())
        for path in paths if own and len(paths) > 1 else ():
            if path[: len(own)] != own:
                homes[module, path] = _renamed(module, own, path)
    moved: dict[Node, tuple[Modules, Modules]] = {}
    for node in nodes if homes else ():
        if node in owners:
            if home := homes.get((node.module, owners[node])):
                moved[node] = node.module, home
        elif node.phase is Phase.FORWARD and node.inputs:
            # An activation or a reshape goes with the layer whose result it takes.
            move = moved.get(nodes[node.inputs[0].node])
            if move and node.module[: len(move[0])] == move[0]:
                moved[node] = move
    for node, (old, new) in moved.items():
        node.module = (*new, *node.module[len(old) :])


def _renamed(module: Modules, own: tuple[str, ...], path: tuple[str, ...]) -> Modules:
    outer, inner = module[: -len(own)], module[-len(own) :]
    kinds = [level.kind for level in inner]
    if len(path) != len(own):
        kinds = [""] * (len(path) - 1) + kinds[-1:]
    return (*outer, *map(Module, path, kinds))


def _owners(nodes: Sequence[Node]) -> dict[Node, tuple[str, ...]]:
    """For operators that take a cell's weight, or make its gradient, that cell's path."""
    owners = {}
    for node in nodes:
        weight = next(phases.parameters_of(nodes, node), None) if node.plumbing is None else None
        if weight is None or "." not in weight.name:
            continue
        path = tuple(weight.name.split(".")[:-1])
        if node.phase is Phase.OPTIMIZER:
            gradients = (nodes[source] for source in phases.used(node))
            owners.update({each: path for each in gradients if each.phase is Phase.BACKWARD})
        elif node.phase is not Phase.AUXILIARY:
            owners[node] = path
    return owners
