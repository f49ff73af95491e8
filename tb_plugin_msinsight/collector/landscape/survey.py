"""Walks a model over planes through its weights, and writes down the loss."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from tb_plugin_msinsight.collector.landscape.losses import BatchLoss, FixedLoss
from tb_plugin_msinsight.collector.landscape.planes import (
    Plane,
    Weights,
    principal_plane,
    random_plane,
)
from tb_plugin_msinsight.collector.landscape.subject import Source, Subject
from tb_plugin_msinsight.collector.mindspore.files import Files
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.formats.mindspore.encode_landscape import landscape_event
from tb_plugin_msinsight.model.landscape import Landscape

Path = Mapping[int, Source]
"""Weights by step or epoch, in the order of training."""


@dataclass(frozen=True)
class Grid:
    size: int
    unit: str
    steps_per_epoch: int


class Survey:
    """The model must be borrowed. Each landscape is written as soon as it is complete."""

    def __init__(
        self, subject: Subject, loss: Callable[[], float], grid: Grid, directory: str
    ) -> None:
        self.landscapes: dict[str, Landscape] = {}
        self._subject, self._loss, self._grid = subject, loss, grid
        self._names = subject.trained()
        if not self._names:
            raise ValueError("The model has no weights, so it has no landscape.")
        os.makedirs(directory, exist_ok=True)
        if not os.access(directory, os.W_OK):
            raise PermissionError(f"{directory} cannot be written to. Choose another directory.")
        self._notices = Notices()
        self._files = Files(directory, "events", None, self._notices)
        self._writer = self._files.summaries("_MS")

    def close(self) -> None:
        self._files.close()

    def along(self, path: Path) -> None:
        """The plane that shows most of the path."""
        if (end := self._end(path)) is None:
            return
        last, centre = end
        steps = []

        def earlier() -> Iterator[Weights]:
            for step in list(path)[: list(path).index(last)]:
                if (weights := self._finite(path, step)) is not None:
                    steps.append(step)
                    yield weights

        plane = principal_plane(centre, self._names, earlier(), self._files.directory)
        if plane is None:
            message = f"the weights do not change up to {self._grid.unit} {last}: no path is drawn."
            self._notices.warn(message, message)
        else:
            self._measure(f"landscape_{[steps[0], last]}", plane, "PCA", (*steps, last))

    def around(self, path: Path, span: float = 1.0, seed: int = 0) -> None:
        """A random plane through the path's end."""
        if end := self._end(path):
            plane = random_plane(end[1], self._names, span, seed)
            self._measure(f"landscape_{[end[0]]}", plane, "Random", ())

    def _end(self, path: Path) -> tuple[int, Weights] | None:
        """For a run that diverged, the last weights that were still numbers."""
        for step in reversed(list(path)):
            if (weights := self._finite(path, step)) is not None:
                return step, weights
        return None

    def _finite(self, path: Path, step: int) -> Weights | None:
        weights = self._subject.read(path[step])
        if all(np.isfinite(weights[name]).all() for name in self._names):
            return weights
        message = f"weights with NaN or infinity, as at {self._grid.unit} {step}, are left out."
        self._notices.warn("nonfinite", message)
        return None

    def _measure(self, tag: str, plane: Plane, decomposition: str, steps: tuple[int, ...]) -> None:
        size, tensors = self._grid.size, self._subject.tensors()
        x, y = np.linspace(*plane.x_range, size), np.linspace(*plane.y_range, size)
        marked = plane.path.tolist() or [[0.0, 0.0]]
        points = [*marked, *([across, up] for up in y.tolist() for across in x.tolist())]
        for name, values in plane.centre.items():
            self._subject.assign(tensors[name], values)
        losses = []
        with tqdm(points, desc=tag, unit="point", disable=None, leave=False) as progress:
            for point in progress:
                for name, values in plane.at(*point):
                    self._subject.assign(tensors[name], values)
                losses.append(self._loss())
        self.landscapes[tag] = landscape = Landscape(
            x=x,
            y=y,
            loss=np.array(losses[len(marked) :]).reshape(size, size),
            path=np.column_stack([plane.path, losses[: len(plane.path)]]),
            intervals=steps,
            end_point=(0.0, 0.0, losses[len(marked) - 1]),
            decomposition=decomposition,
            unit=self._grid.unit,
            steps_per_epoch=self._grid.steps_per_epoch,
        )
        self._writer.write(landscape_event(tag, landscape, time.time()))
        self._writer.flush()


@contextmanager
def surveying(
    subject: Subject,
    data: object,
    of_batch: BatchLoss,
    *,
    num_samples: int,
    training: bool,
    grid: Grid,
    directory: str,
) -> Iterator[Survey]:
    """However the block ends, the model and the generators are then as they were before it."""
    with ExitStack() as undo:
        subject.borrow(undo, data, training)
        survey = Survey(subject, FixedLoss(subject, data, num_samples, of_batch), grid, directory)
        undo.callback(survey.close)
        yield survey
