"""The demo's runs: a healthy one, some that go wrong in the usual ways, a port and a search."""

import copy
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from tb_plugin_msinsight.demo.digits import Digits, make_digits
from tb_plugin_msinsight.demo.landscape import record_landscape
from tb_plugin_msinsight.demo.porting import record_port
from tb_plugin_msinsight.demo.training import Job, Recipe

_TRIALS = 36
_STORIES = {
    "spike": (
        Recipe(schedule="glitch"),
        "The learning rate is far too high for three steps, and the loss leaps.",
    ),
    "diverged": (Recipe(schedule="runaway"), "The learning rate never stops rising."),
    "overfit": (
        Recipe(0.003, optimizer="RMSProp", weight_decay=0.0, train_size=800),
        "Too few pictures to train on.",
    ),
    # It sorts first, so Step timing opens on its finding. A wait of under a millisecond is none,
    # so the batch is large enough for the fastest processor.
    "augmented": (
        Recipe(augment=True, batch_size=384, steps=100),
        "Most of each step goes into augmenting pictures one by one: see Step timing.",
    ),
}


def record_runs(directory: Path, on_progress: Callable[[int, int], None]) -> None:
    train, held_out = make_digits(20_000, seed=1), make_digits(1000, seed=2)
    new_job = partial(Job, train=train, held_out=held_out)
    tasks: list[Callable[[], None]] = [
        partial(new_job(recipe).run, directory / name, story)
        for name, (recipe, story) in _STORIES.items()
    ]
    # Not first, or its first step would pay for the process's warm-up and get a note.
    tasks.append(partial(_baseline, new_job(Recipe()), directory / "baseline", train))
    tasks.append(partial(_resumed, new_job(Recipe(hidden=(96, 48, 48))), directory / "resumed"))
    tasks.append(partial(record_port, directory / "port", train, held_out))
    rng = np.random.default_rng(0)
    tasks += [
        partial(new_job(_random_recipe(rng)).run, directory / "sweep" / f"trial_{number:02}")
        for number in range(_TRIALS)
    ]
    # On matrices this small, BLAS's threads only wait for each other.
    with threadpool_limits(1):
        for done, task in enumerate(tasks):
            on_progress(done, len(tasks))
            task()


def _random_recipe(rng: np.random.Generator) -> Recipe:
    return Recipe(
        learning_rate=float(f"{10 ** rng.uniform(-2.6, -0.7):.2g}"),
        optimizer=str(rng.choice(["Momentum", "RMSProp"])),
        batch_size=int(rng.choice([16, 32, 64])),
        hidden=(int(rng.choice([24, 48, 96])),),
        weight_decay=float(rng.choice([0, 1e-5, 1e-4])),
        steps=200,
        seed=int(rng.integers(3)),
    )


def _baseline(job: Job, directory: Path, train: Digits) -> None:
    job.run(directory, "A healthy run: two hidden layers, warm-up and cosine decay.")
    record_landscape(directory, job, train)


def _resumed(job: Job, directory: Path) -> None:
    job.run(directory, "A deeper network, which saves a checkpoint at step 500.", until=500)
    checkpoint = copy.deepcopy(job)
    job.run(directory, "This job will be lost at step 750.", until=750)
    checkpoint.rng = np.random.default_rng(1)
    checkpoint.run(directory, "Started again from the checkpoint.")
