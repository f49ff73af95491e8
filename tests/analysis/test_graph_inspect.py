import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tb_plugin_msinsight.backend.analysis.graph.details import (
    MAX_LISTED,
    HistogramTags,
    describe_item,
)
from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.analysis.graph.patterns import Pattern
from tb_plugin_msinsight.backend.analysis.graph.search import MAX_HITS, search
from tb_plugin_msinsight.backend.analysis.graph.trace import trace
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.graph import Phase, Plumbing, Role
from tests.support.graphs import chain, graph, node, parameter

NET = graph(
    node("x", "Input", shape=(None, 1, 32, 32), role=Role.INPUT),
    parameter("stem.conv.weight", 6, 1, 5, 5),
    node("load", "Load", 1, shape=(6, 1, 5, 5), plumbing=Plumbing.FIRST),
    node("stem/conv/op1", "Conv2D", 0, 2, shape=(32, 6, 28, 28), attributes={"stride": "1"}),
    node("stem/act/op2", "ReLU", 3, shape=(32, 6, 28, 28)),
    node("two", "Constant", shape=(), role=Role.CONSTANT, attributes={"value": "2.0"}),
    node("Linear[fc]/op3", "Mul", 4, 5, shape=(32, 6), dtype="float16"),
    node("op4", "Conv2DBackprop", 4, 2, shape=(132, 64), phase=Phase.BACKWARD),
    node("gone", "", shape=None, role=Role.MISSING),
    node("op5", "call", 6, 8, note="no_body"),
)
SIMPLE, STORED = Drawing(NET), Drawing(NET, simplify=False)
STEM = next(group for group in SIMPLE.groups if group.label == "stem")
TAGS = HistogramTags(["stem.conv.weight/auto"])


def labels(entries):
    return [entry["label"] for entry in entries]


def test_a_node_has_the_neighbours_that_its_drawing_shows():
    details = describe_item(SIMPLE, 3, TAGS)
    assert (details["name"], details["op"], details["values"]) == ("stem/conv/op1", "Conv2D", 150)
    assert details["attributes"] == [("stride", "1")]
    assert details["outputs"]["items"] == [{"shape": "32×6×28×28", "dtype": "float32"}]
    assert [(i["label"], i["shape"], i["histograms"]) for i in details["inputs"]["items"]] == [
        ("x", "?×1×32×32", []),
        ("stem.conv.weight", "6×1×5×5", ["stem.conv.weight/auto"]),
    ]
    assert labels(describe_item(SIMPLE, 1, TAGS)["users"]["items"]) == ["conv", "op4"]
    assert labels(describe_item(STORED, 1, TAGS)["users"]["items"]) == ["load"]
    assert describe_item(SIMPLE, 6, TAGS)["inputs"]["items"][1]["value"] == "2.0"
    assert describe_item(SIMPLE, 9, TAGS)["notes"] == ["no_body", "missing_input"]
    assert describe_item(SIMPLE, 2, TAGS)["hidden"]


def test_a_group_has_what_crosses_its_border():
    details = describe_item(SIMPLE, STEM, TAGS)
    assert labels(details["inputs"]["items"]) == ["x"]
    assert labels(details["parameters"]["items"]) == ["stem.conv.weight"]
    assert labels(details["users"]["items"]) == ["Linear[fc]", "op4"]
    assert details["outputs"]["total"] == 1
    assert (details["types"], details["values"]) == ([("Conv2D", 1), ("ReLU", 1)], 150)


def test_long_lists_are_counted_and_cut():
    drawing = Drawing(graph(node("hub", "Add"), *(node(f"u{i}", "Neg", 0) for i in range(3000))))
    users = describe_item(drawing, 0, TAGS)["users"]
    assert (users["total"], len(users["items"])) == (3000, MAX_LISTED)
    found = search(drawing, "neg")
    assert (found.total, len(found.hits)) == (3000, MAX_HITS)


def test_histograms_are_found_under_the_usual_tags():
    own = ["fc.w/auto", "weights/fc.w", "gradients/fc/w", "fc/w", "fc.w/grad", "fc/w:0"]
    assert HistogramTags([*own, "head/fc/w", "fc.w2", "moments.fc.w/auto"]).of("fc.w") == own


@given(st.lists(st.lists(st.integers(0, 7), max_size=2), min_size=8, max_size=8))
def test_traces_equal_the_transitive_closure(inputs):
    drawing = Drawing(graph(*(node(f"n{i}", "Add", *each) for i, each in enumerate(inputs))))
    feeds = np.array([[s == t or s in inputs[t] for t in range(8)] for s in range(8)], int)
    reaches = (np.linalg.matrix_power(feeds, 8) > 0) & ~np.eye(8, dtype=bool)
    assert trace(drawing, 3, "downstream").tolist() == reaches[3].tolist()
    assert trace(drawing, 3, "upstream").tolist() == reaches[:, 3].tolist()


def test_traces_bridge_bookkeeping_and_start_from_groups_and_parameters():
    assert np.flatnonzero(trace(SIMPLE, STEM, "downstream")).tolist() == [6, 7, 9]
    assert np.flatnonzero(trace(SIMPLE, 1, "downstream")).tolist() == [3, 4, 6, 7, 9]
    assert np.flatnonzero(trace(SIMPLE, 3, "upstream")).tolist() == [0]
    assert np.flatnonzero(trace(STORED, 3, "upstream")).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("CONV", ["conv", "op4", "stem.conv.weight"]),
        ("stem", ["stem", "stem.conv.weight", "conv", "act"]),
        ("stem.act", ["act"]),
        ("stem/conv/op1", ["conv"]),
        ("relu", ["act"]),
        ("float16", ["Linear[fc]"]),
        ("32x6x28x28", ["conv", "act"]),
        ("32 × 6 × 28", ["conv", "act"]),
        ("32,6", ["Linear[fc]", "conv", "act"]),
        ("[32, 6]", ["Linear[fc]", "conv", "act"]),
        ("(None, 1, 32, 32)", ["x"]),
        ("[9, 9]", []),
        ("relu (32, 6)", ["act"]),
        ("linear[fc", ["Linear[fc]"]),
        ("op[12]$", ["conv", "act"]),
        ("^act$", ["act"]),
        ("/relu|mul/", ["act", "Linear[fc]"]),
        (" ", []),
    ],
)
def test_search_puts_the_best_hits_first(query, expected):
    assert labels(search(SIMPLE, query).hits) == expected


def test_bookkeeping_is_found_and_said_to_be_hidden():
    assert [(hit["id"], hit["hidden"]) for hit in search(SIMPLE, "load").hits] == [("n2", True)]
    assert [(hit["id"], hit["hidden"]) for hit in search(STORED, "load").hits] == [("n2", False)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("conv(", "not a valid regular expression"),
        ("/" + "(" * 900 + "/", "not a valid regular expression"),
        ("(a|aa)+$", "takes too long"),
        ("(a{200}){200}", "repeats too often"),
        ("a" * 3000, "too long"),
    ],
    ids=["unclosed", "deep", "slow", "unrolled", "long"],
)
def test_a_bad_search_says_what_is_wrong(query, message):
    with pytest.raises(InsightError, match=message):
        search(Drawing(chain(["a" * 80 + "!"])), query)


def test_an_empty_graph_has_no_hits():
    assert search(Drawing(graph()), "a.*").total == 0


@given(
    st.lists(st.sampled_from(["a", "b*", ".", "^", "$", "|", "[^a]", r"\s", r"\b", "(?!a)"])),
    st.lists(st.text("ab1 ", max_size=4) | st.just("a\nb"), max_size=6),
)
def test_patterns_match_each_name_on_its_own(parts, names):
    pattern = "".join(parts)
    assert Pattern(pattern).matches(names).tolist() == [bool(re.search(pattern, n)) for n in names]
