"""Input past a limit of docs/limits.md is refused in words, under caps on memory and CPU time."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.oversized import CASES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces both caps")

FEW_RESERVATIONS = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
"""Otherwise each core takes address space from the cap."""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oversized")
    for name, case in CASES.items():
        case.write(folder / name)
    return subprocess.run(
        [sys.executable, "-m", "tests.faults.oversized", folder],
        cwd=Path(__file__).parents[2],
        env={**os.environ, **FEW_RESERVATIONS, "MSINSIGHT_CACHE_SIZE": "off"},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused(outcome, name):
    said = dict(map(json.loads, outcome.stdout.splitlines()))
    assert name in said, f"the process ended with {outcome.returncode}: {outcome.stderr}"
    assert CASES[name].words in said[name]
    assert len(said[name]) < 1000
