"""Where PyTorch fetches batches and runs backward, and which device keeps the time."""

from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.utils.data import dataloader

from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.steptimes import StepTimer
from tb_plugin_msinsight.collector.steptimes_device import Device


def time_phases(timer: StepTimer, undo: ExitStack) -> None:
    """Not with hooks on tensors, which would change the autograd graph and its cost."""
    for cls, name, wanted, around in (
        (torch.Tensor, "backward", lambda _: True, timer.backward),
        (dataloader.DataLoader, "__iter__", _training, timer.fetch),
        (getattr(dataloader, "_BaseDataLoaderIter", None), "__next__", _training, timer.fetch),
        (nn.parallel.DistributedDataParallel, "_sync_buffers", _training, timer.exchange),
    ):
        if hasattr(cls, name):
            # None of these can be compiled. Traced, a stand-in would call itself without end.
            intercept(cls, wanted, around, undo, name, torch.compiler.disable)


def device_of(model: nn.Module) -> Device:
    places = (weight.device for weight in model.parameters())
    device = next((each for each in places if each.type not in ("cpu", "meta")), None)
    if device is None:
        return Device()
    kind = "npu" if device.type == "npu" else "gpu"
    # Reading one of MPS's events makes the host wait for the device.
    if device.type not in ("cuda", "npu", "xpu"):
        return Device(kind)
    module = getattr(torch, device.type)
    capturing = getattr(module, "is_current_stream_capturing", bool)
    return Device(kind, partial(_Event, module, device), capturing)


class _Event:
    """On the model's device, which need not be the current one."""

    def __init__(self, module: Any, device: torch.device) -> None:
        self._event = module.Event(enable_timing=True)
        self._stream = partial(module.current_stream, device)
        self.query = self._event.query

    def record(self) -> None:
        self._event.record(self._stream())

    def elapsed_time(self, end: Any) -> float:
        return float(self._event.elapsed_time(end._event))


def _training(_: Any) -> bool:
    return bool(torch.is_grad_enabled())
