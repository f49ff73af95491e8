"""The verdict, the error curve, the tree, one entry and the overlay on the graph."""

import json

import pytest

from tests.support.dump_files import layers, write_dump
from tests.support.parted import NAMES, ORIGIN, write_parted
from tests.support.routes import client


def getter(root, a="job/good", b="job/bad"):
    routes = client(root)
    return lambda path, **query: (
        routes.get(f"/api/{path}", query_string={"a": a, "b": b, **query}).json
    )


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    return getter(write_parted(tmp_path_factory.mktemp("parted")))


def test_everything_opens_at_the_first_divergence(get):
    verdict = get("precision/verdict")
    assert verdict["position"] == [1, 0]
    assert verdict["first_divergence"]["source"]["line"] == 7
    assert [p["status"] for p in get("precision/errors")["points"]] == [
        "same",
        "origin",
        "inherited",
    ]
    assert get("precision/errors", step=0)["counts"] == {"same": 3}
    entry = get("precision/entry")
    assert entry["key"] == ORIGIN
    sides = [(each["a"]["max"], each["b"]["max"], each["differs"]) for each in entry["values"]]
    assert sides == [(3, 3, False), (4, 5, True)]
    assert get("precision/verdict", tolerance="0.5")["first_divergence"] is None


def test_the_overlay_colours_another_runs_graph(get):
    channels = get("graph/overlay/divergence", run="model", scopes="s0")["channels"]
    counts = {name: sum(sums.values()) for name, sums in channels.items()}
    assert counts == {"agrees": 1, "first": 1, "origin": 0, "inherited": 1}
    assert (
        "unrelated" in get("graph/overlay/divergence", run="model", b="other", scopes="s0")["error"]
    )


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"b": "model"}, "has no dump"),
        ({"step": 9}, "no dump of that step"),
        ({"node": "77"}, "no such level"),
        ({"show": "red"}, "must be one of"),
        ({"tolerance": "loose"}, "loose"),
    ],
)
def test_bad_requests_are_explained(get, query, words):
    assert words in get("precision/tree", **query)["error"]


def test_a_long_step_is_reduced_and_served_in_ranges(tmp_path):
    names = [f"layer{n}" for n in range(1500)]
    write_dump(tmp_path / "a", layers(names))
    write_dump(tmp_path / "b", layers(names, wrong_from=1234))
    get = getter(tmp_path, "a", "b")
    curve = get("precision/errors")
    whole = get("precision/errors", start=1000)["points"]
    assert len(curve["points"]) < 400
    assert len(whole) == 500
    inherited = [point for point in whole if point["status"] == "inherited"]
    for pick in (min, max):
        assert pick(inherited, key=lambda point: point["error"]) in curve["points"]
    assert whole[234] in curve["points"]

    tree = get("precision/tree", reveal=whole[234]["key"])
    assert tree["path"] == ["forward", "forward:1200-1400"]
    assert tree["levels"][""][0]["below"] == curve["counts"]
    assert tree["levels"]["forward:1200-1400"][34]["first"]
    assert get("precision/tree", filter="LAYER123 linear", show="differing")["matches"] == 6


def test_calls_nest_even_if_the_file_has_a_loop(tmp_path):
    data = layers(NAMES)
    fc1, act, fc2 = data
    for run, place in (("a", "step0/rank0"), ("b", "step3/rank0")):
        folder = write_dump(tmp_path / run, data, place).parent
        (folder / "construct.json").write_text(json.dumps({fc1: act, act: fc2, fc2: act}))
    tree = getter(tmp_path, "a", "b")("precision/tree", reveal=fc1)
    assert tree["levels"][""][0]["below"] == {"same": 3}
    assert [row["key"] for row in tree["levels"][tree["path"][-1]]] == [fc1]


def test_a_mapping_file_in_the_suspects_directory(tmp_path):
    write_dump(tmp_path / "a", layers(NAMES))
    write_dump(tmp_path / "b", layers(("x", "y", "z"), wrong_from=1))
    mapping = tmp_path / "b" / "mapping.yaml"
    mapping.write_text("x: fc1\ny: act\nz: fc2\n")
    get = getter(tmp_path, "a", "b")
    assert get("precision/entry")["key_in_a"] == ORIGIN
    mapping.write_text("x: [")
    assert any("mapping file is left out" in note for note in get("precision/verdict")["notes"])


def test_the_samples_open_at_their_planted_fault(samples):
    get = getter(samples / "precision")
    for file in sorted((samples / "precision").glob("*/expected.json")):
        if planted := json.loads(file.read_text()).get("first_divergence"):
            runs = {side: f"{file.parent.name}/{side}" for side in "ab"}
            assert get("precision/entry", **runs)["key"] == planted["name"]
            tree = get("precision/tree", reveal=planted["name"], **runs)
            shown = tree["levels"][tree["path"][-1]]
            assert [row["key"] for row in shown if row["first"]] == [planted["name"]]
