"""Step times under MindSpore, which is used only if the program has imported it."""

import sys
from contextlib import ExitStack
from functools import partial
from typing import Any

from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.mindspore.callback import Arguments
from tb_plugin_msinsight.collector.mindspore.files import Files
from tb_plugin_msinsight.collector.mindspore.graphs import is_cell
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.steptimes import StepTimer
from tb_plugin_msinsight.collector.steptimes_device import Device
from tb_plugin_msinsight.formats.profiles.steprows import Phase


def current_device() -> Device:
    ms: Any = sys.modules.get("mindspore")
    if not hasattr(ms, "get_context") or (target := ms.get_context("device_target")) == "CPU":
        return Device()
    event = getattr(getattr(ms, "runtime", None), "Event", None)
    return Device("gpu" if target == "GPU" else "npu", event and partial(event, enable_timing=True))


def time_datasets(timer: StepTimer, undo: ExitStack) -> None:
    if iterators := sys.modules.get("mindspore.dataset.engine.iterators"):
        intercept(iterators.Iterator, lambda _: True, timer.fetch, undo, "__next__")


class TrainingTimes:
    """Of `Model.train`, whose network does forward, backward and the update in one call.

    That call and the dataset are timed themselves. The gaps between one callback's hooks would
    also hold the other callbacks, such as the one that saves checkpoints.
    """

    def __init__(self, arguments: Arguments, files: Files, notices: Notices) -> None:
        sinking = bool(arguments.get("dataset_sink_mode"))
        device = current_device()
        log = files.step_times(framework="mindspore", device=device.kind, sinking=sinking)
        self.timer = StepTimer(log, notices, device=device)
        self._counted: int = arguments.get("cur_step_num") or 0
        self._undo = ExitStack()
        with notices.guard("the phases of a step"):
            if not sinking:
                time_datasets(self.timer, self._undo)
        self._network: Any = None

    def step_begin(self, arguments: Arguments) -> None:
        """With sinking, MindSpore wraps the network only once the first epoch has begun."""
        network = arguments.get("train_network")
        if network is not self._network and is_cell(network):
            self._network = network
            intercept(type(network), lambda cell: cell is network, self._train, self._undo)

    def step_end(self, arguments: Arguments, number: int) -> None:
        counted = arguments["cur_step_num"]
        self.timer.done, self._counted = number - max(counted - self._counted, 1), counted
        self.timer.end_step(number)

    def close(self) -> None:
        self._undo.close()
        self.timer.close()

    def _train(self, proceed: Any, cell: Any, args: Any, kwargs: Any) -> Any:
        if cell is not self._network:
            return proceed(*args, **kwargs)
        self.timer.forward()
        try:
            return proceed(*args, **kwargs)
        finally:
            self.timer.enter(Phase.OTHER)
