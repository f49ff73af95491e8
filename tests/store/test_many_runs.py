"""Listing, ordering and watching when there is much to read."""

import os
import threading

import pytest
from werkzeug.test import Client

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.routes import applications
from tb_plugin_msinsight.backend.store import LogDir, LogFile, Root, lookout, readers
from tb_plugin_msinsight.backend.store.lookout import Lookout
from tests.support.logs import tf_log

PATIENCE_S = 60


def write_runs(logdir, *names):
    logs = {name: tf_log(logdir / name) for name in names}
    for log in logs.values():
        log.scalar("loss", 1, 1)
    return logs


def values(logs, run):
    return logs.runs[run].scalars["loss"].values.tolist()


def listing(logs, **query):
    return Client(applications(logs)["/api/runs"]).get(query_string=query).json


def post_shown(logs, body, **options):
    return Client(applications(logs)["/api/runs/shown"]).post(json=body, **options)


class Watch:
    """A lookout whose clock moves by a second at each glance."""

    def __init__(self, logdir):
        self.now = 0.0
        self.lookout = Lookout([Root(str(logdir))], lambda: self.now)
        self.survey = self.lookout.look().survey

    def glance(self, times=1):
        for _ in range(times):
            self.now += 1
            news = self.lookout.glance()
            self.survey = news.survey or self.survey
        return news


@pytest.fixture
def rested(monkeypatch):
    """No directory waits because of what it cost, which depends on the machine."""
    monkeypatch.setattr(lookout, "_REST_WITH_RUNS", 0)
    monkeypatch.setattr(lookout, "_REST_WITHOUT_RUNS", 0)
    monkeypatch.setattr(lookout, "_REST_UNCHANGED", 0)


@pytest.fixture
def trusting(rested, monkeypatch):
    """No directory is listed without a reason."""
    monkeypatch.setattr(lookout, "_REST_UNCHANGED", 1e18)


def test_runs_are_listed_before_they_are_read_and_those_on_screen_come_first(tmp_path):
    write_runs(tmp_path, *"abcde")
    tf_log(tmp_path / "empty").path.write_bytes(b"")
    logs, order, early = LogDir([Root(str(tmp_path))]), {}, []

    def on_progress(_):
        if not early:
            early.append(listing(logs))
            assert post_shown(logs, {"runs": ["e", "nowhere", "c"]}).status_code == 200
        order.update(dict.fromkeys(logs.runs))

    logs.refresh(on_progress)
    assert early[0]["loading"]
    assert [r["name"] for r in early[0]["runs"] if r.get("pending")] == [*"bcde", "empty"]
    assert "".join(order) == "aecbd"
    changes = listing(logs, since=early[0]["version"])
    assert (changes["loading"], changes["removed"]) == (False, ["empty"])
    assert all(r["scalars"] == ["loss"] for r in changes["runs"] if r["name"] != "a")
    assert not any("pending" in run for run in listing(logs)["runs"])


def test_a_request_for_an_unread_run_is_answered_once_it_is_read(tmp_path, monkeypatch):
    write_runs(tmp_path, *"abc")
    logs, replies, asked = LogDir([Root(str(tmp_path))]), [], threading.Event()
    monkeypatch.setattr("tb_plugin_msinsight.backend.routes._WAIT_FOR_RUN_S", PATIENCE_S)
    hurry, order = readers.Readers.hurry, {}
    monkeypatch.setattr(readers.Readers, "hurry", lambda *args: (hurry(*args), asked.set()))
    client = Client(applications(logs)["/api/scalars"])
    asking = threading.Thread(target=lambda: replies.append(client.get("?run=c&tag=loss")))

    def on_progress(_):
        if not asked.is_set():
            asking.start()
            assert asked.wait(PATIENCE_S)
        order.update(dict.fromkeys(logs.runs))

    logs.refresh(on_progress)
    asking.join()
    assert (replies[0].status_code, "".join(order)) == (200, "acb")


def test_a_listing_since_a_version_holds_only_what_changed(tmp_path):
    writers = write_runs(tmp_path, *"abc")
    logs = open_logdir(tmp_path)
    first = listing(logs)
    assert listing(logs, since=first["version"])["runs"] == []

    writers["a"].scalar("loss", 2, 2)
    logs.refresh()
    second = listing(logs, since=first["version"])
    (run,) = second["runs"]
    assert (run["name"], run["last_step"], run["last_loss"]) == ("a", 2, 2)
    assert "scalars" not in run
    assert "problems" not in second

    writers["b"].scalar("accuracy", 2, 2)
    writers["c"].path.write_bytes(b"not a log at all, but text")
    logs.refresh()
    third = listing(logs, since=first["version"])
    assert [run.get("scalars") for run in third["runs"]] == [None, ["accuracy", "loss"]]
    assert (third["removed"], len(third["problems"])) == (["c"], 1)

    for foreign in (1, third["version"] + 10):
        assert listing(logs, since=foreign) == listing(logs)


@pytest.mark.parametrize("body", [[], {"runs": "a"}, {"runs": [1]}])
def test_the_runs_on_screen_must_be_a_list_of_names(body):
    assert "list of run names" in post_shown(LogDir([]), body).json["error"]


def test_a_live_run_goes_on_while_large_files_take_every_thread(tmp_path, monkeypatch):
    live = write_runs(tmp_path, "live")["live"]
    for name in ("large1", "large2"):
        tf_log(tmp_path / name).scalars("loss", range(100), range(100))
    monkeypatch.setattr(readers, "_SHARED_FROM_BYTES", 1000)
    monkeypatch.setattr(readers, "worker_count", lambda: 1)
    logs, caught_up, update = LogDir([Root(str(tmp_path))]), threading.Event(), LogFile.update
    logs.interval, waits = 0.01, []

    def slow_if_large(file, advance):
        if os.path.basename(os.path.dirname(file.path)) != "live":
            waits.append(caught_up.wait(PATIENCE_S) and logs.loading)
        update(file, advance)
        if file.path == str(live.path):
            if len(values(logs, "live")) == 1:
                live.scalars("loss", range(2, 102), range(100))
            else:
                caught_up.set()

    monkeypatch.setattr(LogFile, "update", slow_if_large)
    logs.refresh()
    assert waits == [True, True]
    assert [len(values(logs, name)) for name in logs.runs] == [100, 100, 101]


def test_a_glance_follows_files_runs_and_settings(tmp_path, trusting):
    writers = write_runs(tmp_path, "a", "b")
    (tmp_path / "a" / "config.yaml").write_text("lr: 1")
    logs = open_logdir(tmp_path)
    for directory in (tmp_path, tmp_path / "a", tmp_path / "b"):
        os.utime(directory, (1, 1))
    logs.glance()
    version = logs.version
    logs.glance()
    assert logs.version == version

    writers["a"].scalar("loss", 2, 2)
    tf_log(tmp_path / "a", "events.out.tfevents.9").scalar("loss", 3, 3)
    (tmp_path / "a" / "config.yaml").write_text("lr: 20")
    writers["b"].path.unlink()
    write_runs(tmp_path, "deep/c")
    logs.glance()
    assert (list(logs.runs), values(logs, "a")) == (["a", "deep/c"], [1, 2, 3])
    assert logs.runs["a"].hparams == {"lr": 20}


def test_a_steady_glance_lists_nothing_and_sees_an_idle_run_grow(tmp_path, trusting, monkeypatch):
    writers = write_runs(tmp_path, "a", "b")
    (tmp_path / "data" / "cats").mkdir(parents=True)
    watch = Watch(tmp_path)
    watch.glance(200)
    monkeypatch.setattr(os, "scandir", lambda path: pytest.fail(f"{path} was listed"))
    assert watch.glance() == (None, set())
    writers["b"].scalar("loss", 2, 2)
    assert watch.glance() == (None, {str(tmp_path / "b")})
    (stamp,) = watch.survey.folders["b"].files.values()
    assert stamp.size == writers["b"].path.stat().st_size


def test_a_run_far_from_the_others_is_found_in_turn(tmp_path, trusting):
    for index in range(300):
        (tmp_path / "data" / str(index)).mkdir(parents=True)
    watch = Watch(tmp_path)
    watch.glance(20)
    write_runs(tmp_path, "data/150/run")
    watch.glance(10)  # However slow the machine is, each checks 32 directories.
    assert list(watch.survey.folders) == ["data/150/run"]


def test_a_change_within_one_tick_of_a_coarse_clock_is_seen(tmp_path, trusting, monkeypatch):
    times = lookout._times_of(str(tmp_path))
    monkeypatch.setattr(lookout, "_times_of", lambda _: times)
    watch = Watch(tmp_path)
    write_runs(tmp_path, "a")
    watch.glance(3)
    assert list(watch.survey.folders) == ["a"]


def test_a_mount_whose_directories_keep_their_times_is_listed(tmp_path, rested, monkeypatch):
    monkeypatch.setattr(lookout, "_times_of", lambda _: (1, 1, 0, 0))
    watch = Watch(tmp_path)
    write_runs(tmp_path, "a")
    watch.glance()
    monkeypatch.setattr(lookout, "_REST_UNCHANGED", 1e18)
    write_runs(tmp_path, "b")
    watch.glance()
    assert sorted(watch.survey.folders) == ["a", "b"]
