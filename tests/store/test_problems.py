"""What cannot be read is listed, and costs nothing else."""

import errno
import gzip
import os
import random

import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.formats import files
from tests.support.logs import ms_log, tf_log
from tests.support.routes import client


@pytest.mark.parametrize("new_log", [ms_log, tf_log])
def test_records_on_both_sides_of_damage_show(tmp_path, new_log):
    log = new_log(tmp_path)
    log.scalars("loss", range(100), range(100))
    start = log.path.stat().st_size
    log.scalars("loss", range(100, 200), range(100, 200))
    data = bytearray(log.path.read_bytes())
    data[start + 20] ^= 1
    log.path.write_bytes(data)

    logs = open_logdir(tmp_path)

    assert logs.runs["."].scalars["loss"].steps.tolist() == [*range(100), *range(101, 200)]
    (problem,) = logs.problems
    assert (problem.path, problem.offset, problem.run) == (str(log.path), start, ".")
    assert "checksum" in problem.message
    assert log.path.read_bytes() == data


def test_intact_records_that_are_no_events_are_one_problem(tmp_path):
    log = tf_log(tmp_path)
    log.scalar("loss", 1, 1)
    log.append(*[b"\xff\xff\xff"] * 50)
    log.scalar("loss", 2, 2)
    logs = open_logdir(tmp_path)
    assert logs.runs["."].scalars["loss"].values.tolist() == [1, 2]
    assert len(logs.problems) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(bytes(range(256))), "gzip"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0", "git lfs pull"),
        (b"step,loss\r\n1,0.5\r\n2,0.25\r\n3,0.125\r\n", "text"),
        (bytes(4096), "zeros"),
        (random.Random(0).randbytes(100_000), "no intact record"),
    ],
    ids=["gzip", "lfs", "text", "zeros", "noise"],
)
def test_a_file_that_is_no_log_is_explained(tmp_path, content, cause):
    tf_log(tmp_path / "good").scalar("loss", 1, 1)
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad" / "events.out.tfevents.1").write_bytes(content)
    reply = client(tmp_path).get("/api/runs").json
    assert [run["name"] for run in reply["runs"]] == ["good"]
    (problem,) = reply["problems"]
    assert problem["path"].endswith("bad/events.out.tfevents.1")
    assert cause in problem["message"]


def refuse(monkeypatch, owner, name, real, path):
    """Permission bits do not stop root, so the refusal is staged."""

    def refusing(target, *args):
        if os.fspath(target) == str(path):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(target, *args)

    monkeypatch.setattr(owner, name, refusing, raising=False)


def test_an_unreadable_file_is_listed_and_tried_again(tmp_path, monkeypatch):
    log = tf_log(tmp_path)
    log.scalar("loss", 1, 1)
    refuse(monkeypatch, files, "open", open, log.path)
    logs = open_logdir(tmp_path)
    assert "Permission denied" in logs.problems[0].message
    monkeypatch.undo()
    logs.refresh()
    assert (list(logs.runs), logs.problems) == (["."], [])


def test_a_directory_that_turns_unreadable_keeps_its_runs(tmp_path, monkeypatch):
    tf_log(tmp_path / "mount" / "a").scalar("loss", 1, 1)
    logs = open_logdir(tmp_path)
    with monkeypatch.context() as patch:
        refuse(patch, os, "scandir", os.scandir, tmp_path / "mount")
        logs.refresh()
    assert list(logs.runs) == ["mount/a"]
    assert [problem.path for problem in logs.problems] == [str(tmp_path / "mount")]


def test_a_broken_link_to_a_log_is_listed(tmp_path):
    (tmp_path / "events.out.tfevents.1").symlink_to("gone")
    assert "does not exist" in open_logdir(tmp_path).problems[0].message


@pytest.mark.parametrize("path", ["/api/nothing", "/static/..%2Fbackend%2Fplugin.py"])
def test_an_unknown_path_is_a_json_error(tmp_path, path):
    reply = client(tmp_path).get(path)
    assert (reply.status_code, list(reply.json)) == (404, ["error"])
