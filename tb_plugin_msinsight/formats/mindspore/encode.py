"""MindSpore's summary events as bytes, spelled out by hand since protobuf may be pure Python.

The `*_value` functions give serialised Values, for `scalarwire.summary_event`.
"""

import math
import struct
from operator import sub
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.mindspore.messages import GRAPH_MODEL
from tb_plugin_msinsight.formats.mindspore.tensors import TYPE_NAMES
from tb_plugin_msinsight.formats.scalarwire import ScalarEncoder, length_delimited, varint
from tb_plugin_msinsight.model import FormatError

SCALARS = ScalarEncoder(3)

_TYPE_NUMBERS = {name: number for number, name in TYPE_NAMES.items()}
_SORTED_AT_ONCE = 1 << 16
_ORDINALS = np.arange(91.0)
_ALL_FINITE = b"\x10\0\x18\0\x20\0"
"""The counts of NaN and of both infinities."""
_pack_bucket = struct.Struct("<3BdBdB").pack
_pack_double = struct.Struct("<Bd").pack


def timed_event(wall_time: float, field: int, content: bytes) -> bytes:
    """A summary or lineage event that belongs to no step."""
    return _double(1, wall_time) + length_delimited(field, content)


def version_event(wall_time: float) -> bytes:
    return timed_event(wall_time, 3, b"MindSpore.Event:1")


def graph_event(graph: bytes, wall_time: float) -> bytes:
    return timed_event(wall_time, 4, graph)


def graph_in(model: bytes) -> bytes:
    """The Graph of a serialised Model. A Graph itself, which begins otherwise, is passed on."""
    if model[:1] in (b"\x0a", b"\x12"):
        GRAPH_MODEL.parse("ModelProto", model)
        return model
    graph: bytes = GRAPH_MODEL.parse("ModelProto", model).graph
    if not graph:
        raise FormatError("the model holds no graph")
    return graph


def image_value(tag: str, height: int, width: int, png: bytes) -> bytes:
    size = _integer(1, height) + _integer(2, width) + _integer(3, 3)
    return _value(tag, 4, size + length_delimited(4, png))


def landscape_value(tag: str, landscape: bytes) -> bytes:
    return _value(tag, 10, landscape)


def tensor_value(tag: str, array: NDArray[Any]) -> bytes:
    return _value(tag, 8, tensor_message(array))


def tensor_message(array: NDArray[Any]) -> bytes:
    """The format keeps every type as float32, and only names the original."""
    with np.errstate(over="ignore"):
        numbers = array.astype("<f4", copy=False).tobytes()
    shape = b"".join([_integer(1, size) for size in array.shape])
    data_type = _integer(2, _TYPE_NUMBERS.get(array.dtype.name, _TYPE_NUMBERS["float64"]))
    return shape + data_type + length_delimited(3, numbers)


def histogram_value(tag: str, array: NDArray[Any]) -> bytes:
    """With MindSpore's buckets, except that those of integers do not shrink to no width."""
    values = array.ravel()
    with np.errstate(over="ignore", invalid="ignore"):
        if values.dtype.char not in "efd":
            values = values.astype(np.float64)
        unusual = _ALL_FINITE
        if not math.isfinite(total := float(np.add.reduce(values, dtype=np.float64))):
            kinds = enumerate((np.isnan(values), values == np.inf, values == -np.inf), 2)
            unusual = b"".join(_integer(field, int(kind.sum())) for field, kind in kinds)
            values = values[np.isfinite(values)]
            total = float(values.sum(dtype=np.float64))
        spread = _spread(values) + _double(7, total) if values.size else b""
    return _value(tag, 9, spread + unusual + _integer(8, array.size))


def _spread(finite: NDArray[Any]) -> bytes:
    """The buckets, the maximum and the minimum.

    Between two steps of a training the caches are cold, so each call of NumPy counts.
    """
    pieces = [finite[at : at + _SORTED_AT_ONCE] for at in range(0, finite.size, _SORTED_AT_ONCE)]
    first = pieces[0].copy()
    first.sort()
    if len(pieces) == 1:
        low, high = first.item(0), first.item(-1)
    else:
        low, high = float(finite.min()), float(finite.max())
    edges = _edges(low, high, finite.size).astype(finite.dtype)
    below = first.searchsorted(edges)
    for piece in pieces[1:]:
        below += np.sort(piece).searchsorted(edges)
    inner = below.tolist()[1:-1]
    counts = map(sub, [*inner, finite.size], [0, *inner])
    lefts, widths = edges.tolist(), (edges[1:] - edges[:-1]).tolist()
    buckets = [
        _pack_bucket(0x0A, 19 + len(count), 0x09, left, 0x11, width, 0x18) + count
        for left, width, count in zip(lefts, widths, map(varint, counts), strict=False)
    ]
    return b"".join(buckets) + _double(5, high) + _double(6, low)


def _edges(low: float, high: float, size: int) -> NDArray[np.float64]:
    count = 2 if size <= 5 else 3 if size <= 10 else 90 if size > 880 else size // 10 + 1
    if low == high:
        low, high = low - 0.5, high + 0.5
    if math.isinf(high - low):
        return _edges(low / 2, high / 2, size) * 2
    edges = _ORDINALS[: count + 1] * ((high - low) / count) + low
    edges[-1] = high
    return edges if edges.item(-2) <= high else np.minimum(edges, high)


def _value(tag: str, field: int, content: bytes) -> bytes:
    name = tag.encode("utf-8", "backslashreplace")
    return length_delimited(1, name) + length_delimited(field, content)


def _integer(field: int, number: int) -> bytes:
    return varint(field << 3) + varint(number)


def _double(field: int, number: float) -> bytes:
    return _pack_double(field << 3 | 1, number)
