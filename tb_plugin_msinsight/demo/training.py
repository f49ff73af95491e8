"""One training job, and what it records."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from tb_plugin_msinsight.collector import SummaryWriter
from tb_plugin_msinsight.demo.digits import CLASSES, Digits
from tb_plugin_msinsight.demo.network import Network, Optimizer, Weights, cross_entropy
from tb_plugin_msinsight.demo.picture import graph_def

_EVALUATE_EVERY = 50
_INSPECT_EVERY = 100


@dataclass(frozen=True)
class Recipe:
    learning_rate: float = 0.02
    schedule: str = "cosine"
    """Or `runaway`: a warm-up that never ends."""
    optimizer: str = "Momentum"
    batch_size: int = 64
    hidden: tuple[int, ...] = (96, 48)
    weight_decay: float = 1e-4
    train_size: int = 20_000
    steps: int = 1200
    seed: int = 0

    def rate(self, step: int) -> float:
        if self.schedule == "runaway":
            return self.learning_rate * math.exp((step / self.steps) ** 4 * 14)
        return self.learning_rate * min(step / 20, (1 + math.cos(math.pi * step / self.steps)) / 2)


class Job:
    """A training's whole state, so a copy of it is a checkpoint."""

    def __init__(self, recipe: Recipe, train: Digits, held_out: Digits) -> None:
        self.recipe = recipe
        self.step = 0
        self.rng = np.random.default_rng(recipe.seed)
        self.network = Network(recipe.hidden, self.rng)
        self._optimizer = Optimizer(recipe.optimizer, recipe.weight_decay)
        self._train = Digits(train.pictures[: recipe.train_size], train.labels[: recipe.train_size])
        self._held_out = held_out

    def run(self, directory: Path, story: str = "", until: int | None = None) -> None:
        """Trains on. A job with a `story` to tell also records its weights and pictures."""
        with SummaryWriter(directory) as writer, np.errstate(all="ignore"):
            writer.log_hparams(asdict(self.recipe))
            writer.add_graph_def(graph_def(self.network, self.recipe.batch_size))
            if story:
                writer.add_text("about", story, self.step)
            nonfinite = 0
            while self.step < (until or self.recipe.steps) and nonfinite < 5:
                nonfinite += not math.isfinite(self._train_step(writer, inspect=bool(story)))

    def _train_step(self, writer: SummaryWriter, inspect: bool) -> float:
        self.step += 1
        step, rate = self.step, self.recipe.rate(self.step)
        batch = self._train.batch(self.rng, self.recipe.batch_size)
        loss, gradients = self.network.loss_and_gradients(batch)
        self._optimizer.step(self.network.weights, gradients, rate)
        writer.add_scalar("loss", loss, step)
        writer.add_scalar("learning_rate", rate, step)
        writer.add_scalar("grad_norm", math.hypot(*map(np.linalg.norm, gradients.values())), step)
        if step % _EVALUATE_EVERY == 0:
            self._evaluate(writer, inspect)
        if inspect and (step == 1 or step % _INSPECT_EVERY == 0):
            self._inspect(writer, batch, gradients)
        return loss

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
