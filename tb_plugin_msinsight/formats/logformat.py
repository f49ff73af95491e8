"""What a format of framed events provides, so that one reader can serve them all."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tb_plugin_msinsight.formats.graphs import StoredGraph
from tb_plugin_msinsight.formats.plainvalues import Statement
from tb_plugin_msinsight.formats.wirecolumns import Cursors
from tb_plugin_msinsight.model import Kind, Record

FieldPath = tuple[int, ...]
"""Protobuf field numbers, from the event inwards."""


class Entry(NamedTuple):
    """One thing that an event holds."""

    kind: Kind
    tag: str
    position: int = 0
    """Which of the event's values it is."""
    part: int = 0
    """Which part of that value, where one value holds several images."""
    value: float = 0.0
    """A scalar's value. Other kinds are decoded later, by `LogFormat.load`."""


class Event(NamedTuple):
    """A record's table of contents."""

    wall_time: float
    step: int
    entries: list[Entry]
    restart: bool = False
    """Whether it is an explicit restart marker for `step`."""
    faults: tuple[str, ...] = ()
    """Why some of its values were left out, such as a tensor shorter than its shape."""


Indexer = Callable[[bytes], Event]
"""Lists a payload's contents, or raises FormatError.

It serves one file and may remember earlier payloads, but whether an entry is a scalar must
follow from its own payload alone: records of scalars are mostly decoded without it. What it
remembers goes in its attribute `memory`, a `dict[str, bytes]`, which the cache keeps.
"""


class MediaForm(NamedTuple):
    """How writers usually lay out one sort of value, so that many can be indexed at once."""

    kind: Kind
    walk: Callable[[Cursors], None]
    """Steps through such values' fields. It must require all that the indexer checks."""


@dataclass(frozen=True)
class LogFormat:
    name: str
    """As users know it, such as `MindSpore summary`."""
    claims: Callable[[str], bool]
    """Whether a file name, in lower case, is one of this format's."""
    version_prefix: bytes | None
    """How the version in a file's first event begins. It outranks the file's name."""
    new_indexer: Callable[[], Indexer]
    load: Callable[[bytes, Kind, int, int], Record]
    """Decodes the entry of a payload with this kind, position and part, or raises FormatError."""
    scalar_fields: Mapping[FieldPath, tuple[str, ...]] = field(default_factory=dict)
    """Where a scalar's own bytes can lie, and the NumPy types that they can have there."""
    find_graph: Callable[[bytes, int], StoredGraph | None] = lambda payload, position: None
    """The graph at this position of a payload, if there is one. Its entry's tag is a `GraphId`."""
    add_statement: Callable[[Statement, bytes, int], None] = lambda said, payload, position: None
    """Adds the hyperparameters at this position of a payload, or raises FormatError."""
    media_forms: Mapping[int, MediaForm] = field(default_factory=dict)
    """By the field of a summary's value that holds them."""
