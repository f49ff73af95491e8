"""What MindSpore's and TensorBoard's events share: a summary that is a list of tagged values."""

from collections.abc import Callable, Mapping

from tb_plugin_msinsight.formats.logformat import Entry, Event
from tb_plugin_msinsight.formats.protoschema import Message, decode_text
from tb_plugin_msinsight.model import FormatError, Kind, Record
from tb_plugin_msinsight.model.phrases import say

MAX_TAG_LENGTH = 4096
MAX_ENTRIES = 100_000
"""Of one record. Each can be stored in two bytes, and takes a hundred to list."""

Lister = Callable[[Message, str, int], list[Entry]]
"""The entries of a value, given its tag and position, or FormatError."""

Loader = Callable[[Message, Message, int], Record]
"""Decodes a part of a value, given the event, the value and the part, or raises FormatError."""


def index_summary(event: Message, list_entries: Lister) -> Event:
    """A malformed value becomes a fault and does not cost its neighbours."""
    values = event.summary.value
    check_entries(len(values))
    entries: list[Entry] = []
    faults: list[str] = []
    for position, value in enumerate(values[:]):  # Iterating over a list is quicker.
        tag = decode_text(value.tag)
        try:
            listed = list_entries(value, tag, position)
            if listed:
                _check_tag(listed[0].tag)
            entries += listed
        except FormatError as error:
            faults.append(
                say(
                    "{tag!r} at step {step} was left out: {error}",
                    tag=tag[:200],
                    step=event.step,
                    error=str(error),
                )
            )
        check_entries(len(entries))
    return Event(event.wall_time, event.step, entries, False, tuple(faults))


def check_entries(count: int) -> None:
    if count > MAX_ENTRIES:
        raise FormatError(
            say("a record holds more than {limit:,} values or images", limit=MAX_ENTRIES)
        )


def _check_tag(tag: str) -> None:
    if len(tag) > MAX_TAG_LENGTH:
        raise FormatError(say("its tag is longer than {limit:,} characters", limit=MAX_TAG_LENGTH))


def load_value(
    event: Message, loaders: Mapping[Kind, Loader], kind: Kind, position: int, part: int
) -> Record:
    values = event.summary.value
    if kind not in loaders or not 0 <= position < len(values):
        raise FormatError(
            say(
                "the record has no {kind} to decode at position {position}",
                kind=kind.value,
                position=position,
            )
        )
    return loaders[kind](event, values[position], part)


def field_of(value: Message, name: str) -> Message:
    """The value's content, which must be of the named sort."""
    if not value.HasField(name):
        raise FormatError(say("{tag!r} holds no {name}", tag=decode_text(value.tag), name=name))
    return getattr(value, name)
