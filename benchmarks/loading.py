"""Opens 4 runs x 10 tags x 100,000 steps, beside TensorBoard's Rust loader."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import tensorboard_data_server

from benchmarks import measure, workloads

RUNS = 4
PEER = "TensorBoard's Rust loader, tfevents"

OPEN = """
from tb_plugin_msinsight import open_logdir
logs = open_logdir({path!r})
assert sum(len(s) for run in logs.runs.values() for s in run.scalars.values()) == {points}
assert not logs.problems
"""


def peer(logdir: Path, steps: int) -> measure.Cost:
    command = [tensorboard_data_server.server_binary(), "--logdir", str(logdir), "--port", "0"]
    command += ["--reload", "once", "--verbose", "--checksum"]
    command += ["--samples-per-plugin", f"scalars={steps}"]
    return measure.until_line(command, "Finished load cycle")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    points = RUNS * len(workloads.TAGS) * args.steps
    writers = {"tfevents": workloads.write_tfevents, "MindSpore": workloads.write_mindspore}
    with tempfile.TemporaryDirectory() as scratch:
        contestants = {PEER: partial(peer, Path(scratch, "tfevents"), args.steps)}
        for name, write in writers.items():
            logdir = Path(scratch, name)
            for run in range(RUNS):
                write(logdir / f"run{run}", workloads.training_rows(args.steps, seed=run))
            code = OPEN.format(path=str(logdir), points=points)
            contestants[f"`open_logdir`, {name}"] = partial(measure.python_process, code)
        costs = measure.take_turns(contestants, args.rounds)
    base = costs[PEER]
    measure.print_machine()
    measure.print_table(
        [f"{points:,} points", "Time", "Peak memory", "Times faster", "Share of memory"],
        [
            (
                name,
                f"{cost.seconds:.2f} s",
                f"{cost.megabytes:,.0f} MB",
                f"{base.seconds / cost.seconds:.1f}",
                f"1/{base.megabytes / cost.megabytes:.1f}",
            )
            for name, cost in costs.items()
        ],
    )


if __name__ == "__main__":
    main()
