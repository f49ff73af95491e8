"""Asks a real TensorBoard for 1,000 points of a million, beside its own scalars route."""

import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import measure, workloads

COUNT = 1_000_000
SPIKE_STEP, SPIKE = 654_321, 50.0
INSIGHT = "insight/api/scalars?tag=loss&points=1000&run="
QUERIES = {
    "Insight": f"{INSIGHT}plain",
    "Insight, smoothed": f"{INSIGHT}plain&smoothing=0.99",
    "Insight, zoomed to a tenth": f"{INSIGHT}plain&from=600000&to=700000",
    "Insight, smoothed, with a restart": f"{INSIGHT}restarted&smoothing=0.99",
    "TensorBoard's sample of 1,000": "scalars/scalars?tag=loss&run=plain",
}


def write_logs(logdir: Path) -> None:
    restarted = np.concatenate([np.arange(500_000), np.arange(400_000, 900_000)])
    for name, steps in (("plain", np.arange(COUNT)), ("restarted", restarted)):
        values = np.where(steps == SPIKE_STEP, SPIKE, np.random.default_rng(0).random(COUNT))
        pairs = enumerate(zip(steps.tolist(), values.tolist(), strict=True))
        workloads.write_tfevents(logdir / name, (("loss", s, 1.7e9 + i, v) for i, (s, v) in pairs))


def wait_until(ready: Callable[[], bool]) -> None:
    for _ in range(600):
        try:
            if ready():
                return
        except OSError:
            pass
        time.sleep(0.2)
    raise RuntimeError("TensorBoard did not finish loading")


def compare(port: int) -> None:
    def get(query: str) -> Any:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/data/plugin/{query}") as reply:
            return json.load(reply)

    wait_until(lambda: not get("insight/api/status")["loading"])
    for run, last in (("plain", COUNT - 1), ("restarted", 899_999)):
        query = f"scalars/scalars?tag=loss&run={run}"
        wait_until(lambda: get(query)[-1][1] == last)  # noqa: B023 - called at once
    rows = []
    for name, query in QUERIES.items():
        times = []
        for _ in range(51):
            started = time.perf_counter()
            reply = get(query)
            times.append((time.perf_counter() - started) * 1000)
        values = reply["values"] if isinstance(reply, dict) else [point[2] for point in reply]
        spike = "yes" if SPIKE in values else "no"
        rows.append((name, f"{statistics.median(times):.1f} ms", len(values), spike))
    measure.print_machine()
    measure.print_table(["Reply", "Median time", "Points", "Holds the spike"], rows)


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch:
        write_logs(Path(scratch))
        command = [sys.executable, "-m", "tensorboard.main", "--logdir", scratch]
        command += ["--host", "127.0.0.1", "--port", str(port)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
            try:
                compare(port)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
