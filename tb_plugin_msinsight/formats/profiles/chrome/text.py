"""A trace file's text, as UTF-8 in pieces, whether or not it is compressed or whole."""

import codecs
import itertools
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from tb_plugin_msinsight.formats.charsets import UTF16_MARKS
from tb_plugin_msinsight.model.errors import FormatError
from tb_plugin_msinsight.model.phrases import say

MAX_EXPANSION = 200
"""Real traces shrink about 30 times."""
_EXPANSION_ALLOWANCE = 16 << 20
_GZIP = b"\x1f\x8b"


def text_pieces(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Ends early, and silently, where compressed data breaks off: the JSON then shows it."""
    pieces: Iterator[bytes] = iter(lambda: file.read(size), b"")
    start, pieces = _peek(pieces)
    if start.startswith(_GZIP):
        start, pieces = _peek(_inflated(pieces, size))
    if start.startswith(UTF16_MARKS):
        pieces = (text.encode() for text in codecs.iterdecode(pieces, "utf-16", "replace"))
    # A crash can leave zeros where the end of the file was to be.
    yield next(pieces, b"").removeprefix(codecs.BOM_UTF8).rstrip(b"\0")
    yield from (piece.rstrip(b"\0") for piece in pieces)


def _peek(pieces: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    start = b""
    for piece in pieces:
        start += piece
        if len(start) >= len(codecs.BOM_UTF8):
            break
    return start, itertools.chain([start], pieces)


def _inflated(pieces: Iterator[bytes], size: int) -> Iterator[bytes]:
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    taken = given = 0
    for piece in pieces:
        taken += len(piece)
        rest = piece
        while True:
            try:
                text = inflater.decompress(rest, size)
            except zlib.error:
                return
            rest = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            if inflater.eof:
                inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
            given += len(text)
            if given > max(_EXPANSION_ALLOWANCE, MAX_EXPANSION * (taken - len(rest))):
                raise FormatError(
                    say(
                        "it expands to over {limit} times its size, which is the limit; if it "
                        "really is a trace, unpack it with gunzip",
                        limit=MAX_EXPANSION,
                    )
                )
            yield text
            if not rest and len(text) < size:
                break
