"""Graphs in real MindSpore files."""

import json

import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.model.graph import Phase, Role


def sample_graph(samples, case, run="."):
    return open_logdir(samples / "mindspore" / case).runs[run].graph


def test_counts_equal_the_expected_ones(samples):
    checked = 0
    for path in sorted(samples.glob("mindspore/*/expected.json")):
        logs = open_logdir(path.parent)
        for name, expected in json.loads(path.read_text())["runs"].items():
            graph = logs.runs[name].graph
            found = graph and {
                "nodes": graph.node_count,
                "parameters": graph.parameter_count,
                "constants": graph.constant_count,
                "op_counts": dict(graph.op_counts),
            }
            assert found == expected.get("graph"), (path, name)
            assert not graph or all(node.role is not Role.MISSING for node in graph.nodes)
            checked += bool(graph)
        assert logs.problems == []
    assert checked >= 12


@pytest.mark.parametrize("case", ["ms1.0_lenet", "ms2.0_lenet", "ms2.10_lenet"])
def test_lenet_has_its_weights_inputs_and_phases(samples, case):
    nodes = sample_graph(samples, case).nodes
    weights = [node for node in nodes if node.role is Role.PARAMETER and node.trainable]
    assert sum(node.output().size for node in weights) == 61_684
    assert [node.name for node in nodes if node.role is Role.INPUT] == ["inputs0", "inputs1"]
    phases = {node.op: node.phase for node in nodes}
    assert phases["Conv2D"] is Phase.FORWARD
    assert phases["ReluGrad"] is Phase.BACKWARD
    assert phases["ApplyMomentum"] is Phase.OPTIMIZER
    assert phases["ScalarSummary"] is phases["ReduceMean"] is Phase.AUXILIARY
    for op in ("BiasAdd", "BiasAddGrad"):
        assert sorted(n.module[-1].name for n in nodes if n.op == op) == ["fc1", "fc2", "fc3"]
    conv = next(node for node in nodes if node.op == "Conv2D")
    assert (conv.attributes["kernel_size"], conv.output().shape) == ("[5, 5]", (16, 6, 28, 28))


def test_each_residual_block_gets_its_own_addition(samples):
    adds = [node for node in sample_graph(samples, "ms2.10_resnet50").nodes if node.op == "Add"]
    assert len({node.scope for node in adds}) == 1
    assert len({node.module for node in adds}) == len(adds) == 16


def test_calls_without_a_body_are_marked(samples):
    graph = sample_graph(samples, "ms2.10_control_flow", "forward")
    assert [node.note for node in graph.nodes if not node.op] == ["no_body"] * 2
    assert [node.name for node in graph.nodes if node.role is Role.INPUT] == ["x"]


def test_mindir_calls_are_wired_to_their_functions(samples):
    nodes = sample_graph(samples, "ms2.10_mindir", "branchy").nodes
    assert len({n.module[0] for n in nodes if n.module and n.module[0].kind == "function"}) == 5
    assert [node.name for node in nodes if node.role is Role.INPUT and not node.inputs] == ["x"]
    for partial in (node for node in nodes if node.op == "Partial"):
        assert nodes[partial.inputs[-1].node].module[0].kind == "function"


def test_a_restart_does_not_repeat_its_graph(samples):
    assert list(open_logdir(samples / "mindspore/ms2.10_resume").runs["."].graphs) == ["Graph 1"]
