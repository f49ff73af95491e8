"""The model as event payloads, in the forms that most tools read. Framing is the caller's."""

import math

import numpy as np

from tb_plugin_msinsight.formats.arrays import Array
from tb_plugin_msinsight.formats.protoschema import Message
from tb_plugin_msinsight.formats.tfevents.messages import EVENTS, SESSION_START
from tb_plugin_msinsight.formats.tfevents.tensors import DATA_TYPES
from tb_plugin_msinsight.model import Histogram, Image, Record, Tensor, Text

_TYPE_CODES = {name: code for code, (name, _) in DATA_TYPES.items()}


def version_event(wall_time: float) -> bytes:
    """A file's first event."""
    return _serialize(EVENTS["Event"](wall_time=wall_time, file_version="brain.Event:2"))


def restart_event(step: int, wall_time: float) -> bytes:
    """Says that what was recorded before, from `step` on, is replaced."""
    event = EVENTS["Event"](wall_time=wall_time, step=step)
    event.session_log.status = SESSION_START
    return _serialize(event)


def scalar_event(tag: str, step: int, wall_time: float, value: float) -> bytes:
    """A float32 `simple_value`: TensorBoard's default loader skips scalars of other types."""
    event, slot = _summary_event(tag, step, wall_time)
    with np.errstate(over="ignore"):
        slot.simple_value = float(np.float32(value))
    return _serialize(event)


def record_event(tag: str, record: Record) -> bytes:
    """A histogram, image, tensor or text. Types that NumPy lacks are written as widened."""
    event, slot = _summary_event(tag, record.step, record.wall_time)
    if isinstance(record, Histogram):
        _set_histogram(slot.histo, record)
    elif isinstance(record, Image):
        slot.image.width = record.width
        slot.image.height = record.height
        slot.image.encoded_image_string = record.encoded
    elif isinstance(record, Tensor):
        _set_tensor(slot, record.array, b"tensor")
    elif isinstance(record, Text):
        _set_tensor(slot, np.array(record.text, object), b"text")
    else:
        raise TypeError(f"{type(record).__name__} has no form in an event file")
    return _serialize(event)


def _summary_event(tag: str, step: int, wall_time: float) -> tuple[Message, Message]:
    event = EVENTS["Event"](wall_time=float(wall_time), step=int(step))
    return event, event.summary.value.add(tag=_utf8(tag))


def _serialize(event: Message) -> bytes:
    return bytes(event.SerializeToString())


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def _set_histogram(histo: Message, record: Histogram) -> None:
    """Only right edges are stored, so each left edge that is not one ends an empty bucket."""
    histo.min, histo.max, histo.num = record.min, record.max, record.count
    histo.sum = math.nan if record.sum is None else record.sum
    reached = record.min
    for left, right, count in np.column_stack((record.lefts, record.rights, record.counts)):
        if left > reached:
            histo.bucket_limit.append(left)
            histo.bucket.append(0)
        reached = max(reached, right)
        histo.bucket_limit.append(reached)
        histo.bucket.append(count)


def _set_tensor(slot: Message, array: Array, plugin: bytes) -> None:
    slot.metadata.plugin_data.plugin_name = plugin
    tensor = slot.tensor
    tensor.tensor_shape.SetInParent()
    for size in array.shape:
        tensor.tensor_shape.dim.add(size=size)
    if array.dtype.kind in "OU":
        tensor.dtype = _TYPE_CODES["string"]
        tensor.string_val.extend(_utf8(text) for text in array.flat)
    else:
        tensor.dtype = _TYPE_CODES[array.dtype.name]
        tensor.tensor_content = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
