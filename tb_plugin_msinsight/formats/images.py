"""The type and size of an encoded picture, read off its header."""

import struct
from collections.abc import Callable

from tb_plugin_msinsight.model import Image

Size = tuple[int, int]
"""Width and height. Zero means unknown."""

_JPEG_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def image_record(encoded: bytes, stated: Size, step: int, wall_time: float) -> Image:
    """The header outranks the stated size, which some writers leave out or swap."""
    media_type, size = _inspect(encoded)
    width, height = size if min(size) > 0 else stated
    return Image(
        step=step,
        wall_time=wall_time,
        width=max(width, 0),
        height=max(height, 0),
        encoded=encoded,
        media_type=media_type,
    )


def _inspect(encoded: bytes) -> tuple[str, Size]:
    for media_type, signatures, read_size in _TYPES:
        if all(encoded.startswith(magic, offset) for offset, magic in signatures.items()):
            try:
                return media_type, read_size(encoded)
            except struct.error:
                return media_type, (0, 0)
    return "application/octet-stream", (0, 0)


def _png_size(encoded: bytes) -> Size:
    return struct.unpack_from(">II", encoded, 16)


def _gif_size(encoded: bytes) -> Size:
    return struct.unpack_from("<HH", encoded, 6)


def _bmp_size(encoded: bytes) -> Size:
    (header_length,) = struct.unpack_from("<I", encoded, 14)
    width, height = struct.unpack_from("<HH" if header_length == 12 else "<ii", encoded, 18)
    return width, abs(height)  # A negative height means that rows run from the top.


def _jpeg_size(encoded: bytes) -> Size:
    offset = 2
    while True:
        lead, marker, length = struct.unpack_from(">BBH", encoded, offset)
        if lead != 0xFF:
            return 0, 0
        if marker in _JPEG_FRAME_MARKERS:
            height, width = struct.unpack_from(">HH", encoded, offset + 5)
            return width, height
        offset += 1 if marker == 0xFF else 2 + length


def _webp_size(encoded: bytes) -> Size:
    variant = encoded[12:16]
    if variant == b"VP8L":
        (bits,) = struct.unpack_from("<I", encoded, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    if variant == b"VP8X":
        width, height = struct.unpack_from("3s3s", encoded, 24)
        return int.from_bytes(width, "little") + 1, int.from_bytes(height, "little") + 1
    width, height = struct.unpack_from("<HH", encoded, 26)
    return width & 0x3FFF, height & 0x3FFF


_TYPES: list[tuple[str, dict[int, bytes], Callable[[bytes], Size]]] = [
    ("image/png", {0: b"\x89PNG\r\n\x1a\n"}, _png_size),
    ("image/jpeg", {0: b"\xff\xd8\xff"}, _jpeg_size),
    ("image/gif", {0: b"GIF8"}, _gif_size),
    ("image/bmp", {0: b"BM", 6: bytes(4)}, _bmp_size),
    ("image/webp", {0: b"RIFF", 8: b"WEBP"}, _webp_size),
]
