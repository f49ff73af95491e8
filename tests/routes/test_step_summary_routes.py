"""The routes of the Summary, Ranks, Input pipeline and Memory views."""

import numpy as np
import pytest

from tests.support.routes import client
from tests.support.timed_jobs import STALL, STEPS, write_memory, write_ranks


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    root = tmp_path_factory.mktemp("timed")
    write_ranks(root / "ddp")
    write_memory(root / "gpu")
    write_memory(root / "unmarked", marked=False)
    routes = client(root)
    return lambda path, job, **query: routes.get(
        f"/api/steps/{path}", query_string={"job": job, **query}
    )


def test_the_summary_names_the_cause_and_leaves_warm_up_out(get):
    reply = get("summary", "steps:ddp").json
    assert reply["verdict"]["severity"] == "warning"
    assert reply["verdict"]["saving_us"] == pytest.approx(8000, rel=0.15)
    figures = [reply["figures"][name] for name in ("steps", "warm_up", "outliers", "typical_us")]
    assert figures == [STEPS - 1, 1, 1, 20_000]


def test_operators_show_without_step_markers(get):
    first, *_ = get("summary", "kineto:unmarked").json["operators"]
    assert (first["name"], first["share"]) == ("aten::mm", pytest.approx(0.76))


def test_bars_add_up_and_zoom_to_single_steps(get):
    bars = get("bars", "steps:ddp").json
    assert np.allclose(
        np.sum([layer["values"] for layer in bars["layers"]], 0), bars["duration_us"]
    )
    assert sum(bars["counts"]) == STEPS
    assert bars["slowest"][bars["outliers"].index(1)] == STALL
    near = get("bars", "steps:ddp", rank=1, start=STALL - 1, stop=STALL + 1, only="data_us").json
    assert (near["first"], near["duration_us"]) == ([STALL, STALL + 1], [9000, 9000])
    assert get("bars", "steps:ddp", start=5000, stop=6000).json["first"] == [STEPS]


def test_ranks_name_the_straggler_and_the_measure_that_shows_it(get):
    reply = get("ranks", "steps:ddp").json
    assert [row["straggler"] for row in reply["ranks"]] == [False, True, False]
    assert [row["times"]["wait_us"] for row in reply["ranks"]] == [8000, 0, 8000]
    assert (reply["telling"], reply["waits_inferred"]) == ("data_us", True)
    assert get("ranks", "steps:ddp", step=STALL).json["ranks"][0]["times"]["duration_us"] == 80_000
    grid = get("ranks/grid", "steps:ddp").json
    assert grid["values"][grid["steps"].index(STALL)] == 80_000
    assert grid["high"] == 20_000


def test_the_wait_for_data_follows_the_rank(get):
    waits = [get("pipeline", "steps:ddp", rank=rank).json["wait"]["share"] for rank in (0, 1)]
    assert waits == [0.05, 0.45]


def test_memory_has_its_peak_and_follows_the_step(get):
    reply = get("memory", "kineto:gpu", device="of another rank").json
    assert (reply["curve"]["peak"]["bytes"], reply["curve"]["peak"]["step"]) == (9.5e8, 1)
    assert (reply["curve"]["capacity"], reply["users"][0]["name"]) == (1e9, "aten::mm")
    assert get("memory", "kineto:gpu", step=2).json["curve"]["peak"]["bytes"] == 2e8


@pytest.mark.parametrize(
    ("path", "job", "query", "status", "words"),
    [
        ("bars", "steps:ddp", {"start": -1}, 400, "start"),
        ("bars", "steps:ddp", {"only": "colour"}, 404, "data_us"),
        ("ranks/grid", "steps:ddp", {"measure": "colour"}, 404, "colour"),
        ("memory", "steps:ddp", {}, 404, "profiler.profile"),
        ("memory", "kineto:gpu", {"start_us": 5}, 400, "end_us"),
        ("memory", "kineto:gpu", {"start_us": 5, "end_us": "inf"}, 400, "end_us"),
    ],
)
def test_what_cannot_be_shown_says_why(get, path, job, query, status, words):
    reply = get(path, job, **query)
    assert reply.status_code == status
    assert words in reply.json["error"]
