"""`mindspore.profiler`'s interface, for MindSpore and PyTorch, with steps, modules and spans.

No framework is imported here; the one that the script has imported is found when recording begins.
"""

from importlib import import_module
from typing import Any

from tb_plugin_msinsight.collector.profiler.handlers import tensorboard_trace_handler
from tb_plugin_msinsight.collector.profiler.older import Profiler, analyse
from tb_plugin_msinsight.collector.profiler.options import (
    AicoreMetrics,
    ExportType,
    HostSystem,
    ProfilerActivity,
    ProfilerLevel,
    _ExperimentalConfig,
)
from tb_plugin_msinsight.collector.profiler.scheduling import ProfilerAction, Schedule
from tb_plugin_msinsight.collector.profiler.session import Profile
from tb_plugin_msinsight.collector.profiler.spans import Mstx, span

profile = Profile
schedule = Schedule
mstx = Mstx
record_function = span

__all__ = [
    "AicoreMetrics",
    "ExportType",
    "HostSystem",
    "Profiler",
    "ProfilerAction",
    "ProfilerActivity",
    "ProfilerLevel",
    "_ExperimentalConfig",
    "analyse",
    "mstx",
    "profile",
    "record_function",
    "schedule",
    "span",
    "tensorboard_trace_handler",
]


def __getattr__(name: str) -> Any:
    """These two are steered from outside the script and stay MindSpore's own."""
    if name in ("DynamicProfilerMonitor", "EnvProfiler"):
        return getattr(import_module("mindspore.profiler"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
