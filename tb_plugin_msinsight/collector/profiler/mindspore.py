"""Drives `mindspore.profiler`, which on a CPU knows of operators but not of steps or cells."""

import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import mindspore as ms
from mindspore import nn
from mindspore import profiler as vendor
from mindspore.dataset.engine.iterators import Iterator as DatasetIterator
from mindspore.experimental import optim
from mindspore.profiler.common.profiler_context import ProfilerContext
from mindspore.profiler.common.record_function import RecordFunction
from mindspore.profiler.profiler_interface import ProfilerInterface, _pynative_executor
from mindspore.profiler.schedule import ProfilerAction

from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.profiler.options import (
    EXPERIMENTAL,
    ProfilerActivity,
    translated,
)
from tb_plugin_msinsight.collector.profiler.window import BusyError, End, Setup, Window
from tb_plugin_msinsight.formats.profiles import recorded, recorded_mindspore

_DEVICES = {"Ascend": ProfilerActivity.NPU, "GPU": ProfilerActivity.GPU}


class MindSporeWindow(Window):
    framework = "mindspore"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._device = _DEVICES.get(ms.get_context("device_target"))
        self._cleanup = ExitStack()
        self._records: Path | None = None
        self._next = ProfilerAction.WARM_UP

    def prepare(self, step: int) -> None:
        self._tell_absent(self._device)
        if ProfilerInterface.is_initialized:
            raise BusyError
        context = ProfilerContext()
        # MindSpore keeps the directory of the last handler made, for every later profiler.
        chosen = context.on_trace_ready_output_path
        self.setup.directory = self.setup.directory or chosen
        with ExitStack() as cleanup:
            cleanup.callback(setattr, context, "on_trace_ready_output_path", chosen)
            native = vendor.profile(start_profile=False, **self._arguments(cleanup))
            # It is told each action as that comes, so that any schedule can drive it.
            native.schedule = lambda _: self._next
            native.current_action, native.step_num = self._next, step
            native.start()
            self.native, self._records = native, Path(context.framework_path)
            self._cleanup = cleanup.pop_all()

    def begin_step(self, step: int) -> None:
        if self.native and self.native.step_num != step:
            self.native.step()
        super().begin_step(step)

    def _arguments(self, cleanup: ExitStack) -> dict[str, Any]:
        options, setup = self.options, self.setup
        activities = [ProfilerActivity.CPU]
        arguments: dict[str, Any] = {
            "profile_memory": options.profile_memory,
            "record_shapes": options.record_shapes,
            # Without one it numbers no steps; with one it leaves the data pipeline out.
            "schedule": vendor.schedule(wait=0, warmup=1, active=1),
        }
        if self._device and options.wants(self._device):
            activities.append(self._device)
            config = {
                name: translated(getattr(options.config, name), vendor) for name in EXPERIMENTAL
            }
            arguments |= options.ascend | {
                "with_stack": options.with_stack,
                "sync_enable": options.sync_enable,
                "experimental_config": vendor._ExperimentalConfig(**config),
            }
            if options.ascend["data_process"] and not options.scheduled:
                del arguments["schedule"]
            handler = vendor.tensorboard_trace_handler(
                setup.destination, setup.worker_name, setup.analyse, setup.async_mode
            )
        else:
            # All that it writes goes into our trace, and would otherwise show as a second job.
            scratch = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="insight_"))
            handler = vendor.tensorboard_trace_handler(scratch, analyse_flag=False)
        return arguments | {"activities": translated(activities, vendor), "on_trace_ready": handler}

    def _start(self, step: int) -> None:
        self._settle()
        if self.native:
            self._advance(ProfilerAction.RECORD, step)

    def _stop(self) -> None:
        with self._cleanup:
            if not self.native or not self._records:
                return
            for key, value in self.setup.metadata.items():
                self.native.add_metadata_json(key, recorded.as_json(value).decode())
            self.native.current_action = ProfilerAction.RECORD_AND_SAVE
            self._advance(ProfilerAction.NONE, self.native.step_num + 1)
            self.native.stop()
            recording = self._recording
            recording.operators = recorded_mindspore.operators(
                self._records, recording.origin_ns, with_shapes=self.options.record_shapes
            )
            if self.options.profile_memory and not self._device:
                recording.memory = recorded_mindspore.memory(self._records, recording.origin_ns)

    def _advance(self, action: Any, step: int) -> None:
        self._next, self.native.step_num = action, step - 1
        self.native.step()

    def _attach(self, undo: ExitStack) -> None:
        def wanted(_: Any) -> bool:
            return self.listening()

        def loader(iterator: Any) -> str:
            return recorded.loader_name(type(iterator).__name__)

        intercept(nn.Cell, wanted, self._around(self._cell_name), undo)
        intercept(DatasetIterator, wanted, self._around(loader), undo, "__next__")

    def _cell_name(self, cell: Any) -> str:
        if isinstance(cell, nn.Optimizer | optim.Optimizer):
            return recorded.optimizer_name(type(cell).__name__)
        return recorded.module_name(self.setup.paths.of(cell, nn.Cell.cells_and_names))

    def _begin(self, name: str, mirrored: bool) -> End:
        # A step's marker is always exact: it is the one span that is not mirrored.
        exact = self.options.sync_enable or not mirrored
        if exact:
            self._settle()
        close = super()._begin(name, mirrored)
        mirror = RecordFunction(name) if mirrored and self._device else None
        if mirror:
            mirror.start()

        def end() -> None:
            if exact:
                self._settle()
            close()
            if mirror:
                mirror.stop()

        return end

    def _settle(self) -> None:
        """PyNative queues operators for another thread; they must fall inside their caller's span.

        A device is never waited for, as that would change what is being measured.
        """
        if not self._device and threading.get_native_id() == self._thread:
            try:
                _pynative_executor.sync()
            except Exception as error:  # noqa: BLE001 - raised again outside the guards
                self.setup.training_error = self.setup.training_error or error
