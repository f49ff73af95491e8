"""`watch` for a PyTorch module."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FunctionType
from typing import Any

import torch
from torch import nn
from torch._dynamo import OptimizedModule

from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.pytorch.graphs import graph_def, observe_graph, split_input
from tb_plugin_msinsight.collector.pytorch.observer import unwrap
from tb_plugin_msinsight.collector.steptimes_device import Device
from tb_plugin_msinsight.collector.tfevents.writer import SummaryWriter
from tb_plugin_msinsight.collector.values import as_float
from tb_plugin_msinsight.collector.watching import torchnorms, torchtiming
from tb_plugin_msinsight.collector.watching.adapter import (
    Adapter,
    Listener,
    Tensors,
    require,
)

_uncompiled: Callable[[Any], Any] = torch.compiler.disable


class TorchAdapter(Adapter):
    framework = "pytorch"
    sees_every_update = True

    def __init__(self, model: Any, optimizers: Sequence[Any], notices: Notices) -> None:
        require([model], nn.Module, "model must be a torch.nn.Module")
        optimizers = list({id(each): each for each in map(_innermost, optimizers)}.values())
        require(
            optimizers,
            torch.optim.Optimizer,
            "optimizer must be a torch.optim.Optimizer, a list of them or None",
        )
        super().__init__(optimizers, notices)
        self._model = model
        self._forwards = _Forwards(model, notices)

    def attach(self, listener: Listener, undo: ExitStack) -> None:
        for index, optimizer in enumerate(self.optimizers):
            updates = _Updates(listener, index)
            undo.callback(optimizer.register_step_pre_hook(_uncompiled(updates.before)).remove)
            undo.callback(optimizer.register_step_post_hook(_uncompiled(updates.after)).remove)
        self._forwards.attach(listener, undo)
        torchtiming.time_phases(listener.timer, undo)

    def device(self) -> Device:
        return torchtiming.device_of(self._model)

    def want_graph(self, writer: SummaryWriter, directory: str, inputs: Any) -> None:
        self._forwards.graph_writer = writer
        if inputs is not None:
            self._forwards.trace_graph(*split_input(self._model, inputs))

    def tensors(self, optimizer: int | None, gradients: Any) -> Tensors:
        trained = named = torchnorms.parameters(self._model)
        found = Tensors({name: torchnorms.plain(weight) for name, weight in named.items()})
        if optimizer is not None:
            self._forwards.tell_if_unseen()
            owner = self.optimizers[optimizer]
            names = {id(weight): name for name, weight in named.items()}
            owned = (weight for group in owner.param_groups for weight in group["params"])
            stranger = self.numbered("optimizer")[optimizer]
            trained = {names.get(id(w), f"{stranger}.{at}"): w for at, w in enumerate(owned)}
            # GradScaler leaves both unscaling and skipping to a fused optimizer.
            if isinstance(scale := getattr(owner, "grad_scale", None), torch.Tensor):
                found.loss_scale = scale
            if isinstance(overflow := getattr(owner, "found_inf", None), torch.Tensor):
                found.overflow = overflow
        for name, weight in trained.items():
            if weight.grad is not None:
                found.gradients[name] = torchnorms.plain(weight.grad)
        return found

    def norms(self, tensors: Sequence[Any]) -> list[float]:
        return torchnorms.norms(tensors)

    def learning_rates(self, optimizer: Any) -> list[float]:
        rates = (group.get("lr") for group in optimizer.param_groups)
        return [as_float(rate, "The learning rate") for rate in rates if rate is not None]

    def settings(self, optimizer: Any) -> Mapping[str, Any]:
        """The first group's, which are the ones in force, with the rate before any schedule."""
        first = optimizer.param_groups[0]
        found = {name: first.get(name, value) for name, value in optimizer.defaults.items()}
        return found | {"lr": first.get("initial_lr", found.get("lr"))}

    def accelerator_memory(self) -> dict[str, int]:
        devices = {weight.device for weight in self._model.parameters()}
        found: dict[str, int] = {}
        for device in devices - {torch.device("cpu"), torch.device("meta")}:
            for kind, name in (
                ("allocated", "memory_allocated"),
                ("peak", "max_memory_allocated"),
                ("reserved", "memory_reserved"),
            ):
                if ask := getattr(torch.get_device_module(device), name, None):
                    found[kind] = found.get(kind, 0) + ask(device)
            if device.type == "mps":
                found["allocated"] = torch.mps.current_allocated_memory()
        return found


class _Updates:
    """One optimizer's step hooks. They fire twice where a subclass calls its parent's `step`."""

    def __init__(self, listener: Listener, index: int) -> None:
        self._listener, self._index = listener, index
        self._updating = False

    def before(self, optimizer: Any, args: Any, kwargs: Any) -> Any:
        if not self._updating:
            self._updating = True
            self._listener.update_began(self._index)
        if callable(kwargs.get("closure")):
            return args, {**kwargs, "closure": self._after_first_call(kwargs["closure"])}
        if len(args) > 1 and callable(args[1]):
            return (optimizer, self._after_first_call(args[1]), *args[2:]), kwargs
        self._listener.gradients_ready(self._index)
        return None

    def after(self, optimizer: Any, args: Any, kwargs: Any) -> None:
        self._updating = False
        self._listener.update_ended(self._index)

    def _after_first_call(self, closure: Callable[..., Any]) -> Callable[..., Any]:
        """Its first call makes the gradients at the step's weights; later ones search."""
        waiting = [_uncompiled(partial(self._listener.gradients_ready, self._index))]

        def call(*args: Any, **kwargs: Any) -> Any:
            loss = closure(*args, **kwargs)
            if waiting:
                waiting.pop()()
            return loss

        return call


class _Forwards:
    """Sees the model being called, from outside whatever is compiled."""

    def __init__(self, model: nn.Module, notices: Notices) -> None:
        self.graph_writer: SummaryWriter | None = None
        """Set while the graph is still wanted."""
        self._outer, self._model = model, unwrap(model)
        self._notices = notices
        self._inside = self._seen = self._uses_train_mode = self._evaluating = False

    def attach(self, listener: Listener, undo: ExitStack) -> None:
        self._listener = listener
        self._begin = _uncompiled(self._began)
        classes: set[type] = {type(self._model), OptimizedModule}
        if isinstance(self._outer, nn.DataParallel):
            classes.add(type(self._outer))
        for cls in classes:
            intercept(cls, self._wanted, self._around, undo)

    def trace_graph(self, args: Any, kwargs: Any) -> None:
        """With a forward pass of its own."""
        writer, self.graph_writer = self.graph_writer, None
        assert writer is not None
        with self._notices.guard("the graph"):
            writer.add_graph_def(graph_def(self._model, args, kwargs))

    def tell_if_unseen(self) -> None:
        if self.graph_writer and not self._seen:
            self._notices.warn(
                "hidden",
                "watch saw no call of the model itself, only an update. For the graph, pass "
                "inputs= to watch; for samples a second, call run.count_samples(n).",
            )

    def _wanted(self, module: nn.Module) -> bool:
        # The compiler folds this to False, so that none of the rest enters its graph or guards.
        if torch.compiler.is_compiling():
            return False
        if self._inside:
            return False
        wraps = isinstance(module, OptimizedModule | nn.DataParallel)
        return (unwrap(module) if wraps else module) is self._model

    def _around(self, proceed: Any, module: nn.Module, args: Any, kwargs: Any) -> Any:
        self._inside = True
        try:
            if not self._begin(module, args, kwargs):
                if self._evaluating:
                    return self._listener.timer.evaluate(proceed, module, args, kwargs)
                return proceed(*args, **kwargs)
            with self._observing():
                return proceed(*args, **kwargs)
        finally:
            self._inside = False

    def _began(self, module: nn.Module, args: Any, kwargs: Any) -> bool:
        """True if the graph is to be taken from this very call."""
        self._seen = True
        self._evaluating = not self._model.training and not torch.is_grad_enabled()
        if not torch.is_grad_enabled():
            return False
        # Some models are trained in eval mode throughout.
        self._uses_train_mode |= self._model.training
        if self._model.training or not self._uses_train_mode:
            self._listener.forward_began((args, kwargs))
        else:
            self._evaluating = True
        if self.graph_writer:
            with self._notices.guard("the graph"):
                if module is not self._model or _holds_compiled(module):
                    self.trace_graph(args, kwargs)
        return self.graph_writer is not None

    @contextmanager
    def _observing(self) -> Iterator[None]:
        writer, self.graph_writer = self.graph_writer, None
        assert writer is not None
        observed = None
        with ExitStack() as stack:
            with self._notices.guard("the graph"):
                observed = stack.enter_context(observe_graph(self._model))
            yield
        if observed is not None:
            with self._notices.guard("the graph"):
                writer.add_graph_def(observed.graph_def())


def _holds_compiled(model: nn.Module) -> bool:
    """Observing would run it uncompiled, which can change the training's numbers."""
    parts = list(model.modules())
    if any(isinstance(part, OptimizedModule) or part._compiled_call_impl for part in parts):
        return True
    classes = {type(part) for part in parts}
    files = {sys.modules.get(cls.__module__) for cls in classes} - {None}
    return any(
        type(value) is FunctionType and hasattr(value, "_torchdynamo_inline")
        for home in (*parts, *classes, *files)
        for value in vars(home).values()
    )


def _innermost(optimizer: Any) -> Any:
    """Lightning and Accelerate hand out wrappers, which have no hooks of their own."""
    inner = getattr(optimizer, "optimizer", None)
    wraps = isinstance(inner, torch.optim.Optimizer) and inner is not optimizer
    scheduler = isinstance(optimizer, torch.optim.lr_scheduler.LRScheduler)
    return _innermost(inner) if wraps and not scheduler else optimizer
