"""Names the module in which a training's first NaN or infinity arises."""

from tb_plugin_msinsight.collector.nanguard.blame import NonFinite, NonFiniteError
from tb_plugin_msinsight.collector.nanguard.guard import NanGuard

__all__ = ["NanGuard", "NonFinite", "NonFiniteError"]
