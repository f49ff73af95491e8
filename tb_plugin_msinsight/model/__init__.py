"""Plain typed data. No I/O."""

from tb_plugin_msinsight.model.errors import FormatError, InsightError, NotFoundError, Problem
from tb_plugin_msinsight.model.records import Histogram, Image, Kind, Record, Tensor, Text
from tb_plugin_msinsight.model.series import RestartMarker, Series, Timeline

__all__ = [
    "FormatError",
    "Histogram",
    "Image",
    "InsightError",
    "Kind",
    "NotFoundError",
    "Problem",
    "Record",
    "RestartMarker",
    "Series",
    "Tensor",
    "Text",
    "Timeline",
]
