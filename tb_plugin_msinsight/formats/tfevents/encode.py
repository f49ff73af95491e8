"""Events and their values, in the forms that most tools read. Framing is the caller's."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tb_plugin_msinsight.formats.arrays import Array
from tb_plugin_msinsight.formats.protoschema import Message
from tb_plugin_msinsight.formats.scalarwire import summary_event
from tb_plugin_msinsight.formats.tfevents import wire
from tb_plugin_msinsight.formats.tfevents.graphs import Node, encode_graph
from tb_plugin_msinsight.formats.tfevents.messages import CONTENTS, EVENTS, SESSION_START
from tb_plugin_msinsight.formats.tfevents.tensors import TYPE_CODES
from tb_plugin_msinsight.formats.tfevents.wire import utf8
from tb_plugin_msinsight.model import Histogram, Image, Record, Tensor, Text

ChartLayout = Mapping[str, Mapping[str, tuple[str, Sequence[str]]]]
"""Category, chart title, then `"Multiline"` or `"Margin"` and the chart's tags."""


def version_event(wall_time: float) -> bytes:
    """A file's first event."""
    return wire.event(0, wall_time, 3, b"brain.Event:2")


def restart_event(step: int, wall_time: float) -> bytes:
    """Says that what was recorded before, from `step` on, is replaced."""
    return wire.event(step, wall_time, 7, bytes((0x08, SESSION_START)))


def graph_def_event(graph_def: bytes, wall_time: float) -> bytes:
    return wire.event(0, wall_time, 4, graph_def)


def graph_event(nodes: Iterable[Node], wall_time: float) -> bytes:
    return graph_def_event(encode_graph(nodes), wall_time)


def scalar_event(tag: str, step: int, wall_time: float, value: float) -> bytes:
    """A float32 `simple_value`: TensorBoard's default loader skips scalars of other types."""
    return wire.SCALARS.event(tag, int(step), float(wall_time), float(value))


def record_event(tag: str, record: Record) -> bytes:
    """A histogram, image, tensor or text. Types that NumPy lacks are written as widened."""
    if isinstance(record, Histogram):
        value = wire.histogram_value(tag, _histo_of(record))
    elif isinstance(record, Image):
        value = image_value(tag, record.encoded, record.height, record.width)
    elif isinstance(record, Tensor):
        value = tensor_value(tag, record.array)
    elif isinstance(record, Text):
        value = tensor_value(tag, np.array(record.text, object), b"text")
    else:
        raise TypeError(f"{type(record).__name__} has no form in an event file")
    return summary_event(int(record.step), float(record.wall_time), [value])


def image_value(
    tag: str, encoded: bytes, height: int, width: int, channels: int | None = None
) -> bytes:
    image = EVENTS["Image"](
        height=height, width=width, colorspace=channels, encoded_image_string=encoded
    )
    return _serialize(EVENTS["Value"](tag=utf8(tag), image=image))


def audio_value(tag: str, wav: bytes, sample_rate: int, frames: int, channels: int) -> bytes:
    audio = CONTENTS["Audio"](
        sample_rate=sample_rate,
        num_channels=channels,
        length_frames=frames,
        encoded_audio_string=wav,
        content_type="audio/wav",
    )
    return _serialize(EVENTS["Value"](tag=utf8(tag), audio=_serialize(audio)))


def tensor_value(tag: str, array: Array, plugin: bytes = b"tensor", content: bytes = b"") -> bytes:
    value = plugin_value(tag, plugin, content)
    tensor = value.tensor
    tensor.tensor_shape.SetInParent()
    for size in array.shape:
        tensor.tensor_shape.dim.add(size=size)
    if array.dtype.kind in "OU":
        tensor.dtype = TYPE_CODES["string"]
        tensor.string_val.extend(
            text if isinstance(text, bytes) else utf8(text) for text in array.flat
        )
    else:
        tensor.dtype = TYPE_CODES[array.dtype.name]
        tensor.tensor_content = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return _serialize(value)


def pr_curve_value(tag: str, rows: Array) -> bytes:
    """Rows of true and false positives, true and false negatives, precision and recall."""
    content = _serialize(CONTENTS["PrCurvePluginData"](num_thresholds=rows.shape[1]))
    return tensor_value(tag, rows.astype(np.float32), b"pr_curves", content)


def chart_layout_value(layout: ChartLayout) -> bytes:
    """For the Custom Scalars tab."""
    message = CONTENTS["Layout"]()
    for heading, charts in layout.items():
        category = message.category.add(title=utf8(heading))
        for title, (kind, tags) in charts.items():
            chart = category.chart.add(title=utf8(title))
            if kind == "Margin":
                value, lower, upper = map(utf8, tags)
                chart.margin.series.add(value=value, lower=lower, upper=upper)
            else:
                chart.multiline.tag.extend(map(utf8, tags))
    content = np.array(_serialize(message), object)
    return tensor_value("custom_scalars__config__", content, b"custom_scalars")


def plugin_value(tag: str, plugin: bytes, content: bytes) -> Message:
    """A Value that is addressed to one of TensorBoard's plugins."""
    data = EVENTS["PluginData"](plugin_name=plugin, content=content or None)
    return EVENTS["Value"](tag=utf8(tag), metadata=EVENTS["SummaryMetadata"](plugin_data=data))


def _serialize(message: Message) -> bytes:
    return bytes(message.SerializeToString())


def _histo_of(record: Histogram) -> wire.Histo:
    """Only right edges are stored, so each left edge that is not one ends an empty bucket."""
    nonfinite = record.nan_count, record.pos_inf_count, record.neg_inf_count
    histo = wire.Histo(record.min, record.max, record.count - sum(nonfinite))
    histo.nan_count, histo.pos_inf_count, histo.neg_inf_count = nonfinite
    histo.sum = math.nan if record.sum is None else record.sum
    reached = record.min
    for left, right, count in np.column_stack((record.lefts, record.rights, record.counts)):
        if left > reached:
            histo.bucket_limit.append(left)
            histo.bucket.append(0)
        reached = max(reached, right)
        histo.bucket_limit.append(reached)
        histo.bucket.append(count)
    return histo
