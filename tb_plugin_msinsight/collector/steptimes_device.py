"""Times a step's phases on an accelerator, with events that are read once it has passed them."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

from tb_plugin_msinsight.formats.profiles.steprows import Phase

MAX_MARKS = 4096
"""In one step. A step with more is timed on the host."""
MAX_WAITING_STEPS = 1024
PATIENCE_SECONDS = 2.0
"""How long closing waits for the device, which may have hung."""


class Event(Protocol):
    """What PyTorch's and MindSpore's timing events have in common."""

    def record(self) -> None: ...
    def query(self) -> bool: ...
    def elapsed_time(self, end: "Event", /) -> float: ...


@dataclass(frozen=True)
class Device:
    kind: str = "cpu"
    new_event: Callable[[], Event] | None = None
    busy: Callable[[], bool] = bool
    """Whether no event may be touched now, as while a CUDA graph is captured."""


@dataclass
class Step:
    number: int
    count: int
    microseconds: list[float]
    on_device: bool = False


_Marks = list[tuple[int, Event]]
"""Each phase with the event at its start."""


class DeviceTimes:
    """Between two events the device works or idles, so a step's phases add up to its wall time."""

    def __init__(self, device: Device) -> None:
        assert device.new_event
        self._new_event, self._busy = device.new_event, device.busy
        self._marks: _Marks = []
        self._whole = False
        """Whether `_marks` has every change of phase since the step began."""
        self._settled = 0
        self._spare: list[Event] = []
        self._waiting: deque[tuple[Step, _Marks]] = deque()

    def begin(self, phase: int) -> None:
        self._marks, self._whole, self._settled = [], True, 0
        self.mark(phase)

    def mark(self, phase: int) -> None:
        self._whole = self._whole and len(self._marks) < MAX_MARKS and not self._busy()
        if self._whole:
            event = self._spare.pop() if self._spare else self._new_event()
            event.record()
            self._marks.append((phase, event))

    def rename(self, old: int, new: int) -> None:
        marks = self._marks
        for at in range(self._settled, len(marks)):
            if marks[at][0] == old:
                marks[at] = new, marks[at][1]
        self._settled = len(marks)

    def end(self, step: Step, next_phase: int) -> None:
        """Takes the step first, so that `abandon` has it even if the device fails now."""
        marks: _Marks = []
        self._waiting.append((step, marks))
        self.mark(next_phase)
        if self._whole:
            marks += self._marks
            # One event ends this step and begins the next.
            self._marks, self._settled = marks[-1:], 0
        else:
            self.begin(next_phase)

    def finished(self) -> Iterator[Step]:
        """The steps that the device has got through, in order. Never waits."""
        while self._waiting and not self._busy():
            step, marks = self._waiting[0]
            if marks and marks[-1][1].query():
                spent = [0.0] * len(Phase)
                for (phase, start), (_, end) in pairwise(marks):
                    spent[phase] += max(start.elapsed_time(end), 0.0) * 1000
                step.microseconds, step.on_device = spent, True
                self._spare += [event for _, event in marks[:-1]]
            elif marks and len(self._waiting) <= MAX_WAITING_STEPS:
                return
            yield self._waiting.popleft()[0]

    def remaining(self) -> Iterator[Step]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        yield from self.finished()
        while self._waiting and time.monotonic() < deadline:
            time.sleep(0.002)
            yield from self.finished()

    def abandon(self) -> list[Step]:
        """The unread steps, with the host's times."""
        return [step for step, _ in self._waiting]
