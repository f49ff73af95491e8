"""Builds a graph from the calls that one forward pass really makes."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch
from torch.nn import Module
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

from tb_plugin_msinsight.collector.pytorch import calls
from tb_plugin_msinsight.formats.tfevents.graphs import Node, encode_graph

_SHOWN_WHEN_IDLE = re.compile("dropout")
"""Other calls that only hand their argument back, such as `contiguous`, are left out."""
_ROOTS = ("Input", "Parameter", "Output")


def unwrap(model: Module) -> Module:
    """The module inside the wrappers of `torch.compile` and of data parallelism."""
    if isinstance(model, torch.nn.parallel.DistributedDataParallel | torch.nn.DataParallel):
        return unwrap(model.module)
    inner = dict(model.named_children()).get("_orig_mod")
    return model if inner is None else unwrap(inner)


class Observer(TorchFunctionMode):  # type: ignore[misc]
    """Sees from the first call of a module until the model returns or `backward` begins.

    It holds no tensor, and a fault of its own is only raised by `graph_def`.
    """

    def __init__(self, model: Module) -> None:
        super().__init__()
        self._model = model
        self.scopes: dict[Module, str] = {}
        self._name_scopes(model, _class_name(model))
        self._nodes: list[Node] = []
        self._names: Counter[str] = Counter()
        self._sources: Any = WeakIdKeyDictionary()
        """For each living tensor, the output that holds its present value."""
        self._running: list[tuple[Module, list[str]]] = []
        self._begun = self._finished = False
        self._thread = threading.get_ident()
        self._fault: Exception | None = None

    def graph_def(self) -> bytes:
        """The serialised GraphDef."""
        if self._fault is not None:
            raise RuntimeError(f"the forward pass could not be followed: {self._fault}")
        if not self._begun:
            raise RuntimeError("the model was not called while it was observed")
        return encode_graph(_without_bookkeeping(self._nodes))

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if self._begun and calls.name_of(func) == "backward":
            self._finished = True
        result = func(*args, **kwargs)
        if self._begun:
            self._safely(self._note_call, func, args, kwargs, result)
        return result

    def before_module(self, module: Module, args: Any, kwargs: Any) -> None:
        self._safely(self._note_entry, module, args, kwargs)

    def after_module(self, module: Module, args: Any, result: Any) -> None:
        self._safely(self._note_return, module, result)

    def _safely(self, note: Callable[..., None], *arguments: Any) -> None:
        if self._finished or threading.get_ident() != self._thread:
            return
        try:
            with torch._C.DisableTorchFunction():
                note(*arguments)
        except Exception as error:  # noqa: BLE001 - this may be the training's own pass
            self._fault, self._finished = error, True

    def _name_scopes(self, module: Module, scope: str) -> None:
        self.scopes[module] = scope
        for name, wrapped in module.named_children():
            if (child := unwrap(wrapped)) not in self.scopes:
                self._name_scopes(child, f"{scope}/{_class_name(child)}[{_part(name)}]")

    def _note_entry(self, module: Module, args: Any, kwargs: Any) -> None:
        if not self._begun:
            self._begun = True
            self._add_state()
        if not self._running:
            named = {**calls.named_arguments(module.forward, args), **kwargs}
            for path, tensor in calls.tensors_in(named):
                if tensor not in self._sources:
                    self._add("input", path, "Input", outputs=[tensor])
        known = (self._sources.get(tensor) for _, tensor in calls.tensors_in((args, kwargs)))
        self._running.append((module, [source for source in known if source]))

    def _note_return(self, module: Module, result: Any) -> None:
        if not self._running or self._running[-1][0] is not module:
            return
        _, inputs = self._running.pop()
        outputs = list(calls.tensors_in(result))
        if unseen := [tensor for _, tensor in outputs if tensor not in self._sources]:
            # TorchScript and compiled extensions work out of sight: the module is one operation.
            inputs += [self._source(parameter) for parameter in module.parameters()]
            self._add(self.scopes[module], "forward", _class_name(module), inputs, unseen)
        if module is self._model and not self._running:
            self._finished = True
            for path, tensor in outputs:
                self._add("output", path or "0", "Output", [self._source(tensor)], [tensor])

    def _add_state(self) -> None:
        for op, named in (
            ("Parameter", self._model.named_parameters()),
            ("Buffer", self._model.named_buffers()),
        ):
            for name, tensor in named:
                path, _, leaf = name.rpartition(".")
                owner: Any = self._model
                for attribute in filter(None, path.split(".")):
                    owner = owner._modules[attribute]
                attributes: dict[str, object] = {op.lower(): name}
                if op == "Parameter":
                    attributes["trainable"] = tensor.requires_grad
                self._add(self.scopes[unwrap(owner)], leaf, op, (), [tensor], attributes)

    def _note_call(self, func: Any, args: Any, kwargs: Any, result: Any) -> None:
        name = calls.name_of(func)
        written = calls.overwritten(name, args, kwargs)
        outputs = [tensor for _, tensor in calls.tensors_in(result)] or written
        if not outputs:
            return
        given = [tensor for _, tensor in calls.tensors_in((args, kwargs))]
        idle = not written and len(outputs) == 1 and any(outputs[0] is each for each in given)
        if idle and not _SHOWN_WHEN_IDLE.search(name):
            return
        module = self._running[-1][0] if self._running else self._model
        settings = {**_settings(module), **calls.named_arguments(func, args), **kwargs}
        settings.pop("training", None)
        inputs = [self._source(tensor) for tensor in given]
        node = self._add(self.scopes[module], name, name, inputs, outputs, calls.simple(settings))
        for tensor in written:
            if tensor._base is not None and not isinstance(tensor._base, torch.nn.Parameter):
                self._sources[tensor._base] = node

    def _source(self, tensor: torch.Tensor) -> str:
        if tensor not in self._sources:
            if self._running:
                self._add(self.scopes[self._running[-1][0]], "constant", "Constant", (), [tensor])
            else:
                self._add("input", "tensor", "Input", (), [tensor])
        return str(self._sources[tensor])

    def _add(
        self,
        scope: str,
        leaf: str,
        op: str,
        inputs: Iterable[str] = (),
        outputs: Iterable[torch.Tensor] = (),
        attributes: Mapping[str, object] | None = None,
    ) -> str:
        name = wanted = f"{scope}/{_part(leaf)}"
        while self._names[name]:
            name = f"{wanted}_{self._names[wanted]}"
            self._names[wanted] += 1
        self._names[name] += 1
        tensors = list(outputs)
        dtype = str(tensors[0].dtype).removeprefix("torch.")
        shapes = [_shape(tensor) for tensor in tensors]
        self._nodes.append(Node(name, op, list(inputs), shapes, dtype, attributes or {}))
        for index, tensor in enumerate(tensors):
            self._sources[tensor] = f"{name}:{index}" if index else name
        return name


def _without_bookkeeping(nodes: list[Node]) -> list[Node]:
    """Drops what neither comes from an input or a parameter nor goes into something that does."""
    kept: set[str] = set()
    for node in nodes:
        if node.op in _ROOTS or not kept.isdisjoint(_producers(node)):
            kept.add(node.name)
    for node in reversed(nodes):
        if node.name in kept:
            kept.update(_producers(node))
    return [node for node in nodes if node.name in kept]


def _producers(node: Node) -> list[str]:
    return [source.partition(":")[0] for source in node.inputs]


def _settings(module: Module) -> dict[str, Any]:
    """What a layer declares as fixed, such as its kernel size."""
    if next(module.children(), None) is not None:
        return {}
    return {name: getattr(module, name, None) for name in getattr(module, "__constants__", ())}


def _shape(tensor: torch.Tensor) -> list[int]:
    """-1 stands for what is ragged, or not settled yet."""
    if torch.nn.parameter.is_lazy(tensor):
        return [-1]
    if tensor.is_nested:
        return [-1] * tensor.dim()
    return [size if isinstance(size, int) else -1 for size in tensor.shape]


def _class_name(module: Module) -> str:
    scripted = isinstance(module, torch.jit.ScriptModule)
    return _part(getattr(module, "original_name", "Script") if scripted else type(module).__name__)


def _part(name: str) -> str:
    """Without the characters that have a meaning in a node's name."""
    return re.sub(r"[/:^]", "_", name)
