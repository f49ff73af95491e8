"""Merged stacks: where the time of all calls with the same callers went."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.steps.calls import (
    FRAMES,
    Window,
    callers,
    scope_parts,
    within,
)
from tb_plugin_msinsight.backend.analysis.steps.nesting import blocks, enclosing, having, on_device
from tb_plugin_msinsight.backend.analysis.steps.operators import distinct, self_times
from tb_plugin_msinsight.model.profile import OperatorTotal
from tb_plugin_msinsight.model.trace import Label, Role, Trace

MAX_DEPTH = 100
"""What lies deeper counts as its ancestor's own time."""
MAX_FRAMES = 2000
_BLOCK = 1 << 18


@dataclass(slots=True)
class Frame:
    id: int
    parent: int
    """Always less than `id`; -1 for the root, which is frame 0."""
    name: str
    kind: str
    depth: int
    in_module: bool = False
    calls: float = 0
    self_us: float = 0
    total_us: float = 0


class Flame:
    def __init__(self) -> None:
        self.frames = [Frame(0, -1, "", "root", 0)]
        self.children: dict[int, dict[tuple[str, str], int]] = {}

    def add(self, parent: int, label: Label, calls: float, self_us: float) -> int:
        """A scope stands in for the modules' spans where there are none."""
        if label.role != Role.MODULE and not self.frames[parent].in_module:
            for part in scope_parts(label.scope):
                parent = self._child(parent, part, "module")
        name = label.type if label.role in (Role.OPERATOR, Role.KERNEL) else label.name
        frame = self.frames[self._child(parent, name, label.role.name.lower())]
        frame.calls += calls
        frame.self_us += self_us
        return frame.id

    def _child(self, parent: int, name: str, kind: str) -> int:
        above = self.frames[parent]
        if above.depth == MAX_DEPTH:
            return parent
        found = self.children.setdefault(parent, {}).setdefault((name, kind), len(self.frames))
        if found == len(self.frames):
            in_module = above.in_module or kind == "module"
            self.frames.append(Frame(found, parent, name, kind, above.depth + 1, in_module))
        return found

    def summed(self) -> "Flame":
        for frame in reversed(self.frames):
            frame.total_us += frame.self_us
            if frame.id:
                self.frames[frame.parent].total_us += frame.total_us
        return self

    def widest(self, root: int) -> list[Frame]:
        """The widest frames from `root` down. Each comes after its parent and wider siblings."""
        least = self.frames[root].total_us / MAX_FRAMES
        shown: list[Frame] = []
        waiting = [(0.0, root)]
        while waiting and len(shown) < MAX_FRAMES:
            shown.append(self.frames[heapq.heappop(waiting)[1]])
            for child in self.children.get(shown[-1].id, {}).values():
                if self.frames[child].total_us > least:
                    heapq.heappush(waiting, (-self.frames[child].total_us, child))
        return shown

    def ancestors(self, frame: int) -> list[Frame]:
        """From the root down."""
        path = []
        while (frame := self.frames[frame].parent) >= 0:
            path.append(self.frames[frame])
        return path[::-1]

    def matching(self, search: str) -> tuple[set[int], list[float]]:
        """The frames that mention `search`, and for each frame the time under such frames."""
        text = search.strip().casefold()
        hits = {frame.id for frame in self.frames if text and text in frame.name.casefold()}
        times = [0.0] * len(self.frames)
        for frame in reversed(self.frames):
            if frame.id in hits:
                times[frame.id] = frame.total_us
            if frame.id:
                times[frame.parent] += times[frame.id]
        return hits, times


def flame_of_trace(trace: Trace, device: bool, window: Window | None = None) -> Flame:
    """Widths are the host's time, or with `device` that of the kernels that each frame launched."""
    host = having(trace, *FRAMES) & ~on_device(trace)
    kernels = having(trace, Role.KERNEL)
    counted = (host | kernels if device else host) & within(trace, window)
    above = enclosing(callers(trace), counted)
    own = trace.durations * kernels if device else self_times(trace, above, counted)
    flame = Flame()
    # The extra last entry is the root, which is what -1 finds.
    frames = np.full(len(trace) + 1, -1, np.int32)
    frames[-1] = 0
    waiting = np.flatnonzero(counted).astype(np.int32)
    for level in range(MAX_DEPTH + 1):
        if level == MAX_DEPTH:
            above = enclosing(above, frames[:-1] >= 0)
        for block in blocks(len(waiting), _BLOCK):
            rows = waiting[block]
            rows = rows[frames[above[rows]] >= 0]
            keys = [frames[above[rows]], trace.label_ids[rows]]
            firsts, groups = distinct(keys)
            columns: list[NDArray[Any]] = [
                *(k[firsts] for k in keys),
                np.bincount(groups),
                np.bincount(groups, own[rows]),
            ]
            added = [
                flame.add(parent, trace.labels[label], calls, time)
                for parent, label, calls, time in zip(*(c.tolist() for c in columns), strict=True)
            ]
            frames[rows] = np.array(added, np.int32)[groups]
        waiting = waiting[frames[waiting] < 0]
    return flame.summed()


def flame_of_table(operators: Iterable[OperatorTotal]) -> Flame:
    """Without events, the only stacks are the operators' scopes."""
    flame = Flame()
    for each in operators:
        role = Role.KERNEL if each.on_device else Role.OPERATOR
        flame.add(0, Label(each.name, role, each.type, scope=each.scope), each.calls, each.self_us)
    return flame.summed()
