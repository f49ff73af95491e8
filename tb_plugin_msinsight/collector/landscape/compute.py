"""One call that draws the landscapes of a PyTorch module or a MindSpore cell."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tb_plugin_msinsight.collector.landscape import settings
from tb_plugin_msinsight.collector.landscape.losses import BatchLoss, own_loss, with_criterion
from tb_plugin_msinsight.collector.landscape.snapshots import Snapshots
from tb_plugin_msinsight.collector.landscape.subject import Source, subject_of
from tb_plugin_msinsight.collector.landscape.survey import Grid, Path, surveying
from tb_plugin_msinsight.collector.values import as_count, as_directory, as_float
from tb_plugin_msinsight.model.landscape import Landscape


def loss_landscape(
    model: Any,
    data: Any,
    logdir: str | os.PathLike[str],
    loss_fn: Callable[[Any, Any], Any] | None = None,
    *,
    batch_loss: BatchLoss | None = None,
    snapshots: Snapshots | Mapping[int, Source] | Sequence[Source] | None = None,
    step: int = 0,
    result: bool = True,
    size: int = 40,
    num_samples: int = 2048,
    span: float = 1.0,
    seed: int = 0,
    training: bool = False,
    unit: str = "step",
) -> dict[str, Landscape]:
    """Writes landscapes of `size` by `size` points to `logdir`, and returns them by tag.

    The loss of a batch of `data` is `loss_fn(model(inputs), targets)`, or `batch_loss(model,
    batch)`, or else what the model returns. `snapshots` (also state dicts or checkpoints, by
    step) give a PCA plane with the training path. `result` gives a random plane around the final
    weights, `span` times their size each way. `training` uses each batch's own statistics.
    Without snapshots, `step` goes into the tag, to tell one call from the next.
    """
    subject = subject_of(model)
    directory = as_directory(logdir, "logdir")
    grid = Grid(settings.checked_size(size, "size"), settings.checked_unit(unit), 1)
    num_samples, seed = as_count(num_samples, "num_samples"), as_count(seed, "seed", least=0)
    if not 0 < (span := as_float(span, "span")) < math.inf:
        raise ValueError(f"span must be above 0, not {span}.")
    if loss_fn is not None and batch_loss is not None:
        raise TypeError("Pass loss_fn or batch_loss, not both.")
    of_batch = own_loss if batch_loss is None else batch_loss
    of_batch = of_batch if loss_fn is None else with_criterion(loss_fn)
    step = as_count(step, "step", least=0)
    path = {step: subject.copy()} if snapshots is None else _path_of(snapshots)
    with surveying(
        subject,
        data,
        of_batch,
        num_samples=num_samples,
        training=training,
        grid=grid,
        directory=directory,
    ) as survey:
        if snapshots is not None:
            survey.along(path)
        if result:
            survey.around(path, span, seed)
    return survey.landscapes


def _path_of(snapshots: Any) -> Path:
    if isinstance(snapshots, Snapshots):
        return snapshots.path()
    if isinstance(snapshots, list | tuple):
        snapshots = dict(enumerate(snapshots))
    if not isinstance(snapshots, Mapping) or not snapshots:
        raise TypeError("snapshots must be Snapshots, or state dicts or checkpoints by step.")
    steps = sorted(as_count(step, "A snapshot's step", least=0) for step in snapshots)
    if steps[-1] >= 2**31:
        raise ValueError(f"A snapshot's step must be below 2**31, not {steps[-1]}.")
    return {step: snapshots[step] for step in steps}
