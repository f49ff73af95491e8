"""Graphs in files made here: odd, damaged, large and changing ones."""

import io
import random
import subprocess
import sys

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.formats import framing
from tb_plugin_msinsight.formats.graphs import StoredGraph, anf, limits, mindir, onnx
from tb_plugin_msinsight.formats.scalarwire import length_delimited as field
from tb_plugin_msinsight.formats.tfevents.encode import graph_def_event
from tb_plugin_msinsight.formats.tfevents.graphs import Node, encode_graph
from tb_plugin_msinsight.model import FormatError, InsightError
from tb_plugin_msinsight.model.graph import Input, Module, Phase, Role


def log(directory, *graphs, name="events.out.tfevents.1"):
    (directory / name).write_bytes(b"".join(framing.frame(graph_def_event(g, 1.0)) for g in graphs))


def graph_def(*nodes):
    return StoredGraph("graphdef", encode_graph(nodes)).decode()


def info(name):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", 4])


def onnx_model(width=4, op="MatMul"):
    weight = numpy_helper.from_array(np.ones((4, width), np.float32), "w")
    bias = numpy_helper.from_array(np.ones(width, np.float32))
    nodes = [
        helper.make_node("Constant", [], ["b"], value=bias),
        helper.make_node(op, ["x", "w", "", "b"], ["y"], "/fc/op", axes=[1, 2], mode="é"),
    ]
    graph = helper.make_graph(nodes, "net", [info("x")], [info("y")], [weight])
    return helper.make_model(graph).SerializeToString()


def mindir_model(width=4):
    model = mindir.SCHEMA["Model"]()
    model.graph.parameter.add(name=b"g:w", dims=[4, width], data_type=1, raw_data=bytes(16 * width))
    model.primitives.add(name=b"MatMul:1", op_type=b"MatMul")
    model.graph.input.add(name=b"g:x")
    model.graph.node.add(
        input=[b"g:x", b"g:w"], output=[b"y"], op_type=b"REF::MatMul:1", domain=b"fc-Dense/op"
    )
    return model.SerializeToString()


def mindspore_model():
    model = anf.SCHEMA["Model"]()
    graph = model.graph
    graph.parameters.add(name=b"inputs0")
    steps = [("fc2", "MatMul", "fc1.weight"), ("fc2", "Tanh", ""), ("fc2", "MatMul", "fc2.weight")]
    for number, (cell, op, weight) in enumerate(steps, 1):
        scope = f"Default/network-WithLossCell/_backbone-Net/{cell}-Dense"
        node = graph.node.add(name=b"%d" % number, op_type=op.encode(), scope=scope.encode())
        node.input.add(name=b"%d" % (number - 1) if number > 1 else b"inputs0")
        if weight:
            node.input.add(name=graph.parameters.add(name=weight.encode()).name)
    graph.node.add()
    return model.SerializeToString()


def test_mindspore_scopes_become_the_authors_modules(tmp_path):
    path = tmp_path / "ms_output_optimize.pb"
    path.write_bytes(mindspore_model())
    *layers, call = open_logdir(path).runs["."].graph.nodes[3:]
    net = Module("Net", "Net")
    assert [n.module for n in layers] == [(net, Module(f"fc{i}", "Dense")) for i in (1, 1, 2)]
    assert call.note == "no_body"


@pytest.mark.parametrize(
    ("content", "source"),
    [(mindspore_model(), "MindSpore save_graphs"), (encode_graph([Node("a", "A")]), "GraphDef")],
    ids=["mindspore", "frozen"],
)
def test_a_pb_file_of_any_name_is_read_only_if_its_path_is_given(tmp_path, content, source):
    path = tmp_path / "model.pb"
    path.write_bytes(content)
    assert open_logdir(path).runs["."].graph.source == source
    path.write_bytes(content[:-3])
    assert "damaged" in open_logdir(path).problems[0].message
    logs = open_logdir(tmp_path)
    assert (list(logs.runs), logs.problems) == ([], [])


def test_odd_names_cycles_and_dangling_inputs_load():
    deep = "s/" * 200 + "op"
    nodes = [Node("a", "?", ["b:2", "^gone", "gone:1"]), Node("b", "", ["a"]), Node("a", "Twice")]
    content = encode_graph([*nodes, Node("", "Nameless", [""]), Node(deep, "Deep")])
    graph = StoredGraph("graphdef", content + field(1, field(1, b"\xff"))).decode()
    assert [node.name for node in graph.nodes] == ["a", "b", "a", "", deep, "\\xff", "gone"]
    assert graph.nodes[0].inputs == (Input(1, 2), Input(6, 0, True), Input(6, 1))
    assert (graph.nodes[6].role, len(graph.nodes[4].module)) == (Role.MISSING, 200)
    assert (graph.node_count, len(graph.notes)) == (6, 2)


def test_a_model_that_only_feeds_a_summary_is_still_the_model():
    graph = graph_def(
        Node("x", "Placeholder"), Node("fc", "MatMul", ["x"]), Node("s", "ScalarSummary", ["fc"])
    )
    assert [node.phase for node in graph.nodes[1:]] == [Phase.FORWARD, Phase.AUXILIARY]


def test_onnx_subgraphs_functions_and_metadata_become_scopes():
    def branch(op):
        return helper.make_graph([helper.make_node(op, ["x"], ["out"])], op, [], [info("out")])

    choice = helper.make_node(
        "If", ["x"], ["y"], "if", then_branch=branch("Relu"), else_branch=branch("Neg")
    )
    call = helper.make_node("Block", ["y"], ["z"], domain="own")
    hints = {
        "pkg.torch.onnx.name_scopes": "['', 'body', 'body.0', 'block']",
        "pkg.torch.onnx.class_hierarchy": "['a.Net', 'nn.Sequential', 'a.Block', 'aten.block']",
    }
    helper.set_metadata_props(call, hints)
    body = [helper.make_node("Tanh", ["a"], ["b"])]
    model = helper.make_model(
        helper.make_graph([choice, call], "net", [info("x")], [info("z")]),
        functions=[helper.make_function("own", "Block", ["a"], ["b"], body, [])],
    )
    graph = onnx.read(io.BytesIO(model.SerializeToString()))
    by_op = {node.op: node for node in graph.nodes}
    fed = {node.op: {graph.nodes[given.node].op for given in node.inputs} for node in graph.nodes}
    assert (fed["If"], fed["Neg"]) == ({"Input", "Relu", "Neg"}, {"Input"})
    assert (fed["Block"], fed["Argument"]) == ({"If", "Tanh"}, {"If"})
    assert by_op["Relu"].module == (Module("if.then_branch", "function"),)
    assert by_op["Block"].module == (("Net", "Net"), ("body", "Sequential"), ("0", "Block"))
    assert by_op["Input"].output() == ("float32", (None, 4))


@pytest.mark.parametrize(("module", "make"), [(onnx, onnx_model), (mindir, mindir_model)])
def test_weights_are_not_read(module, make):
    class Counting(io.BytesIO):
        count = 0

        def read(self, size):
            self.count += size
            return super().read(size)

    file = Counting(make(250_000))
    module.check(file)
    graph = module.read(file)
    assert file.count < 2000
    assert [n.output().shape for n in graph.nodes if n.role is Role.PARAMETER] == [(4, 250_000)]
    assert (graph.op_counts["MatMul"], graph.nodes[-1].module[0].name) == (1, "fc")


def test_attributes_are_short_text():
    constant, operator = onnx.read(io.BytesIO(onnx_model())).nodes[-2:]
    assert constant.attributes == {"value": "[1, 1, 1, 1]"}
    assert operator.attributes == {"axes": "[1, 2]", "mode": "é"}
    tensor = b"\x08\x01" + field(2, field(2, b"\x08\x80\x20")) + field(4, bytes(4 * 4096))
    value = field(5, field(1, b"value") + field(2, field(8, tensor)))
    (large,) = StoredGraph("graphdef", field(1, field(2, b"Const") + value)).decode().nodes
    assert large.attributes == {"value": "float32 4096"}


@pytest.mark.parametrize("name", ["a.onnx", "a.mindir", "ms_output_a.pb"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"\x08\x01", "holds no graph"),
        (bytes(100), "damaged at byte 0"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (field(7, bytes(400_000))[:-1], "cut short"),
    ],
    ids=["empty", "other", "zeros", "lfs", "cut"],
)
def test_a_corrupt_model_file_is_a_listed_problem(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    logs = open_logdir(tmp_path)
    (problem,) = logs.problems
    assert cause in problem.message
    run = logs.runs["."]
    assert (name in run.graphs, run.graph) == (True, None)
    with pytest.raises(InsightError, match=name):
        run.graphs[name]


def test_damage_found_on_decoding_is_listed_then(tmp_path):
    log(tmp_path, encode_graph([Node("a", "Good")]), b"\x0a\x05ab")
    (tmp_path / "large.onnx").write_bytes(field(7, bytes(400_000)))
    logs = open_logdir(tmp_path)
    version, run = logs.version, logs.runs["."]
    assert logs.problems == []
    assert run.graph.op_counts == {"Good": 1}
    for name in ("Graph 2", "large.onnx"):
        with pytest.raises(InsightError, match="damaged"):
            run.graphs[name]
    assert (len(logs.problems), logs.version > version) == (2, True)


def test_a_model_file_is_followed_as_it_grows_and_is_replaced(tmp_path):
    path = tmp_path / "net.onnx"
    path.write_bytes(onnx_model()[:50])
    logs = open_logdir(tmp_path)
    run = logs.runs["."]
    assert len(logs.problems) == 1
    for op in ("MatMul", "Gemm"):
        version = run.version
        path.write_bytes(onnx_model(op=op))
        logs.refresh()
        assert (logs.problems, run.graph.op_counts[op], run.version > version) == ([], 1, True)
    graph, version = run.graph, run.version
    logs.refresh()
    assert (run.graphs["net.onnx"], run.version) == (graph, version)


def test_equal_graphs_are_listed_once_and_the_latest_is_last(tmp_path):
    def stored(op, *keys):
        attributes = [field(5, field(1, key) + field(2, b"\x18\x01")) for key in keys]
        return field(1, field(2, op) + b"".join(attributes))

    log(tmp_path, stored(b"A", b"x", b"y"), stored(b"B", b"x", b"y"), stored(b"B", b"x", b"y"))
    log(tmp_path, stored(b"A", b"y", b"x"), name="events.out.tfevents.2")
    run = open_logdir(tmp_path).runs["."]
    assert list(run.graphs) == ["Graph 2", "Graph 1"]
    assert run.graph is run.graphs["Graph 1"]
    assert run.graph.op_counts == {"A": 1}


def test_graphs_beyond_the_limits_are_refused(monkeypatch):
    with pytest.raises(FormatError, match="limit of 500,000 nodes"):
        StoredGraph("graphdef", field(1, b"") * (limits.MAX_NODES + 1)).decode()
    monkeypatch.setattr(limits, "MAX_BYTES", 1 << 20)
    assert onnx.read(io.BytesIO(onnx_model(250_000))).node_count == 2
    with pytest.raises(FormatError, match="limit of 1 MiB without weights"):
        onnx.read(io.BytesIO(onnx_model() + field(6, bytes(2 << 20))))


@pytest.mark.parametrize(
    ("read", "content"),
    [
        (onnx.read, onnx_model()),
        (mindir.read, mindir_model()),
        (anf.read, mindspore_model()),
        (
            lambda file: StoredGraph("graphdef", file.read()).decode(),
            encode_graph([Node("a/b", "Parameter", ["a/b:1"], [(2, 3)], "int8", {"k": [1]})] * 2),
        ),
    ],
    ids=["onnx", "mindir", "mindspore", "graphdef"],
)
def test_any_mutation_loads_or_is_refused(read, content):
    rng, loaded = random.Random(0), 0
    for _ in range(500):
        mutated = bytearray(content)
        for _ in range(rng.randint(1, 2)):
            mutated[rng.randrange(len(mutated))] = rng.randrange(256)
        try:
            nodes = read(io.BytesIO(mutated)).nodes
        except FormatError:
            continue
        loaded += 1
        assert all(0 <= given.node < len(nodes) for node in nodes for given in node.inputs)
        assert all(isinstance(text, str) for node in nodes for text in node.attributes.values())
    assert loaded > 50


def test_listing_imports_no_graph_format(tmp_path):
    log(tmp_path, encode_graph([Node("a", "A")]))
    script = (
        "import sys; from tb_plugin_msinsight import open_logdir;"
        "print(*open_logdir(sys.argv[1]).runs['.'].graphs,"
        "[m for m in sys.modules if 'graphs.' in m])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path]) == b"Graph 1 []\n"
