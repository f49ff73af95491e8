"""The arguments of `watch`, held by a trainer's callback until the training begins."""

import os
from collections.abc import Mapping
from typing import Any

from tb_plugin_msinsight.collector.values import as_directory
from tb_plugin_msinsight.collector.watching import Run, watch
from tb_plugin_msinsight.collector.watching.arguments import as_hparams
from tb_plugin_msinsight.collector.watching.cadence import Cadences


class WatchingCallback:
    """Wrong arguments fail here, not when the training begins."""

    def __init__(
        self,
        logdir: str | os.PathLike[str] | None = None,
        hparams: Any = None,
        *,
        every: int | None = None,
        histograms_every: int | None = None,
        graph: bool = True,
    ) -> None:
        Cadences.of(0, every, histograms_every)
        self.run: Run | None = None
        """From the start of the training."""
        self._logdir = None if logdir is None else as_directory(logdir, "logdir")
        self._hparams = as_hparams(hparams)
        self._options: dict[str, Any] = {
            "every": every,
            "histograms_every": histograms_every,
            "graph": bool(graph),
        }

    def __getstate__(self) -> dict[str, Any]:
        """Trainers pickle their callbacks to start other processes."""
        return {**self.__dict__, "run": None}

    def _open(
        self, model: Any, optimizer: Any, logdir: str, hparams: Mapping[Any, Any], **options: Any
    ) -> None:
        self._close()
        known = {str(name): value for name, value in hparams.items() if name} | self._hparams
        self.run = watch(
            model, optimizer, self._logdir or logdir, known, **self._options, **options
        )

    def _close(self) -> None:
        if self.run:
            self.run.close()
