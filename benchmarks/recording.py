"""What recording costs, beside tensorboardX and MindSpore's own recorders.

Each figure comes from a fresh process, and runs from making the recorder until it is closed.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

from benchmarks import measure

OURS = "tb_plugin_msinsight.collector"
STEPS = 300


def add_scalar(package: str, count: str) -> float:
    """Microseconds for each scalar."""
    new_writer = import_module(package).SummaryWriter
    with tempfile.TemporaryDirectory() as logdir:
        started = time.perf_counter()
        writer = new_writer(logdir)
        for step in range(int(count)):
            writer.add_scalar("loss", 1 / (step + 1), step)
        writer.close()
        return (time.perf_counter() - started) / int(count) * 1e6


def summary_record(package: str, count: str) -> float:
    """Microseconds for each scalar, given as a MindSpore tensor."""
    import mindspore

    new_record, value = import_module(package).SummaryRecord, mindspore.Tensor(0.5)

    def once() -> float:
        with tempfile.TemporaryDirectory() as logdir:
            started = time.perf_counter()
            with new_record(logdir) as record:
                for step in range(int(count)):
                    record.add_value("scalar", "loss", value)
                    record.record(step + 1)
            return (time.perf_counter() - started) / int(count) * 1e6

    return statistics.median(once() for _ in range(3))


def summary_collector(package: str, frequency: str, pairs: str) -> float:
    """Milliseconds that the collector adds to a step of a small MLP in graph mode."""
    import mindspore
    import numpy as np
    from mindspore import dataset, nn

    mindspore.set_context(mode=mindspore.GRAPH_MODE)
    rng = np.random.default_rng(0)
    batches = [
        (rng.random((32, 64), np.float32), rng.integers(10, size=32, dtype=np.int32))
        for _ in range(STEPS)
    ]
    network = nn.SequentialCell(nn.Dense(64, 64), nn.ReLU(), nn.Dense(64, 10))
    optimizer = nn.Momentum(network.trainable_params(), 0.01, 0.9)
    model = mindspore.Model(network, nn.CrossEntropyLoss(), optimizer)
    new_collector = import_module(package).SummaryCollector

    def train(recorded: bool) -> float:
        data = dataset.GeneratorDataset(
            batches, ["x", "y"], shuffle=False, python_multiprocessing=False
        )
        with tempfile.TemporaryDirectory() as logdir:
            started = time.perf_counter()
            callbacks = [new_collector(logdir, collect_freq=int(frequency))] if recorded else []
            model.train(1, data, callbacks=callbacks, dataset_sink_mode=False)
            return (time.perf_counter() - started) / STEPS * 1000

    train(recorded=False)
    return statistics.median(train(True) - train(False) for _ in range(int(pairs)))


def import_time(statement: str) -> float:
    """Milliseconds."""
    started = time.perf_counter()
    exec(statement, {})
    return (time.perf_counter() - started) * 1000


def in_fresh_process(trial: Callable[..., float], *arguments: Any) -> float:
    command = [sys.executable, "-m", __spec__.name, "--trial", trial.__name__, *map(str, arguments)]
    output = subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True)
    return float(json.loads(output.splitlines()[-1]))


def compare(only: str) -> None:
    everything = f"from {OURS} import *"
    contests = [
        ("`add_scalar`", "tensorboardX", "µs", add_scalar, 3,
         (OURS, 200_000), ("tensorboardX", 20_000)),
        ("`SummaryRecord`, a scalar", "MindSpore", "µs", summary_record, 1,
         (OURS, 50_000), ("mindspore", 3000)),
        ("`SummaryCollector`, a step", "MindSpore", "ms", summary_collector, 1,
         (OURS, 10, 21), ("mindspore", 10, 21)),
        ("The same at `collect_freq=1`", "MindSpore", "ms", summary_collector, 1,
         (OURS, 1, 5), ("mindspore", 1, 5)),
        ("Importing every recorder", "NumPy", "ms", import_time, 21,
         (everything,), ("import numpy",)),
    ]  # fmt: skip
    measure.compile_package()
    rows = []
    for what, peer, unit, trial, count, *sides in (c for c in contests if re.search(only, c[0])):
        pairs = [[in_fresh_process(trial, *side) for side in sides] for _ in range(count)]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        ratio = f"{ours / theirs:.3g}"
        rows.append((what, f"{ours:,.2f} {unit}", peer, f"{theirs:,.2f} {unit}", ratio))
        print(rows[-1], file=sys.stderr)
    measure.print_machine()
    measure.print_table(["What", "Insight", "Peer", "Peer's cost", "Insight / peer"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for the rows to measure")
    parser.add_argument("--trial", nargs="+", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.trial:
        print(globals()[args.trial[0]](*args.trial[1:]))
    else:
        compare(args.only)


if __name__ == "__main__":
    main()
