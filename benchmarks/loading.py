"""Opens logs cold, beside TensorBoard's Rust loader. Most cases hold 4 million points."""

import argparse
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import tensorboard_data_server

from benchmarks import measure
from benchmarks.workloads import Workload, layer_tags, media, restart

CASES = {
    "plain": Workload(),
    "one-file": Workload(runs=1, steps=400_000),
    "500-tags": Workload(steps=2000, tags=layer_tags(500)),
    "20000-tags": Workload(runs=1, steps=200, tags=layer_tags(20_000)),
    "many-values": Workload(steps=2000, tags=layer_tags(500), per_record=100),
    "tensors": Workload(writer="tensorflow"),
    "media": Workload(every=200, between=lambda step: media(step, 2, 50_000, 20)),
    "restarts": Workload(every=50, between=restart),
    "tenfold": Workload(steps=1_000_000),
    "10-GB-images": Workload(steps=2500, every=1, between=lambda step: media(step, 4, 250_000, 0)),
}
ALL_POINTS, DEFAULTS = "Rust loader, every point", "Rust loader, its defaults"

OPEN = """
from tb_plugin_msinsight import open_logdir
logs = open_logdir({path!r})
assert sum(len(s) for run in logs.runs.values() for s in run.scalars.values()) == {points}
assert not logs.problems
"""


def peer(logdir: Path, *options: str) -> measure.Cost:
    command = [tensorboard_data_server.server_binary(), "--logdir", str(logdir), "--port", "0"]
    command += ["--reload", "once", "--verbose", *options]
    return measure.until_line(command, "Finished load cycle")


def cold(logdir: Path, points: int) -> measure.Cost:
    """From the interpreter's start to its exit, with an empty cache that it has to fill."""
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, MSINSIGHT_CACHE_DIR=cache),
    ):
        return measure.python_process(OPEN.format(path=str(logdir), points=points))


def compare(case: str, rounds: int) -> Iterator[tuple[str, ...]]:
    workload = CASES[case]
    ours = {"`open_logdir`": workload}
    if case == "plain":
        ours["`open_logdir`, MindSpore's format"] = replace(workload, writer="mindspore")
    with tempfile.TemporaryDirectory() as scratch:
        logdirs = [Path(scratch, str(index)) for index in range(len(ours))]
        keep_all = "--checksum", "--samples-per-plugin", f"scalars={workload.steps}"
        contestants = {
            ALL_POINTS: partial(peer, logdirs[0], *keep_all),
            DEFAULTS: partial(peer, logdirs[0]),
        }
        for logdir, (name, written) in zip(logdirs, ours.items(), strict=True):
            written.write(logdir)
            contestants[name] = partial(cold, logdir, written.points)
        os.sync()
        costs = measure.take_turns(contestants, rounds)
    base = costs[ALL_POINTS]
    for name, cost in costs.items():
        yield (
            f"{case}, {workload.points:,} points",
            name,
            f"{cost.seconds:.2f} s",
            f"{cost.megabytes:,.0f} MB",
            f"{base.seconds / cost.seconds:.1f}",
            f"1/{base.megabytes / cost.megabytes:.1f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cases",
        nargs="+",
        choices=[*CASES, "all"],
        default=["plain"],
        help="the peer needs 12 GB of memory for tenfold, and 10-GB-images needs that much disk",
    )
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    cases = list(CASES) if "all" in args.cases else args.cases
    measure.print_machine()
    measure.print_table(
        ["Case", "Loader", "Time", "Peak memory", "Times faster", "Share of memory"],
        [row for case in cases for row in compare(case, args.rounds)],
    )


if __name__ == "__main__":
    main()
