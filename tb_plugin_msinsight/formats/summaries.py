"""What MindSpore's and TensorBoard's events share: a summary that is a list of tagged values."""

from collections.abc import Callable, Mapping

from tb_plugin_msinsight.formats.logformat import Entry, Event
from tb_plugin_msinsight.formats.protoschema import Message, decode_text
from tb_plugin_msinsight.model import FormatError, Kind, Record

Lister = Callable[[Message, str, int], list[Entry]]
"""The entries of a value, given its tag and position, or FormatError."""

Loader = Callable[[Message, Message, int], Record]
"""Decodes a part of a value, given the event, the value and the part, or raises FormatError."""


def index_summary(event: Message, list_entries: Lister) -> Event:
    """A malformed value becomes a fault and does not cost its neighbours."""
    entries: list[Entry] = []
    faults: tuple[str, ...] = ()
    for position, value in enumerate(event.summary.value):
        tag = decode_text(value.tag)
        try:
            entries += list_entries(value, tag, position)
        except FormatError as error:
            faults += (f"{tag!r} at step {event.step} was left out: {error}",)
    return Event(event.wall_time, event.step, entries, faults=faults)


def load_value(
    event: Message, loaders: Mapping[Kind, Loader], kind: Kind, position: int, part: int
) -> Record:
    values = event.summary.value
    if kind not in loaders or not 0 <= position < len(values):
        raise FormatError(f"the record has no {kind.value} to decode at position {position}")
    return loaders[kind](event, values[position], part)


def field_of(value: Message, name: str) -> Message:
    """The value's content, which must be of the named sort."""
    if not value.HasField(name):
        raise FormatError(f"{decode_text(value.tag)!r} holds no {name}")
    return getattr(value, name)
