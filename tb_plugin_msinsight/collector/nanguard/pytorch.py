"""The NaN guard's view of PyTorch."""

import math
import os
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from typing import Any

import numpy as np
import torch

from tb_plugin_msinsight.collector.hostmemory import floats_at
from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.nanguard.probe import Probe, Range
from tb_plugin_msinsight.collector.pytorch.observer import unwrap
from tb_plugin_msinsight.collector.watching import torchnorms
from tb_plugin_msinsight.collector.watching.adapter import require

_MOST_FOR_ONE_THREAD = 1 << 20


class TorchProbe(Probe):
    home = os.path.dirname(torch.__file__)
    forward = "forward"
    hooks_parameters = False

    def __init__(self, model: Any) -> None:
        require([model], torch.nn.Module, "model must be a torch.nn.Module")
        super().__init__(model)
        self._task = -1
        self._tree: list[tuple[Any, dict[str, Any], Any]] = []

    def attach(self, backward_ended: Callable[[], None], undo: ExitStack) -> None:
        def scale(proceed: Any, scaler: Any, args: Any, kwargs: Any) -> Any:
            self.loss_scale = scaler.get_scale
            return proceed(*args, **kwargs)

        self._backward_ended = backward_ended
        # The sharded scaler of FSDP has a `scale` of its own.
        for cls in (torch.amp.GradScaler, *torch.amp.GradScaler.__subclasses__()):
            intercept(cls, lambda scaler: scaler.is_enabled(), scale, undo, "scale")

    def modules(self) -> Iterable[tuple[str, Any]]:
        self._tree = [(m, dict(m._modules), m._compiled_call_impl) for m in self.model.modules()]
        return self._walk(self.model, "")

    def may_have_changed(self) -> bool:
        return any(
            module._modules != children or module._compiled_call_impl is not compiled
            for module, children, compiled in self._tree
        )

    def stored_gradients(self) -> Iterable[tuple[Any, Any]]:
        return [
            (parameter, gradient)
            for module, _, _ in self._tree
            for parameter in module._parameters.values()
            if parameter is not None
            and parameter.is_leaf
            and (gradient := parameter.grad) is not None
        ]

    def _walk(self, module: Any, path: str) -> Iterable[tuple[str, Any]]:
        """A compiled module is guarded from outside, as one piece."""
        compiled = "_orig_mod" in module._modules or module._compiled_call_impl
        if not compiled and unwrap(module) is not module:
            yield from self._walk(module.module, path)
            return
        yield path, module
        if not compiled:
            for name, child in module.named_children():
                yield from self._walk(child, f"{path}.{name}" if path else name)

    def parameters(self, module: Any) -> Iterable[tuple[str, Any]]:
        return torchnorms.parameters(module).items()

    def holds_floats(self, value: Any) -> bool:
        return (
            isinstance(value, torch.Tensor)
            and (value.is_floating_point() or value.is_complex())
            and not value.is_meta
        )

    def is_sound(self, tensor: Any) -> bool:
        """A sum is finite only if all its terms are."""
        if type(tensor) is not torch.Tensor or not tensor.is_cpu:
            return False
        if tensor.layout is not torch.strided or tensor.is_nested:
            return False
        dtype, size = tensor.dtype, tensor.numel()
        modest = dtype is torch.float32 and size <= _MOST_FOR_ONE_THREAD
        if modest and tensor.is_contiguous() and (address := tensor.data_ptr()):
            values = floats_at(address, size)
            return math.isfinite(np.vdot(values, values))
        if dtype.itemsize == 1 or dtype.is_complex:
            return False
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            return math.isfinite(tensor.detach().sum().item())

    def size(self, tensor: Any) -> float:
        plain = type(tensor) is torch.Tensor and tensor.layout is torch.strided
        return tensor.nbytes if plain else math.inf

    def measure(self, tensor: Any) -> Any:
        # Recorders of the model's graph and calls must not take these for the model's,
        # nor must selective checkpointing, which would miss them when it recomputes.
        with torch._C.DisableTorchFunction(), _unseen(tensor):
            values = tensor.detach().values() if tensor.is_nested else torchnorms.plain(tensor)
            if not values.numel():
                return 0.0, 0.0
            if values.dtype.itemsize == 1:
                values = values.float()
            elif not values.is_contiguous():
                # In the order of memory it is several times faster, and needs no copy.
                values = values.permute(sorted(range(values.ndim), key=values.stride)[::-1])
            low, high = torch.aminmax(values)
            return (low.item(), high.item()) if values.is_cpu else (low, high)

    def fetch(self, measured: Sequence[Any]) -> list[Range]:
        found = list(measured)
        waiting = defaultdict(list)
        for at, (low, _) in enumerate(found):
            if not isinstance(low, float):
                waiting[low.device].append(at)
        with torch._C.DisableTorchFunction():
            for places in waiting.values():
                ends = torch.stack([end for at in places for end in found[at]]).view(-1, 2)
                for at, pair in zip(places, ends.tolist(), strict=True):
                    found[at] = tuple(pair)
        return found

    def on_gradient(self, tensor: Any, hook: Callable[[Any], None]) -> Any:
        hook.__dict__["__torch_unserializable__"] = True
        if type(tensor) is torch.Tensor and tensor._backward_hooks is None:
            # What `register_hook` does, less the handle, which takes most of its time.
            tensor._backward_hooks = OrderedDict({-1: hook})
            tensor.grad_fn._register_hook_dict(tensor)
        else:
            with torch._C.DisableTorchFunction():
                tensor.register_hook(hook)

    def is_computed(self, tensor: Any) -> bool:
        return tensor.grad_fn is not None

    def version(self, tensor: Any) -> object:
        try:
            return tensor._version
        except RuntimeError:  # An inference tensor has none.
            return object()

    def suspended(self) -> bool:
        return bool(
            torch.compiler.is_compiling()
            or torch._C._is_tracing()
            or torch._C._current_graph_task_id() != -1
            or torch._C._are_functorch_transforms_active()
        )

    def expect_backward(self, outputs: Sequence[Any]) -> None:
        for tensor in outputs:
            if self.is_computed(tensor):
                self.on_gradient(tensor, partial(self._backward_began))

    def _backward_began(self, _: Any) -> None:
        if (task := torch._C._current_graph_task_id()) != self._task:
            self._task = task
            torch.autograd.Variable._execution_engine.queue_callback(self._backward_ended)


def _unseen(tensor: Any) -> Any:
    """A subclass cannot do without the dispatcher."""
    return torch._C._DisableTorchDispatch() if type(tensor) is torch.Tensor else nullcontext()
