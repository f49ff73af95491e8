"""Event files. A value is either of an old, fixed sort or a tensor that a plugin gives meaning."""

from tb_plugin_msinsight.formats.filenames import is_side_file
from tb_plugin_msinsight.formats.graphs import GraphId, StoredGraph
from tb_plugin_msinsight.formats.images import image_record
from tb_plugin_msinsight.formats.logformat import Entry, Event, LogFormat, MediaForm
from tb_plugin_msinsight.formats.protoschema import Message, decode_text
from tb_plugin_msinsight.formats.summaries import (
    Loader,
    check_entries,
    field_of,
    index_summary,
    load_value,
)
from tb_plugin_msinsight.formats.tfevents import histograms, hparams, tensors
from tb_plugin_msinsight.formats.tfevents.messages import EVENTS, SESSION_START
from tb_plugin_msinsight.formats.tfevents.tensors import Layout
from tb_plugin_msinsight.formats.wirecolumns import Cursors
from tb_plugin_msinsight.model import FormatError, Histogram, Image, Kind, Record, Tensor, Text
from tb_plugin_msinsight.model.phrases import say

_KERAS_PLUGIN = b"graph_keras_model"
_GRAPH_PLUGINS = {_KERAS_PLUGIN, b"graph_run_metadata_graph"}
_SKIPPED_PLUGINS = {
    b"audio",
    b"custom_scalars",
    b"graph_run_metadata",
    b"graph_tagged_run_metadata",
    b"projector",
}
_SIZE_STRINGS = 2
"""A tensor of images begins with their width and height."""


class _Indexer:
    """Remembers each tag's plugin, which TensorFlow 1 names only in the tag's first record."""

    def __init__(self) -> None:
        self.memory: dict[str, bytes] = {}

    def __call__(self, payload: bytes) -> Event:
        event = EVENTS.parse("Event", payload)
        what = event.WhichOneof("what")
        if what == "summary":
            return index_summary(event, self._list_entries)
        graph = _graph_of_event(event)
        entries = [Entry(Kind.GRAPH, GraphId.of(graph.content).tag)] if graph else []
        restart = what == "session_log" and event.session_log.status == SESSION_START
        return Event(event.wall_time, event.step, entries, restart)

    def _list_entries(self, value: Message, tag: str, position: int) -> list[Entry]:
        content = value.WhichOneof("value")
        tag = tag or decode_text(value.node_name)
        if content == "simple_value":
            return [Entry(Kind.SCALAR, tag, position, 0, value.simple_value)]
        if content == "histo":
            histograms.check_histo(value.histo)
            return [Entry(Kind.HISTOGRAM, tag, position)]
        if content == "image":
            return [Entry(Kind.IMAGE, tag, position)]

        own_plugin = value.metadata.plugin_data.plugin_name
        # Scalars are mostly decoded in bulk, out of an indexer's sight.
        if own_plugin and own_plugin != b"scalars":
            self.memory[tag] = own_plugin
        plugin = own_plugin or self.memory.get(tag, b"")
        if own_plugin == b"hparams" or (plugin == b"hparams" and content is None):
            return [Entry(Kind.HPARAMS, tag, position)]
        if content != "tensor" or own_plugin in _SKIPPED_PLUGINS:
            return []
        layout = tensors.checked_layout(value.tensor)
        if _is_scalar(layout, own_plugin):
            number = float(tensors.decode_numbers(value.tensor, layout).item())
            return [Entry(Kind.SCALAR, tag, position, 0, number)]
        if plugin in _GRAPH_PLUGINS:
            graph = _graph_of_value(value)
            return (
                [Entry(Kind.GRAPH, GraphId.of(graph.content, tag).tag, position)] if graph else []
            )
        kind, parts = _tensor_contents(value.tensor, layout, plugin)
        return [Entry(kind, tag, position, part) for part in range(parts)]


def _walk_images(images: Cursors) -> None:
    for dimension in (1, 2, 3):
        images.number(dimension)
    images.skip(4)


def _is_scalar(layout: Layout, own_plugin: bytes) -> bool:
    """Decided by the record alone, as the contract of an indexer demands."""
    if own_plugin == b"scalars":
        return layout.is_real and layout.size == 1
    return layout.is_real and not own_plugin and not layout.shape


def _tensor_contents(tensor: Message, layout: Layout, plugin: bytes) -> tuple[Kind, int]:
    """What a tensor that is no scalar holds, and how many of them."""
    if plugin == b"histograms":
        histograms.check_bucket_table(layout)
        return Kind.HISTOGRAM, 1
    if plugin == b"images":
        return Kind.IMAGE, _count_images(tensor, layout)
    if plugin == b"text" and layout.dtype == "string":
        return Kind.TEXT, 1
    if plugin == b"hparams":
        return Kind.HPARAMS, 1
    return Kind.TENSOR, 0 if plugin in _SKIPPED_PLUGINS else 1


def _count_images(tensor: Message, layout: Layout) -> int:
    stored = len(tensor.string_val)
    if layout.dtype != "string" or stored < _SIZE_STRINGS:
        raise FormatError(say("images need a list of strings: width, height, then the pictures"))
    check_entries(stored - _SIZE_STRINGS)
    # Equal pictures at the end may be stored once. Showing them again would add nothing.
    return stored - _SIZE_STRINGS


def load_record(payload: bytes, kind: Kind, position: int, part: int) -> Record:
    return load_value(EVENTS.parse("Event", payload), _LOADERS, kind, position, part)


def find_graph(payload: bytes, position: int) -> StoredGraph | None:
    event = EVENTS.parse("Event", payload)
    values = event.summary.value
    return _graph_of_value(values[position]) if position < len(values) else _graph_of_event(event)


def _graph_of_event(event: Message) -> StoredGraph | None:
    if event.HasField("meta_graph_def"):
        return StoredGraph("graphdef", EVENTS.parse("MetaGraphDef", event.meta_graph_def).graph_def)
    return StoredGraph("graphdef", event.graph_def) if event.HasField("graph_def") else None


def _graph_of_value(value: Message) -> StoredGraph | None:
    """A Keras model's JSON, or the functions that `tf.summary.trace_export` saw run."""
    content = b"".join(value.tensor.string_val[:1])
    if content.startswith(b"{") or value.metadata.plugin_data.plugin_name == _KERAS_PLUGIN:
        return StoredGraph("keras", content)
    traced = EVENTS.parse("RunMetadata", content).function_graphs
    largest = max((each.pre_optimization_graph for each in traced), key=len, default=b"")
    return StoredGraph("graphdef", largest) if largest else None


def _tensor_of(value: Message) -> tuple[Message, Layout]:
    tensor = field_of(value, "tensor")
    return tensor, tensors.checked_layout(tensor)


def _load_histogram(event: Message, value: Message, part: int) -> Histogram:
    if value.HasField("histo"):
        return histograms.decode_histo(value.histo, event.step, event.wall_time)
    return histograms.decode_bucket_table(*_tensor_of(value), event.step, event.wall_time)


def _load_image(event: Message, value: Message, part: int) -> Image:
    if value.HasField("image"):
        encoded = value.image.encoded_image_string
        stated = value.image.width, value.image.height
    else:
        tensor, layout = _tensor_of(value)
        if not 0 <= part < _count_images(tensor, layout):
            raise FormatError(say("the record has no image number {part}", part=part))
        encoded = tensor.string_val[_SIZE_STRINGS + part]
        stated = _pixels(tensor.string_val[0]), _pixels(tensor.string_val[1])
    return image_record(encoded, stated, event.step, event.wall_time)


def _pixels(digits: bytes) -> int:
    return int(digits) if digits.isdigit() and len(digits) < 10 else 0


def _load_tensor(event: Message, value: Message, part: int) -> Tensor:
    tensor, layout = _tensor_of(value)
    array = tensors.decode_array(tensor, layout)
    return Tensor(step=event.step, wall_time=event.wall_time, array=array, dtype=layout.dtype)


def _load_text(event: Message, value: Message, part: int) -> Text:
    """A list of strings becomes lines, and a table becomes lines of tab-separated cells."""
    tensor, layout = _tensor_of(value)
    if layout.dtype != "string":
        raise FormatError(say("text needs strings, not {dtype}", dtype=layout.dtype))
    columns = layout.shape[-1] if len(layout.shape) > 1 and layout.size else 1
    rows = tensors.decode_strings(tensor, layout).reshape(-1, columns).tolist()
    text = "\n".join("\t".join(row) for row in rows)
    return Text(step=event.step, wall_time=event.wall_time, text=text)


_LOADERS: dict[Kind, Loader] = {
    Kind.HISTOGRAM: _load_histogram,
    Kind.IMAGE: _load_image,
    Kind.TENSOR: _load_tensor,
    Kind.TEXT: _load_text,
}

FORMAT = LogFormat(
    name="TensorBoard event",
    claims=lambda name: "tfevents" in name and not is_side_file(name),
    version_prefix=b"brain.Event:",
    new_indexer=_Indexer,
    load=load_record,
    scalar_fields={
        (5, 1, 2): ("<f4",),
        (5, 1, 8, 4): ("<f4", "<f8", "<i4", "<i8", "<f2"),
        (5, 1, 8, 5): ("<f4",),
        (5, 1, 8, 6): ("<f8",),
    },
    find_graph=find_graph,
    add_statement=hparams.add_statement,
    media_forms={
        4: MediaForm(Kind.IMAGE, _walk_images),
        5: MediaForm(Kind.HISTOGRAM, histograms.walk_histos),
    },
)
