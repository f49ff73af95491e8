"""The profiler as a script sees it: a schedule of windows, each handed over when it ends."""

import atexit
import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from tb_plugin_msinsight.collector import identity
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.profiler import frameworks
from tb_plugin_msinsight.collector.profiler.handlers import TraceHandler
from tb_plugin_msinsight.collector.profiler.options import Options, as_activities, as_config
from tb_plugin_msinsight.collector.profiler.scheduling import ProfilerAction
from tb_plugin_msinsight.collector.profiler.spans import RANGES
from tb_plugin_msinsight.collector.profiler.window import Setup, Window
from tb_plugin_msinsight.formats.profiles import recorded

_Self = TypeVar("_Self", bound="Profile")
_RECORDING = (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE)


class Profile:
    """Profiles MindSpore or PyTorch, with the arguments of `mindspore.profiler.profile`.

    Call `step()` after each training step. `framework` is needed only if the wrong one is found.
    """

    _holder: ClassVar["Profile | None"] = None
    """The one that has a window: the frameworks' profilers serve the whole process."""

    def __init__(
        self,
        activities: Iterable[Any] | None = None,
        with_stack: bool = False,
        profile_memory: bool = False,
        data_process: bool = False,
        parallel_strategy: bool = False,
        start_profile: bool = True,
        hbm_ddr: bool = False,
        pcie: bool = False,
        sync_enable: bool = True,
        record_shapes: bool = False,
        schedule: Callable[[int], Any] | None = None,
        on_trace_ready: Callable[..., Any] | None = None,
        experimental_config: Any = None,
        *,
        with_flops: bool = False,
        with_modules: bool = False,
        framework: str | None = None,
    ) -> None:
        if framework is not None and framework not in frameworks.PACKAGES:
            raise ValueError(f"framework must be 'mindspore' or 'pytorch', not {framework!r}.")
        self._package = frameworks.PACKAGES.get(framework or "")
        self._notices = notices = Notices()
        self.schedule = self._callable(schedule, "schedule")
        self.on_trace_ready = self._callable(on_trace_ready, "on_trace_ready")
        options = Options(
            activities=as_activities(activities, notices),
            with_stack=bool(with_stack),
            profile_memory=bool(profile_memory),
            record_shapes=bool(record_shapes),
            sync_enable=bool(sync_enable),
            scheduled=self.schedule is not None,
            config=as_config(experimental_config, notices),
            ascend={
                "data_process": data_process,
                "parallel_strategy": parallel_strategy,
                "hbm_ddr": hbm_ddr,
                "pcie": pcie,
            },
            pytorch={"with_flops": with_flops, "with_modules": with_modules},
        )
        known = on_trace_ready if isinstance(on_trace_ready, TraceHandler) else TraceHandler(None)
        self._setup = Setup(options=options, notices=notices, **vars(known))
        self.step_num = 0
        self.current_action = ProfilerAction.NONE
        self.traces: list[Path] = []
        """The files written so far."""
        self._pid: int | None = None
        self._window: Window | None = None
        self._ended: Window | None = None
        self._saved = self._recorded = self._stepped = False
        if start_profile:
            self.start()

    def __enter__(self: _Self) -> _Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        if self._pid is None:
            self._pid, self._stepped = os.getpid(), False
            atexit.register(self.stop)
            self._enter_step()

    def step(self) -> None:
        """Ends one step and begins the next."""
        if self._pid != os.getpid():
            self._notices.warn("stopped", "step() does nothing while the profiler is stopped.")
            return
        self._stepped = True
        if self._window:
            self._window.end_step()
        self.step_num += 1
        self._enter_step()
        self._setup.raise_training_error()

    def stop(self) -> None:
        """Hands over the window under way, even if it is short of its steps."""
        if self._pid != os.getpid():
            return
        self._pid = None
        atexit.unregister(self.stop)
        self._close()
        self.current_action = ProfilerAction.NONE
        if self.schedule and not self._recorded:
            self._notices.warn(
                "unreached",
                f"no trace was written: the profiler stopped at step {self.step_num}, before any "
                "active step of its schedule. Call step() after every step, or wait for fewer.",
            )
        self._setup.raise_training_error()

    def add_metadata(self, key: str, value: str) -> None:
        """Kept under `metadata` in this and every later trace."""
        if isinstance(key, str) and isinstance(value, str):
            self._setup.metadata[key] = value
        else:
            self._notices.warn(f"metadata {key}", f"metadata {key!r} is left out: use strings.")

    def add_metadata_json(self, key: str, value: str) -> None:
        with self._notices.guard(f"the metadata {key!r}"):
            self._setup.metadata[str(key)] = json.loads(value)

    def export_chrome_trace(self, path: str | os.PathLike[str], **_: Any) -> None:
        """Writes the last window that ended, gzipped if the name ends in `.gz`.

        PyTorch's handler passes options of its own exporter, which make no difference here.
        """
        if self._ended is None:
            self._notices.warn("export", "there is no trace to export until a window has ended.")
        elif self._ended.has_trace:
            with self._notices.guard(f"the trace in {os.path.dirname(path) or '.'}"):
                header = recorded.header(
                    self._ended.framework,
                    identity.rank(),
                    identity.world_size(),
                    self._setup.metadata,
                )
                recorded.write(Path(path), self._ended.text(header))
                self.traces.append(Path(path))
                self._saved = True

    def analyse(self, *_: Any, **__: Any) -> None:
        """What MindSpore's handlers call: writes the last window, unless that has been done."""
        if self._ended and not self._saved:
            TraceHandler(self._setup.destination, self._setup.worker_name)(self)

    def key_averages(self, *args: Any, **kwargs: Any) -> Any:
        """PyTorch's table of the last window that ended."""
        if not (self._ended and hasattr(self._ended.native, "key_averages")):
            raise RuntimeError("key_averages() needs a PyTorch window that has ended.")
        return self._ended.native.key_averages(*args, **kwargs)

    def _callable(self, given: Any, what: str) -> Callable[..., Any] | None:
        if given is not None and not callable(given):
            self._notices.warn(what, f"{what} is ignored: a {type(given).__name__} is no function.")
        return given if callable(given) else None

    def _enter_step(self) -> None:
        previous, action = self.current_action, ProfilerAction.NONE
        with self._notices.guard("the scheduled steps"):
            stated = self.schedule(self.step_num) if self.schedule else ProfilerAction.RECORD
            action = ProfilerAction(getattr(stated, "value", stated))
        self.current_action = action
        goes_on = previous is ProfilerAction.RECORD and action in _RECORDING
        if action is ProfilerAction.NONE or (previous in _RECORDING and not goes_on):
            self._close()
        if action is not ProfilerAction.NONE:
            with self._notices.guard("the profile"):
                self._open(record=action in _RECORDING)

    def _open(self, *, record: bool) -> None:
        if self._window is None:
            if Profile._holder is not None:
                self._notices.warn("busy", "another profiler is recording; this one waits for it.")
                return
            self._package = self._package or frameworks.in_use()
            self._window = frameworks.new_window(self._package, self._setup)
            Profile._holder = self
            with self._notices.guard("the operators"):
                self._window.prepare(self.step_num)
        if record:
            if not self._window.recording:
                self._window.start(self.step_num)
                RANGES.direct_to(self._window)
            self._window.begin_step(self.step_num)

    def _close(self) -> None:
        window, self._window = self._window, None
        if window is None:
            return
        wanted = window.recording
        RANGES.direct_to(None)
        try:
            with self._notices.guard("the operators"):
                if not wanted:
                    # Neither framework can be released from its warm-up in another way.
                    window.start(self.step_num)
                window.stop()
                # The last `step()` of a loop may open a window in which nothing happens.
                if wanted and self._stepped and not window.finished_steps and window.has_trace:
                    wanted = window.saw_work()
        finally:
            Profile._holder = None
        if wanted:
            self._ended, self._saved, self._recorded = window, False, True
            with self._notices.guard("the trace through on_trace_ready"):
                (self.on_trace_ready or Profile.analyse)(self)
