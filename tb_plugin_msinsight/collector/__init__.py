"""What runs inside a training process.

It never imports the backend or TensorBoard, and imports a framework only when one of that
framework's recorders is asked for or it is handed one of the framework's objects.
"""

from typing import TYPE_CHECKING

from tb_plugin_msinsight._lazy import lazy_names

if TYPE_CHECKING:
    from tb_plugin_msinsight.collector import profiler
    from tb_plugin_msinsight.collector.configcheck import ConfigChecker
    from tb_plugin_msinsight.collector.hyperconfig import HyperConfig
    from tb_plugin_msinsight.collector.landscape.compute import loss_landscape
    from tb_plugin_msinsight.collector.landscape.snapshots import Snapshots
    from tb_plugin_msinsight.collector.landscape.summary import SummaryLandscape
    from tb_plugin_msinsight.collector.mindspore.collector import SummaryCollector
    from tb_plugin_msinsight.collector.mindspore.monitors import LossMonitor, TimeMonitor
    from tb_plugin_msinsight.collector.mindspore.reader import SummaryReader
    from tb_plugin_msinsight.collector.mindspore.record import SummaryRecord
    from tb_plugin_msinsight.collector.nanguard import NanGuard, NonFiniteError
    from tb_plugin_msinsight.collector.precision.debugger import PrecisionDebugger, seed_all
    from tb_plugin_msinsight.collector.tfevents.speedometer import Speedometer
    from tb_plugin_msinsight.collector.tfevents.summaries import histogram, scalar
    from tb_plugin_msinsight.collector.tfevents.writer import FileWriter, SummaryWriter
    from tb_plugin_msinsight.collector.watching import watch

__all__ = [
    "ConfigChecker",
    "FileWriter",
    "HyperConfig",
    "LossMonitor",
    "NanGuard",
    "NonFiniteError",
    "PrecisionDebugger",
    "Snapshots",
    "Speedometer",
    "SummaryCollector",
    "SummaryLandscape",
    "SummaryReader",
    "SummaryRecord",
    "SummaryWriter",
    "TimeMonitor",
    "histogram",
    "loss_landscape",
    "profiler",
    "scalar",
    "seed_all",
    "watch",
]

_HOMES = {
    "ConfigChecker": "configcheck",
    "FileWriter": "tfevents.writer",
    "HyperConfig": "hyperconfig",
    "LossMonitor": "mindspore.monitors",
    "NanGuard": "nanguard",
    "NonFiniteError": "nanguard",
    "PrecisionDebugger": "precision.debugger",
    "Snapshots": "landscape.snapshots",
    "Speedometer": "tfevents.speedometer",
    "SummaryCollector": "mindspore.collector",
    "SummaryLandscape": "landscape.summary",
    "SummaryReader": "mindspore.reader",
    "SummaryRecord": "mindspore.record",
    "SummaryWriter": "tfevents.writer",
    "TimeMonitor": "mindspore.monitors",
    "histogram": "tfevents.summaries",
    "loss_landscape": "landscape.compute",
    "profiler": "",
    "scalar": "tfevents.summaries",
    "seed_all": "precision.debugger",
    "watch": "watching",
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
