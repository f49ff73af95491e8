"""A profile of many ranks: read one by one, by local processes, by Dask, and from the cache.

python -m benchmarks.cluster
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks import measure
from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.analysis.steps.findings import job_findings
from tb_plugin_msinsight.backend.analysis.steps.windows import join_windows, sort_into_jobs
from tb_plugin_msinsight.backend.store import profiles, summaries
from tb_plugin_msinsight.backend.store.cluster import connect
from tb_plugin_msinsight.backend.store.summary_codec import unpack
from tb_plugin_msinsight.backend.store.workers import worker_count
from tb_plugin_msinsight.model.profile import Job
from tests.support.clusters import loopback_cluster, write_rank

_SLOWED = 5


def _clocks() -> NDArray[np.float64]:
    """The wall's, and this process's CPU time."""
    return np.array([time.perf_counter(), time.process_time()])


def _findings(job: Job, read_from: NDArray[np.float64]) -> dict[str, Any]:
    started = _clocks()
    named = [finding.rank for finding in job_findings(job) if finding.kind == "slow_rank"]
    return {
        "ranks": len(job.ranks),
        "reading": (started - read_from).tolist(),
        "findings": (_clocks() - started).tolist(),
        "megabytes": measure.peak_megabytes(os.getpid()),
        "named": named,
    }


def read(directory: str, scheduler: str | None, serial: bool) -> dict[str, Any]:
    started = _clocks()
    if serial:
        profiles.worker_count = lambda: 1
    (stored,) = profiles.jobs_of(open_logdir(directory)).values()
    with connect(scheduler) if scheduler else nullcontext() as cluster:
        return _findings(stored.job(cluster), started)


def receive(directory: str, ranks: int) -> dict[str, Any]:
    """What is left to the client of a larger job: a usual rank's summary comes in many times."""
    usual, slowed = (_sent(directory, rank) for rank in (0, _SLOWED))
    started = _clocks()
    windows = []
    for rank in range(ranks):
        window = unpack(slowed if rank == _SLOWED else usual)
        windows.append(replace(window, profile=replace(window.profile, rank=rank)))
    (found,) = sort_into_jobs(windows)
    joined = {rank: join_windows(rank, each) for rank, each in found.items()}
    return _findings(Job(id="kineto:.", name=".", format="", ranks=joined), started)


def _sent(directory: str, rank: int) -> bytes:
    (path,) = Path(directory).glob(f"host_{rank}.*")
    (stored,) = profiles.jobs_of(open_logdir(path)).values()
    return summaries.brief(summaries.Files.of(stored.captures[0]))


def _index(directory: str) -> None:
    command = [sys.executable, "-m", "tb_plugin_msinsight", "index", directory, "--json"]
    captures = json.loads(subprocess.check_output(command))["captures"]
    assert captures["written"] + captures["current"] == captures["found"]


def _row(case: str, function: str, *arguments: object) -> list[str]:
    code = (
        "import json; from benchmarks import cluster; "
        f"print(json.dumps(cluster.{function}(*{arguments!r})))"
    )
    found = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert found["named"] == [_SLOWED], f"{case}: the findings name {found['named']}"
    times = ("{:.2f} s ({:.2f})".format(*found[part]) for part in ("reading", "findings"))
    print(case, found, file=sys.stderr)
    return [case, f"{found['ranks']:,}", *times, f"{found['megabytes']:.0f} MB", str(_SLOWED)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=256)
    parser.add_argument("--kernels", type=int, default=200, help="in each of 10 steps")
    parser.add_argument("--received", type=int, nargs="*", default=[1000, 4000], help="ranks")
    options = parser.parse_args()
    if min([options.ranks, *options.received]) <= _SLOWED:
        parser.error(f"rank {_SLOWED} is the slowed one, so there must be more ranks than that")
    measure.compile_package()
    with tempfile.TemporaryDirectory() as scratch:
        logs, workers = os.path.join(scratch, "logs"), worker_count()
        paths = [
            write_rank(Path(logs), rank, slowed=_SLOWED, steps=10, kernels=options.kernels)
            for rank in range(options.ranks)
        ]

        def use_cache(name: str) -> None:
            os.environ["MSINSIGHT_CACHE_DIR"] = os.path.join(scratch, name)

        use_cache("serial")
        rows = [_row("One by one", "read", logs, None, True)]
        use_cache("processes")
        rows.append(_row(f"{workers} local processes", "read", logs, None, False))
        use_cache("dask")
        with loopback_cluster(scratch) as cluster:
            cluster.add_workers(workers)
            rows.append(_row(f"Dask, {workers} workers", "read", logs, cluster.address, False))
        _index(logs)
        rows.append(_row("From the cache, after `index`", "read", logs, None, False))
        rows += [_row("The client's part alone", "receive", logs, n) for n in options.received]
        size, sent = paths[0].stat().st_size, len(_sent(logs, 0))
    measure.print_machine()
    measure.print_table(
        ["Read by", "Ranks", "Summaries", "Findings", "Client's memory", "Slow rank named"], rows
    )
    print("\nIn brackets is the client's own CPU time.")
    print(f"A rank's trace has {size / 1e6:.2f} MB, and its summary {sent:,} bytes.")


if __name__ == "__main__":
    main()
