"""Tells apart cells of one class, which MindSpore's compiler gives each other's scopes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from tb_plugin_msinsight.formats.graphs import phases
from tb_plugin_msinsight.formats.graphs.builder import Modules
from tb_plugin_msinsight.model.graph import Module, Node, Phase, Role


def separate(nodes: Sequence[Node]) -> None:
    owners = _owners(nodes)
    _follow_weights(nodes, owners)
    _follow_flow(nodes, owners)


def _follow_flow(nodes: Sequence[Node], owners: Mapping[Node, tuple[str, ...]]) -> None:
    """An operator without weights, such as a block's `x + y`, can have one scope in all blocks.

    That shows where the flow returns to a block that it has left, or reaches one from many.
    Each such operator then goes to the block that feeds it last.
    """
    forward = [node for node in nodes if node.phase is Phase.FORWARD and node.role is Role.OPERATOR]
    starts: dict[Modules, int] = {}
    for module in dict.fromkeys(node.module for node in forward if node in owners):
        for depth in range(len(module)):
            starts.setdefault(module[: depth + 1], len(starts))
    loose = [node for node in forward if node not in owners and node.plumbing is None]
    blocks = {module: _block(module, starts) for module in {node.module for node in loose}}
    feeders: dict[Modules, set[Modules]] = defaultdict(set)
    for node in loose:
        if twin := _feeding_twin(nodes, node, blocks[node.module], starts):
            feeders[node.module].add(twin)
    shared = {
        module
        for module, twins in feeders.items()
        if len(twins) > 2 or any(starts[twin] > starts[blocks[module]] for twin in twins)
    }
    for node in loose:
        if node.module in shared:
            twin = _feeding_twin(nodes, node, blocks[node.module], starts)
            node.module = (*twin, *node.module[len(twin) :])


def _block(module: Modules, starts: Mapping[Modules, int]) -> Modules:
    """The innermost level that holds weights."""
    while module and module not in starts:
        module = module[:-1]
    return module


def _feeding_twin(
    nodes: Sequence[Node], node: Node, block: Modules, starts: Mapping[Modules, int]
) -> Modules:
    """Of the blocks of this one's class that feed the node, the one that began last."""
    if not block:
        return ()
    sources = (nodes[phases.origin(nodes, source)] for source in phases.used(node))
    feeding = (source.module[: len(block)] for source in sources)
    twins = [m for m in feeding if len(m) == len(block) and m[-1].kind == block[-1].kind]
    return max((twin for twin in twins if twin in starts), key=starts.__getitem__, default=())


def _follow_weights(nodes: Sequence[Node], owners: Mapping[Node, tuple[str, ...]]) -> None:
    """MindSpore 1.0 and 2.0 give cells of one class the scope of the last of them.

    Their weights' names, such as `fc1.weight`, still tell them apart.
    """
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
