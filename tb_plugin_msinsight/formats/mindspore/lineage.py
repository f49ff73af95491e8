"""MindSpore's `_lineage` files: hyperparameters, metrics and the dataset pipeline."""

from tb_plugin_msinsight.formats.logformat import Entry, Event, LogFormat
from tb_plugin_msinsight.formats.mindspore.messages import LINEAGE
from tb_plugin_msinsight.formats.mindspore.names import is_lineage
from tb_plugin_msinsight.model import FormatError, Kind, Record


def index_event(payload: bytes) -> Event:
    """The entry's tag names the event's content, such as `train_lineage`."""
    event = LINEAGE.parse("LineageOutline", payload)
    what = event.WhichOneof("what")
    entries = [Entry(Kind.HPARAMS, what)] if what else []
    return Event(event.wall_time, event.step, entries)


def _load(payload: bytes, kind: Kind, position: int, part: int) -> Record:
    raise FormatError(f"a lineage record has no {kind.value} to decode")


FORMAT = LogFormat(
    name="MindSpore lineage",
    claims=is_lineage,
    version_prefix=None,
    new_indexer=lambda: index_event,
    load=_load,
)
