"""One stretch of recorded steps. By itself it holds spans; a framework's adds the operators."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.profiler.options import Options, ProfilerActivity
from tb_plugin_msinsight.collector.profiler.paths import ModulePaths
from tb_plugin_msinsight.formats.profiles import recorded
from tb_plugin_msinsight.formats.profiles.recorded import Recording, Span

End = Callable[[], None]


@dataclass(kw_only=True)
class Setup:
    """What one profiler's windows share."""

    options: Options
    notices: Notices
    directory: str | None
    """The handler's, where it is known before the handler is called."""
    worker_name: str | None = None
    analyse: bool = True
    async_mode: bool = False
    metadata: dict[str, Any] = field(default_factory=dict)
    paths: ModulePaths = field(default_factory=ModulePaths)
    training_error: Exception | None = None
    """A queued operator's, which the framework raised only because we waited for it."""

    def raise_training_error(self) -> None:
        error, self.training_error = self.training_error, None
        if error:
            raise error

    @property
    def destination(self) -> str:
        """MindSpore's default, where no directory is given."""
        return self.directory or os.path.abspath("data")


class Window:
    """Used once: `prepare`, `start`, any steps and spans, `stop`, then `text`."""

    framework = ""
    has_trace = True
    """False where the vendor's own output is all there is."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.options, self.notices = setup, setup.options, setup.notices
        self.native: Any = None
        """The framework's profiler."""
        self.recording = False
        self.finished_steps = 0
        self._pid, self._thread = os.getpid(), threading.get_native_id()
        self._recording = Recording(self._pid, self._thread)
        self._hooks = ExitStack()
        self._open: dict[object, End] = {}
        self._step: tuple[int, End] | None = None
        self._unfinished: int | None = None

    def prepare(self, step: int) -> None:
        """At the first warm-up step, or else just before `start`."""
        self._tell_absent(None)

    def start(self, step: int) -> None:
        self._recording.origin_ns = time.time_ns()
        self._start(step)
        self.recording = True
        with self.notices.guard("the modules' spans"):
            self._attach(self._hooks)

    def begin_step(self, step: int) -> None:
        self._step = step, self.begin(recorded.step_name(step), mirrored=False)

    def end_step(self) -> None:
        if self._step:
            (_, end), self._step = self._step, None
            self.finished_steps += 1
            end()

    def stop(self) -> None:
        self._unfinished = self._step[0] if self._step else None
        self.recording = False
        self._hooks.close()
        for end in reversed(list(self._open.values())):
            end()
        self._stop()

    def begin(self, name: str, *, mirrored: bool = True) -> End:
        """Opens a span. Its end never raises, and does nothing once the window has closed it."""
        key, close = object(), None

        def end() -> None:
            if self._open.pop(key, None) and close and os.getpid() == self._pid:
                with self.notices.guard("a span"):
                    close()

        if self.listening():
            with self.notices.guard("a span"):
                close = self._begin(name, mirrored)
                self._open[key] = end
        return end

    @contextmanager
    def span(self, name: str) -> Iterator[None]:
        end = self.begin(name)
        try:
            self.setup.raise_training_error()
            yield
        finally:
            end()
        self.setup.raise_training_error()

    def listening(self) -> bool:
        """A loader's forked workers inherit the hooks."""
        return self.recording and os.getpid() == self._pid

    def saw_work(self) -> bool:
        spans = (span.name for span in self._recording.spans)
        return bool(self._recording.operators) or not all(map(recorded.is_routine, spans))

    def text(self, header: Mapping[str, Any]) -> Iterator[bytes]:
        """The Chrome trace, in pieces."""
        return recorded.encode(self._recording, header, self._unfinished)

    def _start(self, step: int) -> None:
        """Starts the framework's profiler."""

    def _stop(self) -> None:
        """Stops it, and takes what it recorded."""

    def _attach(self, undo: ExitStack) -> None:
        """Hooks the framework's modules and loaders."""

    def _begin(self, name: str, mirrored: bool) -> End:
        """A span that is not `mirrored` is one that the framework's profiler makes for itself."""
        start, thread = time.time_ns(), threading.get_native_id()
        return lambda: self._recording.spans.append(Span(name, start, time.time_ns(), thread))

    def _around(self, name: Callable[[Any], str]) -> Callable[..., Any]:
        """What `intercept` needs to put a span around each call."""

        def around(proceed: Any, target: Any, args: Any, kwargs: Any) -> Any:
            label = type(target).__name__
            with self.notices.guard("a module's path"):
                label = name(target)
            with self.span(label):
                return proceed(*args, **kwargs)

        return around

    def _tell_absent(self, present: ProfilerActivity | None) -> None:
        for device in (self.options.activities or frozenset()) - {ProfilerActivity.CPU, present}:
            self.notices.warn(
                device.name,
                f"ProfilerActivity.{device.name} was asked for, but this process uses no "
                f"{device.name}. The CPU is still profiled.",
            )


class BusyError(RuntimeError):
    def __init__(self) -> None:
        super().__init__("the framework's own profiler is already running; stop it first")
