import csv
import io
import math
import os
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tb_plugin_msinsight.cli import export
from tb_plugin_msinsight.formats.csvtext import scalar_csv, text_cell
from tb_plugin_msinsight.model import Series
from tests.support.logs import ms_log, tf_log


def parse(text):
    header, *rows = csv.reader(io.StringIO(text, newline=""))
    assert header == ["run", "tag", "step", "wall_time", "value"]
    return rows


def test_every_record_comes_in_file_order_with_its_exact_value(cli, logdir):
    steps, values = [1, 2, 2, 1, 2**40], [0.1, math.nan, math.inf, -math.inf, 1e-40]
    log = ms_log(logdir)
    for step, value in zip(steps, values, strict=True):
        log.scalar("loss", value, step, wall_time=1700000000.123456)
    rows = parse(cli("export", logdir).out)
    assert {(*row[:2], row[3]) for row in rows} == {(".", "loss", "1700000000.123456")}
    assert [int(row[2]) for row in rows] == steps
    assert [row[4] for row in rows[1:4]] == ["NaN", "Infinity", "-Infinity"]
    np.testing.assert_array_equal([float(row[4]) for row in rows], np.float32(values).tolist())


def test_a_series_longer_than_a_block_loses_nothing():
    values = np.random.default_rng(0).normal(size=45_000)
    series = Series(steps=np.arange(45_000), wall_times=values, values=values)
    rows = parse("".join(scalar_csv([("r", "t", series)])))
    assert [float(row[4]) for row in rows] == values.tolist()


@pytest.mark.parametrize("text", ["=1+1", "+x", "-x", "@SUM(A1)", " =1", "\tx", "'=1"])
def test_formulas_stay_text(text):
    assert next(csv.reader([text_cell(text)])) == ["'" + text]


@pytest.mark.parametrize("text", ["loss/auto", "lr=0.1", 'a,"b"', "a\r\nb", "损失", "'x'", " x"])
def test_ordinary_names_are_unchanged(text):
    assert next(csv.reader([text_cell(text)])) == [text]


@settings(derandomize=True, max_examples=300)
@given(st.text("'=-@ \t\r\n\",;a损", min_size=1))
def test_any_name_can_be_recovered(text):
    (cell,) = next(csv.reader([text_cell(text)]))
    assert re.sub(r"^'(?='*(\s*[=+\-@]|[\t\r]))", "", cell) == text


def test_a_run_name_that_is_not_utf8_is_escaped(cli, logdir):
    ms_log(logdir / os.fsdecode(b"z\xff")).scalar("loss", 1.0, 1)
    assert parse(cli("export", logdir).out)[0][0] == r"z\xff"


def test_runs_and_tags_can_be_chosen(cli, logdir):
    for name in "abc":
        log = tf_log(logdir / name)
        for tag in ("loss", "lr", f"only_{name}"):
            log.scalar(tag, 1.0, 1)
    out = cli("export", logdir, "--run=c", "--run=a", "--run=c", "--tag=lr", "--tag=only_a").out
    assert [row[:2] for row in parse(out)] == [["c", "lr"], ["a", "lr"], ["a", "only_a"]]
    for flag, hint in [("--run=d", "no run 'd'"), ("--tag=los", "The nearest: 'loss'")]:
        status, out, err = cli("export", logdir, flag)
        assert (status, out) == (2, "")
        assert hint in err


def test_output_replaces_a_file_and_keeps_its_mode(cli, logdir, tmp_path):
    ms_log(logdir).scalar("loss", 1.0, 1)
    target = tmp_path / "out.csv"
    target.write_text("old")
    target.chmod(0o600)
    assert cli("export", logdir, "--output", target) == (0, "", "")
    assert target.read_text() == cli("export", logdir).out
    assert target.stat().st_mode & 0o777 == 0o600


def test_an_interrupted_export_leaves_the_old_file(cli, logdir, tmp_path, monkeypatch):
    def interrupted(series):
        yield "half"
        raise KeyboardInterrupt

    monkeypatch.setattr(export, "scalar_csv", interrupted)
    target = tmp_path / "out.csv"
    target.write_text("old")
    assert cli("export", logdir, "--output", target).status == 130
    assert target.read_text() == "old"
    assert set(tmp_path.iterdir()) == {logdir, target}


def test_output_never_replaces_a_log(cli, logdir, tmp_path):
    read, elsewhere = ms_log(logdir), tf_log(tmp_path / "other")
    read.scalar("loss", 1.0, 1)
    elsewhere.scalar("loss", 1.0, 1)
    (tmp_path / "link.csv").symlink_to(read.path)
    for target in map(Path, (read.path, elsewhere.path, tmp_path / "link.csv")):
        before = target.read_bytes()
        status, _, err = cli("export", logdir, "--output", target)
        assert (status, target.read_bytes()) == (2, before)
        assert "is a log" in err


@pytest.mark.parametrize("name", ["missing/out.csv", "logs", "x" * 300])
def test_an_unwritable_output_is_named(cli, logdir, tmp_path, name):
    status, _, err = cli("export", logdir, "--output", tmp_path / name)
    assert status == 2
    assert str(tmp_path / name) in err
