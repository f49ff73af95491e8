import json
import os
import re
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.analysis.attempts import split_attempts
from tb_plugin_msinsight.backend.analysis.precision.divergence import compare_dumps
from tb_plugin_msinsight.backend.store.dumps import Dumps, packs_of
from tests.support.servers import loaded_runs


def test_the_runs_tell_their_stories(demo_logs):
    logs = open_logdir(demo_logs)
    assert logs.problems == []
    baseline = logs.runs["baseline"]
    assert baseline.scalars["val_accuracy"].values[-1] > 0.85
    assert all((baseline.histograms, baseline.images, baseline.tensors, baseline.texts))
    assert np.isnan(logs.runs["diverged"].scalars["loss"].values[-1])
    held_out = logs.runs["overfit"].scalars["val_loss"].values
    assert held_out[-1] > 1.2 * held_out.min()
    restarts = split_attempts(logs.runs["resumed"].scalars["loss"]).restarts
    assert [restart.step for restart in restarts] == [501]


@pytest.mark.parametrize("source", ["steps", "kineto"])
def test_one_run_is_bound_by_its_input(cli, demo_logs, source):
    def kinds(run):
        report = json.loads(cli("steps", demo_logs, "--job", f"{source}:{run}", "--json").out)
        return [finding["kind"] for finding in report["findings"]]

    assert "input_bound" in kinds("augmented")
    assert "input_bound" not in kinds("baseline")


def test_the_port_parts_from_its_reference_at_the_transposed_weight(demo_logs):
    runs = open_logdir(demo_logs / "port").runs
    a, b = runs["reference"], runs["converted"]
    found = compare_dumps(Dumps(a), Dumps(b)).first_divergence
    assert (found.step, found.module, found.cause) == (0, "fc2", "parameter")
    assert b.scalars["loss"].values[0] > 3 * a.scalars["loss"].values[0]
    assert Dumps(b)[0, 0].tensor_files
    (pack,) = packs_of(b).values()
    assert set(pack.read().ranks[0].env) == {"OMP_NUM_THREADS", "HOSTNAME", "LANG"}


def test_an_earlier_demo_is_served_even_if_the_port_is_busy(demo_logs):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        command = [sys.executable, "-m", "tb_plugin_msinsight", "demo", demo_logs]
        command += ["--port", str(busy.getsockname()[1])]
        with subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
        ) as demo:
            try:
                assert "already" in demo.stdout.readline()
                address = re.search(r"(http://\S+/)#insight", demo.stdout.readline())[1]
                assert "baseline" in [run["name"] for run in loaded_runs(address)]
            finally:
                demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0


def test_a_directory_in_use_is_left_alone(cli, logdir):
    (logdir / "mine.txt").touch()
    result = cli("demo", logdir, "--no-serve")
    assert (result.status, os.listdir(logdir)) == (2, ["mine.txt"])
    assert "in use" in result.err
