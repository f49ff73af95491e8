"""Decodes records that hold only scalars, thousands at a time.

Such records differ from earlier ones only in their time, step and values. The rest of a
record's bytes are its *template*. The format's own indexer says once what a template means;
every record that equals it byte for byte is then read by slicing columns out of a matrix.
Any other record is left to the indexer.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise

import numpy as np

from tb_plugin_msinsight.formats.framing import HEADER_SIZE
from tb_plugin_msinsight.formats.logformat import FieldPath, Indexer
from tb_plugin_msinsight.formats.stream.frames import Frames
from tb_plugin_msinsight.formats.stream.layout import find_layout
from tb_plugin_msinsight.formats.stream.templates import Block, Teacher, Templates, lead
from tb_plugin_msinsight.formats.wirecolumns import Positions, at_every_byte
from tb_plugin_msinsight.formats.wirecolumns import Words as Words

_MIN_GROUP = 12
"""Fewer records of one length are quicker to decode one by one."""
_LONG = 2048
"""A record of this length is either a picture or the like, or so many scalars that it pays."""
_MIN_LONG_GROUP = 2
_MAX_BYTES_PER_VALUE = 512
_MAX_MISSES = 4
"""How many layouts of one length may fail to pay before the rest are left to the indexer."""
_MAX_LAYOUTS = 32
"""How many layouts of one length are remembered."""
_MAX_TEMPLATE_BYTES = 16 << 20
"""Once the layouts that were learnt are this long together, no more long ones are."""


class BulkDecoder:
    """Serves one file, and keeps the templates that it has learnt there."""

    def __init__(
        self,
        scalar_fields: Mapping[FieldPath, tuple[str, ...]],
        indexer: Indexer,
        tag_id: Callable[[str], int],
    ) -> None:
        self._scalar_fields = scalar_fields
        self._teacher = Teacher(indexer, tag_id, {})
        self._layouts: dict[int, tuple[Templates, ...]] = {}
        self._barren: set[int] = set()
        """Lengths of long records that proved to hold few scalars."""
        self._template_bytes = 0

    def decode(
        self, frames: Frames, among: Positions | None = None, *, learn: bool = True
    ) -> Iterator[Block]:
        """Yields the records that it can decode; which those are never affects a result.

        Any number of threads may decode beside the one that learns.
        """
        lengths = frames.lengths if among is None else frames.lengths.take(among)
        if not self._scalar_fields or len(lengths) < _MIN_LONG_GROUP:
            return
        for length, group in _by_length(lengths):
            if length not in self._barren:
                records = group if among is None else among.take(group)
                yield from self._decode_group(frames, records, length, learn)

    def _decode_group(
        self, frames: Frames, records: Positions, length: int, learn: bool
    ) -> Iterator[Block]:
        least = _MIN_GROUP if length < _LONG else _MIN_LONG_GROUP
        everywhere = at_every_byte(frames.data, f"V{lead(length) + length}")
        misses = 0
        while len(records) >= least and misses < _MAX_MISSES:
            templates = self._templates_of(frames.payload(records.item(0)), learn)
            if templates is None:
                return
            rows = everywhere[frames.starts.take(records) + (HEADER_SIZE - lead(length))]
            block, others = templates.decode(
                rows.view("<u8").reshape(len(rows), -1), records, learn
            )
            if block is not None:
                yield block
            misses += len(records) - len(others) < least
            records = records.take(others)

    def _templates_of(self, payload: bytes, learn: bool) -> Templates | None:
        length = len(payload)
        known = self._layouts.get(length, ())
        for templates in known:
            if templates.layout.fits(payload):
                return templates
        if not learn or (length >= _LONG and self._template_bytes > _MAX_TEMPLATE_BYTES):
            return None
        layout = find_layout(payload, self._scalar_fields)
        if layout is None:
            return None
        if length >= _LONG and length > len(layout.holes) * _MAX_BYTES_PER_VALUE:
            if not known:
                self._barren.add(length)
            return None
        self._template_bytes += length
        self._layouts[length] = (Templates(layout, self._teacher), *known[: _MAX_LAYOUTS - 1])
        return self._layouts[length][0]


def _by_length(lengths: Positions) -> Iterator[tuple[int, Positions]]:
    """The groups that are large enough."""
    # NumPy sorts the narrowest integers by radix, in linear time.
    narrow = lengths.astype(np.min_scalar_type(lengths.max()))
    order = narrow.argsort(kind="stable")
    ordered = narrow.take(order)
    edges = [0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist(), len(order)]
    for start, stop in pairwise(edges):
        length = ordered.item(start)
        if length and stop - start >= (_MIN_GROUP if length < _LONG else _MIN_LONG_GROUP):
            yield length, order[start:stop]
