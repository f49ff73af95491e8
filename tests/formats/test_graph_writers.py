"""Graphs as PyTorch, tensorboardX, TensorFlow, Keras and the collector write them."""

import pytest

from tb_plugin_msinsight.model.graph import Module, Phase, Role
from tests.formats.real_writers import logs_written_by, tensorflow_python


@pytest.fixture(scope="module")
def pytorch(tmp_path_factory):
    return logs_written_by("graphs_with_pytorch.py", tmp_path_factory.mktemp("pytorch"))


@pytest.fixture(scope="module")
def tensorflow(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tensorflow")
    return logs_written_by("graphs_with_tensorflow.py", directory, tensorflow_python())


def weights(graph):
    return {
        n.name: n.output().shape for n in graph.nodes if n.role is Role.PARAMETER and n.trainable
    }


def inputs(graph):
    return [node for node in graph.nodes if node.role is Role.INPUT and not node.inputs]


@pytest.mark.parametrize("writer", ["pytorch", "tensorboardx", "collector", "onnx"])
def test_every_writer_gives_the_same_model(pytorch, writer):
    graph = pytorch.runs[writer].graph
    layers = ["features.0", "features.1", "fc"]
    assert set(weights(graph)) == {f"{x}.{part}" for x in layers for part in ("weight", "bias")}
    assert [node.output().shape for node in inputs(graph)] == [(2, 1, 8, 8)]
    conv = next(node for node in graph.nodes if "conv" in node.op.lower())
    assert conv.module[-2].name == "features"
    assert conv.module[-1] == Module("0", "" if writer == "onnx" else "Conv2d")
    assert all(node.role is not Role.MISSING for node in graph.nodes)
    assert pytorch.problems == []


def test_a_trace_says_that_it_lacks_the_shapes_of_weights(pytorch):
    assert "no shapes of weights" in pytorch.runs["pytorch"].graph.notes[0]
    assert weights(pytorch.runs["collector"].graph)["fc.weight"] == (10, 144)


def test_a_tensorflow_1_training_falls_into_its_phases(tensorflow):
    (graph,) = tensorflow.runs["v1"].graphs.values()
    assert weights(graph) == {"dense/kernel": (4, 3)}
    drawn = [node for node in graph.nodes if node.role is Role.OPERATOR and not node.plumbing]
    assert [node.op for node in drawn if node.phase is Phase.FORWARD] == ["MatMul", "Relu", "Sum"]
    phases = {node.op: node.phase for node in drawn}
    assert phases["ReluGrad"] is Phase.BACKWARD
    assert phases["ResourceApplyAdam"] is Phase.OPTIMIZER
    assert phases["SaveV2"] is phases["RandomUniform"] is Phase.AUXILIARY
    assert inputs(graph)[0].output() == ("float32", (None, 4))


@pytest.mark.parametrize(("run", "stored_shape"), [("v2", (4, 3)), ("traced", None)])
def test_the_functions_of_tensorflow_2_are_scopes(tensorflow, run, stored_shape):
    graph = tensorflow.runs[run].graph
    modules = {node.op: node.module for node in graph.nodes}
    assert modules["MatMul"][0].name.startswith("layer")
    assert modules["Tanh"][0].kind == modules["Neg"][0].kind == "function"
    assert (len(inputs(graph)), list(weights(graph).values())) == (1, [stored_shape])
    assert graph.notes == ()


def test_a_keras_model_shows_its_layers(tensorflow):
    nodes = tensorflow.runs["keras/train"].graph.nodes
    fed = {node.name: [nodes[given.node].name for given in node.inputs] for node in nodes}
    assert (fed["add"], fed["block"]) == (["x", "block"], ["block/relu"])
    assert fed["block/relu"] == ["block/fc"]
    assert tensorflow.problems == []
