"""`watch` with the real frameworks. The checks themselves are in `watched/`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tb_plugin_msinsight.cli.main import main

SCRIPTS = Path(__file__).parent / "watched"
CHECKS = [
    (script.stem, name)
    for script in sorted(SCRIPTS.glob("with_*.py"))
    for name in re.findall(r"^def (check_\w+)", script.read_text(), re.MULTILINE)
]


@pytest.fixture(scope="module")
def output_of(tmp_path_factory):
    finished = {}

    def run(script):
        if script not in finished:
            root = tmp_path_factory.mktemp(script)
            env = {"PYTHONPATH": str(SCRIPTS.parents[2]), "HF_HUB_OFFLINE": "1"}
            command = [sys.executable, SCRIPTS / f"{script}.py", root]
            finished[script] = (
                root,
                subprocess.run(
                    command,
                    cwd=root,
                    env=os.environ | env,
                    capture_output=True,
                    timeout=600,
                    check=False,
                ),
            )
        root, process = finished[script]
        assert process.returncode == 0, process.stderr.decode()[-4000:]
        return root

    return run


@pytest.mark.parametrize(("script", "check"), CHECKS)
def test_watch(output_of, script, check):
    failure = json.loads((output_of(script) / "failures.json").read_text())[check]
    assert failure is None, failure


@pytest.mark.parametrize("source", ["record", "trace"])
@pytest.mark.parametrize(("place", "rank"), [("loader", 1), ("forward", 0), ("between", 1)])
def test_the_slowed_rank_of_a_gloo_job_is_named(output_of, capsys, source, place, rank):
    job = output_of("with_pytorch") / "check_a_slowed_rank_is_timed" / place / source
    assert main(["steps", str(job), "--json"]) == 0
    findings = json.loads(capsys.readouterr().out)["findings"]
    assert [each["rank"] for each in findings if each["kind"] == "slow_rank"] == [rank]
