"""Where the changing bytes of a scalar record lie."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tb_plugin_msinsight.formats.logformat import FieldPath
from tb_plugin_msinsight.formats.scalarwire import read_varint
from tb_plugin_msinsight.formats.wirecolumns import BYTES, FIXED32, FIXED64, VARINT

_WALL_TIME, _STEP = (1,), (2,)


class Hole(NamedTuple):
    """The bytes of one value, and the types that they may have."""

    span: range
    dtypes: tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    """Payloads that agree on the bits of `structure` have their fields in the same places."""

    structure: bytes
    """A mask over the payload."""
    skeleton: bytes
    """The payload under that mask."""
    wall_time: range | None
    step: range | None
    holes: tuple[Hole, ...]

    def fits(self, payload: bytes) -> bool:
        return _masked(payload, self.structure) == self.skeleton

    def identity(self) -> bytes:
        """A mask of all but the time, step and values: it covers the structure and the tags."""
        mask = bytearray(b"\xff" * len(self.structure))
        for span in (self.wall_time, self.step, *(hole.span for hole in self.holes)):
            if span:
                mask[span.start : span.stop] = self.structure[span.start : span.stop]
        return bytes(mask)

    def marks(self) -> bytes:
        """Fillings for what `identity` leaves out, which tell the values and their types apart."""
        marks = bytearray(len(self.structure))
        for index, (span, _) in enumerate(self.holes):
            # Only the sign bit tells an unsigned integer from a signed one.
            mark = 0xBF << 8 * len(span) - 8 | index % 0xFFFF + 1
            marks[span.start : span.stop] = mark.to_bytes(len(span), "little")
        for fixed in (self.wall_time, self.step):
            if fixed:
                marks[fixed.start] = 0x55
        return bytes(marks)

    @cached_property
    def body_start(self) -> int:
        """Where the time and the step end, if nothing else comes before; otherwise 0."""
        spans = [span for span in (self.wall_time, self.step) if span]
        end = max((span.stop for span in spans), default=0)
        return end if end == sum(len(span) + 1 for span in spans) else 0


class _Field(NamedTuple):
    path: FieldPath
    wire_type: int
    head: range
    body: range


def find_layout(
    payload: bytes, scalar_fields: Mapping[FieldPath, tuple[str, ...]]
) -> Layout | None:
    """Walks a payload's wire format; None if it is malformed."""
    parents = {path[:depth] for path in scalar_fields for depth in range(1, len(path))}
    try:
        fields = list(_walk(payload, range(len(payload)), (), parents))
    except ValueError:
        return None
    mask = bytearray(len(payload))
    wall_time = step = None
    holes = []
    for path, wire_type, head, body in fields:
        mask[head.start : head.stop] = b"\xff" * len(head)
        if wire_type == VARINT:
            # Of the step, only the bits that give its length are structure.
            mask[body.start : body.stop] = (b"\x80" if path == _STEP else b"\xff") * len(body)
            step = body if path == _STEP else step
        elif path == _WALL_TIME and wire_type == FIXED64:
            wall_time = body
        elif path in scalar_fields:
            dtypes = tuple(d for d in scalar_fields[path] if np.dtype(d).itemsize == len(body))
            if dtypes:
                holes.append(Hole(body, dtypes))
    structure = bytes(mask)
    return Layout(structure, _masked(payload, structure), wall_time, step, tuple(holes))


def _masked(data: bytes, mask: bytes) -> bytes:
    kept = int.from_bytes(data, "little") & int.from_bytes(mask, "little")
    return kept.to_bytes(len(mask), "little")


def _walk(data: bytes, span: range, parent: FieldPath, parents: set[FieldPath]) -> Iterator[_Field]:
    position = span.start
    while position < span.stop:
        key, body = read_varint(data, position, span.stop)
        wire_type = key & 7
        if wire_type == VARINT:
            end = read_varint(data, body, span.stop)[1]
        elif wire_type == BYTES:
            length, body = read_varint(data, body, span.stop)
            end = body + length
        elif wire_type in (FIXED32, FIXED64):
            end = body + (4 if wire_type == FIXED32 else 8)
        else:
            raise ValueError("unknown wire type")
        if end > span.stop:
            raise ValueError("a field overruns its message")
        path = (*parent, key >> 3)
        yield _Field(path, wire_type, range(position, body), range(body, end))
        if wire_type == BYTES and path in parents:
            yield from _walk(data, range(body, end), path, parents)
        position = end
