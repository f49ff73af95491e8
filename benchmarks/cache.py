"""Opens 40 million points cold, then from the cache, then after an append."""

import argparse
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

from benchmarks import measure, workloads

COLD = "Cold, writing the cache"
OPEN = """
from tb_plugin_msinsight import open_logdir
logs = open_logdir({path!r})
runs = logs.runs.values()
assert not logs.problems and all(run.last_step is not None for run in runs)
assert sum(len(run.scalars[tag]) for run in runs for tag in {tags!r}) >= {points}
"""
APPENDED_STEPS = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    workload = workloads.Workload(steps=args.steps)
    with tempfile.TemporaryDirectory() as scratch:
        logdir, cache, more = (Path(scratch, name) for name in ("logs", "cache", "more"))
        workload.write(logdir)
        workloads.Workload(runs=1, steps=APPENDED_STEPS).write(more)
        (addition,) = (path.read_bytes() for path in more.glob("*/*"))

        def opened(tags: int, bound: str = "") -> measure.Cost:
            points = workload.runs * workload.steps * tags
            code = OPEN.format(path=str(logdir), tags=workload.tags[:tags], points=points)
            settings = {"MSINSIGHT_CACHE_DIR": str(cache), "MSINSIGHT_CACHE_SIZE": bound}
            with mock.patch.dict(os.environ, settings):
                return measure.python_process(code)

        def cold() -> measure.Cost:
            shutil.rmtree(cache, ignore_errors=True)
            return opened(len(workload.tags))

        def appended() -> measure.Cost:
            for path in logdir.glob("*/*"):
                with path.open("ab") as file:
                    file.write(addition)
            return opened(1)

        contestants = {
            "Cold, with the cache off": partial(opened, len(workload.tags), "off"),
            COLD: cold,
            "Reopened": partial(opened, 0),
            "Reopened, using one tag of each run": partial(opened, 1),
            "Reopened, using every point": partial(opened, len(workload.tags)),
            f"{APPENDED_STEPS:,} steps later, using one tag of each run": appended,
        }
        costs = measure.take_turns(contestants, args.rounds)
        sizes = [sum(p.stat().st_size for p in top.rglob("*")) / 1e6 for top in (logdir, cache)]
    measure.print_machine()
    print("Logs: {:,.0f} MB. Cache: {:,.0f} MB.".format(*sizes))
    measure.print_table(
        [f"{workload.points:,} points", "Time", "Of the cold time", "Peak memory"],
        [
            (
                name,
                f"{cost.seconds:.2f} s",
                f"{cost.seconds / costs[COLD].seconds:.1%}",
                f"{cost.megabytes:,.0f} MB",
            )
            for name, cost in costs.items()
        ],
    )


if __name__ == "__main__":
    main()
