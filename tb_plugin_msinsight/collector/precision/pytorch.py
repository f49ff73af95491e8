"""PrecisionDebugger's adapter for PyTorch."""

import os
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import torch

from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.precision.adapter import Adapter
from tb_plugin_msinsight.collector.precision.pytorch_functions import patch_functions
from tb_plugin_msinsight.collector.precision.pytorch_gradients import (
    Gradients,
    next_node_number,
    slots_of,
)
from tb_plugin_msinsight.collector.precision.pytorch_statistics import Statistics, local_part
from tb_plugin_msinsight.collector.precision.recording import Call, Recording
from tb_plugin_msinsight.formats.precision.encode import Described

_DROPOUTS = (
    *("dropout", "dropout1d", "dropout2d", "dropout3d"),
    *("alpha_dropout", "feature_alpha_dropout"),
)
_watchers: "weakref.WeakSet[_Watcher]" = weakref.WeakSet()


class TorchAdapter(Adapter):
    framework = "pytorch"
    module_prefix = "Module"
    tensor_suffix = ".pt"
    model_type = torch.nn.Module
    tensor_types = (torch.Tensor,)
    plumbing = ("torch/nn/modules/module.py",)

    def __init__(self) -> None:
        self._statistics = Statistics()

    def attach(
        self, models: Sequence[tuple[str, Any]], recording: Recording, undo: ExitStack
    ) -> None:
        self._statistics.forget()
        undo.callback(self._statistics.forget)
        watcher = _Watcher(models, recording, Gradients(recording, undo), self._statistics)
        _watchers.add(watcher)
        # Not by forward hooks: they are saved with the model, and turn off fused attention.
        intercept(torch.nn.Module, watcher.wants, watcher.around_module, undo)
        if recording.apis:
            patch_functions(watcher.around_api, recording.every_api, undo)

    def describe(self, tensor: Any) -> Described:
        return self._statistics.describe(tensor)

    def settle(self) -> None:
        self._statistics.settle()

    def literal(self, value: Any) -> Any:
        if isinstance(value, torch.Size):
            return {"type": "torch.Size", "value": [int(each) for each in value]}
        if isinstance(value, torch.dtype | torch.memory_format):
            return {"type": f"torch.{type(value).__name__}", "value": str(value)}
        return None

    def contents(self, tensor: Any) -> Any:
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            values = _on_host(tensor).reshape(-1)
            return values.view(torch.uint8).numpy() if values.numel() else b""

    def save(self, tensor: Any, path: str) -> None:
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            values = _on_host(tensor)
        with open(path, "wb") as file:
            torch.serialization.save(values, file)

    def seed(self, seed: int, deterministic: bool) -> None:
        torch.manual_seed(seed)
        torch.backends.cudnn.deterministic = True
        torch.backends.cudnn.benchmark = False
        if deterministic:
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            os.environ.setdefault("HCCL_DETERMINISTIC", "true")
            torch.use_deterministic_algorithms(True)

    def remove_dropout(self) -> None:
        def unchanged(input: Any, *args: Any, **kwargs: Any) -> Any:  # noqa: A002
            return input

        for name in _DROPOUTS:
            setattr(torch.nn.functional, name, unchanged)


def _on_host(tensor: torch.Tensor) -> torch.Tensor:
    """A copy with a storage of its own: that of a view may be a whole bucket of gradients."""
    part = local_part(tensor).detach()
    if part.numel() and part.layout is torch.strided and not part.untyped_storage().nbytes():
        raise ValueError("its memory has been released")
    dense = part if part.layout is torch.strided else part.to_dense()
    return dense.to("cpu", copy=True, memory_format=torch.contiguous_format)


class _Watcher:
    """Reports calls, from one `start` to its `stop`."""

    def __init__(
        self,
        models: Sequence[tuple[str, Any]],
        recording: Recording,
        gradients: Gradients,
        statistics: Statistics,
    ) -> None:
        self.thread: int | None = threading.get_ident()
        self._recording = recording
        self._gradients = gradients
        self._statistics = statistics
        self._in_api = False
        self._paths: dict[int, str | None] = {}
        self._modules = []
        for prefix, model in models:
            for path, module in model.named_modules():
                # Held, so that no other object takes its id.
                self._modules.append(module)
                if recording.modules or not path:
                    self._paths.setdefault(id(module), prefix + path if path else None)

    def wants(self, module: Any) -> bool:
        return not torch.compiler.is_compiling() and id(module) in self._paths and self._is_due()

    def around_module(
        self, proceed: Callable[..., Any], module: Any, args: Any, kwargs: dict[str, Any]
    ) -> Any:
        recording, path = self._recording, self._paths[id(module)]
        if path is None:
            # An optimizer may have written to the weights through `.data` since the last pass.
            self._statistics.forget()
            return proceed(*args, **kwargs)
        call = recording.enter_module(path, type(module).__name__, args, kwargs)
        inputs, first_node = None, next_node_number()
        if torch.is_grad_enabled() and recording.wants_backward(call):
            with recording.notices.guard("a module's gradients"):
                inputs = slots_of(args, kwargs)
        output = self._run(call, proceed, args, kwargs)
        with recording.notices.guard("a module's call"):
            parameters = {name: p for name, p in module._parameters.items() if p is not None}
            recording.leave(call, output, parameters)
            if inputs is not None:
                self._gradients.watch_module(call, inputs, output, first_node)
            if parameters and recording.gradients and torch.is_grad_enabled():
                self._gradients.watch_parameters(call, parameters)
        return output

    def around_api(
        self, name: str, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]
    ) -> Any:
        if torch.compiler.is_compiling() or self._in_api or not self._is_due():
            return function(*args, **kwargs)
        recording = self._recording
        call = recording.enter_api(name, args, kwargs)
        first_node = next_node_number()
        # What a function calls in turn is its own affair.
        self._in_api = True
        try:
            output = self._run(call, function, args, kwargs)
        finally:
            self._in_api = False
        if output is NotImplemented:
            recording.abandon(call)
            return output
        with recording.notices.guard("a function's call"):
            if name.endswith("batch_norm"):
                # It updates the running statistics without counting a version.
                self._statistics.forget()
            recording.leave(call, output)
            if recording.wants_backward(call):
                self._gradients.watch_api(call, output, first_node)
        return output

    def _run(self, call: Call, proceed: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        try:
            return proceed(*args, **kwargs)
        except BaseException:
            # Checkpointing ends its recomputation this way, too.
            self._recording.abandon(call)
            raise

    def _is_due(self) -> bool:
        """Other threads load data, but a device's backward pass also runs on one of its own."""
        if self._recording.busy or self.thread is None or torch._C._get_tracing_state():
            return False
        return threading.get_ident() == self.thread or torch._C._current_graph_task_id() != -1


def _after_fork() -> None:
    """A data loader's workers inherit the patches."""
    for watcher in _watchers:
        watcher.thread = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
