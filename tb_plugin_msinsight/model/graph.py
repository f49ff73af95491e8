"""A computational graph, whatever wrote it.

Nodes are kept as stored and are known by their position, since names can be missing or repeated.
What only a vendor's conventions can tell (modules, phases, bookkeeping) is filled in by its format.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple


class Role(str, Enum):
    OPERATOR = "operator"
    INPUT = "input"
    PARAMETER = "parameter"
    CONSTANT = "constant"
    MISSING = "missing"
    """Stands for an input that names no node."""


class Phase(str, Enum):
    FORWARD = "forward"
    BACKWARD = "backward"
    OPTIMIZER = "optimizer"
    AUXILIARY = "auxiliary"
    """Summaries, initialisers, savers."""


class Plumbing(Enum):
    """What a bookkeeping node passes on."""

    FIRST = "first"
    """Its first input: Load, Depend, Identity."""
    PACK = "pack"
    """All its inputs, as a tuple."""
    PICK = "pick"
    """Element `Node.pick` of its first input."""
    NOTHING = "nothing"
    """Only an ordering: UpdateState, NoOp."""


class TensorType(NamedTuple):
    dtype: str = ""
    """Such as `float32`; empty if unknown."""
    shape: tuple[int | None, ...] | None = None
    """None if the rank is unknown; a size of None is unknown or dynamic."""

    @property
    def size(self) -> int | None:
        """None if it is unknown, or beyond any real tensor's, as in a damaged file."""
        if self.shape is None or None in self.shape:
            return None
        count = math.prod(size or 0 for size in self.shape)
        return count if count < 2**63 else None

    @property
    def shape_text(self) -> str:
        if self.shape is None:
            return ""
        return "×".join("?" if size is None else str(size) for size in self.shape) or "scalar"


class Input(NamedTuple):
    node: int
    """A position in `Graph.nodes`."""
    output: int = 0
    control: bool = False
    """Whether it only orders, and carries no value."""


class Module(NamedTuple):
    """One level of the model as its author nested it."""

    name: str
    """Such as `conv1`."""
    kind: str = ""
    """Its class, such as `Conv2d`, where known."""


@dataclass(slots=True, eq=False)
class Node:
    name: str
    """In full, as stored. A parameter's is the one that its histograms go by."""
    op: str = ""
    role: Role = Role.OPERATOR
    scope: tuple[str, ...] = ()
    """As stored."""
    module: tuple[Module, ...] = ()
    """Without the framework's wrappers, and without the prefix that `phase` already tells."""
    inputs: tuple[Input, ...] = ()
    outputs: tuple[TensorType, ...] = ()
    attributes: Mapping[str, str] = field(default_factory=dict)
    """As short text. A constant's own is under `value`. May be decoded only when looked at."""
    phase: Phase = Phase.FORWARD
    plumbing: Plumbing | None = None
    pick: int = 0
    trainable: bool = True
    """False for a parameter that holds statistics or optimizer state."""
    note: str = ""
    """What the file lacks here: `no_body` for a call whose function is not stored."""

    def output(self, index: int = 0) -> TensorType:
        return self.outputs[index] if 0 <= index < len(self.outputs) else TensorType()


@dataclass(eq=False)
class Graph:
    name: str
    source: str
    """The format, as users know it."""
    nodes: list[Node]
    """Operators, inputs, parameters and constants. They may form cycles."""
    node_count: int
    """As the file counts them: see docs/graph-sources.md. Likewise the next three."""
    parameter_count: int
    constant_count: int
    op_counts: Counter[str]
    notes: tuple[str, ...] = ()
    """Sentences on what is missing or odd in the file."""
