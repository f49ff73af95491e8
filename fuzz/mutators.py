"""Changes that keep an input well-formed, and so get past its syntax to what reads the values."""

import random
import re
from collections.abc import Callable

from fuzz import parts
from tests.support.logs import varint

Mutator = Callable[[bytes, random.Random], bytes]

_TOKEN = re.compile(rb'"[^"\n]*"(?!:)|-?\d[\d.]*|\[[^][]*\]|\{[^{}]*\}|(?<=: )[\w.-]+')
_ODD_VALUES = [
    *b"0 -1 1 0.5 1e29 -1e29 1e308 -1e308 1e999 1e-320 NaN Infinity -Infinity null true".split(),
    *rb'[] {} [[]] [null] [1,"a"] {"a":{}} "" "a" "\ud800" "\u0000" "1" "-1" "nan"'.split(),
    *b".inf .nan !!binary !!set !!int !!float !!timestamp &a *a 0x_ 0o9 1:2 2024-13-45".split(),
    *(b"%d" % number for number in (2**31, 2**32, 2**63 - 1, 2**63, -(2**63) - 1, 10**400)),
    *(text.encode() for text in ("²", '"²"', "٣", "①")),
    b"9" * 5000,
    b'"' + b"9" * 5000 + b'"',
    b"[" * 1200 + b"]" * 1200,
    b"",
]
_ODD_NUMBERS = (0, 1, 2, 255, 2**16, 2**24, 2**31 - 1, 2**31, 2**32, 2**62, 2**63, -1, -2)
_WIDTHS = {1: 8, 5: 4}


def text(data: bytes, rng: random.Random) -> bytes:
    """Swaps one value of JSON, YAML or CSV for an odd one, or for another of the same input."""
    tokens = list(_TOKEN.finditer(data, rng.choice([0, rng.randrange(len(data) + 1)])))
    if not tokens:
        return data
    token = rng.choice(tokens)
    value = rng.choice(_ODD_VALUES) if rng.random() < 0.85 else rng.choice(tokens)[0]
    return data[: token.start()] + value + data[token.end() :]


def protobuf(data: bytes, rng: random.Random) -> bytes:
    """Changes one field at any depth, and mends the lengths around it."""
    messages = parts.split(data)
    at = rng.randrange(len(messages))
    messages[at] = _message(messages[at], rng)
    return parts.join(messages)


def _message(data: bytes, rng: random.Random) -> bytes:
    fields = _fields(data)
    if not fields:
        return rng.choice([b"", data * 2, data[:-1], data + b":9" * 3, text(data, rng)])
    at = rng.choices(range(len(fields)), [len(body) + 4 for _, body in fields])[0]
    key, body = fields[at]
    draw = rng.random()
    if draw < 0.06:
        del fields[at]
    elif draw < 0.12:
        fields.append((key, body))
    elif draw < 0.18:
        fields[at] = rng.randrange(1, 24) << 3 | key & 7, body
    elif key & 7 == 2:
        fields[at] = key, _message(body, rng)
    elif key & 7 == 0:
        fields[at] = key, varint(rng.choice([*_ODD_NUMBERS, *range(24)]))
    else:
        fields[at] = key, body[:-2] + rng.choice([b"\xff\x7f", b"\xef\x7f", b"\x80\xff", b"\0\0"])
    return b"".join(varint(k) + (varint(len(b)) if k & 7 == 2 else b"") + b for k, b in fields)


def _fields(data: bytes) -> list[tuple[int, bytes]]:
    """Each field's key and bytes; none, if the data is no message."""
    fields, at = [], 0
    try:
        while at < len(data):
            key, at = _number(data, at)
            if key & 7 == 2:
                size, at = _number(data, at)
            else:
                size = _WIDTHS[key & 7] if key & 7 else _number(data, at)[1] - at
            fields.append((key, data[at : at + size]))
            at += size
    except LookupError:
        return []
    return fields if at == len(data) else []


def _number(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1
