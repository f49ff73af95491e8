"""A precision dump: what went into and came out of each module or function, in one step."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Phase = Literal["forward", "backward", "parameters_grad"]
SlotRole = Literal["input", "output", "parameter"]

STATISTICS = ("max", "min", "mean", "norm")
FINGERPRINT_SIZE = 2
MASKED = -3e38
"""Masked elements lie at or below it: minus infinity, or the lowest number of a wide type."""


def has_masked(high: Any, low: Any) -> Any:
    """From a tensor's extremes, or from arrays of them."""
    return (low <= MASKED) & (high < -MASKED)


class Slot(NamedTuple):
    """One value of an entry, but for its numbers. Nested containers are flattened."""

    role: SlotRole
    """In the backward phase, inputs are the gradients that arrive and outputs those passed on.
    Parameters' gradients are the outputs of a `parameters_grad` entry."""
    name: str
    """A position, keyword or parameter name as written: `0`, `0.1`, `eps`, `gamma`."""
    dtype: str = ""
    """As NumPy spells it, whatever the framework: `float32`, `bfloat16`. Empty if no tensor."""
    shape: tuple[int, ...] = ()
    literal: str | int | float | bool | None = None
    """The value of an argument that is no tensor."""


class Entry(NamedTuple):
    """One call, or its backward pass."""

    key: str
    """As in the file: `Module.blocks.0.fc1.Linear.forward.0`."""
    is_module: bool
    name: str
    """A module's dotted path, or a function's name with its prefix: `Functional.linear`."""
    type: str
    """A module's class, or a function's name alone."""
    phase: Phase
    call: int
    parent: str | None
    """The key of the enclosing module's entry, which may itself be absent."""
    slots: tuple[Slot, ...]
    """Equal tuples are one object."""
    row: int
    """That of its first slot in the dump's columns. The others follow."""


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    text: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Dump:
    """One step of one process."""

    step: int
    rank: int | None
    """None for a process that was no part of a group."""
    framework: str
    task: str
    level: str
    entries: list[Entry]
    """In the order of their completion, so children precede their parent."""
    statistics: NDArray[np.float64]
    """A row of STATISTICS for each slot."""
    known: NDArray[np.bool_]
    """Which of `statistics` were recorded. A NaN that is known is the tensor's own."""
    fingerprints: NDArray[np.float64]
    """A row for each slot, NaN where there is none: sums of the elements, each times a weight of
    mean 0 and variance 1 that depends on its flat index alone. So two tensors' fingerprints differ
    by about the norm of their difference, also if one is a permutation of the other. In a
    tensor with `has_masked` elements, those count as 1 and the others as 0."""
    checksums: dict[int, str] = field(default_factory=dict)
    """By row."""
    tensor_files: dict[int, str] = field(default_factory=dict)
    """The paths of the saved tensors, by row."""
    stacks: dict[str, tuple[Frame, ...]] = field(default_factory=dict)
    """Who made each forward call, by key, the innermost frame first."""
    untracked: NDArray[np.bool_] | None = None
    """The rows of tensors that are said to need no gradient. MindSpore does not say."""
    cut_short: bool = False
    notes: list[str] = field(default_factory=list)

    def figures(self, row: int) -> dict[str, float | None]:
        """A row's statistics by name, with None for those that were not recorded."""
        columns = zip(STATISTICS, self.statistics[row].tolist(), self.known[row], strict=True)
        return {name: value if known else None for name, value, known in columns}

    def hidden_nans(self) -> NDArray[np.bool_]:
        """The rows whose NaN only the norm shows, as on MindSpore's CPU back end."""
        high, low, _, norm = self.statistics.T
        hidden: NDArray[np.bool_] = np.isnan(norm) & np.isfinite(high) & np.isfinite(low)
        hidden &= self.known[:, 3]
        return hidden


@dataclass(frozen=True)
class Tolerances:
    """How far two statistics may differ, relative to the tensor's size, and count as rounding."""

    by_dtype: dict[str, float] = field(default_factory=dict)
    """In place of the defaults."""
    every: float | None = None
    """For each floating dtype that is not named."""
