"""Writes a training under the tag names, and at the pace, of one framework."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import torch

from tb_plugin_msinsight.collector import SummaryWriter, watch


class Dialect(NamedTuple):
    every: int
    """The gap between logged losses."""
    tags: Mapping[str, str]
    layer_gradient: str = ""
    histogram: str = ""


DIALECTS = {
    "watch": Dialect(
        1,
        {
            "loss": "loss",
            "held_out": "val_loss",
            "reward": "reward",
            "speed": "throughput/samples_per_second",
            "pace": "throughput/steps_per_second",
        },
    ),
    "lightning": Dialect(
        2,
        {
            "loss": "train_loss_step",
            "held_out": "val_loss",
            "reward": "train_reward",
            "rate": "lr-{optimizer}",
            "gradient": "grad_2.0_norm_total",
            "speed": "train/samples_per_sec",
            "memory": "memory/rss_mb",
        },
        layer_gradient="grad_2.0_norm/{}",
    ),
    "huggingface": Dialect(
        5,
        {
            "loss": "train/loss",
            "held_out": "eval/loss",
            "reward": "train/reward",
            "rate": "train/learning_rate",
            "gradient": "train/grad_norm",
            "speed": "train/train_tokens_per_second",
            "memory": "train/memory_used_mb",
        },
    ),
    "keras": Dialect(
        2,
        {
            "loss": "batch_loss",
            "held_out": "evaluation_loss_vs_iterations",
            "reward": "batch_reward",
            "rate": "batch_learning_rate",
        },
        histogram="{}/histogram",
    ),
    "mindspore": Dialect(
        1, {"loss": "loss/auto", "held_out": "eval_loss", "reward": "reward"}, histogram="{}/auto"
    ),
}


class Recorder:
    def __init__(
        self,
        dialect: str,
        directory: Path,
        net: torch.nn.Module,
        optimizer: torch.optim.Optimizer,
        *,
        start: int,
        layers: bool,
    ) -> None:
        self._dialect, self._net, self._layers = DIALECTS[dialect], net, layers
        self._optimizer = type(optimizer).__name__
        self._run = None
        if dialect == "watch" and layers:
            self._run = watch(net, optimizer, directory, start_step=start, graph=False)
        self._writer = self._run.writer if self._run else SummaryWriter(directory)

    def scalars(self, step: int, **values: float) -> None:
        for meaning, value in values.items():
            if tag := self._dialect.tags.get(meaning, "").format(optimizer=self._optimizer):
                if self._run:
                    self._run.log(tag, value, step=step)
                else:
                    self._writer.add_scalar(tag, value, step)

    def layers(self, step: int, gradients: Mapping[str, float]) -> None:
        for name, weight in self._net.named_parameters() if self._layers else ():
            if tag := self._dialect.layer_gradient.format(name):
                self._writer.add_scalar(tag, gradients[name], step)
            if step % 40 == 0 and (tag := self._dialect.histogram.format(name)):
                self._writer.add_histogram(tag, weight, step, bins=30)

    def close(self) -> None:
        (self._run or self._writer).close()
