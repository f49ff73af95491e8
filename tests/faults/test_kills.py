"""Writers and the server, killed at random moments. INSIGHT_TEST_KILLS sets how often."""

import json
import os
import subprocess
import sys

import pytest

KILLS = int(os.environ.get("INSIGHT_TEST_KILLS", "200"))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it starts its victims by forking")
def test_nothing_flushed_or_acknowledged_is_lost(tmp_path, monkeypatch, pytestconfig):
    monkeypatch.setenv("MSINSIGHT_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    command = [sys.executable, "-m", "tests.faults.killing", tmp_path, str(KILLS)]
    done = subprocess.run(
        command, cwd=pytestconfig.rootpath, capture_output=True, text=True, check=False
    )
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    totals = json.loads(done.stdout)
    print(totals)
    assert totals["cached"] > 0
    assert totals["kills"] == KILLS
    assert totals["steps"] > KILLS
    assert totals["edits"] > KILLS / 4
