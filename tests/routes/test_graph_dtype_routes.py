"""The table of the operators' data types."""

import csv
import io

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.analysis.graph.dtypes import typed_operators
from tb_plugin_msinsight.backend.routes.graph import dtypes
from tb_plugin_msinsight.collector import SummaryWriter
from tb_plugin_msinsight.formats.tfevents.graphs import Node, encode_graph
from tb_plugin_msinsight.model.graph import Role
from tests.support.graphs import graph, node
from tests.support.nets import write_mlp
from tests.support.routes import client


def test_flags_casts_and_dynamic_shapes_are_told_apart():
    net = graph(
        node("x", "Input", role=Role.INPUT),
        node("two", "Const", shape=(), dtype="float64", role=Role.CONSTANT),
        node("scale", "Mul", 0, 1, attributes={"precision_flag": "raise"}),
        node("cast", "Cast", 2, dtype="bfloat16"),
        node("conv", "Conv2D", 3, dtype="bfloat16", attributes={"precision_flag": "reduce"}),
        node("where", "NonZero", 4, shape=(None, 2), dtype="int32"),
    )
    rows = typed_operators(Drawing(net, True))
    assert [(r.name, r.reduced, r.narrows, r.dynamic) for r in rows] == [
        ("scale", False, False, False),
        ("cast", False, True, False),
        ("conv", True, False, False),
        ("where", False, False, True),
    ]
    assert (rows[1].inputs, rows[1].outputs) == ("float32", "bfloat16")


def test_operators_are_searched_before_they_are_paged(tmp_path, monkeypatch):
    monkeypatch.setattr(dtypes, "PAGE_SIZE", 1)
    write_mlp(tmp_path / "a")
    get = client(tmp_path).get
    page = get("/api/graph/dtypes?run=a&q=LINEAR+float32&start=1").json
    assert (page["total"], page["counts"]["all"]) == (2, 3)
    assert ["fc2" in row["name"] for row in page["operators"]] == [True]
    assert get("/api/graph/dtypes?run=a&only=reduced").json["total"] == 0
    assert get("/api/graph/dtypes?run=a&only=colour").status_code == 400


def test_the_csv_opens_in_a_spreadsheet_as_text(tmp_path):
    nodes = [
        Node("x", "Input", (), [(4,)], "float32"),
        Node("=层,1", "to", ["x"], [(4,)], "float16"),
    ]
    with SummaryWriter(tmp_path / "a") as writer:
        writer.add_graph_def(encode_graph(nodes))
    text = client(tmp_path).get("/api/graph/dtypes.csv?run=a&only=narrows").data.decode()
    assert text.startswith("\ufeffname,")
    _, row = csv.reader(io.StringIO(text))
    assert row == ["'=层,1", "to", "", "no", "yes", "no", "float32", "float16"]
