import os

import pytest

from tb_plugin_msinsight import InsightError, open_logdir
from tb_plugin_msinsight.backend.store import LogDir, Root, parse_logdir_spec
from tb_plugin_msinsight.model.tags import loss_tag
from tests.support.logs import ms_log, tf_log


def test_symlinked_runs_are_followed_and_loops_are_not(tmp_path):
    logdir = tmp_path / "logs"
    for directory in (logdir / "a", tmp_path / "outside" / "b", tmp_path / "unrelated"):
        tf_log(directory).scalar("loss", 1, 1)
    (logdir / "linked").symlink_to(tmp_path / "outside")
    (logdir / "latest").symlink_to("a")
    (logdir / "a" / "up").symlink_to("..")
    (logdir / "parent").symlink_to("..")
    (logdir / "itself").symlink_to("itself")
    (logdir / "dangling").symlink_to("nowhere")
    (tmp_path / "outside" / "back").symlink_to(logdir)
    logs = open_logdir(logdir)
    assert (list(logs.runs), logs.problems) == (["a", "latest", "linked/b"], [])


def test_runs_that_all_link_to_each_other_do_not_multiply_without_end(tmp_path):
    for run in range(10):
        tf_log(tmp_path / str(run)).scalar("loss", 1, 1)
        for other in range(10):
            (tmp_path / str(run) / f"to{other}").symlink_to(f"../{other}")
    assert len(open_logdir(tmp_path).runs) == 10 + 10 * 9


@pytest.mark.parametrize(
    ("new_log", "name"),
    [
        (tf_log, "EVENTS.OUT.TFEVENTS.1.HOST"),
        (tf_log, "events.out.tfevents.1.host (copy)"),
        (ms_log, "训练.out.events.summary.1.0.host_mine"),
        (ms_log, "events.out.events.summary.1.0.host_ms"),
        (ms_log, "events.out.tfevents.1.really-mindspore"),
        (tf_log, "events.out.events.summary.1.really-tensorboard_MS"),
    ],
)
def test_logs_are_found_by_name_and_read_by_content(tmp_path, new_log, name):
    new_log(tmp_path / "my run [1] 实验", name).scalar("loss", 2, 1)
    logs = open_logdir(tmp_path)
    assert logs.runs["my run [1] 实验"].scalars["loss"].values.tolist() == [2]
    assert logs.problems == []


def test_a_name_that_is_not_utf8_is_spelled_out(tmp_path):
    tf_log(tmp_path / os.fsdecode(b"caf\xe9")).scalar("loss", 1, 1)
    assert list(open_logdir(tmp_path).runs) == ["caf\\xe9"]


def test_unrelated_files_and_empty_logs_are_neither_runs_nor_problems(tmp_path):
    (tmp_path / "events.out.tfevents.1").touch()
    (tmp_path / "notes.txt").write_text("not a log, and longer than a header")
    (tmp_path / "._events.out.tfevents.1").write_bytes(b"\0\5\26\7" + bytes(100))
    os.mkfifo(tmp_path / "events.out.tfevents.2")
    logs = open_logdir(tmp_path)
    assert (dict(logs.runs), logs.problems) == ({}, [])


def test_one_log_file_can_stand_for_its_directory(tmp_path):
    log = ms_log(tmp_path)
    log.scalar("loss", 1, 1)
    tf_log(tmp_path).scalar("other", 1, 1)
    assert list(open_logdir(log.path).runs["."].scalars) == ["loss"]


def test_a_missing_directory_is_an_error_at_once_but_can_be_waited_for(tmp_path):
    with pytest.raises(InsightError, match="later: there is no such directory"):
        open_logdir(tmp_path / "later")
    logs = LogDir([Root(str(tmp_path / "later"))])
    logs.refresh()
    assert "no such directory" in logs.problems[0].message
    tf_log(tmp_path / "later").scalar("loss", 1, 1)
    logs.refresh()
    assert (list(logs.runs), logs.problems) == (["."], [])


def test_logdir_spec_names_runs(tmp_path):
    for directory in ("x", "x/sub", "y", "z"):
        tf_log(tmp_path / directory).scalar("loss", 1, 1)
    logs = LogDir(parse_logdir_spec(f"first:{tmp_path}/x,{tmp_path}/y,{tmp_path}/z"))
    logs.refresh()
    assert list(logs.runs) == [".", ". (2)", "first", "first/sub"]
    assert parse_logdir_spec("s3://b/k,/a:b") == [Root("s3://b/k"), Root("/a:b")]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (["accuracy", "val_loss", "train_loss_epoch", "train_loss_step"], "train_loss_step"),
        (["eval/loss", "loss_scale", "train/kl_loss", "train/loss"], "train/loss"),
        (["Loss/test", "Loss/train"], "Loss/train"),
        (["损失/训练", "lr"], "损失/训练"),
        (["costume", "reward"], None),
    ],
)
def test_the_training_loss_is_recognised(tags, expected):
    assert loss_tag(tags) == expected
