"""Small graphs for tests."""

from collections import Counter

from tb_plugin_msinsight.model.graph import Graph, Input, Module, Node, Role, TensorType


def node(path, op, *inputs, shape=(4, 8), dtype="float32", **fields):
    """`path` is like `net/fc1/matmul`; an input is a position or an Input."""
    scope = tuple(path.split("/")[:-1])
    return Node(
        path,
        op,
        scope=scope,
        module=tuple(map(Module, scope)),
        inputs=tuple(given if isinstance(given, Input) else Input(given) for given in inputs),
        outputs=(TensorType(dtype, shape),),
        **fields,
    )


def parameter(name, *shape, **fields):
    return node(name, "Parameter", shape=shape, role=Role.PARAMETER, **fields)


def graph(*nodes):
    roles = Counter(each.role for each in nodes)
    ops = Counter(each.op for each in nodes if each.role is Role.OPERATOR)
    counts = roles[Role.OPERATOR], roles[Role.PARAMETER], roles[Role.CONSTANT]
    return Graph("test", "a test", list(nodes), *counts, ops)


def chain(paths, op="Add"):
    """Each node feeds the next."""
    return graph(*(node(p, op, *range(max(i - 1, 0), i)) for i, p in enumerate(paths)))
