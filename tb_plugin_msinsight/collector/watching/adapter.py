"""What the framework-free part of `watch` needs from a framework, and what it is told."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Protocol

from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.steptimes import StepTimer
from tb_plugin_msinsight.collector.steptimes_device import Device
from tb_plugin_msinsight.collector.tfevents.writer import SummaryWriter

MAX_HISTOGRAM_VALUES = 1 << 20


class Listener(Protocol):
    """The moments of a step, in order. No method raises."""

    timer: StepTimer
    """For the moments that matter to nothing but the step's time."""

    def forward_began(self, inputs: Any) -> None:
        """A forward pass that trains, as opposed to one that evaluates."""

    def update_began(self, optimizer: int) -> None: ...
    def gradients_ready(self, optimizer: int, gradients: Any = None) -> None: ...
    def update_ended(self, optimizer: int) -> None: ...


@dataclass
class Tensors:
    """A framework's tensors by parameter name, still on their device."""

    weights: dict[str, Any] = field(default_factory=dict)
    gradients: dict[str, Any] = field(default_factory=dict)
    loss_scale: Any = 1.0
    """What the gradients must be divided by: a number, or a tensor of one."""
    overflow: Any = 0.0
    """Not zero if the update is skipped: a number, or a tensor of one."""


class Adapter(ABC):
    """The constructor checks its arguments and changes nothing."""

    framework: str
    sees_every_update = False

    def __init__(self, optimizers: Sequence[Any], notices: Notices) -> None:
        self.optimizers = optimizers
        self.notices = notices
        self.samples_counted = False
        """Whether the user counts the samples."""

    @abstractmethod
    def attach(self, listener: Listener, undo: ExitStack) -> None:
        """Starts to listen, and leaves in `undo` how to stop."""

    @abstractmethod
    def device(self) -> Device: ...

    @abstractmethod
    def want_graph(self, writer: SummaryWriter, directory: str, inputs: Any) -> None:
        """Has the graph recorded as soon as the model's arguments are known."""

    @abstractmethod
    def tensors(self, optimizer: int | None, gradients: Any) -> Tensors:
        """Every weight, and the gradients of one optimizer or, for None, of the model."""

    @abstractmethod
    def norms(self, tensors: Sequence[Any]) -> list[float]:
        """The L2 norm of each, fetched from the device together."""

    @abstractmethod
    def learning_rates(self, optimizer: Any) -> list[float]:
        """Per group, those of the update just made."""

    @abstractmethod
    def settings(self, optimizer: Any) -> Mapping[str, Any]: ...

    @abstractmethod
    def accelerator_memory(self) -> dict[str, int]:
        """Bytes `allocated`, `peak` and `reserved`, as far as known; empty on a CPU."""

    def unseen_updates(self) -> int | None:
        """Updates since `attach` by the optimizer's own count, where it keeps one."""
        return None

    def check_gradients(self, gradients: Any) -> None:
        raise TypeError("step() takes no gradients here: it reads them from the parameters.")

    def hparams(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, optimizer in zip(self.numbered("optimizer"), self.optimizers, strict=True):
            found[name] = type(optimizer).__name__
            for key, value in self.settings(optimizer).items():
                if value is not None:
                    found[f"{name}.{key}"] = value
        return found

    def numbered(self, name: str) -> list[str]:
        """One name for each optimizer."""
        count = len(self.optimizers)
        return [name] if count == 1 else [f"{name}_{index}" for index in range(count)]


def thinned(tensor: Any) -> Any:
    """Evenly spaced values of a large tensor. The stride visits every column, not just some."""
    size = math.prod(tensor.shape)
    if size <= MAX_HISTOGRAM_VALUES:
        return tensor
    stride = -(-size // MAX_HISTOGRAM_VALUES)
    while math.gcd(stride, size) > 1:
        stride += 1
    return tensor.flatten()[::stride]


def require(things: Iterable[Any], kind: type | tuple[type, ...], rule: str) -> None:
    for thing in things:
        if not isinstance(thing, kind):
            raise TypeError(f"{rule}, not a {type(thing).__name__}.")
