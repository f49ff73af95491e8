import numpy as np
import pytest

from tb_plugin_msinsight.formats.framing import frame
from tb_plugin_msinsight.formats.tfevents.encode import record_event
from tb_plugin_msinsight.model import Image
from tests.support.logs import ms_log, tf_log
from tests.support.routes import client


def get(logdir, route, **params):
    return client(logdir).get(f"/api/{route}", query_string={"run": ".", "tag": "w", **params})


def steps_of(reply):
    return [histogram["step"] for histogram in reply["histograms"]]


@pytest.mark.parametrize("new_log", [ms_log, tf_log])
def test_histograms_keep_their_counts_and_extremes(tmp_path, new_log):
    log = new_log(tmp_path)
    values = np.random.default_rng(0).normal(size=(3, 500))
    for step, row in enumerate(values):
        log.histogram("w", row, step)
    reply = get(tmp_path, "histograms", buckets=7).json
    assert len(reply["edges"]) == 8
    for found, row in zip(reply["histograms"], values, strict=True):
        assert sum(found["counts"]) == pytest.approx(500)
        assert (found["min"], found["max"], found["mean"]) == pytest.approx(
            (row.min(), row.max(), row.mean())
        )


def test_many_steps_are_thinned_and_a_range_reaches_each(tmp_path):
    log = ms_log(tmp_path)
    for step in range(200):
        log.histogram("w", np.arange(5.0), step)
    reply = get(tmp_path, "histograms", steps=3).json
    assert (reply["total"], steps_of(reply)) == (200, [0, 100, 199])
    reply = get(tmp_path, "histograms", steps=3, **{"from": 41, "to": 43}).json
    assert (reply["total"], steps_of(reply)) == (3, [41, 42, 43])
    assert get(tmp_path, "histograms", **{"from": 900}).json["histograms"] == []


def test_a_diverging_run_is_reported_without_stretching_the_axis(tmp_path):
    log = ms_log(tmp_path)
    healthy = np.linspace(-1, 1, 100)
    for step, values in enumerate([healthy, healthy, healthy * 1e20, healthy * np.nan]):
        log.histogram("w", values, step)
    reply = get(tmp_path, "histograms").json
    *_, blown, lost = reply["histograms"]
    assert (reply["edges"][0], reply["edges"][-1]) == pytest.approx((-1, 1))
    assert blown["below"] + blown["above"] == pytest.approx(100)
    assert (lost["nan"], lost["percentiles"], lost["mean"]) == (100, None, None)
    assert get(tmp_path, "histograms", outliers=1).json["edges"][-1] == pytest.approx(1e20)


def test_records_of_a_replaced_attempt_are_flagged(tmp_path):
    log = tf_log(tmp_path)
    for step in [1, 2, 3, 2, 3]:
        log.histogram("w", np.arange(5.0), step)
    reply = get(tmp_path, "histograms").json
    assert steps_of(reply) == [2, 3, 1, 2, 3]
    assert [h["replaced"] for h in reply["histograms"]] == [True, True, False, False, False]
    listed = get(tmp_path, "records", kind="histograms").json
    assert (listed["steps"], listed["replaced"]) == ([1, 2, 3, 2, 3], [1, 2])


def test_an_image_is_served_as_what_its_bytes_are(tmp_path):
    log = tf_log(tmp_path)
    log.image("w", np.zeros((2, 3, 3), np.uint8), 7)
    page = Image(step=8, wall_time=1, width=1, height=1, encoded=b"<svg/>", media_type="image/png")
    with open(log.path, "ab") as file:
        file.write(frame(record_event("w", page)))
    shown = get(tmp_path, "image", index=0)
    assert (shown.content_type, shown.data[:4]) == ("image/png", b"\x89PNG")
    assert "Content-Disposition" not in shown.headers
    saved = get(tmp_path, "image", index=0, download=1)
    assert 'filename="w-step7.png"' in saved.headers["Content-Disposition"]
    other = get(tmp_path, "image", index=1)
    assert other.content_type == "application/octet-stream"
    assert other.headers["Content-Disposition"].startswith("attachment")


def test_a_text_comes_whole_or_cut_to_a_limit(tmp_path):
    tf_log(tmp_path).text("w", "  损失\n<b>", 3)
    assert get(tmp_path, "text").json["text"] == "  损失\n<b>"
    cut = get(tmp_path, "text", limit=3).json
    assert (cut["text"], cut["length"]) == ("  损", 8)


@pytest.mark.parametrize(
    ("route", "params", "status", "message"),
    [
        ("text", {"index": 1}, 404, "none has the index 1"),
        ("text", {"index": "x"}, 400, "whole number"),
        ("image", {}, 404, "no such tag"),
        ("records", {"kind": "sounds"}, 400, "one of histograms"),
    ],
)
def test_a_bad_request_is_explained(tmp_path, route, params, status, message):
    tf_log(tmp_path).text("w", "a", 3)
    reply = get(tmp_path, route, **params)
    assert reply.status_code == status
    assert message in reply.json["error"]
