import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tb_plugin_msinsight.backend.store.notes import notes_file
from tests.support.logs import tf_log
from tests.support.routes import client


@pytest.fixture
def logdir(tmp_path, monkeypatch):
    monkeypatch.setenv("MSINSIGHT_DATA_DIR", str(tmp_path / "data"))
    tf_log(tmp_path / "logs" / "a").scalar("loss", 1, 1)
    return tmp_path / "logs"


def edit(routes, headers=None, **change):
    return routes.post("/api/notes?run=a", json=change, headers=headers)


def notes(logdir):
    return client(logdir).get("/api/notes").json["notes"]


def test_notes_outlive_the_server_and_leave_the_logs_alone(logdir):
    before = sorted(logdir.rglob("*"))
    assert notes(logdir) == {}
    edit(client(logdir), star=True, add_tags=["好", "x"], text="<b>'; DROP TABLE notes")
    edit(client(logdir), remove_tags=["x"])
    note = {"star": True, "tags": ["好"], "text": "<b>'; DROP TABLE notes"}
    assert notes(logdir) == {"a": note}
    assert notes(logdir / "a") == {".": note}
    assert sorted(logdir.rglob("*")) == before


def test_edits_made_at_the_same_time_all_count(logdir):
    def annotate(name):
        return edit(client(logdir), add_tags=[name], text=name, base="").status_code

    names = [f"editor {number}" for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(annotate, names)) == {200}
    note = notes(logdir)["a"]
    assert sorted(note["tags"]) == sorted(note["text"].split("\n\n")) == sorted(names)
    assert edit(client(logdir), text="merged", base=note["text"]).json["text"] == "merged"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://localhost"}, 403),
        ({"Origin": "http://localhost"}, 200),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.example"}, 200),
    ],
)
def test_only_the_own_page_may_write(logdir, headers, status):
    assert edit(client(logdir), headers, star=True).status_code == status
    assert bool(notes(logdir)) == (status == 200)


@pytest.mark.parametrize(
    "body",
    ["{", "[]", '{"star": 1}', '{"add_tags": [1]}', '{"x": 1}', '{"text": "\\ud800"}', "[" * 99999],
    ids=range(7),
)
def test_a_malformed_change_is_refused(logdir, body):
    routes = client(logdir)
    assert routes.post("/api/notes?run=a", data=body, content_type="text/plain").status_code == 415
    reply = routes.post("/api/notes?run=a", data=body, content_type="application/json")
    assert (reply.status_code, notes(logdir)) == (400, {})


def test_version_1_opens_and_a_newer_or_damaged_file_is_left_as_it_is(logdir):
    notes_file().parent.mkdir()
    with closing(sqlite3.connect(notes_file(), isolation_level=None)) as database:
        database.execute("CREATE TABLE notes (path BLOB PRIMARY KEY, star, tags, text)")
        row = bytes((logdir / "a").resolve()), 1, '["t"]', "kept"
        database.execute("INSERT INTO notes VALUES (?, ?, ?, ?)", row)
        database.execute("PRAGMA user_version = 1")
        assert notes(logdir) == {"a": {"star": True, "tags": ["t"], "text": "kept"}}
        database.execute("PRAGMA user_version = 2")
    assert "newer Insight" in edit(client(logdir), star=False).json["error"]
    notes_file().write_bytes(b"damaged" * 100)
    assert "notes.sqlite" in edit(client(logdir), star=False).json["error"]
    assert notes_file().read_bytes() == b"damaged" * 100
