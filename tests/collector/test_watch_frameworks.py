"""`watch` with the real frameworks. The checks themselves are in `watched/`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parent / "watched"
CHECKS = [
    (script.stem, name)
    for script in sorted(SCRIPTS.glob("with_*.py"))
    for name in re.findall(r"^def (check_\w+)", script.read_text(), re.MULTILINE)
]


@pytest.fixture(scope="module")
def failures_of(tmp_path_factory):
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
        return json.loads((root / "failures.json").read_text())

    return run


@pytest.mark.parametrize(("script", "check"), CHECKS)
def test_watch(failures_of, script, check):
    failure = failures_of(script)[check]
    assert failure is None, failure
