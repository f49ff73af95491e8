"""Scalars and hyperparameters as pandas frames."""

import json
import sys

import numpy as np
import pandas as pd
import pytest

from tb_plugin_msinsight import InsightError, open_logdir
from tests.support.logs import ms_log, tf_log


@pytest.fixture
def logs(tmp_path):
    first = ms_log(tmp_path / "a")
    first.scalars("loss", [1, 2, 3], [3, 2, 1])
    first.scalar("lr", 0.5, 1, wall_time=1_700_000_000.25)
    first.scalar("lr", 0.25, 2, wall_time=1e300)
    ms_log(tmp_path / "a", "events.out.events.summary.1700000009.0.host_MS").scalars(
        "loss", [2, 3, 4], [2, 1.5, 0.5]
    )
    tf_log(tmp_path / "b").scalars("loss", [1, 2], [4, np.nan])
    settings = {"a": {"lr": 0.5, "run": "x", "net": {"sizes": [8, 4]}}, "b": {"wall_time": "2h"}}
    for run, values in settings.items():
        (tmp_path / run / "config.json").write_text(json.dumps(values))
    return open_logdir(tmp_path)


def test_every_record_is_a_row(logs):
    frame = logs.scalars_frame()
    assert list(frame) == ["run", "tag", "step", "value", "wall_time", "replaced"]
    assert len(frame) == 10
    loss = frame[(frame.tag == "loss") & ~frame.replaced]
    wide = loss.pivot(index="step", columns="run", values="value")
    np.testing.assert_equal(wide["a"].to_numpy(), [3, 2, 1.5, 0.5])
    np.testing.assert_equal(wide["b"].to_numpy(), [4, np.nan, np.nan, np.nan])


def test_choosing_runs_and_tags(logs):
    assert list(logs.scalars_frame("loss", runs=["b"]).step) == [1, 2]
    pd.testing.assert_frame_equal(logs.runs["a"].scalars_frame("lr"), logs.scalars_frame(["lr"]))
    with pytest.raises(InsightError, match=r"no scalar tag 'los'.*'loss'"):
        logs.scalars_frame("los")


def test_a_series_gives_a_copy_with_timestamps(logs):
    series = logs.runs["a"].scalars["lr"]
    frame = series.to_frame()
    assert frame.wall_time[0] == pd.Timestamp("2023-11-14 22:13:20.25", tz="UTC")
    assert frame.wall_time[1] is pd.NaT
    frame.loc[0, "value"] = 9
    assert series.values[0] == 0.5


def test_hyperparameters_keep_their_types(logs):
    frame = logs.hparams_frame()
    assert (frame.index.name, list(frame.index)) == ("run", ["a", "b"])
    assert list(frame.loc["a", ["lr", "run", "net.sizes", "metric.loss"]]) == [
        0.5,
        "x",
        [8, 4],
        0.5,
    ]
    assert list(frame.loc["b", ["wall_time", "result.status"]]) == ["2h", "diverged"]
    assert frame.lr.dtype == np.float64
    assert list(logs.hparams_frame(results=False)) == ["lr", "net.sizes", "run", "wall_time"]
    assert logs.runs["b"].hparams_frame().to_dict("index") == {"b": {"wall_time": "2h"}}


def test_an_empty_directory_gives_empty_frames(tmp_path):
    logs = open_logdir(tmp_path)
    assert logs.scalars_frame().shape == (0, 6)
    assert logs.hparams_frame().empty


def test_without_pandas_the_error_says_how_to_get_it(logs, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    for call in (logs.scalars_frame, logs.hparams_frame, logs.runs["a"].scalars["lr"].to_frame):
        with pytest.raises(InsightError, match=r"pip install 'tb-plugin-msinsight\[pandas\]'"):
            call()
