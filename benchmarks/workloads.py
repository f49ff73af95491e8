"""Writes the logs that the benchmarks read, through protobuf, as the real writers do."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event as TensorBoardEvent

from tb_plugin_msinsight.formats.framing import frame
from tb_plugin_msinsight.formats.mindspore import messages

TAGS = (
    "loss",
    "accuracy",
    "learning_rate",
    "grad_norm",
    "train/perplexity",
    "train/tokens_per_second",
    "val/loss",
    "val/accuracy",
    "memory/allocated",
    "time/step",
)

Row = tuple[str, int, float, float]
"""Tag, step, wall time and value."""


def training_rows(steps: int, seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    times = 1.7e9 + rng.uniform(0.001, 0.01, (steps, len(TAGS))).cumsum().reshape(steps, -1)
    values = np.exp(-np.arange(steps) / steps)[:, None] + rng.normal(0, 0.05, times.shape)
    for step in range(steps):
        for tag, time, value in zip(TAGS, times[step].tolist(), values[step].tolist(), strict=True):
            yield tag, step, time, value


def write_tfevents(directory: Path, rows: Iterator[Row]) -> None:
    directory.mkdir(parents=True)
    with (directory / "events.out.tfevents.1700000000.host").open("wb") as file:
        event = TensorBoardEvent(wall_time=1.7e9, file_version="brain.Event:2")
        file.write(frame(event.SerializeToString()))
        value = event.summary.value.add()
        for value.tag, event.step, event.wall_time, value.simple_value in rows:
            file.write(frame(event.SerializeToString()))


def write_mindspore(directory: Path, rows: Iterator[Row]) -> None:
    directory.mkdir(parents=True)
    with (directory / "events.out.events.summary.1700000000.0.host_MS").open("wb") as file:
        event = messages.SUMMARY["Event"](wall_time=1.7e9, version="MindSpore.Event:1")
        file.write(frame(event.SerializeToString()))
        value = event.summary.value.add()
        for tag, event.step, event.wall_time, value.scalar_value in rows:
            value.tag = tag.encode()
            file.write(frame(event.SerializeToString()))
