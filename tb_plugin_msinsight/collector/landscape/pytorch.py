"""A PyTorch module as the subject of a landscape."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from tb_plugin_msinsight.collector.landscape.subject import Subject
from tb_plugin_msinsight.collector.pytorch.observer import unwrap
from tb_plugin_msinsight.collector.pytorch.untouched import keep_state


class TorchSubject(Subject):
    suffix = ".pt"

    def __init__(self, model: nn.Module) -> None:
        # Unwrapped, it neither waits for other ranks nor is compiled again.
        super().__init__(unwrap(model))
        self._device = torch.device("cpu")
        tensors = self.model.parameters()
        if any(hasattr(each, "placements") or hasattr(each, "_fsdp_flattened") for each in tensors):
            raise ValueError("The model is sharded. Load its checkpoints into an unsharded copy.")

    def tensors(self) -> dict[str, Any]:
        named = [*self.model.named_parameters(), *self.model.named_buffers()]
        return {name: each for name, each in named if _usable(each) and each.is_floating_point()}

    def trained(self) -> list[str]:
        named = {name: t for name, t in self.tensors().items() if isinstance(t, nn.Parameter)}
        return [name for name, each in named.items() if each.requires_grad] or list(named)

    def changing(self) -> dict[str, Any]:
        kept = {*self.trained(), *dict(self.model.named_buffers())}
        return {name: each for name, each in self.tensors().items() if name in kept}

    def assign(self, tensor: Any, values: NDArray[Any]) -> None:
        tensor.data.copy_(torch.from_numpy(values))

    def borrow(self, undo: ExitStack, data: Any, training: bool) -> None:
        tensors = [*filter(_usable, (*self.model.parameters(), *self.model.buffers()))]
        self._device = tensors[0].device if tensors else self._device
        keep_state(undo, self.model, tensors, [getattr(data, "generator", None)])
        for tensor in tensors:
            # Through `data`, so that a backward pass that is still to come finds no change.
            undo.callback(tensor.data.copy_, tensor.detach().to("cpu", copy=True))
        undo.enter_context(torch.no_grad())
        self.model.train(training)
        for module in self.model.modules():
            if isinstance(module, nn.modules.dropout._DropoutNd):
                module.train(False)

    def random_rewinder(self) -> Callable[[], None]:
        host = torch.get_rng_state()
        backend: Any = getattr(torch, self._device.type, None)
        state = backend.get_rng_state(self._device) if hasattr(backend, "get_rng_state") else None

        def rewind() -> None:
            torch.set_rng_state(host)
            if state is not None:
                backend.set_rng_state(state, self._device)

        return rewind

    def place(self, array: Any) -> Any:
        if isinstance(array, np.ndarray) and array.dtype.kind in "biuf":
            return torch.tensor(array, device=self._device)
        return array.to(self._device, copy=True) if isinstance(array, torch.Tensor) else array

    def save(self, path: str) -> None:
        torch.save({name: each.detach() for name, each in self.changing().items()}, path)

    def load(self, path: str) -> Any:
        return torch.load(path, map_location="cpu", weights_only=True)


def _usable(tensor: torch.Tensor) -> bool:
    return not (nn.parameter.is_lazy(tensor) or tensor.is_meta or tensor.is_sparse)
