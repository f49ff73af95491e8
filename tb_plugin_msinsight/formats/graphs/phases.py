"""What follows from a graph's wiring once a format has marked what its names tell."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tb_plugin_msinsight.formats.graphs.builder import FUNCTION
from tb_plugin_msinsight.model.graph import Node, Phase, Plumbing, Role

UPDATE = re.compile(
    r"(Resource|Fused)?(Sparse)?Apply(?!Rotary)[A-Z]\w*|(Fused)?(Sparse|Cast)?(Lazy)?Adam\w*"
    r"|SGD|Lamb|FusedSparse\w+|FusedAdaFactor\w*"
)
"""Operators that update the weight that is their first input."""
_STATE = re.compile(
    r"(^|[./_])(moving_(mean|var|variance)|running_(mean|var)|num_batches_tracked|global_step"
    r"|learning_rate|loss_scale|scale_sense)(_\d+)?$"
)
_NEVER_TRAINED = ("int32", "int64", "uint32", "uint64", "bool", "string", "resource")
_MAX_HOPS = 64


def settle(nodes: Sequence[Node], outputs: Iterable[int] = ()) -> None:
    """Completes the phases, and tells weights from state. `outputs` are the graph's results."""
    phases = {node.phase for node in nodes}
    if Phase.BACKWARD in phases or Phase.OPTIMIZER in phases:
        _inherit(nodes)
    if Phase.AUXILIARY in phases:
        _spread_auxiliary(nodes, outputs)
    _mark_state(nodes, Phase.OPTIMIZER in phases)


def used(node: Node) -> list[int]:
    """The nodes whose values this one takes, rather than only waits for."""
    if node.plumbing is Plumbing.NOTHING:
        return []
    sources = [given.node for given in node.inputs if not given.control]
    return sources[:1] if node.plumbing in (Plumbing.FIRST, Plumbing.PICK) else sources


def origin(nodes: Sequence[Node], index: int) -> int:
    """Where a value comes from, behind Load and the like."""
    for _ in range(_MAX_HOPS):
        if nodes[index].plumbing is not Plumbing.FIRST or not nodes[index].inputs:
            break
        index = nodes[index].inputs[0].node
    return index


def parameters_of(nodes: Sequence[Node], node: Node) -> Iterator[Node]:
    sources = (nodes[origin(nodes, source)] for source in used(node))
    return (source for source in sources if source.role is Role.PARAMETER)


def _inherit(nodes: Sequence[Node]) -> None:
    """An operator outside every module belongs to the latest phase that feeds it."""
    for node in nodes:
        if node.phase is Phase.FORWARD and (
            node.plumbing or not node.module or node.module[-1].kind == FUNCTION
        ):
            sources = (nodes[source] for source in used(node))
            fed = {source.phase for source in sources if source.role is Role.OPERATOR}
            if Phase.OPTIMIZER in fed:
                node.phase = Phase.OPTIMIZER
            elif Phase.BACKWARD in fed:
                node.phase = Phase.BACKWARD


def _spread_auxiliary(nodes: Sequence[Node], outputs: Iterable[int]) -> None:
    """What only feeds summaries, savers and initialisers is one of them, unless it is the model."""
    sources = [used(node) for node in nodes]
    users = [0] * len(nodes)
    for index in (*outputs, *(source for each in sources for source in each)):
        users[index] += 1
    for index, node in enumerate(nodes):
        if node.plumbing is Plumbing.PACK and not users[index]:
            # A tuple that is only waited for uses nothing.
            for source in sources[index]:
                users[source] -= 1
            sources[index] = []
    pending = [index for index, node in enumerate(nodes) if node.phase is Phase.AUXILIARY]
    taken = set(pending)
    while pending:
        for source in sources[pending.pop()]:
            users[source] -= 1
            if not users[source] and source not in taken and nodes[source].role is Role.OPERATOR:
                taken.add(source)
                pending.append(source)
    kept = _model_among(nodes, sources, taken)
    for index in taken - kept:
        if nodes[index].phase is Phase.FORWARD:
            nodes[index].phase = Phase.AUXILIARY


def _model_among(nodes: Sequence[Node], sources: list[list[int]], taken: set[int]) -> set[int]:
    """If nothing else is left of the forward pass, what the inputs flow through is the model."""
    reached = {index for index, node in enumerate(nodes) if node.role is Role.INPUT}
    for index, node in enumerate(nodes):
        if node.phase is Phase.FORWARD and not reached.isdisjoint(sources[index]):
            if index not in taken and node.plumbing is None:
                return set()
            reached.add(index)
    return reached


def _mark_state(nodes: Sequence[Node], has_optimizer: bool) -> None:
    weights: set[Node] = set()
    touched: set[Node] = set()
    for node in nodes if has_optimizer else ():
        if node.plumbing is None and node.phase is Phase.FORWARD:
            weights.update(parameters_of(nodes, node))
        elif node.plumbing is None and node.phase is Phase.OPTIMIZER:
            touched.update(parameters_of(nodes, node))
            if node.inputs and UPDATE.fullmatch(node.op):
                weights.add(nodes[origin(nodes, node.inputs[0].node)])
    for node in nodes:
        if node.role is Role.PARAMETER:
            if node in touched and node not in weights:
                node.trainable, node.phase = False, Phase.OPTIMIZER
            elif _STATE.search(node.name) or node.output().dtype in _NEVER_TRAINED:
                node.trainable = False
