"""A watched run: what the user holds, and what the adapters report to."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING, Any, TypeVar

from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.steptimes import StepTimer, open_step_log
from tb_plugin_msinsight.collector.steptimes_device import Device
from tb_plugin_msinsight.collector.tfevents.writer import SummaryWriter
from tb_plugin_msinsight.collector.values import as_count, as_step
from tb_plugin_msinsight.collector.watching.adapter import Adapter
from tb_plugin_msinsight.collector.watching.arguments import NO_VALUE, as_logged, batch_size
from tb_plugin_msinsight.collector.watching.cadence import Cadences
from tb_plugin_msinsight.collector.watching.clock import Clock
from tb_plugin_msinsight.collector.watching.recorder import BINS, StepRecorder
from tb_plugin_msinsight.formats.profiles.steprows import Phase

if TYPE_CHECKING:
    from tb_plugin_msinsight.collector.nanguard import NanGuard

_T = TypeVar("_T")


class Run:
    """Made by `watch`. Use it in a `with` block, or call `close`."""

    def __init__(
        self,
        adapter: Adapter,
        writer: SummaryWriter,
        logdir: str,
        start_step: int,
        cadences: Cadences,
        notices: Notices,
    ) -> None:
        self.writer = writer
        """For images and whatever else `log` does not take."""
        self.logdir = logdir
        self.nan_guard: NanGuard | None = None
        self._adapter, self._notices = adapter, notices
        self._recorder = StepRecorder(adapter, writer, start_step, cadences)
        self._clock = Clock(start_step, len(adapter.optimizers))
        device = Device()
        with notices.guard("step times on the device"):
            device = adapter.device()
        log = open_step_log(logdir, notices, framework=adapter.framework, device=device.kind)
        self.timer = StepTimer(log, notices, start_step, device)
        """For a trainer's callback, which knows of moments that cannot be seen."""
        self._steps = _Steps(adapter, self._recorder, self._clock, self.timer)
        self._undo = ExitStack()
        with notices.guard("the model's steps"):
            adapter.attach(self._steps, self._undo)

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def global_step(self) -> int:
        """The updates so far, with `start_step`. Set it to follow a counter of your own."""
        return self._clock.done

    @global_step.setter
    def global_step(self, step: int) -> None:
        if (step := as_step(step)) != self._clock.done:
            self._clock.move_to(step)
            self.timer.done = step

    @property
    def recorded(self) -> bool:
        """Whether the latest step was a recorded one: a good time to log costly values."""
        return self._recorder.totals_due

    @property
    def dropped(self) -> int:
        """How many records could not be written."""
        return self.writer.dropped + self.timer.log.dropped

    def log(
        self,
        values: Mapping[str, Any] | str | None = None,
        value: Any = NO_VALUE,
        /,
        *,
        step: int | None = None,
        **named: Any,
    ) -> None:
        """Numbers become scalars, arrays histograms, and strings text."""
        self.timer.aside(self._log, values, value, step, named)

    def _log(self, values: Any, value: Any, step: int | None, named: dict[str, Any]) -> None:
        logged = as_logged(values, value, named)
        step = None if step is None else as_step(step)
        self._recorder.user_tags.update(logged)
        self._steps.logging(logged, step)
        step = self._clock.now() if step is None else step
        for tag, each in logged.items():
            if isinstance(each, float):
                self.writer.add_scalar(tag, each, step)
                continue
            with self._notices.guard(repr(tag)):
                if isinstance(each, str):
                    self.writer.add_text(tag, each, step)
                else:
                    self.writer.add_histogram(tag, each, step, bins=BINS)

    def offer(self, values: Mapping[str, Any], step: int) -> None:
        """`log` for values that a trainer chose: one that is unfit costs a warning, not the run."""
        for tag, value in values.items():
            if value is not None:
                with self._notices.guard(repr(tag)):
                    self.log(tag, value, step=step)

    def step(self, gradients: Any = None) -> None:
        """Marks an update that cannot be seen; does nothing where they can.

        MindSpore keeps no gradients on its parameters, so they may be handed over here.
        """
        if gradients is not None:
            self._adapter.check_gradients(gradients)
        self._steps.marked(gradients)

    def count_samples(self, count: int) -> None:
        """Adds to `samples_per_second`. From then on the model's inputs are not counted."""
        self._steps.counted(as_count(count, "The number of samples", least=0))

    def batches(self, source: Iterable[_T]) -> Iterator[_T]:
        """Times the wait for each batch. A DataLoader or a MindSpore dataset does not need it."""
        return self.timer.batches(source)

    def loading(self) -> AbstractContextManager[None]:
        """A `with` block whose time is the wait for data."""
        return self.timer.loading()

    def flush(self) -> None:
        self.writer.flush()
        self.timer.log.flush()

    def close(self) -> None:
        """Stops watching and writes everything."""
        self._recorder.finish()
        with self._notices.guard("the end of the run"):
            if self.nan_guard:
                self.nan_guard.close()
            self._undo.close()
        self.timer.close()
        self.writer.close()


class _Steps:
    """Finds steps by the best means at hand: the optimizer, else `Run.step`, else `Run.log`."""

    def __init__(
        self, adapter: Adapter, recorder: StepRecorder, clock: Clock, timer: StepTimer
    ) -> None:
        self.timer = timer
        self._adapter, self._recorder, self._clock = adapter, recorder, clock
        self._start = clock.done
        self._hooked = adapter.sees_every_update and bool(adapter.optimizers)
        self._marked = self._updating = False
        self._guessed = False
        """Whether `log` began the current step. The update that shows up then belongs to it."""
        self._tags: set[str] = set()

    def forward_began(self, inputs: Any) -> None:
        # A closure runs the model inside an update that is already counted.
        self._clock.forward_pending = not self._updating
        if not self._adapter.samples_counted:
            with self._adapter.notices.guard("the batch size"):
                self._recorder.usage.samples += batch_size(inputs)
        self.timer.forward()

    def counted(self, samples: int) -> None:
        if not self._adapter.samples_counted:
            self._adapter.samples_counted, self._recorder.usage.samples = True, 0
        self._recorder.usage.samples += samples

    def update_began(self, optimizer: int) -> None:
        self._hooked = self._updating = True
        self._clock.forward_pending = False
        if self._guessed:
            self._guessed = False
            self._clock.move_to(self._clock.done - 1)
            self._clock.update(optimizer)
        elif self._clock.update(optimizer):
            self._recorder.begin(self._clock.done)

    def gradients_ready(self, optimizer: int, gradients: Any = None) -> None:
        self.timer.enter(Phase.OTHER)
        self._recorder.measure(optimizer, gradients)
        self.timer.updating = True
        self.timer.enter(Phase.OPTIMIZER)

    def update_ended(self, optimizer: int | None) -> None:
        self.timer.updating = False
        self.timer.enter(Phase.OTHER)
        self._recorder.learning_rates(optimizer)
        self._clock.forward_pending = self._updating = False
        if self._clock.complete:
            self._recorder.finish()
            self.timer.end_step(self._clock.done)

    def marked(self, gradients: Any) -> None:
        if not self._hooked:
            done = self._clock.done
            self._unseen(done if self._guessed else done + 1, gradients)
            self._marked, self._guessed = True, False

    def logging(self, tags: Collection[str], step: int | None) -> None:
        if self._hooked or self._marked or not tags:
            return
        if step is None:
            step = self._guess(tags)
        if step > self._clock.done:
            self._tags.clear()
            self._unseen(step, None)
            self._guessed = True
        self._tags.update(tags)

    def _guess(self, tags: Collection[str]) -> int:
        done, pending = self._clock.done, self._clock.forward_pending
        if self._adapter.optimizers:
            with self._adapter.notices.guard("the optimizer's count of steps"):
                if (count := self._adapter.unseen_updates()) is not None:
                    return self._start + count
            if pending:
                return done
        return done + (pending or done == self._start or not self._tags.isdisjoint(tags))

    def _unseen(self, step: int, gradients: Any) -> None:
        self.timer.enter(Phase.OTHER)
        if step != self._clock.done:
            self._clock.move_to(step)
            self._recorder.begin(step)
        self._recorder.measure(None, gradients)
        self.update_ended(None)
