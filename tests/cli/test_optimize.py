import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.collector import HyperConfig

SCRIPT = """
import math, sys
from tb_plugin_msinsight.collector import HyperConfig, SummaryWriter
config = HyperConfig()
assert sys.argv[1:] == ["$HOME; x"], "no shell reads the command"
assert config.custom_lineage_data == {"depth": config.params["depth"]}
with SummaryWriter(config.summary_dir) as writer:
    crashes = config.params.batch_size == 64
    writer.add_scalar("loss", -99 if crashes else math.log(config.params.learning_rate) ** 2, 1)
sys.exit(3 * crashes)
"""

CONFIG = """\
command: {command}
summary_base_dir: {base}
tuner: {{name: gp, args: {{method: ei}}}}
target: {{name: loss, goal: minimize}}
parameters:
  learning_rate: {{bounds: [1e-4, 1e-1], type: float}}
  batch_size: {{choice: [32, 64]}}
  depth: {{bounds: [1, 3], type: int}}
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "my train.py").write_text(SCRIPT)
    command = shlex.join([sys.executable, str(tmp_path / "my train.py"), "$HOME; x"])
    path = tmp_path / "tune.yaml"
    path.write_text(CONFIG.format(command=json.dumps(command), base=tmp_path / "trials"))
    return path


def test_it_survives_failed_trials_and_resumes(cli, config):
    first = cli("optimize", "--config", config, "--iter", 5)
    assert first.status == 0
    assert "ended with status 3" in first.err
    second = cli("optimize", "--config", config, "--iter", 2)
    assert "Found 5 earlier trials" in second.out

    runs = open_logdir(config.parent / "trials").runs
    tried = [run.hparams for run in runs.values()]
    assert len({values["learning_rate"] for values in tried}) > 4
    assert len(tried) == 7
    assert all(1e-4 <= each["learning_rate"] < 0.1 and each["depth"] in (1, 2) for each in tried)
    finished = [run for run in runs.values() if run.hparams["batch_size"] == 32]
    best = max(finished, key=lambda run: run.hparams["learning_rate"])
    assert f"Best: {best.name}," in second.out
    listed = json.loads(cli("hparams", config.parent / "trials", "--json").out)["runs"]
    assert {(run["hparams"]["batch_size"], run["status"]) for run in listed} == {
        (32, "ok"),
        (64, "unfinished"),
    }


def test_a_trial_that_records_nothing_is_remembered(cli, config):
    (config.parent / "my train.py").write_text("raise SystemExit(9)")
    assert "ended with status 9" in cli("optimize", "--config", config).err
    assert "Found 1 earlier trial" in cli("optimize", "--config", config).out


UNTIDY_SCRIPT = """
from pathlib import Path
from tb_plugin_msinsight.collector import HyperConfig, SummaryWriter
trial = Path(HyperConfig().summary_dir)
(trial / "config.json").write_text('{"learning_rate": 0, "batch_size": 1, "depth": 9}')
with SummaryWriter(str(trial / "FOLDER")) as writer:
    writer.add_scalar("loss", 0.25, 1)
"""


@pytest.mark.parametrize("folder", ["", "logs/version_0"])
def test_a_trial_keeps_its_values_whatever_and_wherever_it_records(cli, config, folder):
    (config.parent / "my train.py").write_text(UNTIDY_SCRIPT.replace("FOLDER", folder))
    result = cli("optimize", "--config", config)
    given = result.out.split("Trial 1 of 1: ")[1].splitlines()[0]
    assert result.status == 0
    assert f"loss 0.25, {given}" in result.out


def test_a_target_that_is_never_recorded_is_named(cli, config):
    text = config.read_text().replace("name: loss", "name: top1").replace("32, 64", "32")
    config.write_text(text)
    result = cli("optimize", "--config", config)
    assert result.status == 1
    assert "no finite 'top1'" in result.err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("tuner:", "tuning:", "unknown key 'tuning'"),
        ("method: ei", "method: best", "tuner.args.method must be ucb or pi or ei"),
        (", type: int", "", "parameters.depth has bounds, and so needs a type"),
        ("[1, 3]", "[3, 3]", "hold no int"),
        ("[32, 64]", "[]", "batch_size.choice"),
        ("[32, 64]", "[32, 64", "line"),
        ('command: "', 'command: "no-such-program ', "'no-such-program', is not found"),
        ('command: "', 'command: "cd x && ', "no shell runs it"),
    ],
)
def test_a_bad_configuration_names_its_fault(cli, config, old, new, cause):
    config.write_text(config.read_text().replace(old, new))
    result = cli("optimize", "--config", config)
    assert result.status == 2
    assert f"{config}: " in result.err
    assert cause in result.err


def test_mindoptimizer_is_installed():
    program = Path(sys.executable).with_name("mindoptimizer")
    assert subprocess.check_output([program, "--version"], text=True).startswith("mindoptimizer 0")


def test_hyperconfig_says_how_to_start_the_script(monkeypatch):
    monkeypatch.delenv("MINDINSIGHT_HYPER_CONFIG", raising=False)
    with pytest.raises(RuntimeError, match="mindoptimizer --config"):
        HyperConfig()
