import pytest

from tests.support.routes import client
from tests.support.timelines import write_gpu_trace


def asker(logdir):
    app = client(logdir)
    job = app.get("/api/steps/jobs").json["jobs"][0]["id"]
    return lambda route="", **query: app.get(
        f"/api/steps/timeline{route}", query_string={"job": job, **query}
    )


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    logdir = tmp_path_factory.mktemp("timeline")
    write_gpu_trace(logdir)
    return asker(logdir)


def test_the_outline_has_tracks_and_the_steps_window(ask):
    outline = ask(step=1).json
    assert [(track["rows"], track["events"]) for track in outline["tracks"]] == [(4, 32), (1, 12)]
    assert outline["window"] == [10_000, 20_000]
    assert (outline["previous_step"], outline["next_step"]) == (0, 2)
    assert ask(step=99).json["window"] is None


def test_search_wraps_round_and_events_name_their_launches(ask):
    first = ask("/search", search=" SGEMM").json
    assert (first["count"], first["place"]) == (12, 0)
    assert ask("/search", search="sgemm", before=first["event"]).json["place"] == 11
    assert ask("/search", search="sgemm", after=first["event"]).json["place"] == 1
    (launch,) = ask("/event", event=first["event"]).json["arrows"]["from"]["events"]
    operator = ask("/event", event=ask("/event", event=launch).json["parent"]).json
    assert (operator["name"], operator["self_us"], operator["calls"]) == ("aten::mm", 700, 12)
    assert operator["arrows"]["to"]["events"] == [first["event"]]
    assert ask("/slices", arrows=1, to=9999).json["arrows"]["total"] == 3


@pytest.mark.parametrize(("step", "numbers", "links"), [("", [0, 1, 2, 3], 12), (1, [1], 3)])
def test_a_download_reads_back(ask, tmp_path, step, numbers, links):
    (tmp_path / "saved.pt.trace.json").write_bytes(ask("/download", step=step).data)
    again = asker(tmp_path)
    assert again("/slices").json["steps"]["numbers"] == numbers
    assert again().json["links"] == links
    assert step or again("/slices").json == ask("/slices").json


@pytest.mark.parametrize(
    ("route", "query", "status"),
    [
        ("/slices", {"from": 5, "to": 5}, 400),
        ("/slices", {"from": "nan"}, 400),
        ("/slices", {"rows": "a"}, 400),
        ("/slices", {"rows": "5"}, 404),
        ("/slices", {"pixels": 10**6}, 400),
        ("/event", {"event": 44}, 404),
        ("/download", {"step": 99}, 404),
    ],
)
def test_bad_requests_are_explained(ask, route, query, status):
    reply = ask(route, **query)
    assert (reply.status_code, bool(reply.json["error"])) == (status, True)
