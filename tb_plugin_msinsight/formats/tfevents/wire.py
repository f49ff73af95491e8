"""What a training writes often, spelled out by hand: protobuf may be the pure-Python one."""

import struct
from dataclasses import dataclass, field

from tb_plugin_msinsight.formats.scalarwire import ScalarEncoder, length_delimited, varint

SCALARS = ScalarEncoder(2)
"""Of `simple_value`."""

_pack_double = struct.Struct("<Bd").pack
_pack_statistics = struct.Struct("<" + "Bd" * 5).pack
_FIRST_NONFINITE_FIELD = 1001
_SCALARS_PLUGIN = length_delimited(9, length_delimited(1, length_delimited(1, b"scalars")))


@dataclass(eq=False)
class Histo:
    """TensorBoard's HistogramProto, which describes the finite values, and counts of the others."""

    min: float = 0.0
    max: float = 0.0
    num: float = 0.0
    sum: float = 0.0
    sum_squares: float = 0.0
    bucket_limit: list[float] = field(default_factory=list)
    bucket: list[float] = field(default_factory=list)
    nan_count: int = 0
    pos_inf_count: int = 0
    neg_inf_count: int = 0


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def event(step: int, wall_time: float, number: int, content: bytes) -> bytes:
    """An event whose field of this number holds `content`."""
    stamp = _pack_double(0x09, wall_time) + (b"\x10" + varint(step % 2**64) if step else b"")
    return stamp + length_delimited(number, content)


def summary(*values: bytes) -> bytes:
    return b"".join([length_delimited(1, value) for value in values])


def histogram_value(tag: str, histo: Histo) -> bytes:
    parts = [
        _pack_statistics(
            0x09, histo.min, 0x11, histo.max, 0x19, histo.num, 0x21, histo.sum,
            0x29, histo.sum_squares,
        ),
        length_delimited(6, _doubles(histo.bucket_limit)),
        length_delimited(7, _doubles(histo.bucket)),
    ]  # fmt: skip
    nonfinite = (histo.nan_count, histo.pos_inf_count, histo.neg_inf_count)
    for number, count in enumerate(nonfinite, _FIRST_NONFINITE_FIELD):
        if count:
            parts.append(varint(number << 3) + varint(count))
    return length_delimited(1, utf8(tag)) + length_delimited(5, b"".join(parts))


def tensor_scalar_value(tag: str, number: float, double: bool) -> bytes:
    """TensorFlow 2's form of a scalar."""
    if double:
        tensor = b"\x08\x02" + length_delimited(6, _doubles([number]))
    else:
        tensor = b"\x08\x01" + length_delimited(5, SCALARS.value("", number)[-4:])
    return length_delimited(1, utf8(tag)) + length_delimited(8, tensor) + _SCALARS_PLUGIN


def _doubles(numbers: list[float]) -> bytes:
    return struct.pack(f"<{len(numbers)}d", *numbers)
