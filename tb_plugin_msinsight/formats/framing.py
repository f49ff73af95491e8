"""The record framing that MindSpore and TensorBoard logs share, one record at a time.

A record is its payload's length (8 bytes), that length's checksum (4), the payload and the
payload's checksum (4). Checksums are masked CRC32C; everything is little-endian.
"""

import struct
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from google_crc32c import value as crc32c

HEADER_SIZE = 12
OVERHEAD = 16
MASK_DELTA = 0xA282EAD8
MAX_PAYLOAD = 2**31 - 1
"""Protobuf's limit on a message: no writer can produce a longer payload."""

_HEADER = struct.Struct("<QI")
_pack_checksum = struct.Struct("<I").pack


def checksum(data: bytes) -> int:
    crc: int = crc32c(data)
    return ((crc >> 15 | crc << 17) + MASK_DELTA) & 0xFFFFFFFF


@lru_cache(maxsize=1024)
def header(length: int) -> bytes:
    return _HEADER.pack(length, checksum(length.to_bytes(8, "little")))


def frame(payload: bytes) -> bytes:
    return header(len(payload)) + payload + _pack_checksum(checksum(payload))


def frame_all(payloads: Sequence[bytes]) -> list[bytes]:
    """`frame` for each, in a third of the time."""
    crcs = np.fromiter(map(crc32c, payloads), "<u4", len(payloads))
    checksums = ((crcs >> 15 | crcs << 17) + np.uint32(MASK_DELTA)).astype("<u4").view("V4")
    headers = map(header, map(len, payloads))
    return list(map(b"".join, zip(headers, payloads, checksums.tolist(), strict=True)))


def payload_length(data: bytes, position: int = 0) -> int | None:
    """The length that the header at `position` states, or None if no intact header is there."""
    if position + HEADER_SIZE > len(data):
        return None
    length: int
    length, stored = _HEADER.unpack_from(data, position)
    intact = length <= MAX_PAYLOAD and stored == checksum(data[position : position + 8])
    return length if intact else None


def unframe(record: bytes) -> bytes | None:
    """The payload of exactly one record, or None if the record is not intact."""
    if payload_length(record) != len(record) - OVERHEAD:
        return None
    payload = record[HEADER_SIZE:-4]
    return payload if checksum(payload) == int.from_bytes(record[-4:], "little") else None
