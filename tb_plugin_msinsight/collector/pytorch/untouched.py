"""Runs a model such that neither it nor the training can tell afterwards."""

import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from tb_plugin_msinsight.collector.pytorch.calls import name_of, overwritten, tensors_in

_MAX_COPIED_ELEMENTS = 1 << 22
"""Buffers up to this size are swapped for copies: kernels update statistics without saying so."""


@contextmanager
def untouched(model: torch.nn.Module, inputs: Any) -> Iterator[None]:
    """Restores parameters, buffers, attributes, modes, the inputs and random states."""
    attributes = [value for module in model.modules() for value in vars(module).values()]
    tensors = [*model.parameters(), *model.buffers(), *(each for _, each in tensors_in(inputs))]
    tensors += [value for value in attributes if isinstance(value, torch.Tensor)]
    with ExitStack() as stack:
        keep_state(stack, model, tensors)
        undo = _Undo(tensors)
        stack.callback(undo.restore)
        with undo:
            yield


def keep_state(
    stack: ExitStack,
    model: torch.nn.Module,
    tensors: Iterable[torch.Tensor],
    generators: Iterable[Any] = (),
) -> None:
    """Leaves in `stack` how to restore everything but the values of the `tensors`."""
    modules = list(model.modules())
    attributes = [value for module in modules for value in vars(module).values()]
    _keep_random_states(stack, tensors, [*attributes, *generators])
    copies: dict[int, torch.Tensor] = {}
    for module in modules:
        _keep_module(stack, module, copies)
    # Autocast would hand the training this pass's casts of the weights, which lack gradients.
    stack.callback(torch.set_autocast_cache_enabled, torch.is_autocast_cache_enabled())
    torch.set_autocast_cache_enabled(False)


def _keep_random_states(
    stack: ExitStack, tensors: Iterable[torch.Tensor], attributes: Iterable[Any]
) -> None:
    stack.callback(random.setstate, random.getstate())
    stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002 - the global one
    stack.callback(torch.set_rng_state, torch.get_rng_state())
    for device in {tensor.device for tensor in tensors}:
        backend = getattr(torch, device.type, None)
        if backend is not None and hasattr(backend, "get_rng_state"):
            stack.callback(backend.set_rng_state, backend.get_rng_state(device), device)
    for value in attributes:
        if isinstance(value, torch.Generator):
            stack.callback(value.set_state, value.get_state())


def _keep_module(
    stack: ExitStack, module: torch.nn.Module, copies: dict[int, torch.Tensor]
) -> None:
    """A compiled script keeps its mode and its buffers outside its `__dict__`."""
    stack.callback(setattr, module, "training", module.training)
    for held in (vars(module), *vars(module).values()):
        if type(held) in (dict, list):
            stack.callback(_refill, held, held.copy())
    for name, buffer in list(module._buffers.items()):
        if buffer is not None and buffer.numel() <= _MAX_COPIED_ELEMENTS:
            stack.callback(module._buffers.__setitem__, name, buffer)
            module._buffers[name] = copies.setdefault(id(buffer), buffer.detach().clone())


def _refill(held: Any, contents: Any) -> None:
    if isinstance(held, list):
        held[:] = contents
    else:
        for key in held.keys() - contents.keys():
            del held[key]
        held.update(contents)


class _Undo(TorchFunctionMode):  # type: ignore[misc]
    """Copies a tensor only when it is about to be overwritten: weights may fill the memory."""

    def __init__(self, tensors: Iterable[torch.Tensor]) -> None:
        super().__init__()
        self._data = [(tensor, tensor.data) for tensor in tensors if _address(tensor)]
        self._unsaved: dict[int, list[torch.Tensor]] = {}
        self._saved: list[tuple[torch.Tensor, torch.Tensor]] = []
        for _, data in self._data:
            self._unsaved.setdefault(_address(data), []).append(data)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        for target in overwritten(name_of(func), args, kwargs):
            self._saved += [
                (data, data.clone()) for data in self._unsaved.pop(_address(target), ())
            ]
        return func(*args, **kwargs)

    def restore(self) -> None:
        for data, copy in self._saved:
            data.copy_(copy)
        for tensor, data in self._data:
            if _address(tensor) != _address(data):
                tensor.data = data


def _address(tensor: torch.Tensor) -> int:
    """0 for one without memory of its own, such as a sparse or a sharded one."""
    try:
        return int(tensor.untyped_storage().data_ptr())
    except RuntimeError:
        return 0
