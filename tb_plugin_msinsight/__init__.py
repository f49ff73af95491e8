"""Insight: a TensorBoard tab, a command line and a Python reader for training logs."""

from typing import TYPE_CHECKING

from tb_plugin_msinsight._lazy import lazy_names

if TYPE_CHECKING:
    from tb_plugin_msinsight.backend.store import LogDir, Run, open_logdir
    from tb_plugin_msinsight.model import InsightError

__version__ = "0.1.0"
__all__ = ["InsightError", "LogDir", "Run", "__version__", "open_logdir"]

# TensorBoard imports this package on every start and the collector imports it inside
# training jobs, so nothing is loaded until it is asked for.
_HOMES = {
    "InsightError": "model",
    "LogDir": "backend.store",
    "Run": "backend.store",
    "open_logdir": "backend.store",
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
