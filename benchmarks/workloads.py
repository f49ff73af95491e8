"""Writes the logs that the benchmarks read. Protobuf lays out every record, as in real writers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from google_crc32c import value as crc32c
from numpy.typing import NDArray
from tensorboard.compat.proto.event_pb2 import Event as TensorBoardEvent

from tb_plugin_msinsight.formats.framing import HEADER_SIZE, MASK_DELTA, OVERHEAD, frame
from tb_plugin_msinsight.formats.mindspore import messages, summary
from tb_plugin_msinsight.formats.stream.layout import find_layout
from tb_plugin_msinsight.formats.tfevents import events
from tb_plugin_msinsight.formats.wirecolumns import at_every_byte

_TFEVENTS = "events.out.tfevents.1700000000.host"
_SUMMARY = "events.out.events.summary.1700000000.0.host_MS"
_BLOCK_BYTES = 8 << 20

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
    with (directory / _TFEVENTS).open("wb") as file:
        event = TensorBoardEvent(wall_time=1.7e9, file_version="brain.Event:2")
        file.write(frame(event.SerializeToString()))
        value = event.summary.value.add()
        for value.tag, event.step, event.wall_time, value.simple_value in rows:
            file.write(frame(event.SerializeToString()))


@dataclass(frozen=True)
class Workload:
    """Runs that log every tag at every step. One step's records are copied out with NumPy."""

    runs: int = 4
    steps: int = 100_000
    tags: Sequence[str] = TAGS
    per_record: int = 1
    writer: str = "pytorch"
    """Or `tensorflow`, whose scalars are tensors, or `mindspore`."""
    between: Callable[[int], Iterable[Any]] = lambda step: ()
    """Other events, which come before each `every`th step."""
    every: int = 100_000

    @property
    def points(self) -> int:
        return self.runs * self.steps * len(self.tags)

    def write(self, logdir: Path) -> None:
        for run in range(self.runs):
            directory = logdir / f"run{run}"
            directory.mkdir(parents=True)
            name = _SUMMARY if self.writer == "mindspore" else _TFEVENTS
            with (directory / name).open("wb") as file:
                file.writelines(self._pieces(np.random.default_rng(run)))

    def _pieces(self, rng: np.random.Generator) -> Iterator[bytes]:
        if self.writer == "mindspore":
            first = messages.SUMMARY["Event"](wall_time=1.7e9, version="MindSpore.Event:1")
        else:
            first = TensorBoardEvent(wall_time=1.7e9, file_version="brain.Event:2")
        yield frame(first.SerializeToString())
        fields = (summary if self.writer == "mindspore" else events).FORMAT.scalar_fields
        # A step's number takes another byte at each of these.
        edges = [e for e in (0, 1, 1 << 7, 1 << 14, 1 << 21, 1 << 28) if e < self.steps]
        for start, stop in pairwise([*edges, self.steps]):
            mould = _Mould(list(self._payloads(start)), fields)
            block = max(_BLOCK_BYTES // len(mould.row), 1)
            for low in range(start, stop, block):
                steps = np.arange(low, min(low + block, stop))
                for step, row in zip(steps.tolist(), mould.cast(steps, rng), strict=True):
                    if step % self.every == 0:
                        yield from (frame(e.SerializeToString()) for e in self.between(step))
                    yield row.tobytes()

    def _payloads(self, step: int) -> Iterator[bytes]:
        new = messages.SUMMARY["Event"] if self.writer == "mindspore" else TensorBoardEvent
        for first in range(0, len(self.tags), self.per_record):
            event = new(wall_time=1.7e9, step=step)
            for tag in self.tags[first : first + self.per_record]:
                if self.writer == "mindspore":
                    event.summary.value.add(tag=tag.encode(), scalar_value=1.0)
                elif self.writer == "tensorflow":
                    value = event.summary.value.add(tag=tag)
                    value.metadata.plugin_data.plugin_name = "scalars"
                    value.tensor.dtype, value.tensor.tensor_content = 1, bytes(4)
                    value.tensor.tensor_shape.SetInParent()
                else:
                    event.summary.value.add(tag=tag, simple_value=1.0)
            yield event.SerializeToString()


class _Mould:
    """One step's records, and where their times, steps and values lie."""

    def __init__(self, payloads: list[bytes], fields: Any) -> None:
        self.row = np.frombuffer(b"".join(map(frame, payloads)), np.uint8)
        self._lengths = np.array([len(payload) for payload in payloads])
        self._starts = (self._lengths + OVERHEAD).cumsum() - self._lengths - OVERHEAD + HEADER_SIZE
        layouts: list[Any] = [find_layout(payload, fields) for payload in payloads]
        self._time, self._step = layouts[0].wall_time.start, layouts[0].step or ()
        placed = zip(self._starts.tolist(), layouts, strict=True)
        self._values = np.array([at + hole.span.start for at, it in placed for hole in it.holes])

    def cast(self, steps: NDArray[Any], rng: np.random.Generator) -> NDArray[np.uint8]:
        rows = np.tile(self.row, (len(steps), 1))
        flat = rows.ravel()
        firsts = np.arange(len(steps))[:, None] * len(self.row)
        starts = firsts + self._starts
        times = 1.7e9 + steps[:, None] + np.sort(rng.random(starts.shape))
        at_every_byte(flat, "<f8")[starts + self._time] = times
        noise = rng.normal(0, 0.05, (len(steps), len(self._values)))
        at_every_byte(flat, "<f4")[firsts + self._values] = noise + 1 / (1 + steps[:, None] / 1e4)
        for index, place in enumerate(self._step):
            more = 0x80 * (index + 1 < len(self._step))
            flat[starts + place] = steps[:, None] >> 7 * index & 0x7F | more
        for length in set(self._lengths.tolist()):
            places = starts[:, self._lengths == length].ravel()
            payloads = at_every_byte(flat, f"V{length}")[places].tolist()
            crcs = np.fromiter(map(crc32c, payloads), np.uint32, len(places))
            masked = (crcs >> 15 | crcs << 17) + np.uint32(MASK_DELTA)
            at_every_byte(flat, "<u4")[places + length] = masked
        return rows


def layer_tags(count: int) -> list[str]:
    """Of some forty lengths."""
    parts = ("q", "proj", "attention.output", "mlp.dense_h_to_4h", "post_attention_layernorm")
    figures = ("rms", "grad_norm", "update_ratio", "max")
    return [
        f"{figures[n % 4]}/{'module.' * (n % 3)}layers.{n // 20}.{parts[n % 5]}"
        for n in range(count)
    ]


def media(step: int, images: int, image_bytes: int, histograms: int) -> Iterator[Any]:
    """The pictures are noise, since loading never looks into them."""
    rng = np.random.default_rng(step)
    for index in range(images + histograms):
        event = TensorBoardEvent(wall_time=1.7e9 + step, step=step)
        value = event.summary.value.add(tag=f"media/{index}")
        if index < images:
            value.image.encoded_image_string = rng.bytes(image_bytes + int(rng.integers(1000)))
        else:
            value.histo.bucket_limit.extend(range(30))
            value.histo.bucket.extend(rng.integers(0, 9, 30).tolist())
        yield event


def restart(step: int) -> Iterator[Any]:
    yield TensorBoardEvent(wall_time=1.7e9 + step, step=step, session_log={"status": "START"})
