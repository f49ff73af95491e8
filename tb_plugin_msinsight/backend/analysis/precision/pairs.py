"""Two dumps of one step, entry beside entry."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from tb_plugin_msinsight.model.divergence import Divergence, Noise
from tb_plugin_msinsight.model.dump import Dump, Entry, Slot

Status = Literal["same", "noise", "origin", "inherited", "only_a", "only_b"]
"""`origin`: a difference enters here. `inherited`: it differs because an earlier entry did."""

TensorLoader = Callable[[str], np.ndarray]
"""Reads one of `Dump.tensor_files`, or raises InsightError."""


class Pair(NamedTuple):
    a: Entry | None
    b: Entry | None
    status: Status
    error: float | None
    """The largest of its values', relative. Infinite for another shape, dtype or kind of non-finite
    value, and None if the entry is on one side only."""
    tolerance: float | None
    """That of the value with that error."""


class SlotPair(NamedTuple):
    a: Slot | None
    b: Slot | None
    row_a: int | None
    """In the dump's columns."""
    row_b: int | None
    error: float | None
    """As a Pair's."""
    tolerance: float | None
    differs: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class StepComparison:
    a: Dump
    b: Dump
    pairs: list[Pair]
    """In b's order of execution, with the entries that a alone has where a ran them."""
    slots: Callable[[int], list[SlotPair]]
    """The values of the pair at an index."""
    first_divergence: Divergence | None = None
    """Within this step."""
    first_index: int | None = None
    """Its place in `pairs`."""
    first_seen: int | None = None
    """That of the first pair that differs, which may lie inside it or follow it."""
    compared: int = 0
    unrelated: bool = False
    notes: list[str] = field(default_factory=list)
    noise: Noise = field(default_factory=Noise)
