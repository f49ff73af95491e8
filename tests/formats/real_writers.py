"""Runs the scripts in `writers/`, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

from tb_plugin_msinsight import open_logdir


def logs_written_by(script, directory, python=sys.executable):
    path = Path(__file__).parent / "writers" / script
    done = subprocess.run(
        [python, path, directory], cwd=directory, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return open_logdir(directory)
