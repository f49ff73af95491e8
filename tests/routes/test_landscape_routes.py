"""Loss landscapes, from the record to Python and to the reply."""

import json

import numpy as np
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.formats.mindspore import landscape as decoding
from tests.support.landscapes import tensor, write_landscape
from tests.support.logs import ms_log
from tests.support.routes import client

X, Y = [0, 1, 2], [10, 20]
LOSS = [[1, 2, 3], [4, 5, 6]]
PATH = ([0, 2], [20, 10], [4, 3])


def reply(tmp_path, grid, **parts):
    write_landscape(ms_log(tmp_path), "a", grid, **parts)
    return client(tmp_path).get("/api/landscape?run=.&tag=a")


def test_the_real_sample_reads_as_mindspore_reads_it(samples):
    case = samples / "mindspore" / "ms2.10_landscape"
    expected = json.loads((case / "expected.json").read_text("utf-8"))["runs"]["."]["landscapes"]
    found = {
        tag: [
            {
                "step": each.step,
                "decomposition": each.decomposition,
                "shape": list(each.loss.shape),
                "intervals": list(each.intervals),
                "z_min": each.loss.min(),
                "z_max": each.loss.max(),
            }
            for each in records
        ]
        for tag, records in open_logdir(case).runs["."].landscapes.items()
    }
    assert found == expected


def test_a_landscape_comes_with_its_path_and_end(tmp_path):
    body = reply(tmp_path, (X, Y, LOSS), path=PATH, intervals=[3, 7], end=(2, 10, 3)).json
    assert (body["x"], body["y"], body["loss"]) == (X, Y, LOSS)
    assert (body["path"], body["intervals"]) == ([[0, 20, 4], [2, 10, 3]], [3, 7])
    assert (body["end_point"], body["unit"], body["steps_per_epoch"]) == ([2, 10, 3], "epoch", 5)


@pytest.mark.parametrize(
    "grid",
    [
        (*np.meshgrid(X, Y), LOSS),
        (X[::-1], Y[::-1], np.flip(LOSS)),
        (X, Y, np.ravel(LOSS)),
        ([0, 1, 1, np.nan, 2], Y, [[1, 2, 9, 9, 3], [4, 5, 9, 9, 6]]),
    ],
    ids=["meshgrid", "descending", "flat", "repeated and NaN"],
)
def test_other_layouts_give_the_same_grid(tmp_path, grid):
    body = reply(tmp_path, grid).json
    assert (body["x"], body["y"], body["loss"]) == (X, Y, LOSS)
    assert (body["path"], body["end_point"], body["path_damaged"]) == ([], None, False)


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        ((Y, X, LOSS), "do not fit losses of shape [2, 3]"),
        (([np.nan] * 3, Y, LOSS), "x axis has fewer than two"),
        ((X, [0, 0], LOSS), "y axis has fewer than two"),
        ((X, Y, tensor(LOSS, [2**20, 2**20])), "but it holds 6"),
        ((X, Y, np.zeros((3, 4))), "at most 10 are read"),
        ((), "malformed"),
    ],
)
def test_a_malformed_grid_is_refused_by_file_and_cause(tmp_path, monkeypatch, grid, cause):
    monkeypatch.setattr(decoding, "MAX_POINTS", 10)
    response = reply(tmp_path, grid)
    assert response.status_code == 400
    assert cause in response.json["error"]
    assert "host_MS" in response.json["error"]


def test_nan_and_a_damaged_path_do_not_cost_the_grid(tmp_path):
    loss = [[1, np.nan, 3], [4, 5, np.inf]]
    body = reply(tmp_path, (X, Y, loss), path=([0], [1, 2], [3]), intervals=[1, 2]).json
    assert body["loss"] == [[1, "NaN", 3], [4, 5, "Infinity"]]
    assert (body["nonfinite"], body["path"], body["path_damaged"]) == (2, [], True)


def test_a_large_grid_is_thinned_and_keeps_its_edges(tmp_path):
    x = np.arange(1000)
    body = reply(tmp_path, (x, Y, [x, -x])).json
    assert (body["shape"], len(body["x"]), body["x"][-1]) == ([2, 1000], 256, 999)
    assert body["loss"][0] == body["x"]


def test_the_listing_orders_intervals_and_the_last_record_wins(tmp_path):
    log = ms_log(tmp_path)
    for tag in ("landscape_[10, 19]", "landscape_[2, 9]", "landscape_[19]", "mine"):
        write_landscape(log, tag, (X, Y, LOSS))
    write_landscape(log, "mine", (X, Y, np.zeros((2, 3))))
    http = client(tmp_path)
    listed = [(e["span"], e["records"]) for e in http.get("/api/landscapes").json["landscapes"]]
    assert listed == [([], 2), ([2, 9], 1), ([10, 19], 1), ([19], 1)]
    assert http.get("/api/landscape?run=.&tag=mine").json["loss"][0] == [0, 0, 0]
    assert http.get("/api/landscape?run=.&tag=mine&index=0").json["loss"] == LOSS
    assert http.get("/api/landscape?run=.&tag=other").status_code == 404
