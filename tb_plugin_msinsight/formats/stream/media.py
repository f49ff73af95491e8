"""Indexes the records that hold one histogram or picture in its usual form, all at once."""

from collections.abc import Mapping
from itertools import repeat
from typing import NamedTuple

import numpy as np

from tb_plugin_msinsight.formats.framing import HEADER_SIZE
from tb_plugin_msinsight.formats.logformat import MediaForm
from tb_plugin_msinsight.formats.protoschema import decode_text
from tb_plugin_msinsight.formats.stream.frames import Frames
from tb_plugin_msinsight.formats.wirecolumns import Cursors, Positions
from tb_plugin_msinsight.model import Kind

_WALL_TIME, _STEP, _SUMMARY, _VALUE, _TAG = 1, 2, 5, 1, 1
_MIN_RECORDS = 48
"""Fewer are quicker to index one by one."""
_MAX_TAG_BYTES = 512
"""Well within the indexer's limit, however the bytes are decoded."""


class Location(NamedTuple):
    """Where to find an entry that is not a scalar."""

    step: int
    wall_time: float
    offset: int
    position: int
    part: int


Media = dict[int, tuple[tuple[Kind, str], Location]]
"""By record, the kind, tag and place of what it holds."""


def locate_media(frames: Frames, records: Positions, forms: Mapping[int, MediaForm]) -> Media:
    """The records that it can index; which those are never affects a result."""
    if len(records) < _MIN_RECORDS or not forms:
        return {}
    starts, data = frames.starts.take(records), frames.data
    payloads = starts + HEADER_SIZE
    events = Cursors(data, payloads, payloads + frames.lengths.take(records))
    wall_times, steps = events.double(_WALL_TIME), events.number(_STEP)
    events.enter(_SUMMARY)
    events.enter(_VALUE)
    tag_sizes = events.skip(_TAG)
    events.require((tag_sizes > 0) & (tag_sizes <= _MAX_TAG_BYTES))
    columns = records, events.places - tag_sizes, events.places, steps, wall_times

    found: Media = {}
    for field, (kind, walk) in forms.items():
        which, contents = events.fork(field)
        if not len(which):
            continue
        walk(contents)
        which = which[contents.finished()]
        numbers, tag_starts, tag_ends, *stamps = (each.take(which).tolist() for each in columns)
        tags = [data[start:end] for start, end in zip(tag_starts, tag_ends, strict=True)]
        keys = {tag: (kind, decode_text(tag)) for tag in set(tags)}
        offsets = (starts.take(which).astype(np.int64) + frames.offset).tolist()
        locations = map(Location._make, zip(*stamps, offsets, repeat(0), repeat(0)))
        located = zip(map(keys.__getitem__, tags), locations, strict=True)
        found.update(zip(numbers, located, strict=True))
    return found
