import json
import os
from pathlib import Path

import numpy as np

from tests.support.logs import ms_log, tf_log


def test_json_lists_runs_and_tags(cli, logdir):
    log = ms_log(logdir / "a")
    log.scalar("loss", 1.0, 3)
    log.histogram("weights", np.arange(9.0), 3)
    tf_log(logdir / "b" / "c").image("input", np.zeros((2, 2, 3), np.uint8), 1)
    status, out, err = cli("runs", logdir, "--json")
    assert (status, err) == (0, "")
    listing = json.loads(out)
    keys = ("name", "scalars", "histograms", "images", "tensors")
    assert [[run[key] for key in keys] for run in listing["runs"]] == [
        ["a", ["loss"], ["weights"], [], []],
        ["b/c", [], [], ["input"], []],
    ]
    assert listing["problems"] == []


def test_the_table_aligns_wide_characters_and_survives_odd_names_and_times(cli, logdir):
    ms_log(logdir / "abcd").scalar("loss", 1.0, 70, wall_time=1e30)
    ms_log(logdir / "训练").scalar("loss", 1.0, 70, wall_time=1e30)
    ms_log(logdir / os.fsdecode(b"z\xff")).scalar("loss", 1.0, 1)
    header, latin, undecodable, chinese = cli("runs", logdir).out.splitlines()
    assert header.startswith("Run")
    assert latin.split() == ["abcd", "1", "0", "0", "0", "0", "70", "1e+30"]
    assert chinese == latin.replace("abcd", "训练")
    assert undecodable.startswith(r"z\xff")


def test_the_table_names_what_has_no_tags(cli, logdir):
    ms_log(logdir).scalar("loss", 1.0, 1)
    (logdir / "hparams.yaml").write_text("lr: 0.1")
    assert cli("runs", logdir).out.splitlines()[1].endswith("  hparams")


def test_problems_go_to_stderr_and_good_records_still_count(cli, logdir):
    log = tf_log(logdir)
    log.scalars("loss", range(9), range(9))
    damaged = bytearray(Path(log.path).read_bytes())
    damaged[len(damaged) // 2] ^= 0xFF
    Path(log.path).write_bytes(damaged)
    status, out, err = cli("runs", logdir)
    assert status == 0
    assert out.splitlines()[1].split()[:2] == [".", "1"]
    assert err.startswith(f"problem: {log.path}: ")


def test_an_empty_directory_is_explained_and_a_missing_one_is_an_error(cli, logdir):
    assert cli("runs", logdir).out.startswith(f"No runs in {logdir}")
    status, out, err = cli("runs", logdir / "typo", "--json")
    assert (status, out) == (2, "")
    assert "typo" in err


def test_a_file_that_is_no_log_is_bad_input_and_costs_no_earlier_export(cli, logdir):
    notes, table = logdir / "notes.txt", logdir / "table.csv"
    notes.write_text("not a log")
    table.write_text("an earlier export")
    for command in (["runs", notes, "--json"], ["export", notes, "--output", table]):
        status, out, err = cli(*command)
        assert (status, out) == (2, "")
        assert "not named like a log" in err
    assert table.read_text() == "an earlier export"
