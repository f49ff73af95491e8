"""Trains a set of runs, and writes what is true of each to truth.json."""

import json
import multiprocessing
import shutil
from pathlib import Path
from typing import Any

import torch

from benchmarks.findings_cases import FAULTS, HEALTHY, LAYER
from benchmarks.findings_tasks import SETS
from benchmarks.findings_training import Training
from benchmarks.findings_truth import as_planned, moments

_FIRST_SEEDS = {"tune": 1000, "report": 500_000}
_ATTEMPTS = 10
_CASES = (*FAULTS, *HEALTHY)


def train_set(name: str, directory: Path) -> None:
    torch.set_num_threads(1)
    torch.optim.SGD([torch.zeros(1)]).step()  # Its slow imports happen once, before the forks.
    jobs = [(name, directory, case, task) for case in range(len(_CASES)) for task in range(2)]
    # A process for each run, so that none inherits another's memory.
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        runs = dict(pool.starmap(_train, jobs, chunksize=1))
    truth = {"version": 1, "set": name, "runs": runs}
    (directory / "truth.json").write_text(json.dumps(truth, indent=1), encoding="utf-8")


def _train(name: str, root: Path, number: int, variant: int) -> tuple[str, dict[str, Any]]:
    """Takes the first seed with which the fault really happens, or the run is really healthy."""
    case = _CASES[number]
    task_name, task = list(SETS[name].items())[variant]
    dialect = case.dialects[(2 * number + variant + (name == "report")) % len(case.dialects)]
    run = f"{case.name}-{task_name}"
    for attempt in range(_ATTEMPTS):
        seed = _FIRST_SEEDS[name] + 100 * number + 10 * variant + attempt
        shutil.rmtree(root / run, ignore_errors=True)
        training = Training(case, task, dialect, seed, other_way=bool(variant))
        training.run(root / run)
        if as_planned(training):
            return run, {
                "case": case.name,
                "dialect": dialect,
                "seed": seed,
                "kinds": case.kinds,
                "moments": moments(training),
                "logged_every": training.every,
                "layer": LAYER if case.names_layer else None,
            }
    raise RuntimeError(f"{run} did not go as planned with any of {_ATTEMPTS} seeds.")
