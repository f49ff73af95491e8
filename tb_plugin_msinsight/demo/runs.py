"""The demo's runs: one that is healthy, and some that go wrong in the usual ways."""

import copy
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from tb_plugin_msinsight.demo.digits import make_digits
from tb_plugin_msinsight.demo.training import Job, Recipe

_STORIES = {
    "baseline": (Recipe(), "A healthy run: two hidden layers, warm-up and cosine decay."),
    "diverged": (Recipe(schedule="runaway"), "The learning rate never stops rising."),
    "overfit": (
        Recipe(0.003, optimizer="RMSProp", weight_decay=0.0, train_size=1500),
        "Too few pictures to train on.",
    ),
}


def record_runs(directory: Path, on_progress: Callable[[int, int], None]) -> None:
    new_job = partial(Job, train=make_digits(20_000, seed=1), held_out=make_digits(1000, seed=2))
    tasks: list[Callable[[], None]] = [
        partial(new_job(recipe).run, directory / name, story)
        for name, (recipe, story) in _STORIES.items()
    ]
    tasks.append(partial(_resumed, new_job(Recipe(hidden=(96, 48, 48))), directory / "resumed"))
    for done, task in enumerate(tasks):
        on_progress(done, len(tasks))
        task()


def _resumed(job: Job, directory: Path) -> None:
    job.run(directory, "A deeper network, which saves a checkpoint at step 800.", until=800)
    checkpoint = copy.deepcopy(job)
    job.run(directory, "This job will be lost at step 1,200.", until=1200)
    checkpoint.rng = np.random.default_rng(1)
    checkpoint.run(directory, "Started again from the checkpoint.")
