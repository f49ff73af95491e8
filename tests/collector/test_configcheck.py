import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tb_plugin_msinsight.backend.analysis.precision.setup import compare_packs
from tb_plugin_msinsight.collector import ConfigChecker
from tb_plugin_msinsight.formats.precision.packs import read_pack


@pytest.mark.parametrize("fmk", ["pytorch", "mindspore"])
def test_packs_of_real_trainings(fmk, tmp_path):
    (tmp_path / "run.sh").write_text(
        "DB_PASS=from-the-script\ntorchrun train.py --max_tokens 512 --db $DB_PASS\n"
    )
    env = os.environ | {"HF_TOKEN": "a-weak-one", "TOKENIZERS_PARALLELISM": "maybe"}
    env["PIP_INDEX_URL"] = "https://me:in-the-url@example.org/simple"
    job = Path(__file__).with_name("configcheck_job.py")
    done = subprocess.run(
        [sys.executable, job, fmk, tmp_path], env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert "Insight:" not in done.stderr
    results = json.loads(done.stdout.splitlines()[-1])
    assert results["recorded"] == results["plain"]

    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        stored = b"".join(map(archive.read, archive.namelist())).decode()
        assert {"env", "pip", "weights/step2/rank0/weight.json"} <= set(archive.namelist())
    for secret in ("a-weak-one", "hunter2", "in-the-url", "from-the-script", "in-the-source"):
        assert secret not in stored
    a = read_pack(str(tmp_path / "a.zip"))
    setup = a.ranks[0]
    assert setup.env["TOKENIZERS_PARALLELISM"].text == "maybe"
    assert setup.hyperparameters["script"]["max_tokens"].text == "512"
    assert setup.hyperparameters["optimizer"]["optimizer.momentum"].text == "0.9"
    assert setup.seeds["random.seed"].text == "42"
    assert setup.random_calls["random.random"] == 1
    assert list(setup.weights[0]) == ["0.weight", "0.bias", "2.weight", "2.bias"]

    def differences(name):
        found = compare_packs(a, read_pack(str(tmp_path / f"{name}.zip")))
        return [(each.area, each.key, each.step) for each in found]

    assert differences("again") == []
    assert differences("lr") == [("hyperparameter", "lr", None)]
    assert differences("seed")[:2] == [("seed", "seed", None), ("weights", "0.weight", 0)]
    assert differences("order") == [("data", "args.0", 1)]
    assert differences("token") == [("env", "HF_TOKEN", None)]
    ranks = read_pack(str(tmp_path / "ranks.zip")).ranks
    assert {rank: len(each.data) for rank, each in ranks.items()} == {0: 3, 1: 3}
    killed = read_pack(str(tmp_path / "killed.zip"))
    assert (killed.notes, list(killed.ranks[0].data)) == ([], [0])


def test_wrong_arguments_fail_at_the_call(tmp_path):
    with pytest.raises(ValueError, match="'pytorch' or 'mindspore'"):
        ConfigChecker.apply_patches(fmk="jax")
    with pytest.raises(ValueError, match=r"ends in \.zip"):
        ConfigChecker(output_zip_path=tmp_path)
    with pytest.raises(FileNotFoundError, match=r"gone\.sh"):
        ConfigChecker(shell_path=[tmp_path / "gone.sh"])
