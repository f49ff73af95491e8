"""Graphs whose shapes are missing, as in most ONNX files, or absurd."""

import pytest

from tb_plugin_msinsight.backend.analysis.graph.compare import compare
from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.analysis.graph.layers import layer_table
from tb_plugin_msinsight.formats.graphs import StoredGraph
from tests.support.graphs import graph, node, parameter


def mlp(*widths):
    nodes = [node("x", "Cast", shape=None)]
    for number, (inner, outer) in enumerate(zip((4, *widths), widths, strict=False), 1):
        last = len(nodes) - 1
        nodes += [
            parameter(f"w{number}", inner, outer),
            node(f"fc{number}/cast", "Cast", last, shape=None),
            node(f"fc{number}/product", "MatMul", last + 2, last + 1, shape=None),
        ]
    return Drawing(graph(*nodes))


@pytest.mark.parametrize(
    ("widths", "causes", "following"),
    [
        ((16, 8, 2), ["fc1"], ["fc2"]),
        ((16, 8, 4), ["fc1", "fc3"], ["fc2"]),
        ((16, 16, 2), ["fc1", "fc2"], ["fc3"]),
    ],
)
def test_weights_that_only_fit_a_wider_layer_follow_from_it(widths, causes, following):
    found = compare(mlp(8, 8, 2), mlp(*widths)).differences
    assert [each.name[:3] for each in found if not each.follows] == causes
    assert [each.name[:3] for each in found if each.follows] == following


def test_a_layer_goes_by_the_operator_that_holds_its_weights():
    layers, _ = layer_table(mlp(8, 2))
    assert [layer.type for layer in layers if layer.parameters] == ["MatMul", "MatMul"]


def test_an_impossible_size_is_unknown():
    shape = (2**62,) * 20
    drawing = Drawing(graph(parameter("w", *shape), node("m", "Relu", 0, shape=shape)))
    (layer,), totals = layer_table(drawing)
    assert (layer.size, layer.flops, totals.parameters) == (None, None, 0)


def test_a_graph_without_nodes_says_so():
    assert "no nodes" in StoredGraph("graphdef", b"").decode().notes[0]
