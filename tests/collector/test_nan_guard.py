"""The NaN guard with the real frameworks. The checks themselves are in `guarded.py`."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

from tb_plugin_msinsight.collector import NanGuard


@pytest.mark.parametrize("framework", ["torch", "mindspore"])
def test_guarded_trainings(framework, tmp_path):
    if importlib.util.find_spec(framework) is None:
        pytest.skip(f"{framework} is not installed")
    done = subprocess.run(
        [sys.executable, "-m", "tests.collector.guarded", framework, tmp_path],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_unfit_arguments_are_explained():
    with pytest.raises(TypeError, match=r"torch\.nn\.Module or a mindspore"):
        NanGuard(object())
    with pytest.raises(ValueError, match='"raise" or "warn"'):
        NanGuard(object(), "stop")
