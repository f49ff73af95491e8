"""A PyTorch model's graph, from watching it run. Tracing would refuse many real models."""

import copy
import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.nn import Module
from torch.nn.parameter import UninitializedBuffer, is_lazy

from tb_plugin_msinsight.collector.pytorch.observer import Observer, unwrap
from tb_plugin_msinsight.collector.pytorch.untouched import untouched


@contextmanager
def observe_graph(model: Module) -> Iterator[Observer]:
    """Follows the first forward pass made in the block; `graph_def()` then gives its graph.

    Compiled code runs eagerly meanwhile, and so may round and draw random numbers differently.
    `graph_def` leaves the training's own passes alone.
    """
    observer = Observer(_checked(model))
    with ExitStack() as stack:
        if "torch._dynamo" in sys.modules and hasattr(torch.compiler, "set_stance"):
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        for module in observer.scopes:
            # Through the class, because compiled scripts hide these methods.
            stack.enter_context(
                Module.register_forward_pre_hook(
                    module, observer.before_module, prepend=True, with_kwargs=True
                )
            )
            stack.enter_context(
                Module.register_forward_hook(module, observer.after_module, always_call=True)
            )
        with observer:
            yield observer


def graph_def(model: Module, args: Any, kwargs: Mapping[str, Any] | None = None) -> bytes:
    """The serialised GraphDef of `model(*args, **kwargs)`, from a pass that leaves no trace."""
    model = _checked(model)
    args = tuple(args) if isinstance(args, list | tuple) else (args,)
    kwargs = kwargs or {}
    try:
        try:
            with torch.no_grad():
                return _run(_materialized(model, args, kwargs), args, kwargs, evaluate=False)
        except Exception:  # noqa: BLE001 - some need targets to train, or differentiate inside
            return _run(_materialized(model, args, kwargs), args, kwargs, evaluate=True)
    except Exception as error:
        raise ValueError(
            f"{type(model).__name__} failed on the example input ({type(error).__name__}: "
            f"{error}). Give what its forward method takes, on the model's device."
        ) from error


def split_input(model: Module, example: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """`add_graph`'s one input as arguments. A dict or list may also be the one argument."""
    if example is None:
        return (), {}
    try:
        signature = inspect.signature(_checked(model).forward)
    except ValueError:
        return (tuple(example) if isinstance(example, list | tuple) else (example,)), {}
    if isinstance(example, Mapping) and not signature.parameters.keys().isdisjoint(example):
        if _accepts(signature, (), example):
            return (), dict(example)
    elif isinstance(example, list | tuple) and _accepts(signature, example, {}):
        return tuple(example), {}
    if isinstance(example, Mapping) and not _accepts(signature, (example,), {}):
        return (), dict(example)
    return (example,), {}


def _accepts(signature: inspect.Signature, args: Any, kwargs: Mapping[str, Any]) -> bool:
    try:
        signature.bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def _checked(model: Module) -> Module:
    if not isinstance(model, Module):
        raise TypeError(f"model must be a PyTorch module, not a {type(model).__name__}.")
    return unwrap(model)


def _run(model: Module, args: Any, kwargs: Mapping[str, Any], evaluate: bool) -> bytes:
    with untouched(model, (args, kwargs)):
        for module in model.modules():
            # Batch statistics refuse a batch of one, and may wait for the other ranks.
            # Not by `eval()`, which some layers override to merge their weights.
            if evaluate or isinstance(module, torch.nn.modules.batchnorm._BatchNorm):
                module.training = False
        with observe_graph(model) as seen:
            model(*args, **kwargs)
    return seen.graph_def()


def _materialized(model: Module, args: Any, kwargs: Mapping[str, Any]) -> Module:
    """The model itself, or a copy that has been run if running would initialise lazy layers."""
    if not any(map(is_lazy, (*model.parameters(), *model.buffers()))):
        return model
    lazy = {id(each): UninitializedBuffer() for each in model.buffers() if is_lazy(each)}
    twin = copy.deepcopy(model, lazy).eval()
    with untouched(Module(), (args, kwargs)):
        twin(*args, **kwargs)
    return twin
