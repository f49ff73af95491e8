"""NumPy's basic indexing, read from text. The text is parsed, never evaluated."""

import re

from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.phrases import say

Index = tuple[int | range, ...]
"""One entry for each axis: a position, which drops the axis, or the positions that are kept."""

_NUMBER = re.compile(r"[+-]?[0-9]{1,18}")
_ELLIPSES = ("...", "…")
_TYPED_IN_CHINESE = str.maketrans("，：【】", ",:[]")


def parse_slice(text: str, shape: tuple[int, ...]) -> Index:
    """Reads `0, -1, 2:10:2, ...`, with or without brackets. Axes left unnamed are kept whole."""
    inner = text.translate(_TYPED_IN_CHINESE).strip()
    if inner.startswith("[") and inner.endswith("]"):
        inner = inner[1:-1].strip()
    parts = [part.strip() for part in inner.removesuffix(",").split(",")] if inner else []
    gaps = [at for at, part in enumerate(parts) if part in _ELLIPSES]
    if len(gaps) > 1:
        raise InsightError(say("A slice can hold only one '...'; write ':' for the other axes."))
    named = len(parts) - len(gaps)
    if named > len(shape):
        raise InsightError(
            say(
                "The slice names {named} {axes}, but a tensor of shape {shape} has {rank}; remove "
                "{extra}.",
                named=named,
                axes=say("axis") if named == 1 else say("axes"),
                shape=list(shape),
                rank=len(shape),
                extra=named - len(shape),
            )
        )
    gap = gaps[0] if gaps else len(parts)
    parts[gap : gap + 1] = [":"] * (len(shape) - named)
    return tuple(_parse_axis(part, axis, shape[axis]) for axis, part in enumerate(parts))


def _parse_axis(text: str, axis: int, size: int) -> int | range:
    fields = [field.strip() for field in text.split(":")]
    if not text or len(fields) > 3 or not all(_NUMBER.fullmatch(f) for f in fields if f):
        raise InsightError(
            say(
                "Axis {axis} of the slice reads {text!r}; write a whole number such as 0 or "
                "-1, a range such as 2:10 or ::2, or '...', with commas between the axes.",
                axis=axis,
                text=text[:40],
            )
        )
    numbers = [int(field) if field else None for field in fields]
    if len(numbers) == 1:
        return _position(int(text), axis, size)
    if numbers[2:] == [0]:
        raise InsightError(
            say("Axis {axis} of the slice has a step of 0; use 1, or -1 to reverse.", axis=axis)
        )
    return range(size)[slice(*numbers)]


def _position(position: int, axis: int, size: int) -> int:
    if not -size <= position < size:
        way_out = (
            say("use {first} to {last}", first=-size, last=size - 1) if size else say("use ':'")
        )
        raise InsightError(
            say(
                "Index {position} lies outside axis {axis}, whose size is {size}; {way_out}.",
                position=position,
                axis=axis,
                size=size,
                way_out=way_out,
            )
        )
    return position % size


def default_slice(shape: tuple[int, ...]) -> str:
    """The first matrix: the last two axes longer than 1, at position 0 of every other axis."""
    if len(shape) <= 2 or 0 in shape:
        return ", ".join(":" * len(shape))
    kept = sorted(range(len(shape)), key=lambda axis: (shape[axis] > 1, axis))[-2:]
    return ", ".join(":" if axis in kept else "0" for axis in range(len(shape)))


def numpy_index(index: Index) -> tuple[int | slice, ...]:
    return tuple(axis if isinstance(axis, int) else _as_slice(axis) for axis in index)


def _as_slice(positions: range) -> slice:
    if not positions:
        return slice(0, 0)
    # A descending range ends at -1, which a slice would count from the other end.
    return slice(positions.start, positions.stop if positions.stop >= 0 else None, positions.step)
