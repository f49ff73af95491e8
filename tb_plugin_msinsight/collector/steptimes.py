"""The always-on record of where each step's wall time went."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from threading import get_ident
from time import perf_counter_ns
from typing import Any, TypeVar

from tb_plugin_msinsight.collector import identity
from tb_plugin_msinsight.collector.logwriter import LogWriter
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.steptimes_device import Device, DeviceTimes, Step
from tb_plugin_msinsight.formats.profiles import steprows
from tb_plugin_msinsight.formats.profiles.steprows import Phase

_T = TypeVar("_T")
_FETCHING = len(Phase)
"""Waiting for a batch whose use is not known yet: it may be for training or for evaluation."""
_MAX_COUNT = 2**32 - 1


def open_step_log(
    directory: str | os.PathLike[str], notices: Notices, max_size: int | None = None, **facts: Any
) -> LogWriter:
    """`facts` go into the header. The first step creates the file."""
    return LogWriter(
        directory,
        lambda second: steprows.file_name(second, identity.rank(), identity.host_and_process()),
        lambda: steprows.encode_header(
            rank=identity.rank(), world_size=identity.world_size(), **facts
        ),
        max_file_size=max_size,
        lazy=True,
        notices=notices,
    )


class StepTimer:
    """Is always in one phase, so the phases add up. No method raises by itself.

    It follows one thread, the one that ran the latest forward pass: a loader that is read in the
    background keeps nobody waiting.
    """

    def __init__(
        self, log: LogWriter, notices: Notices, done: int = 0, device: Device | None = None
    ) -> None:
        self.log = log
        self.done = done
        """The latest step that has ended."""
        self.updating = False
        """An optimizer's step is under way, which may run the model again."""
        self._notices = notices
        self._owner = os.getpid(), get_ident()
        self._phase: int = Phase.OTHER
        self._spent = [0] * (_FETCHING + 1)
        self._since = perf_counter_ns()
        self._started = self._paused = self._closed = False
        self._device = DeviceTimes(device) if device and device.new_event else None

    def enter(self, phase: int) -> None:
        if phase == self._phase or self._paused:
            return
        now = perf_counter_ns()
        if self._started:  # What precedes the first batch is setting up, not a step.
            self._spent[self._phase] += now - self._since
        if self._device:
            self._on_device(self._device.mark if self._started else self._device.begin, phase)
        self._phase, self._since, self._started = phase, now, True

    def forward(self) -> None:
        """A forward pass that trains begins. The batches fetched so far were for it."""
        owner = os.getpid(), get_ident()
        if owner[0] != self._owner[0]:
            self._device = None  # The events are the parent's.
        self._owner = owner
        self._settle(Phase.DATA)
        self.enter(Phase.FORWARD)

    def backward(self, call: Callable[..., _T], _: Any, args: Any, kwargs: Any) -> _T:
        """Like `fetch`, `exchange` and `evaluate`, it makes the call, and suits `intercept`."""
        after = Phase.OPTIMIZER if self.updating else Phase.OTHER
        return self._during(Phase.BACKWARD, after, call, args, kwargs)

    def exchange(self, call: Callable[..., _T], _: Any, args: Any, kwargs: Any) -> _T:
        """Ranks wait for each other here, as they do in backward, with which it is counted."""
        return self._during(Phase.BACKWARD, self._phase, call, args, kwargs)

    def fetch(self, call: Callable[..., _T], _: Any, args: Any, kwargs: Any) -> _T:
        return self._during(_FETCHING, self._phase, call, args, kwargs)

    def evaluate(self, call: Callable[..., _T], _: Any, args: Any, kwargs: Any) -> _T:
        """A call of the model that does not train. Within a forward pass it belongs to that."""
        if self._phase != Phase.OTHER or not self._mine():
            return call(*args, **kwargs)
        self._settle(Phase.EVALUATION)
        return self._during(Phase.EVALUATION, Phase.OTHER, call, args, kwargs)

    def aside(self, call: Callable[..., _T], *args: Any) -> _T:
        """Makes a call of the collector's own, which no phase of the training is blamed for."""
        before, done = self._phase, self.done
        if before == Phase.OTHER or not self._mine():
            return call(*args)
        self.enter(Phase.OTHER)
        try:
            return call(*args)
        finally:
            if self.done == done:  # Logging can be what ends a step.
                self.enter(before)

    @contextmanager
    def loading(self) -> Iterator[None]:
        before, mine = self._phase, self._mine()
        if mine:
            self.enter(_FETCHING)
        try:
            yield
        finally:
            if mine:
                self.enter(before)

    def batches(self, source: Iterable[_T]) -> Iterator[_T]:
        iterator = self.fetch(iter, None, (source,), {})
        while True:
            try:
                batch = self.fetch(next, None, (iterator,), {})
            except StopIteration:
                return
            yield batch

    def pause(self) -> None:
        """Until `resume`, everything is evaluation."""
        self._settle(Phase.DATA)
        self.enter(Phase.EVALUATION)
        self._paused = True

    def resume(self) -> None:
        self._paused = self._closed
        self.enter(Phase.OTHER)

    def end_step(self, number: int) -> None:
        """Steps that went by unseen share the row of the next one that is seen."""
        self.enter(Phase.OTHER)
        if number == self.done or self._paused:
            return
        self._settle(Phase.DATA)
        now, spent = perf_counter_ns(), self._spent
        spent[Phase.OTHER] += now - self._since
        count = min(max(number - self.done, 1), _MAX_COUNT)
        step = Step(number, count, [each / 1000 for each in spent[:_FETCHING]])
        self._spent, self._since = [0] * len(spent), now
        self.done, self._started = number, True
        if device := self._device:
            self._on_device(device.end, step, Phase.OTHER)
            if self._device:
                self._on_device(self._write, device.finished())
        else:
            self._write([step])

    def close(self) -> None:
        """What followed the last step is no step, and is not recorded."""
        self._paused = self._closed = True
        if self._device and self._owner[0] == os.getpid():
            self._on_device(self._write, self._device.remaining())
            self._leave_device()
        self.log.close()

    def _mine(self) -> bool:
        return self._owner == (os.getpid(), get_ident())

    def _during(
        self, phase: int, after: int, call: Callable[..., _T], args: Any, kwargs: Any
    ) -> _T:
        if self._phase in (phase, _FETCHING) or not self._mine():
            return call(*args, **kwargs)
        self.enter(phase)
        try:
            return call(*args, **kwargs)
        finally:
            self.enter(after)

    def _settle(self, phase: Phase) -> None:
        self._spent[phase] += self._spent[_FETCHING]
        self._spent[_FETCHING] = 0
        if self._device:
            self._device.rename(_FETCHING, phase)

    def _write(self, steps: Iterable[Step]) -> None:
        for step in steps:
            row = steprows.encode_row(step.number, step.count, step.on_device, *step.microseconds)
            self.log.write(row)

    def _on_device(self, call: Callable[..., None], *args: Any) -> None:
        try:
            call(*args)
        except Exception as error:  # noqa: BLE001 - whatever a driver raises
            cause = str(error).strip().partition("\n")[0]
            self._notices.warn(
                "device events",
                f"cannot time steps on the device ({type(error).__name__}: {cause}). They are "
                "timed on the host from now on.",
            )
            self._leave_device()

    def _leave_device(self) -> None:
        device, self._device = self._device, None
        if device:
            self._write(device.abandon())
