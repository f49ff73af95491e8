import csv
import io
import math

import pytest

from tests.support.logs import tf_log
from tests.support.routes import client

HOSTILE = '损失/<b>"a",b'


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    root = tmp_path_factory.mktemp("logs")
    for name in ("long", "resumed"):
        (root / name).mkdir()
    long = tf_log(root / "long")
    long.scalars("loss", range(5000), [99.0 if step == 1234 else 1.0 for step in range(5000)])
    long.scalars(HOSTILE, [1, 2, 3], [math.nan, math.inf, -math.inf])
    resumed = tf_log(root / "resumed")
    for index, step in enumerate([1, 2, 3, 2, 3, 4]):
        resumed.scalar("loss", float(index), step, wall_time=100.0 + 10 * index)
    return client(root)


def get(api, **query):
    return api.get("/api/scalars", query_string={"run": "long", "tag": "loss", **query})


def test_a_reduced_reply_keeps_the_spike(api):
    reply = get(api, points=100).json
    assert (reply["total"], reply["exact"], len(reply["steps"])) == (5000, False, 100)
    assert reply["values"][reply["steps"].index(1234)] == 99


def test_a_range_is_inclusive_and_exact(api):
    reply = get(api, points=100, **{"from": 1233, "to": 1235}).json
    assert (reply["steps"], reply["values"]) == ([1233, 1234, 1235], [1, 99, 1])
    assert (reply["total"], reply["exact"], reply["last"]["step"]) == (3, True, 4999)
    assert get(api, **{"from": 9000}).json["steps"] == []


def test_nonfinite_values_are_spelt_out_and_counted(api):
    reply = get(api, tag=HOSTILE, smoothing=0.5).json
    assert reply["values"] == reply["smoothed"] == ["NaN", "Infinity", "-Infinity"]
    assert reply["nonfinite"] == {"NaN": 1, "Infinity": 1, "-Infinity": 1}


def test_replaced_records_come_in_file_order(api):
    reply = get(api, run="resumed").json
    assert (reply["steps"], reply["lines"]) == ([1, 2, 3, 2, 3, 4], [0, 1, 1, 0, 0, 0])
    assert reply["restarts"] == [{"step": 2, "wall_time": 130}]


def test_a_range_in_time_with_neighbours(api):
    reply = get(api, run="resumed", axis="relative", neighbours=1, **{"from": 40, "to": 40}).json
    assert (reply["values"], reply["total"], reply["first_wall_time"]) == ([3, 4, 5], 1, 100)


@pytest.mark.parametrize(
    "query",
    [
        {"points": 0},
        {"points": "many"},
        {"smoothing": 1},
        {"from": "nan"},
        {"from": 5, "to": 1},
        {"axis": "epoch"},
        {"neighbours": 2},
    ],
)
def test_a_bad_parameter_is_named(api, query):
    reply = get(api, **query)
    assert reply.status_code == 400
    assert f"'{next(iter(query))}'" in reply.json["error"]


@pytest.mark.parametrize("route", ["/api/scalars", "/api/scalars.csv"])
@pytest.mark.parametrize("query", [{"run": "nope", "tag": "loss"}, {"run": "long", "tag": "nope"}])
def test_an_unknown_run_or_tag_is_not_found(api, route, query):
    reply = api.get(route, query_string=query)
    assert reply.status_code == 404
    assert "'nope'" in reply.json["error"]


def test_csv_holds_every_record_of_the_runs_that_have_the_tags(api):
    query = {"run": ["resumed", "long"], "tag": ["loss", HOSTILE]}
    header, *rows = csv.reader(io.StringIO(api.get("/api/scalars.csv", query_string=query).text))
    assert header == ["run", "tag", "step", "wall_time", "value"]
    assert [row[2] for row in rows[:6]] == ["1", "2", "3", "2", "3", "4"]
    assert (len(rows), rows[-1][:2]) == (5009, ["long", HOSTILE])


def batch(api, runs, **query):
    return api.get("/api/scalars/batch", query_string={"run": runs, "tag": "loss", **query})


def test_a_batch_gives_what_single_requests_do_and_null_for_what_is_missing(api):
    query = {"points": 8, "smoothing": 0.5, "from": 2, "to": 2000, "neighbours": 1}
    resumed, long = (get(api, run=run, **query).json for run in ("resumed", "long"))
    curves = batch(api, ["resumed", "gone", "long"], **query).json["curves"]
    assert curves == [resumed, None, long]
    curves = batch(api, ["resumed", "long"], tag=HOSTILE).json["curves"]
    assert curves == [None, get(api, tag=HOSTILE).json]


@pytest.mark.parametrize(("count", "cause"), [(0, "'run' is missing"), (201, "at most 200 runs")])
def test_a_batch_of_no_runs_or_too_many_is_refused(api, count, cause):
    reply = batch(api, ["long"] * count)
    assert reply.status_code == 400
    assert cause in reply.json["error"]
