"""One line that records any hand-written training loop."""

import os
import time
from typing import Any

from tb_plugin_msinsight.collector import identity
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.tfevents.writer import SummaryWriter
from tb_plugin_msinsight.collector.values import as_count, as_directory, framework_of
from tb_plugin_msinsight.collector.watching.adapter import Adapter
from tb_plugin_msinsight.collector.watching.arguments import as_hparams
from tb_plugin_msinsight.collector.watching.cadence import Cadences
from tb_plugin_msinsight.collector.watching.run import Run

__all__ = ["Run", "watch"]


def watch(
    model: Any,
    optimizer: Any = None,
    logdir: str | os.PathLike[str] | None = None,
    hparams: Any = None,
    *,
    start_step: int = 0,
    every: int | None = None,
    histograms_every: int | None = None,
    graph: bool = True,
    inputs: Any = None,
    nan_guard: bool | str = False,
) -> Run:
    """Records the training of a PyTorch module or MindSpore cell until the run is closed.

    A step is one update by `optimizer`, which may be a list or None. `start_step` is the number
    of updates made before a resume. `every` (norms, learning rate, speed, memory) and
    `histograms_every` count steps: 0 means never, and by default the gaps widen as the run grows.
    `inputs` are example arguments for the graph, where the real ones cannot be seen.
    `nan_guard` is "raise" (or True) or "warn": see `NanGuard`.
    """
    start_step = as_count(start_step, "start_step", least=0)
    cadences = Cadences.of(start_step, every, histograms_every)
    given = as_hparams(hparams)
    if not isinstance(graph, bool):
        raise TypeError("graph must be True or False. Example arguments go in inputs=.")
    if nan_guard not in (False, True, "raise", "warn"):
        raise ValueError(f'nan_guard must be "raise", "warn", True or False, not {nan_guard!r}.')
    notices = Notices()
    optimizers = list(optimizer) if isinstance(optimizer, list | tuple) else [optimizer]
    adapter = _adapter(model, [each for each in optimizers if each is not None], notices)
    if logdir is None:
        logdir = time.strftime("runs/%Y%m%d-%H%M%S")
    directory = as_directory(logdir, "logdir")
    if rank := identity.rank():
        directory = os.path.join(directory, f"rank_{rank}")

    writer = SummaryWriter(directory)
    with notices.guard("the optimizer's settings"):
        given = adapter.hparams() | given
    with notices.guard("the hyperparameters"):
        if given:
            writer.log_hparams(given)
    if graph:
        adapter.want_graph(writer, directory, inputs)
    run = Run(adapter, writer, directory, start_step, cadences, notices)
    if nan_guard:
        # The guard itself builds on this package.
        from tb_plugin_msinsight.collector.nanguard import NanGuard

        with notices.guard("non-finite values"):
            run.nan_guard = NanGuard(model, "warn" if nan_guard == "warn" else "raise")
    return run


def _adapter(model: Any, optimizers: list[Any], notices: Notices) -> Adapter:
    framework = framework_of(model)
    if framework == "torch":
        from tb_plugin_msinsight.collector.watching.pytorch import TorchAdapter

        return TorchAdapter(model, optimizers, notices)
    if framework == "mindspore":
        from tb_plugin_msinsight.collector.watching.mindspore import MindSporeAdapter

        return MindSporeAdapter(model, optimizers, notices)
    raise TypeError(
        f"model must be a torch.nn.Module or a mindspore.nn.Cell, not a {type(model).__name__}. "
        "To record anything else, use SummaryWriter."
    )
