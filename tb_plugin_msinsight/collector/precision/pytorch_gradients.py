"""Watches gradients through hooks on the graph's own nodes.

PyTorch's backward hooks for modules put nodes into the graph. That forbids in-place operations
on the result and changes the order in which gradients are added up, and with it their last bits.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import torch

from tb_plugin_msinsight.collector.precision.pytorch_statistics import kernels
from tb_plugin_msinsight.collector.precision.recording import Call, Recording
from tb_plugin_msinsight.collector.pytorch.calls import tensors_in

Edge = tuple[Any, int]
"""Where a tensor's gradient goes: a node and which of its inputs, or a leaf's id and -1."""


class Slots(NamedTuple):
    """The tensors on one side of a call that need a gradient."""

    size: int
    edges: dict[Edge, tuple[int, torch.Size]]
    """Each with its position among the gradients, and its shape."""


def next_node_number() -> int:
    return int(torch._C._autograd._get_sequence_nr())


def slots_of(positional: Sequence[Any], named: Mapping[str, Any]) -> Slots:
    """Positional tensors keep their positions, as in msprobe. All others follow them.

    So does one that is passed twice, since its two gradients cannot be told apart.
    """
    placed: dict[int, tuple[int | None, torch.Tensor]] = {}
    for position, value in enumerate((*positional, named) if named else positional):
        if isinstance(value, torch.Tensor):
            placed[id(value)] = (None if id(value) in placed else position, value)
        elif value is not None:
            for _, tensor in tensors_in(value):
                placed.setdefault(id(tensor), (None, tensor))
    size = len(positional)
    edges: dict[Edge, tuple[int, torch.Size]] = {}
    for at, tensor in placed.values():
        if tensor.requires_grad and not tensor.is_nested:
            slot = (size if at is None else at, tensor.shape)
            size += at is None
            node, base = tensor.grad_fn, tensor._base
            edges[(id(tensor), -1) if node is None else (node, tensor.output_nr)] = slot
            # Once a view is overwritten, its gradient bypasses its node and goes to the base's.
            if base is not None and base.grad_fn is not None and _is_reshaped(tensor, base):
                edges.setdefault((base.grad_fn, base.output_nr), slot)
    return Slots(size if edges else 0, edges)


def _is_reshaped(view: torch.Tensor, base: torch.Tensor) -> bool:
    return bool(view.numel() == base.numel() and view.is_contiguous() and base.is_contiguous())


def _shaped(gradient: torch.Tensor, shape: torch.Size) -> torch.Tensor:
    return gradient if gradient.shape == shape else kernels.reshape(gradient, shape)


class Gradients:
    """No hook refers to a node, so graphs are freed as early as ever."""

    def __init__(self, recording: Recording, undo: ExitStack) -> None:
        self.recording = recording
        self._handles: list[Any] = []
        self._watched: set[tuple[object, str, int]] = set()
        self._groups: dict[object, _Parameters] = {}
        self._unfinished: dict[int, dict[Callable[[], None], None]] = {}
        undo.callback(self._remove)

    def watch_api(self, call: Call, output: Any, first_node: int) -> None:
        """Like msprobe, takes the gradients of the last operation that the function made."""
        for value in output if isinstance(output, list | tuple) else (output,):
            node = value.grad_fn if isinstance(value, torch.Tensor) else None
            if node is not None and node._sequence_nr() >= first_node:
                self._hook(node.register_hook, self._passed_api, call)
                return

    def watch_module(self, call: Call, inputs: Slots, output: Any, first_node: int) -> None:
        outputs = slots_of(output if isinstance(output, list | tuple) else (output,), {})
        passage = _Passage(self, call, outputs, inputs)
        inner = []
        for edge, slot in outputs.edges.items():
            node, number = edge
            if number >= 0:
                is_own = node._sequence_nr() >= first_node
                through = None if is_own else inputs.edges.get(edge)
                self._hook(node.register_prehook, passage.arrive, number, slot, through)
                if is_own:
                    inner.append(node)
        seen = set(inner) if inputs.edges else set()
        inner = list(seen)
        while inner:
            node, exits = inner.pop(), []
            for index, (following, number) in enumerate(node.next_functions):
                if following is None:
                    continue
                leaf = following.variable if type(following).__name__ == "AccumulateGrad" else None
                edge = (following, number) if leaf is None else (id(leaf), -1)
                if edge in inputs.edges:
                    exits.append((index, inputs.edges[edge]))
                elif leaf is None and following not in seen:
                    seen.add(following)
                    if following._sequence_nr() >= first_node:
                        inner.append(following)
            if exits:
                passage.exits_left += 1
                self._hook(node.register_hook, passage.pass_on, exits)

    def watch_parameters(self, call: Call, parameters: Mapping[str, torch.Tensor]) -> None:
        for name, parameter in parameters.items():
            which = (call.module, name, id(parameter))
            if parameter.requires_grad and which not in self._watched:
                self._watched.add(which)
                group = self._groups.setdefault(call.module, _Parameters(self, call))
                group.expected[name] = parameter
                self._hook(parameter.register_hook, group.arrive, name)

    def finish_at_the_latest(self, finish: Callable[[], None]) -> None:
        """When this backward pass ends: an unused branch never delivers its gradient."""
        task = torch._C._current_graph_task_id()
        if task not in self._unfinished:
            self._unfinished[task] = {}
            engine = torch.autograd.Variable._execution_engine
            engine.queue_callback(partial(self._guarded, self._finish, task))
        self._unfinished[task][finish] = None

    def _finish(self, task: int) -> None:
        for finish in reversed(self._unfinished.pop(task, {})):
            finish()

    def _passed_api(self, call: Call, passed_on: Sequence[Any], arrived: Sequence[Any]) -> None:
        self.recording.backward(call, arrived, passed_on)

    def _hook(self, register: Callable[..., Any], hook: Callable[..., None], *args: Any) -> None:
        self._handles.append(register(partial(self._guarded, hook, *args)))

    def _guarded(self, hook: Callable[..., None], *args: Any) -> None:
        try:
            hook(*args)
        except Exception:
            with self.recording.notices.guard("a gradient"):
                raise

    def _remove(self) -> None:
        for handle in self._handles:
            handle.remove()
        for task in list(self._unfinished):
            self._finish(task)
        self._handles.clear()
        self._groups.clear()


class _Passage:
    """The gradients' way through one call of a module."""

    def __init__(self, gradients: Gradients, call: Call, outputs: Slots, inputs: Slots) -> None:
        self.exits_left = 0
        self._gradients = gradients
        self._call = call
        self._expected = len({position for position, _ in outputs.edges.values()})
        self._arrived: list[Any] = [None] * outputs.size
        self._passed: list[Any] = [None] * inputs.size
        self._kept: bool | None = None
        self._done = False
        self._last_active = 0

    def arrive(
        self,
        number: int,
        slot: tuple[int, torch.Size],
        through: tuple[int, torch.Size] | None,
        gradients: Sequence[Any],
    ) -> None:
        """`through` is the input that the module returned as it was, if it did."""
        (position, shape), gradient = slot, gradients[number]
        if self._done or gradient is None or self._arrived[position] is not None:
            return
        recording = self._gradients.recording
        if self._kept is None:
            self._kept = recording.enter_backward(self._call)
            self._gradients.finish_at_the_latest(self._finish)
        self._arrived[position] = self._kept and recording.describe(
            _shaped(gradient, shape), self._call.backward_key, f"input.{position}"
        )
        self._expected -= 1
        self._last_active = recording.moment()
        if through is not None:
            self._add(gradient, *through)
        if self._expected == self.exits_left == 0:
            self._finish()

    def pass_on(
        self, exits: list[tuple[int, tuple[int, torch.Size]]], gradients: Sequence[Any], _: Any
    ) -> None:
        if self._done or self._kept is None:
            return
        for index, slot in exits:
            if gradients[index] is not None:
                self._add(gradients[index], *slot)
        self.exits_left -= 1
        self._last_active = self._gradients.recording.moment()
        if self.exits_left == 0:
            self._finish()

    def _add(self, gradient: torch.Tensor, position: int, shape: torch.Size) -> None:
        if self._kept:
            part = _shaped(kernels.detach(gradient) if gradient.requires_grad else gradient, shape)
            before = self._passed[position]
            self._passed[position] = part if before is None else kernels.add(before, part)

    def _finish(self) -> None:
        if not self._done:
            self._done = True
            passed, self._passed = self._passed, []
            self._gradients.recording.backward(self._call, self._arrived, passed, self._last_active)


class _Parameters:
    """Gathers the gradients of one module's parameters into one entry."""

    def __init__(self, gradients: Gradients, call: Call) -> None:
        self.expected: dict[str, torch.Tensor] = {}
        self._gradients = gradients
        self._call = call
        self._arrived: dict[str, Any] = {}

    def arrive(self, name: str, gradient: torch.Tensor | None) -> None:
        recording = self._gradients.recording
        key = recording.gradients_key(self._call)
        if key is not None and gradient is not None:
            # As in msprobe, it is what `.grad` is about to hold: micro-batches add up.
            parameter = self.expected[name]
            before = parameter.grad if parameter.is_leaf else None
            if before is not None and before.shape == gradient.shape:
                gradient = kernels.add(kernels.detach(before), kernels.detach(gradient))
            self._arrived[name] = recording.describe(gradient, key, name)
            if len(self._arrived) == len(self.expected):
                self._finish()
            else:
                self._gradients.finish_at_the_latest(self._finish)

    def _finish(self) -> None:
        arrived, self._arrived = self._arrived, {}
        if arrived:
            self._gradients.recording.parameter_gradients(self._call, arrived)
