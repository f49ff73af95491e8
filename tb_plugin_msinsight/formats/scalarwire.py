"""Scalar events, spelled out by hand.

Importing MindSpore can leave a process with pure-Python protobuf, which needs a hundred times
as long. MindSpore's and TensorBoard's events differ here in one field number only.
"""

import math
import struct
from collections.abc import Iterable

_pack_float = struct.Struct("<f").pack
_pack_time = struct.Struct("<Bd").pack
_pack_2, _pack_3, _pack_4 = (struct.Struct(f"{count}B").pack for count in (2, 3, 4))
_ONE_BYTE = [bytes([number]) for number in range(0x80)]
_TIME_KEY = 0x09
_MAX_KNOWN_TAGS = 50_000


def varint(number: int) -> bytes:
    """Of a number from 0 to 2**64 - 1."""
    if number < 0x80:
        return _ONE_BYTE[number]
    digits = []
    while number > 0x7F:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    digits.append(number)
    return bytes(digits)


def read_varint(data: bytes, start: int, stop: int) -> tuple[int, int]:
    """The number at `start`, and where it ends. ValueError if that is not by `stop`."""
    value = shift = 0
    while start < stop and shift < 70:
        byte = data[start]
        start += 1
        if byte < 0x80:
            return value | byte << shift, start
        value |= (byte & 0x7F) << shift
        shift += 7
    raise ValueError("a varint does not end")


def length_delimited(field: int, body: bytes) -> bytes:
    return varint(field << 3 | 2) + varint(len(body)) + body


def summary_event(step: int, wall_time: float, values: Iterable[bytes]) -> bytes:
    """An event whose summary holds these serialised Values."""
    summary = b"".join([length_delimited(1, value) for value in values])
    return _pack_time(_TIME_KEY, wall_time) + _step_field(step) + length_delimited(5, summary)


class ScalarEncoder:
    """Encodes scalars for the format whose Value keeps its float in this field."""

    def __init__(self, field: int) -> None:
        self._key = varint(field << 3 | 5)
        self._heads: dict[str, bytes] = {}

    def value(self, tag: str, value: float) -> bytes:
        """One serialised Value, for `summary_event`."""
        name = length_delimited(1, tag.encode("utf-8", "backslashreplace"))
        return name + self._key + _float32(value)

    def event(self, tag: str, step: int, wall_time: float, value: float) -> bytes:
        """An event with one scalar."""
        try:
            head, number = self._heads[tag], _pack_float(value)
        except (KeyError, OverflowError):
            head, number = self._head(tag), _float32(value)
        return b"".join((_pack_time(_TIME_KEY, wall_time), _step_field(step), head, number))

    def _head(self, tag: str) -> bytes:
        """All of a one-scalar summary but the number."""
        if len(self._heads) >= _MAX_KNOWN_TAGS:
            self._heads.clear()
        head = length_delimited(5, length_delimited(1, self.value(tag, 0.0)))[:-4]
        self._heads[tag] = head
        return head


def _step_field(step: int) -> bytes:
    if 0 <= step < 0x80:
        return _pack_2(0x10, step)
    if 0 < step < 0x4000:
        return _pack_3(0x10, step & 0x7F | 0x80, step >> 7)
    if 0 < step < 0x20_0000:
        return _pack_4(0x10, step & 0x7F | 0x80, step >> 7 & 0x7F | 0x80, step >> 14)
    return b"\x10" + varint(step & 0xFFFF_FFFF_FFFF_FFFF)


def _float32(value: float) -> bytes:
    try:
        return _pack_float(value)
    except OverflowError:
        return _pack_float(math.copysign(math.inf, value))
