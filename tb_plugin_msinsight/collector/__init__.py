"""What runs inside a training process.

It never imports the backend or TensorBoard, and imports a framework only when one of that
framework's recorders is asked for or it is handed one of the framework's objects.
"""

from typing import TYPE_CHECKING

from tb_plugin_msinsight._lazy import lazy_names

if TYPE_CHECKING:
    from tb_plugin_msinsight.collector.hyperconfig import HyperConfig
    from tb_plugin_msinsight.collector.mindspore.collector import SummaryCollector
    from tb_plugin_msinsight.collector.mindspore.monitors import LossMonitor, TimeMonitor
    from tb_plugin_msinsight.collector.mindspore.reader import SummaryReader
    from tb_plugin_msinsight.collector.mindspore.record import SummaryRecord
    from tb_plugin_msinsight.collector.tfevents.speedometer import Speedometer
    from tb_plugin_msinsight.collector.tfevents.summaries import histogram, scalar
    from tb_plugin_msinsight.collector.tfevents.writer import FileWriter, SummaryWriter
    from tb_plugin_msinsight.collector.watching import watch

__all__ = [
    "FileWriter",
    "HyperConfig",
    "LossMonitor",
    "Speedometer",
    "SummaryCollector",
    "SummaryReader",
    "SummaryRecord",
    "SummaryWriter",
    "TimeMonitor",
    "histogram",
    "scalar",
    "watch",
]

_HOMES = {
    "FileWriter": "tfevents.writer",
    "HyperConfig": "hyperconfig",
    "LossMonitor": "mindspore.monitors",
    "Speedometer": "tfevents.speedometer",
    "SummaryCollector": "mindspore.collector",
    "SummaryReader": "mindspore.reader",
    "SummaryRecord": "mindspore.record",
    "SummaryWriter": "tfevents.writer",
    "TimeMonitor": "mindspore.monitors",
    "histogram": "tfevents.summaries",
    "scalar": "tfevents.summaries",
    "watch": "watching",
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
