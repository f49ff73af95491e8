"""The NaN guard's view of MindSpore in PyNative mode."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import amp, nn, ops
from mindspore.ops.composite.base import _pynative_executor

from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.nanguard.probe import Probe, Range
from tb_plugin_msinsight.collector.values import as_array, as_float
from tb_plugin_msinsight.collector.watching.adapter import require

_FLOATS = (ms.float32, ms.float16, ms.bfloat16, ms.float64)


class MindSporeProbe(Probe):
    home = os.path.dirname(ms.__file__)
    forward = "construct"
    hooks_parameters = True

    def __init__(self, model: Any) -> None:
        require([model], nn.Cell, "model must be a mindspore.nn.Cell")
        if ms.get_context("mode") == ms.GRAPH_MODE:
            raise ValueError(
                "NanGuard cannot look inside a compiled graph. "
                "Call mindspore.set_context(mode=mindspore.PYNATIVE_MODE) first."
            )
        super().__init__(model)
        self.on_host = ms.get_context("device_target") == "CPU"
        self._until_backward = ExitStack()

    def attach(self, backward_ended: Callable[[], None], undo: ExitStack) -> None:
        def backward(proceed: Any, _: Any, args: Any, kwargs: Any) -> Any:
            self._until_backward.close()
            gradients = proceed(*args, **kwargs)
            backward_ended()
            return gradients

        intercept(type(_pynative_executor), bool, self._tape_opens, undo, "new_graph")
        intercept(type(_pynative_executor), bool, backward, undo, "grad")
        intercept(nn.TrainOneStepWithLossScaleCell, callable, self._scaling, undo)
        undo.callback(self._until_backward.close)

    def _tape_opens(self, proceed: Any, _: Any, args: Any, kwargs: Any) -> Any:
        # Only during an eager step, so that `jit` never meets a stand-in for `scale`.
        self._until_backward.close()
        for scaler in (amp.DynamicLossScaler, amp.StaticLossScaler):
            intercept(scaler, bool, self._scaling, self._until_backward, "scale")
        return proceed(*args, **kwargs)

    def _scaling(self, proceed: Any, scaler: Any, args: Any, kwargs: Any) -> Any:
        value = scaler.scale_sense if isinstance(scaler, nn.Cell) else scaler.scale_value
        self.loss_scale = lambda: as_float(value, "The loss scale")
        return proceed(*args, **kwargs)

    def modules(self) -> Iterable[tuple[str, Any]]:
        return list(self.model.cells_and_names())

    def parameters(self, module: Any) -> Iterable[tuple[str, Any]]:
        return [pair for pair in module.parameters_and_names() if pair[1].dtype in _FLOATS]

    def holds_floats(self, value: Any) -> bool:
        return isinstance(value, ms.Tensor) and value.dtype in _FLOATS

    def is_sound(self, tensor: Any) -> bool:
        if not self.on_host or tensor.dtype != ms.float32 or 0 in tensor.shape:
            return False
        values = tensor.asnumpy()
        return math.isfinite(np.vdot(values, values))

    def measure(self, tensor: Any) -> Any:
        if 0 in tensor.shape:
            return 0.0, 0.0
        if self.on_host:
            values = as_array(tensor, "A tensor")
            return float(values.min()), float(values.max())
        with ms._no_grad():
            # Not every back end's maximum passes a NaN on.
            ends = tensor.min(), tensor.max(), ops.isnan(tensor).any()
            return ops.stack([end.astype(ms.float32) for end in ends])

    def fetch(self, measured: Sequence[Any]) -> list[Range]:
        waiting = [each for each in measured if not isinstance(each, tuple)]
        rows = ops.stack(waiting).asnumpy().tolist() if waiting else []
        fetched = ((low, math.nan if nan else high) for low, high, nan in rows)
        return [each if isinstance(each, tuple) else next(fetched) for each in measured]

    def on_gradient(self, tensor: Any, hook: Callable[[Any], None]) -> Any:
        frozen = isinstance(tensor, ms.Parameter) and not tensor.requires_grad
        return None if frozen else tensor.register_hook(hook)

    def abandon_pass(self) -> None:
        self._until_backward.close()
        # An open tape would have every later step taken for a gradient of a gradient.
        if _pynative_executor.requires_grad():
            _pynative_executor.clear_res()

    def is_computed(self, tensor: Any) -> bool:
        if isinstance(tensor, ms.Parameter) or not _pynative_executor.requires_grad():
            return False
        return not getattr(tensor, "is_leaf", False)
