"""Drives `torch.profiler`. Spans go through it too, so that they are on its clock."""

import sys
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from shutil import rmtree
from typing import Any

import torch
from torch import nn

from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.profiler.options import ProfilerActivity, translated
from tb_plugin_msinsight.collector.profiler.window import BusyError, End, Setup, Window
from tb_plugin_msinsight.formats.profiles import recorded

_WRAPPERS = ("DistributedDataParallel", "DataParallel", "OptimizedModule")


class TorchWindow(Window):
    framework = "pytorch"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._exported: Path | None = None

    def prepare(self, step: int) -> None:
        gpu = ProfilerActivity.GPU if torch.cuda.is_available() else None
        self._tell_absent(gpu)
        if torch.autograd._profiler_enabled():
            raise BusyError
        activities = [torch.profiler.ProfilerActivity.CPU]
        if gpu and self.options.wants(gpu):
            activities.append(torch.profiler.ProfilerActivity.CUDA)
        native = torch.profiler.profile(activities=activities, **self._arguments())
        native.prepare_trace()
        self.native = native

    def saw_work(self) -> bool:
        if not self.native:
            return super().saw_work()
        events = self.native.profiler.kineto_results.events()
        return any(event.name().startswith(("aten::", recorded.MODULE)) for event in events)

    def text(self, header: Mapping[str, Any]) -> Iterator[bytes]:
        if not self.native:
            return super().text(header)
        if self._exported is None:
            # PyTorch exports a trace only once.
            scratch = tempfile.mkdtemp(prefix="insight_")
            weakref.finalize(self, rmtree, scratch, ignore_errors=True)
            self._exported = Path(scratch, "trace.json")
            self.native.export_chrome_trace(str(self._exported))
        return recorded.restate(self._exported, header, self._unfinished)

    def _arguments(self) -> dict[str, bool]:
        return self.options.pytorch | {
            "record_shapes": self.options.record_shapes,
            "profile_memory": self.options.profile_memory,
            "with_stack": self.options.with_stack,
        }

    def _start(self, step: int) -> None:
        if self.native:
            self.native.start_trace()

    def _stop(self) -> None:
        if self.native:
            self.native.stop_trace()

    def _attach(self, undo: ExitStack) -> None:
        def wanted(_: Any) -> bool:
            # The compiler folds this to False, so that no span enters its graph or guards.
            return not torch.compiler.is_compiling() and self.listening()

        def name(module: Any) -> str:
            return recorded.module_name(self.setup.paths.of(module, _parts))

        intercept(nn.Module, wanted, self._around(name), undo)

    def _begin(self, name: str, mirrored: bool) -> End:
        if not self.native:
            return super()._begin(name, mirrored)
        span = torch.profiler.record_function(recorded.quoted(name) if self.has_trace else name)
        span.__enter__()
        return lambda: span.__exit__(None, None, None)


class TorchNpuWindow(TorchWindow):
    """torch_npu has a profiler of its own, whose Ascend output takes our spans."""

    has_trace = False

    def prepare(self, step: int) -> None:
        self._tell_absent(ProfilerActivity.NPU)
        vendor, config, setup = sys.modules["torch_npu"].profiler, self.options.config, self.setup
        settings = {
            name: translated(value, vendor)
            for name in ("profiler_level", "aic_metrics", "l2_cache", "data_simplification")
            if (value := getattr(config, name)) is not None
        }
        if config.export_type:
            settings["export_type"] = translated(config.export_type, vendor)
        self.native = vendor.profile(
            activities=translated([ProfilerActivity.CPU, ProfilerActivity.NPU], vendor),
            on_trace_ready=vendor.tensorboard_trace_handler(
                setup.destination, setup.worker_name, setup.analyse
            ),
            experimental_config=vendor._ExperimentalConfig(**settings),
            **self._arguments(),
        )

    def _start(self, step: int) -> None:
        if self.native:
            self.native.start()

    def _stop(self) -> None:
        if self.native:
            self.native.stop()


def window_for(setup: Setup) -> Window:
    npu = "torch_npu" in sys.modules and torch.npu.is_available()
    on_npu = npu and setup.options.wants(ProfilerActivity.NPU)
    return TorchNpuWindow(setup) if on_npu else TorchWindow(setup)


def _parts(module: Any) -> Any:
    """A wrapper is left out of the paths, which then match those of the bare model."""
    return () if type(module).__name__ in _WRAPPERS else module.named_modules()
