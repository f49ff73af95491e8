"""MindSpore's summary files, as SummaryRecord and SummaryCollector write them."""

import math

import numpy as np

from tb_plugin_msinsight.formats.buckets import Buckets
from tb_plugin_msinsight.formats.graphs import GraphId, StoredGraph
from tb_plugin_msinsight.formats.images import image_record
from tb_plugin_msinsight.formats.logformat import Entry, Event, LogFormat
from tb_plugin_msinsight.formats.mindspore.landscape import load_landscape
from tb_plugin_msinsight.formats.mindspore.messages import SUMMARY
from tb_plugin_msinsight.formats.mindspore.names import is_summary
from tb_plugin_msinsight.formats.mindspore.tensors import checked_layout, decode_tensor
from tb_plugin_msinsight.formats.protoschema import Message
from tb_plugin_msinsight.formats.summaries import Loader, field_of, index_summary, load_value
from tb_plugin_msinsight.model import Histogram, Image, Kind, Record, Tensor

_KINDS = {
    "image": Kind.IMAGE,
    "tensor": Kind.TENSOR,
    "histogram": Kind.HISTOGRAM,
    "loss_landscape": Kind.LANDSCAPE,
}


def index_event(payload: bytes) -> Event:
    event = SUMMARY.parse("Event", payload)
    if event.HasField("graph_def"):
        entry = Entry(Kind.GRAPH, GraphId.of(event.graph_def).tag)
        return Event(event.wall_time, event.step, [entry])
    return index_summary(event, _list_entries)


def load_record(payload: bytes, kind: Kind, position: int, part: int) -> Record:
    return load_value(SUMMARY.parse("Event", payload), _LOADERS, kind, position, part)


def find_graph(payload: bytes, position: int) -> StoredGraph:
    return StoredGraph("anf", SUMMARY.parse("Event", payload).graph_def)


def _list_entries(value: Message, tag: str, position: int) -> list[Entry]:
    content = value.WhichOneof("value")
    if content == "scalar_value":
        return [Entry(Kind.SCALAR, tag, position, 0, value.scalar_value)]
    if content == "tensor":
        checked_layout(value.tensor)
    return [Entry(_KINDS[content], tag, position)] if content else []


def _load_image(event: Message, value: Message, part: int) -> Image:
    image = field_of(value, "image")
    stated = image.width, image.height
    return image_record(image.encoded_image, stated, event.step, event.wall_time)


def _load_tensor(event: Message, value: Message, part: int) -> Tensor:
    array, dtype = decode_tensor(field_of(value, "tensor"))
    return Tensor(step=event.step, wall_time=event.wall_time, array=array, dtype=dtype)


def _load_histogram(event: Message, value: Message, part: int) -> Histogram:
    histogram = field_of(value, "histogram")
    buckets = _buckets(histogram)
    lowest, highest = buckets.extent()
    return Histogram(
        step=event.step,
        wall_time=event.wall_time,
        count=histogram.count,
        min=histogram.min if math.isfinite(histogram.min) else lowest,
        max=histogram.max if math.isfinite(histogram.max) else highest,
        sum=histogram.sum,
        lefts=buckets.lefts,
        rights=buckets.rights,
        counts=buckets.counts,
        nan_count=histogram.nan_count,
        pos_inf_count=histogram.pos_inf_count,
        neg_inf_count=histogram.neg_inf_count,
    )


def _buckets(histogram: Message) -> Buckets:
    """Widths are computed in the values' own type, where they round, overflow or wrap.

    A bucket whose width is of no use, or reaches into the next one, ends where that one begins.
    """
    rows = [(bucket.left, bucket.width, bucket.count) for bucket in histogram.buckets]
    lefts, widths, counts = np.array(rows, np.float64).reshape(-1, 3).T
    following = np.append(lefts, histogram.max)[1:]
    with np.errstate(over="ignore", invalid="ignore"):
        rights = lefts + widths
    overlaps = (rights > following) & (following >= lefts)
    overlaps[-1:] = False
    unusable = ~np.isfinite(rights) | (widths < 0)
    return Buckets(lefts, np.where(overlaps | unusable, following, rights), counts).drawable()


_LOADERS: dict[Kind, Loader] = {
    Kind.HISTOGRAM: _load_histogram,
    Kind.IMAGE: _load_image,
    Kind.LANDSCAPE: load_landscape,
    Kind.TENSOR: _load_tensor,
}

FORMAT = LogFormat(
    name="MindSpore summary",
    claims=is_summary,
    version_prefix=b"MindSpore.Event:",
    new_indexer=lambda: index_event,
    load=load_record,
    scalar_fields={(5, 1, 3): ("<f4",)},
    find_graph=find_graph,
)
