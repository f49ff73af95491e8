"""Two graphs are matched by structure, and causes are told from consequences."""

import dataclasses
import random

import pytest

from tb_plugin_msinsight.backend.analysis.graph.compare import compare
from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.model.graph import Phase, Role
from tests.support.graphs import chain, graph, node, parameter


def sequential(*layers, update="ApplyMomentum"):
    """A width makes a dense layer, a rate a dropout, and a name an activation."""
    nodes, width, last = [node("x", "Input", shape=(4, 8), role=Role.INPUT)], 8, 0
    weights = []
    for place, layer in enumerate(layers):
        path = f"Net/{place}/op{len(nodes)}"
        if isinstance(layer, int):
            weights.append(len(nodes))
            nodes.append(parameter(f"{place}.weight", layer, width))
            sizes = {"in_features": str(width), "out_features": str(layer)}
            nodes.append(node(path, "Dense", last, weights[-1], shape=(4, layer), attributes=sizes))
            width = layer
        elif isinstance(layer, float):
            nodes.append(node("c", "Const", role=Role.CONSTANT, attributes={"value": str(layer)}))
            nodes.append(node(path, "Dropout", last, len(nodes) - 1, shape=(4, width)))
        else:
            nodes.append(node(path, layer, last, shape=(4, width)))
        last = len(nodes) - 1
    for weight in reversed(weights):
        shape = nodes[weight].output().shape
        nodes.append(node("grad", "Grad", last, weight + 1, shape=shape, phase=Phase.BACKWARD))
        last = len(nodes) - 1
        nodes.append(node("step", update, weight, last, shape=shape, phase=Phase.OPTIMIZER))
    return graph(*nodes)


def differences(a, b):
    return compare(Drawing(a), Drawing(b)).differences


def causes(a, b):
    return [(each.status, each.name) for each in differences(a, b) if not each.follows]


BASE = (16, "ReLU", 16, "ReLU", 0.5, 16, "ReLU", 2)


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        (BASE, []),
        ((16, "ReLU", 32, "ReLU", 0.5, 16, "ReLU", 2), [("changed", "2")]),
        ((16, "ReLU", 16, "GELU", 0.5, 16, "ReLU", 2), [("changed", "3")]),
        ((16, "ReLU", 16, "ReLU", 0.1, 16, "ReLU", 2), [("changed", "4")]),
        ((16, "Norm", "ReLU", 16, "ReLU", 0.5, 16, "ReLU", 2), [("added", "1")]),
        ((16, "ReLU", 16, "ReLU", 16, "ReLU", 2), [("removed", "4")]),
        ((16, "ReLU", 16, "ReLU", 0.5, 16, "ReLU", 64, 2), [("added", "7")]),
        ((16, "Tanh", 16, "ReLU", 0.5, 16, "Tanh", 2), [("changed", "1"), ("changed", "6")]),
    ],
)
def test_only_the_edited_layer_is_a_cause(layers, expected):
    assert causes(sequential(*BASE), sequential(*layers)) == expected


def test_a_wider_layer_tells_its_changes_and_what_follows():
    cause, *rest = differences(sequential(16, "ReLU", 2), sequential(32, "ReLU", 2))
    assert [(c.key or c.kind, c.a, c.b) for c in cause.changes] == [
        ("out_features", "16", "32"),
        ("weights", "16×8", "32×8"),
        ("shape", "4×16", "4×32"),
    ]
    assert all(each.follows for each in rest)
    assert [each.name for each in rest if each.phase == "forward"] == ["1", "2"]
    assert {each.phase for each in rest} == {"forward", "backward", "optimizer"}


def test_without_shapes_of_weights_the_first_other_output_is_the_cause():
    def traced(width):
        layers = [node(op.lower(), op, i, shape=(4, width)) for i, op in enumerate("ABC")]
        return graph(node("x", "Input", role=Role.INPUT), *layers)

    assert causes(traced(16), traced(32)) == [("changed", "a")]


def test_another_optimizer_is_a_cause_of_its_own():
    found = differences(sequential(16, 2), sequential(32, 2, update="Adam"))
    assert {each.type for each in found if not each.follows} == {"Dense", "Adam"}


def test_a_moved_skip_connection_is_found():
    def residual(skip):
        body = [node(op.lower(), op, *range(i)[-1:]) for i, op in enumerate("ABC")]
        return graph(*body, node("add", "Add", 2, skip))

    (found,) = differences(residual(0), residual(1))
    assert [(c.kind, c.a, c.b) for c in found.changes] == [("inputs", "c, a", "c, b")]


def test_different_models_are_called_so():
    names = [f"n{i}" for i in range(20)]
    assert not compare(Drawing(sequential(*BASE)), Drawing(chain(names, "Conv"))).related


def random_graph(rng, cycles):
    """Few types and no names, so that only the wiring tells nodes apart."""
    size = rng.randint(2, 60)
    nodes = [node("x", "Input", role=Role.INPUT)]
    for index in range(1, size):
        sources = [rng.randrange(max(0, index - 6), index) for _ in range(rng.randint(1, 2))]
        if cycles and rng.random() < 0.1:
            sources.append(rng.randrange(size))
        nodes.append(node(f"op{index}", rng.choice("AB"), *sources))
    return nodes


def shuffled(rng, nodes):
    order = rng.sample(range(len(nodes)), len(nodes))
    moved = [
        dataclasses.replace(
            nodes[old],
            name=f"op{new}",
            inputs=tuple(i._replace(node=order.index(i.node)) for i in nodes[old].inputs),
        )
        for new, old in enumerate(order)
    ]
    return graph(*moved), order


@pytest.mark.parametrize("cycles", [False, True])
def test_a_shuffled_renumbered_copy_has_no_differences(cycles):
    for seed in range(150):
        rng = random.Random(seed)
        nodes = random_graph(rng, cycles)
        assert differences(graph(*nodes), shuffled(rng, nodes)[0]) == [], seed


@pytest.mark.parametrize("cycles", [False, True])
def test_a_planted_change_is_the_only_difference(cycles):
    for seed in range(150):
        rng = random.Random(seed)
        nodes = random_graph(rng, cycles)
        edited, target = list(nodes), rng.randrange(1, len(nodes))
        edited[target] = dataclasses.replace(nodes[target], attributes={"alpha": "2"})
        copy, order = shuffled(rng, edited)
        found = [(each.status, each.b) for each in differences(graph(*nodes), copy)]
        assert found == [("changed", order.index(target))], seed


def test_parallel_twins_are_paired_branch_by_branch():
    nodes = [node("x", "Input", role=Role.INPUT)]
    for _ in range(200):
        nodes += [node("a", "A", 0), *(node("b", "B", len(nodes)) for _ in range(2))]
    assert differences(graph(*nodes), shuffled(random.Random(0), nodes)[0]) == []
