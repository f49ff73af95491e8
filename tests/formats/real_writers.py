"""Runs the scripts in `writers/`, each in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tb_plugin_msinsight import open_logdir

DEFAULT_PYTHON = Path(__file__).parents[2] / ".venv-tf" / "bin" / "python"


def tensorflow_python():
    python = Path(os.environ.get("INSIGHT_TEST_TF_PYTHON") or DEFAULT_PYTHON).absolute()
    if not python.exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{python} is missing: set INSIGHT_TEST_TF_PYTHON to a Python with TensorFlow")
    return python


def logs_written_by(script, directory, python=sys.executable):
    path = Path(__file__).parent / "writers" / script
    done = subprocess.run(
        [python, path, directory], cwd=directory, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return open_logdir(directory)
