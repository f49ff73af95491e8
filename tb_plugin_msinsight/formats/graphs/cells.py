"""MindSpore's conventions, which its summary graphs and MindIR share."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from tb_plugin_msinsight.formats.graphs import phases, twins
from tb_plugin_msinsight.formats.graphs.builder import Modules
from tb_plugin_msinsight.model.graph import Module, Node, Phase, Plumbing, Role, TensorType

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
_MAX_OUTPUTS = 4096
_COMPILED_CELL = re.compile(r"_([A-Z][A-Za-z0-9]*)_construct_\d+$")


def title(name: str) -> str:
    """The cell's class, where a compiled graph's name tells it."""
    cell = _COMPILED_CELL.search(name)
    return cell[1] if cell else name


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
    _type_tuples(nodes)
    phases.settle(nodes, outputs)
    twins.separate(nodes)


def _type_tuples(nodes: Sequence[Node]) -> None:
    """A summary stores a tuple's elements without shapes; the nodes that pick them have those."""
    picked: dict[int, dict[int, TensorType]] = {}
    for node in nodes:
        if node.plumbing is Plumbing.PICK and node.inputs and 0 <= node.pick < _MAX_OUTPUTS:
            picked.setdefault(node.inputs[0].node, {})[node.pick] = node.output()
    for index, types in picked.items():
        source = nodes[index]
        if not any(output.shape for output in source.outputs):
            places = range(max(len(source.outputs), max(types) + 1))
            source.outputs = tuple(
                types.get(n) or TensorType(source.output(n).dtype) for n in places
            )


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
