"""`watch` for a MindSpore cell in a `value_and_grad` loop."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import mindspore as ms
from mindspore import nn, ops
from mindspore.common import api
from mindspore.experimental import optim

from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.mindspore.graphs import graph_of
from tb_plugin_msinsight.collector.mindspore.rates import LearningRates
from tb_plugin_msinsight.collector.mindspore.record import SummaryRecord
from tb_plugin_msinsight.collector.mindspore.timing import current_device, time_datasets
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.steptimes_device import Device
from tb_plugin_msinsight.collector.tfevents.writer import SummaryWriter
from tb_plugin_msinsight.collector.values import as_array, as_step
from tb_plugin_msinsight.collector.watching.adapter import (
    Adapter,
    Listener,
    Tensors,
    require,
)

_SETTINGS = ("momentum", "dampening", "nesterov", "beta1", "beta2", "eps", "weight_decay")
_Call = tuple[tuple[Any, ...], dict[str, Any]]


class MindSporeAdapter(Adapter):
    framework = "mindspore"

    def __init__(self, model: Any, optimizers: Sequence[Any], notices: Notices) -> None:
        require([model], nn.Cell, "model must be a mindspore.nn.Cell")
        require(
            optimizers,
            (nn.Optimizer, optim.Optimizer),
            "optimizer must be a MindSpore optimizer, a list of them or None",
        )
        super().__init__(optimizers, notices)
        self._model = model
        self._graph_directory: str | None = None
        self._graph_call: _Call | None = None
        self._saw_forward = False
        self._count_before: int | None = None

    def attach(self, listener: Listener, undo: ExitStack) -> None:
        undo.callback(self._write_graph)
        self._intercept(self._model, partial(self._forward, listener), undo)
        for index, optimizer in enumerate(self.optimizers):
            self._intercept(optimizer, partial(self._update, listener, index), undo)
        self._count_before = self._count()
        time_datasets(listener.timer, undo)

    def device(self) -> Device:
        return current_device()

    def want_graph(self, writer: SummaryWriter, directory: str, inputs: Any) -> None:
        self._graph_directory = directory
        if inputs is not None:
            if isinstance(inputs, Mapping):
                self._graph_call = (), dict(inputs)
            else:
                self._graph_call = (
                    (tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)),
                    {},
                )
            self._write_graph()

    def tensors(self, optimizer: int | None, gradients: Any) -> Tensors:
        self._write_graph()
        self._tell_what_is_hidden(optimizer is None and gradients is None)
        named = dict(self._model.parameters_and_names())
        found = Tensors(weights=named)
        if gradients is not None:
            owner = self.optimizers[optimizer or 0] if self.optimizers else None
            names = {id(parameter): name for name, parameter in named.items()}
            found.loss_scale = float(getattr(owner, "loss_scale", 1.0))
            for parameter, gradient in zip(self._owned(owner), gradients, strict=True):
                if gradient is not None:
                    dense = gradient if isinstance(gradient, ms.Tensor) else gradient.values
                    found.gradients[names.get(id(parameter), parameter.name)] = dense
        return found

    def norms(self, tensors: Sequence[Any]) -> list[float]:
        wide = ms.float64 if _on_cpu() else ms.float32
        squares = [
            (each if each.dtype == ms.float64 else each.float()).astype(wide).square().sum()
            for each in tensors
            if not isinstance(each, float)
        ]
        fetched = iter((ops.stack(squares).asnumpy() ** 0.5).tolist() if squares else [])
        return [each if isinstance(each, float) else next(fetched) for each in tensors]

    def learning_rates(self, optimizer: Any) -> list[float]:
        return LearningRates(optimizer).latest()

    def settings(self, optimizer: Any) -> Mapping[str, Any]:
        if isinstance(optimizer, optim.Optimizer):
            return dict(optimizer.defaults)
        found = {"learning_rate": self.learning_rates(optimizer)[0]}
        for name in (*_SETTINGS, "loss_scale"):
            value = getattr(optimizer, name, None)
            if isinstance(value, int | float | ms.Tensor):
                found[name] = as_array(value, name).flat[0].item()
        # These are kept as float32: 0.9 should not read 0.8999999761581421.
        return {
            name: float(f"{value:.7g}") if isinstance(value, float) else value
            for name, value in found.items()
        }

    def accelerator_memory(self) -> dict[str, int]:
        if _on_cpu():
            return {}
        return {
            "allocated": ms.runtime.memory_allocated(),
            "peak": ms.runtime.max_memory_allocated(),
            "reserved": ms.runtime.memory_reserved(),
        }

    def unseen_updates(self) -> int | None:
        count = self._count()
        return None if count is None or self._count_before is None else count - self._count_before

    def check_gradients(self, gradients: Any) -> None:
        require([gradients], (tuple, list), "gradients must be the tuple from value_and_grad")
        expected = len(self._owned(self.optimizers[0] if self.optimizers else None))
        if len(gradients) != expected:
            raise ValueError(
                f"There are {len(gradients)} gradients for {expected} trained parameters."
            )

    def _owned(self, optimizer: Any) -> Sequence[Any]:
        return list(self._model.trainable_params() if optimizer is None else optimizer.parameters)

    def _count(self) -> int | None:
        """Only MindSpore's own optimizers can be trusted to keep `global_step`."""
        first = self.optimizers[0] if self.optimizers else None
        if isinstance(first, nn.Optimizer) and type(first).__module__.startswith("mindspore."):
            return as_step(first.global_step)
        return None

    @staticmethod
    def _intercept(target: Any, around: Callable[..., Any], undo: ExitStack) -> None:
        intercept(type(target), lambda cell: cell is target, around, undo)

    def _forward(self, listener: Listener, proceed: Any, cell: Any, args: Any, kwargs: Any) -> Any:
        if self._graph_directory and self._graph_call is None:
            self._graph_call = args, kwargs
        if _taking_gradients(cell):
            self._saw_forward = True
            listener.forward_began((args, kwargs))
        elif not cell.training:
            return listener.timer.evaluate(proceed, cell, args, kwargs)
        return proceed(*args, **kwargs)

    def _update(
        self, listener: Listener, index: int, proceed: Any, _: Any, args: Any, kwargs: Any
    ) -> Any:
        listener.update_began(index)
        listener.gradients_ready(index, next(iter((*args, *kwargs.values())), None))
        result = proceed(*args, **kwargs)
        listener.update_ended(index)
        return result

    def _write_graph(self) -> None:
        """Not during the forward pass, where compiling would disturb the gradient's tape."""
        if self._graph_directory is None or self._graph_call is None:
            return
        directory, (args, kwargs) = self._graph_directory, self._graph_call
        self._graph_directory = self._graph_call = None
        with self.notices.guard("the graph"):
            if kwargs:
                call = inspect.signature(self._model.construct).bind(*args, **kwargs)
                call.apply_defaults()
                args = call.args
            if graph := graph_of(self._model, args):
                with SummaryRecord(directory) as record:
                    record.add_value("graph", "train_network", graph)
                    record.record(0)

    def _tell_what_is_hidden(self, gradients_hidden: bool) -> None:
        hidden = []
        if gradients_hidden:
            hidden.append("gradients (call run.step(grads) before run.log)")
        if not self._saw_forward:
            if self._graph_directory:
                hidden.append("the graph (pass inputs= to watch)")
            if not self.samples_counted:
                hidden.append("samples a second (call run.count_samples(n))")
        if hidden:
            self.notices.warn(
                "hidden",
                "watch cannot look inside jit or graph mode, nor at an optimizer it was not given. "
                f"Not recorded by itself: {'; '.join(hidden)}.",
            )


def _taking_gradients(cell: Any) -> bool:
    """Loops often leave `set_train` out, so the cell's own flag is only the second choice."""
    ask = getattr(getattr(api, "_pynative_executor", None), "requires_grad", None)
    return bool(ask() if ask else cell.training)


def _on_cpu() -> bool:
    return bool(ms.get_context("device_target") == "CPU")
