"""Nested data from any source as hyperparameters, and what one record says about its run."""

from __future__ import annotations

import json
import math
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say

if TYPE_CHECKING:
    from tb_plugin_msinsight.model.sweep import Value

MAX_DEPTH = 64
MAX_NAMES = 10_000
MAX_NAME_LENGTH = 1000
_MAX_DIGITS = 40
_TYPED_DIGITS = 6

Ending = Literal["open", "closed", "finished", "failed"]
"""`open` and `closed` are TensorFlow's sessions, whose ends only some programs report."""


@dataclass
class Statement:
    """What records say about their run. Each record is added to it, and later ones win."""

    hparams: dict[str, Value] = field(default_factory=dict)
    metrics: dict[str, Value] = field(default_factory=dict)
    metric_tags: list[str] = field(default_factory=list)
    """The scalar tags that are declared to be results."""
    facts: dict[str, Value] = field(default_factory=dict)
    """Of the data and the checkpoint."""
    pipeline: dict[str, Value] = field(default_factory=dict)
    ending: Ending | None = None

    def update(self, later: Statement) -> None:
        self.hparams |= later.hparams
        self.metrics |= later.metrics
        self.metric_tags += later.metric_tags
        self.facts |= later.facts
        self.pipeline = later.pipeline or self.pipeline
        self.ending = later.ending or self.ending


def whole_number(digits: str) -> int | str:
    """One that is too long to compute with stays text."""
    return int(digits) if len(digits) <= _MAX_DIGITS else digits


def as_typed(number: float) -> float:
    """0.01 for the float32 nearest to 0.01, even after it was widened. Others stay as they are."""
    if not (math.frexp(number)[0] * 2**24).is_integer() or not 1e-37 < abs(number) < 1e38:
        return number
    short = float(f"{number:.{_TYPED_DIGITS}g}")
    return short if struct.pack("f", short) == struct.pack("f", number) else number


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Value]:
    """Joins nested names with dots. A mapping in a list becomes JSON text."""
    flat: dict[str, Value] = {}

    def add(members: Mapping[str, Any], path: str, depth: int) -> None:
        for key, value in members.items():
            name = path + key
            if len(name) > MAX_NAME_LENGTH:
                raise FormatError(
                    say("the name {name!r}... is too long; shorten it", name=name[:40])
                )
            if isinstance(value, dict):
                add(value, f"{name}.", _deeper(depth))
            else:
                flat[name] = _leaf(value, depth) if isinstance(value, list) else value
        if len(flat) > MAX_NAMES:
            raise FormatError(
                say("it has more than {limit:,} values; move data to another file", limit=MAX_NAMES)
            )

    add(nested, prefix, 0)
    return flat


def _leaf(value: Any, depth: int) -> Any:
    if isinstance(value, list):
        return [_leaf(item, _deeper(depth)) for item in value]
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value


def _deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise FormatError(
            say("it nests more than {limit} levels deep; flatten it", limit=MAX_DEPTH)
        )
    return depth + 1
