"""How many planted faults are found, and at what cost: python -m benchmarks.findings

Half of a set's runs are trained with a fault and half are healthy but awkward. The detectors were
tuned on `tune`; `report` has other models, tasks and seeds.

A fault is found by a warning or an error of a kind that findings_cases.py lists for it. A note will
do for what may be intended: a restart, a plateau or a frozen layer. A sudden fault must be placed
within 3 logged steps, and a fault in one layer must name it. Any warning or error on a healthy run
is a false alarm.
"""

import argparse
import json
import re
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import print_machine, print_table
from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.store.findings import findings_of
from tb_plugin_msinsight.collector import SummaryWriter
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.rules import Rules

_MAY_BE_INTENDED = ("restart", "plateau", "frozen_layer")
_LOGGED_STEPS = 3
_LENGTHS = (10_000, 100_000, 1_000_000)
_NEW_STEPS = (100, 10_000)
Truth = Mapping[str, Any]


def _finds(finding: Finding, truth: Truth) -> bool:
    if finding.kind not in truth["kinds"]:
        return False
    if finding.severity == "note" and finding.kind not in _MAY_BE_INTENDED:
        return False
    if layer := truth["layer"]:
        return bool(re.search(rf"{re.escape(layer)}\b", f"{finding.tag} {finding.message}"))
    reach, step = _LOGGED_STEPS * truth["logged_every"], finding.step
    near = (step is not None and abs(step - moment) <= reach for moment in truth["moments"])
    return not truth["moments"] or any(near)


def _is_right(findings: Sequence[Finding], truth: Truth) -> bool:
    if truth["kinds"]:
        return any(_finds(finding, truth) for finding in findings)
    return all(finding.severity == "note" for finding in findings)


def _score(directory: Path) -> None:
    runs: dict[str, Truth] = json.loads((directory / "truth.json").read_text("utf-8"))["runs"]
    said: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in findings_of(open_logdir(directory), Rules()):
        said[finding.run].append(finding)
    groups: dict[str, list[str]] = defaultdict(list)
    for run, truth in runs.items():
        groups[truth["case"] if truth["kinds"] else f"healthy: {truth['case']}"].append(run)
    groups["**Faults found**"] = [run for run, truth in runs.items() if truth["kinds"]]
    groups["**Healthy, no alarm**"] = [run for run, truth in runs.items() if not truth["kinds"]]
    right = {run: _is_right(said[run], truth) for run, truth in runs.items()}

    def row(name: str, members: Sequence[str]) -> list[object]:
        severities = [finding.severity for run in members for finding in said[run]]
        notes = severities.count("note")
        count = sum(right[run] for run in members)
        return [name, f"{count} of {len(members)}", len(severities) - notes, notes]

    print_table(
        ["Case", "Right", "Warnings and errors", "Notes"], map(row, groups, groups.values())
    )
    misses = [
        [
            run,
            truth["dialect"],
            " ".join(map(str, [*truth["kinds"], *truth["moments"]])) or "no alarm",
            "; ".join(f"{f.severity} {f.kind} at {f.step}" for f in said[run]) or "nothing",
        ]
        for run, truth in runs.items()
        if not right[run]
    ]
    if misses:
        print_table(["Missed", "Tags as in", "Expected", "Said"], misses)


def _update_cost(directory: Path) -> None:
    """One made-up run grows. Reading the file is not timed."""
    rng, rows, written = np.random.default_rng(0), [], 0
    with SummaryWriter(directory) as writer:

        def grow(count: int) -> None:
            nonlocal written
            for step, noise in enumerate(rng.lognormal(0, 0.1, count).tolist(), written + 1):
                writer.add_scalar("loss", noise * step**-0.3, step)
                if step % 10 == 0:
                    writer.add_scalar("grad_norm", noise, step)
                    writer.add_scalar("learning_rate", 1e-3, step)
            written += count
            writer.flush()

        def milliseconds(count: int) -> float:
            grow(count)
            logs.refresh()
            started = time.process_time()
            findings_of(logs, Rules())
            return 1000 * (time.process_time() - started)

        for length in _LENGTHS:
            grow(max(length - written, 0))
            logs = open_logdir(directory)
            costs = [milliseconds(0)]
            costs += [statistics.median(milliseconds(n) for _ in range(3)) for n in _NEW_STEPS]
            spike = written = written + 1
            writer.add_scalar("loss", 100, spike)
            grow(100)
            logs.refresh()
            if not any(f.step == spike for f in findings_of(logs, Rules())):
                raise RuntimeError("The updates did not look at the new steps.")
            rows.append([f"{length:,}", *(f"{cost:.1f} ms" for cost in costs)])
    print_table(["Steps", "From scratch", *(f"After {n:,} new steps" for n in _NEW_STEPS)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--set", choices=("tune", "report"), default="report")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the runs in DIR/SET, and reuse them"
    )
    parser.add_argument("--only", choices=("train", "score", "cost"))
    args = parser.parse_args()
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        directory = (args.keep or Path(scratch)) / args.set
        if args.only != "cost" and not (directory / "truth.json").exists():
            from benchmarks.findings_sets import train_set

            train_set(args.set, directory)
        if args.only in (None, "score"):
            _score(directory)
        if args.only in (None, "cost"):
            _update_cost(Path(scratch) / "growing")


if __name__ == "__main__":
    main()
