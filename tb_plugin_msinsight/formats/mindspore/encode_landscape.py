"""A loss landscape as the record that MindSpore's SummaryLandscape writes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.mindspore.encode import landscape_value, tensor_message
from tb_plugin_msinsight.formats.scalarwire import length_delimited, summary_event, varint
from tb_plugin_msinsight.model.landscape import Landscape


def landscape_event(tag: str, landscape: Landscape, wall_time: float, step: int = 0) -> bytes:
    """For a `_MS` summary file. MindSpore's tags are `landscape_[first, last]`, at step 0."""
    fields = {1: _points(landscape.x, landscape.y, landscape.loss)}
    if len(landscape.path):
        intervals = b"".join(b"\x08" + varint(each) for each in landscape.intervals)
        fields[2] = intervals + length_delimited(2, _points(*landscape.path.T))
    fields[3] = (
        length_delimited(1, landscape.decomposition.encode())
        + length_delimited(2, landscape.unit.encode())
        + b"\x18"
        + varint(landscape.steps_per_epoch)
    )
    if landscape.end_point is not None:
        fields[4] = _points(*np.array(landscape.end_point, np.float64).reshape(3, 1))
    return summary_event(step, wall_time, [landscape_value(tag, _message(fields))])


def _points(*axes: NDArray[Any]) -> bytes:
    return _message(dict(enumerate(map(tensor_message, axes), 1)))


def _message(fields: dict[int, bytes]) -> bytes:
    return b"".join(length_delimited(number, content) for number, content in fields.items())
