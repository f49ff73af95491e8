"""One training job, and what it records."""

import copy
import math
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from tb_plugin_msinsight.collector import SummaryWriter
from tb_plugin_msinsight.demo.clock import StepClock
from tb_plugin_msinsight.demo.digits import CLASSES, Digits
from tb_plugin_msinsight.demo.dumping import dumped_step
from tb_plugin_msinsight.demo.network import Network, Optimizer, Weights, cross_entropy
from tb_plugin_msinsight.demo.picture import graph_def
from tb_plugin_msinsight.formats.profiles.steprows import Phase

_EVALUATE_EVERY = 50
_INSPECT_EVERY = 100
_TRACED_STEPS = range(21, 41)
_TIMED_STEPS = 100
"""Over many more, the machine's own hiccups add up to a finding."""
_GLITCH_STEPS = range(500, 503)


@dataclass(frozen=True)
class Recipe:
    learning_rate: float = 0.02
    schedule: str = "cosine"
    """Or `runaway`, a warm-up that never ends, or `glitch`, which is far too high for a moment."""
    optimizer: str = "Momentum"
    batch_size: int = 64
    hidden: tuple[int, ...] = (96, 48)
    weight_decay: float = 1e-4
    train_size: int = 20_000
    steps: int = 1200
    seed: int = 0
    augment: bool = False

    def rate(self, step: int) -> float:
        if self.schedule == "runaway":
            return self.learning_rate * math.exp((step / self.steps) ** 4 * 14)
        if self.schedule == "glitch" and step in _GLITCH_STEPS:
            return self.learning_rate * 12
        return self.learning_rate * min(step / 20, (1 + math.cos(math.pi * step / self.steps)) / 2)


class Job:
    """A training's whole state, so a copy of it is a checkpoint."""

    def __init__(self, recipe: Recipe, train: Digits, held_out: Digits) -> None:
        self.recipe = recipe
        self.step = 0
        self.rng = np.random.default_rng(recipe.seed)
        self.network = Network(recipe.hidden, self.rng)
        self.checkpoints: dict[int, Weights] = {0: dict(self.network.weights)}
        """By step. An update replaces the arrays, so these need no copy."""
        self._optimizer = Optimizer(recipe.optimizer, recipe.weight_decay)
        self._train = Digits(train.pictures[: recipe.train_size], train.labels[: recipe.train_size])
        self._held_out = held_out

    def run(self, directory: Path, story: str = "", until: int | None = None) -> None:
        """Trains on. A job with a `story` to tell also records weights, pictures and times."""
        with SummaryWriter(directory) as writer, np.errstate(all="ignore"), ExitStack() as end:
            writer.log_hparams(asdict(self.recipe))
            writer.add_graph_def(graph_def(self.network, self.recipe.batch_size))
            timer = None
            if story:
                writer.add_text("about", story, self.step)
            if story and self.step == 0:
                timer = StepClock(directory)
                end.callback(timer.log.close)
            nonfinite, tracer = 0, self.network.tracer
            traced = bool(story) and self.step < _TRACED_STEPS.start
            while self.step < (until or self.recipe.steps) and nonfinite < 5:
                self.step += 1
                tracer.active = traced and self.step in _TRACED_STEPS
                before = dict(self.network.weights)
                with tracer.span(f"ProfilerStep#{self.step}"):
                    timing = timer if self.step <= _TIMED_STEPS else None
                    loss, batch = self._train_step(writer, timing, inspect=bool(story))
                if not math.isfinite(loss):
                    nonfinite += 1
                    if story and nonfinite == 1:
                        self._replay(
                            before, batch, directory.parent / f"replay_of_{directory.name}"
                        )
            if traced:
                tracer.save(directory)

    def _replay(self, weights: Weights, batch: Digits, directory: Path) -> None:
        """Dumps the latest step, from the weights that it began with."""
        network = copy.copy(self.network)
        network.weights = weights
        dumped_step(network, batch, directory, self.step)

    def _train_step(
        self, writer: SummaryWriter, timer: StepClock | None, inspect: bool
    ) -> tuple[float, Digits]:
        step, rate, tracer = self.step, self.recipe.rate(self.step), self.network.tracer
        enter = timer.enter if timer else lambda _: None
        enter(Phase.DATA)
        with tracer.span("enumerate(DataLoader)#Digits.batch"):
            batch = self._train.batch(self.rng, self.recipe.batch_size)
            if self.recipe.augment:
                batch = batch.jittered(self.rng)
        enter(Phase.FORWARD)
        *inputs, logits = self.network.forward(batch)
        with tracer.operator("cross_entropy", logits, batch.labels):
            loss, error = cross_entropy(logits, batch.labels)
        enter(Phase.BACKWARD)
        gradients = self.network.backward(inputs, error)
        enter(Phase.OPTIMIZER)
        with tracer.operator(f"{self.recipe.optimizer.lower()}_update"):
            self._optimizer.step(self.network.weights, gradients, rate)
        enter(Phase.OTHER)
        writer.add_scalar("loss", loss, step)
        writer.add_scalar("learning_rate", rate, step)
        writer.add_scalar("grad_norm", math.hypot(*map(np.linalg.norm, gradients.values())), step)
        enter(Phase.EVALUATION)  # With the pictures and histograms, which no step needs.
        if step % _EVALUATE_EVERY == 0:
            self._evaluate(writer, inspect)
            self.checkpoints[step] = dict(self.network.weights)
        if inspect and (step == 1 or step % _INSPECT_EVERY == 0):
            self._inspect(writer, batch, gradients)
        if timer:
            timer.end_step(step)
        return loss, batch

    def _evaluate(self, writer: SummaryWriter, inspect: bool) -> None:
        logits, labels = self.network.forward(self._held_out)[-1], self._held_out.labels
        guesses = logits.argmax(axis=1)
        writer.add_scalar("val_loss", cross_entropy(logits, labels)[0], self.step)
        writer.add_scalar("val_accuracy", (guesses == labels).mean(), self.step)
        if inspect:
            pairs = np.bincount(labels * CLASSES + guesses, minlength=CLASSES**2)
            writer.add_tensor("confusion", pairs.reshape(CLASSES, CLASSES), self.step)

    def _inspect(self, writer: SummaryWriter, batch: Digits, gradients: Weights) -> None:
        writer.add_images("inputs", batch.pictures[:32].clip(0, 1), self.step)
        for layer in self.network.layers:
            name = f"{layer}.weight"
            writer.add_histogram(f"weights/{name}", self.network.weights[name], self.step)
            writer.add_histogram(f"gradients/{name}", gradients[name], self.step)
