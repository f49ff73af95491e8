"""The gradients that enter and leave each call, read off the nodes of MindSpore's backward graph.

A cell's own backward hooks insert nodes, which changes the order in which gradients are summed,
and with it their last bits. Hooks on the nodes that exist anyway change nothing.
"""

import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import mindspore as ms

from tb_plugin_msinsight.collector.precision.recording import Call, Recording

Gradients = list[Any]
"""One for each tensor, None where there is none."""
Guard = Callable[[Callable[[], None]], None]
"""Runs a piece of the recording so that it is not itself recorded and cannot fail the training."""


class Edge(NamedTuple):
    """Where a tensor's gradient goes. Holding the node keeps its identity from being reused."""

    node: Any
    output: int


class Before(NamedTuple):
    """The graph as a call finds it. An operation in place moves its tensor to another edge."""

    edges: list[Edge | None]
    newest: int


@dataclass(eq=False)
class _Pass:
    """One call's part of the backward graph."""

    call: Call
    arrived: Gradients
    passed: Gradients
    order: int
    oldest: float = math.inf
    """The number of its node that runs last: the engine goes from the newest to the oldest."""
    done: bool = False


@dataclass
class _Taps:
    """Who listens at one node. Each is a pass, an index at the node and an index in the pass."""

    node: Any
    arriving: list[tuple[_Pass, int, int]] = field(default_factory=list)
    leaving: list[tuple[_Pass, int, int]] = field(default_factory=list)
    returned: list[tuple[_Pass, int, int]] = field(default_factory=list)
    """Inputs that a call has returned as they were."""


class GradientTaps:
    def __init__(self, recording: Recording, guard: Guard) -> None:
        self._recording = recording
        self._guard = guard
        self._newest = -1
        self._count = 0
        self._taps: dict[int, _Taps] = {}
        self._handles: list[Any] = []
        self._open: list[_Pass] = []
        self._leaves: list[tuple[Call, Any]] = []
        self._owners: dict[object, tuple[Call, dict[str, Any]]] = {}
        self._gathered: dict[Call, dict[str, Any]] = {}
        self._complete: set[Call] = set()
        """Their parameters' gradients wait for the entries of the calls that computed them."""
        self._depth = 0

    def before(self, inputs: list[Any]) -> Before:
        edges = [self._edge(tensor) for tensor in inputs]
        return Before(edges, self._newest)

    def follow(self, call: Call, before: Before, outputs: list[Any]) -> None:
        """Has the call's backward entry made, once its gradients are all known."""
        self._count += 1
        this = _Pass(call, [None] * len(outputs), [None] * len(before.edges), self._count)
        inputs: dict[tuple[int, int], list[int]] = {}
        for position, edge in enumerate(before.edges):
            if edge is not None:
                inputs.setdefault((edge.node._unique_id(), edge.output), []).append(position)
        waiting = []
        for position, edge in enumerate(map(self._edge, outputs)):
            if edge is None:
                continue
            if edge.node.is_leaf():
                if len(outputs) == 1 and (edge.node._unique_id(), edge.output) in inputs:
                    self._leaves.append((call, outputs[0]))
                continue
            taps = self._taps_at(edge.node)
            taps.arriving.append((this, edge.output, position))
            if same := inputs.get((edge.node._unique_id(), edge.output)):
                taps.returned.append((this, edge.output, same[0]))
            else:
                waiting.append(edge.node)
        self._walk(this, waiting, inputs, before.newest)

    def _walk(
        self, this: _Pass, waiting: list[Any], inputs: dict[tuple[int, int], list[int]], older: int
    ) -> None:
        """Finds the call's nodes, those numbered above `older`, that feed its inputs."""
        seen = set()
        while waiting:
            node = waiting.pop()
            number = node._sequence_nr()
            if number <= older or number in seen:
                continue
            seen.add(number)
            this.oldest = min(this.oldest, number)
            for index, (source, output) in enumerate(node.next_functions):
                if source is None:
                    continue
                if positions := inputs.get((source._unique_id(), output)):
                    # A tensor given twice, as in `x * x`, has its shares in order of use.
                    position = positions.pop(0) if len(positions) > 1 else positions[0]
                    self._taps_at(node).leaving.append((this, index, position))
                elif not source.is_leaf():
                    waiting.append(source)

    def follow_parameters(self, call: Call, parameters: dict[str, Any]) -> None:
        if trained := {name: each for name, each in parameters.items() if each.requires_grad}:
            self._owners[call.module] = (call, trained)

    def begin_backward(self, undo: ExitStack) -> None:
        """A leaf's node calls no hooks, so these go on the tensor, and only while gradients flow:
        a compiled optimizer would take a parameter's hooks into its graph."""
        self._depth += 1
        undo.callback(self._end_backward)
        if self._depth > 1:
            return

        def hook(tensor: Any, action: Callable[[Any], None]) -> None:
            def arrived(gradient: Any) -> None:
                self._guard(partial(action, gradient))

            # Parameter's own method would make MindSpore compile every graph anew.
            undo.callback(ms.Tensor.register_hook(tensor, arrived).remove)

        for call, tensor in self._leaves:
            hook(tensor, partial(self._passed_through, call))
        for call, parameters in self._owners.values():
            for name, parameter in parameters.items():
                hook(parameter, partial(self._gather, call, len(parameters), name))

    def _end_backward(self) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.finish()
            for call in list(self._gathered):
                self._report_parameters(call)
            self._leaves.clear()

    def _passed_through(self, call: Call, gradient: Any) -> None:
        self._recording.backward(call, [gradient], [gradient])

    def _gather(self, call: Call, expected: int, name: str, gradient: Any) -> None:
        gradients = self._gathered.setdefault(call, {})
        gradients[name] = gradient
        # Recomputation runs a backward pass within the pass, and the outer one has the total.
        if len(gradients) == expected and self._depth == 1:
            self._complete.add(call)
            if all(each.call is not call for each in self._open):
                self._report_parameters(call)

    def _report_parameters(self, call: Call) -> None:
        self._complete.discard(call)
        self._recording.parameter_gradients(call, self._gathered.pop(call))

    def finish(self, running: float = -1) -> None:
        """Reports the passes that have no node left to run, of those numbered up to `running`."""
        over = [each for each in self._open if each.oldest > running]
        self._open = [each for each in self._open if each.oldest <= running]
        for each in sorted(over, key=lambda each: (-each.oldest, each.order)):
            if each.call in self._complete:
                self._report_parameters(each.call)
            arrived, passed = (_as_msprobe(each.call, side) for side in (each.arrived, each.passed))
            each.done, each.arrived, each.passed = True, [], []
            self._recording.backward(each.call, arrived, passed)

    def remove(self) -> None:
        for handle in self._handles:
            handle.remove()
        self._handles, self._taps, self._open = [], {}, []

    def _edge(self, tensor: Any) -> Edge | None:
        node = tensor._grad_node
        if node is None:
            return None
        if not node.is_leaf():
            self._newest = max(self._newest, node._sequence_nr())
        return Edge(node, tensor._output_index)

    def _taps_at(self, node: Any) -> _Taps:
        taps = self._taps.get(node._unique_id())
        if taps is None:
            taps = self._taps[node._unique_id()] = _Taps(node)

            def ran(leaving: Gradients, arriving: Gradients) -> None:
                self._guard(partial(self._ran, taps, leaving, arriving))

            self._handles.append(node.register_hook(ran))
        return taps

    def _ran(self, taps: _Taps, leaving: Gradients, arriving: Gradients) -> None:
        number = taps.node._sequence_nr()
        self.finish(number)
        for each, index, position in reversed(taps.arriving):
            if not each.done and arriving[index] is not None:
                each.arrived[position] = arriving[index]
                if each not in self._open:
                    self._open.append(each)
                    self._recording.enter_backward(each.call)
        for listeners, gradients in ((taps.returned, arriving), (taps.leaving, leaving)):
            for each, index, position in listeners:
                if not each.done and (share := gradients[index]) is not None:
                    earlier = each.passed[position]
                    each.passed[position] = share if earlier is None else earlier + share
        self.finish(number - 1)


def _as_msprobe(call: Call, gradients: Gradients) -> Gradients:
    """It lists a primitive's gradients as they come, which is from the last to the first."""
    if call.key.startswith("Primitive."):
        return [each for each in reversed(gradients) if each is not None]
    while gradients and gradients[-1] is None:
        gradients.pop()
    return gradients
