import csv
import json
import math

import pytest

from tests.support.logs import tf_log


@pytest.fixture
def sweep(logdir):
    runs = {"good": [2, 0.5, 1], "lucky": [2, 0.25, math.nan], "poor": [2, 2, 1.5]}
    for number, (name, losses) in enumerate(runs.items()):
        tf_log(logdir / name).scalars("loss/auto", range(3), losses)
        config = {"lr": -number, "run": "=1+1", "net": {"sizes": [1, 2]}}
        (logdir / name / "config.json").write_text(json.dumps(config))
    return logdir


def test_json_puts_the_best_sound_run_first(cli, sweep):
    result = json.loads(cli("hparams", sweep, "--json", "--metric=loss", "--summary=best").out)
    assert [(run["name"], run["status"], run["score"]) for run in result["runs"]] == [
        ("good", "ok", 0.5),
        ("poor", "ok", 1.5),
        ("lucky", "diverged", 0.25),
    ]
    assert result["runs"][0]["hparams"] == {"lr": 0, "run": "=1+1", "net.sizes": [1, 2]}
    assert result["runs"][2]["metrics"] == {"loss/auto": "NaN"}
    assert result["importance"] == {}
    assert result["reason"]


def test_csv(cli, sweep, tmp_path):
    printed = cli("hparams", sweep, "--csv", "--goal", "max").out
    assert list(csv.reader(printed.splitlines()))[:2] == [
        ["run", "status", "score", "lr", "net.sizes", "hparams.run", "loss/auto"],
        ["poor", "ok", "1.5", "-2", "[1, 2]", "'=1+1", "1.5"],
    ]
    cli("hparams", sweep, "--format=csv", "--goal=max", "--output", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == printed


def test_table_with_a_malformed_file(cli, sweep):
    (sweep / "poor/config.json").write_text("{\n,")
    status, out, err = cli("hparams", sweep)
    assert status == 0
    assert out.splitlines()[2].split() == ["poor", "ok", "1.5", "-", "-", "-"]
    assert "nothing is ranked" in out
    assert "config.json: cannot be read as JSON: line 2" in err


def test_bad_input(cli, sweep):
    status, _, err = cli("hparams", sweep, "--metric", "los")
    assert (status, "'loss/auto'" in err) == (2, True)
    config = sweep / "good/config.json"
    before = config.read_text()
    assert cli("hparams", sweep, "--output", config).status == 2
    assert config.read_text() == before


def test_no_runs(cli, logdir):
    status, out, _ = cli("hparams", logdir, "--json")
    assert (status, json.loads(out)["runs"]) == (0, [])


def test_a_real_sweeps_idle_parameter_ranks_low(cli, samples):
    shares = json.loads(cli("hparams", samples / "mindspore/ms2.10_sweep", "--json").out)
    assert next(iter(shares["importance"])) == "learning_rate"
    assert shares["importance"]["loader_tag"] < 0.05
