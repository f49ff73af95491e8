"""From the ranges of a pass's tensors to the module that is at fault."""

import linecache
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from tb_plugin_msinsight.model.dump import Frame

GuardPhase = Literal["input", "forward", "backward", "parameter"]
Line = tuple[str, int, str]
"""A file, a line's number and its function."""


@dataclass(frozen=True)
class NonFinite:
    """Where a value that is not finite arose."""

    module: str
    """The dotted path. Empty for the model itself."""
    type: str
    phase: GuardPhase
    value: str
    """`NaN`, `+Inf` or `-Inf`."""
    call: int
    """The number of the model's call, from 1."""
    source: Frame | None
    detail: str

    def __str__(self) -> str:
        where = f"{self.module or 'the model'} ({self.type})"
        text = f"{self.value} in {where}, phase {self.phase}, call {self.call}: {self.detail}"
        if at := self.source:
            text += f'\n  File "{at.file}", line {at.line}, in {at.function}\n    {at.text}'
        return text.rstrip()


class NonFiniteError(FloatingPointError):
    def __init__(self, found: NonFinite) -> None:
        super().__init__(found)
        self.found = found


@dataclass(eq=False, slots=True)
class Call:
    path: str
    module: Any
    parent: "Call | None"
    line: Line | None
    number: int
    ignored: bool
    inputs: "list[Value]" = field(default_factory=list)
    outputs: "list[Value]" = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Value:
    """A tensor, at the call where it was first seen."""

    call: Call
    argument: str | None
    """None if the call returned it."""
    scalar: bool = False
    low: float = 0.0
    high: float = 0.0
    """Both stay 0 in a tensor that was seen to be finite and not measured."""
    takers: list[Call] = field(default_factory=list)


class Blame(NamedTuple):
    call: Call
    phase: GuardPhase
    value: str
    detail: str
    line: Line | None

    def report(self) -> NonFinite:
        line, call = self.line, self.call
        source = Frame(*line, linecache.getline(*line[:2]).strip()) if line else None
        kind = type(call.module).__name__
        return NonFinite(call.path, kind, self.phase, self.value, call.number, source, self.detail)


def spelled(low: float, high: float) -> str:
    """Empty if both are finite."""
    if math.isnan(high):
        return "NaN"
    return "+Inf" if high == math.inf else "-Inf" if low == -math.inf else ""


def in_forward(values: Sequence[Value], root: Call) -> Blame | None:
    """`values` are in the order of their making."""
    harmed = any(map(_broken, root.outputs))
    for value in values:
        # A mask of 0 and +Inf is told from an overflow by doing no harm.
        mask = value.high == math.inf and value.low in (0, math.inf) and not harmed
        if _broken(value) and not mask and not value.call.ignored:
            return _maker(_origin(value))
    for value in root.outputs:
        if value.scalar and value.low == -math.inf and not value.call.ignored:
            return _maker(_origin(value))
    return None


def in_backward(value: Value, gradient: str) -> Blame:
    """`value` is the first tensor whose gradient is not finite: the fault is in what used it."""
    takers = [
        call for call in value.takers if not any(other.parent is call for other in value.takers)
    ]
    if len(takers) == 1:
        detail = "it received a finite gradient and passed on one that is not."
        return Blame(takers[0], "backward", gradient, detail, takers[0].line)
    owner = value.call.parent
    if takers:
        owner = takers[0].parent or takers[0]
        names = ", ".join(call.path for call in takers)
        detail = f"the gradient of the input that {names} share is not finite."
        return Blame(owner, "backward", gradient, detail, takers[0].line)
    while owner and value in owner.outputs:
        owner = owner.parent
    if owner:
        detail = f"it arose in its own code, in the gradient of what {value.call.path} returned."
        return Blame(owner, "backward", gradient, detail, value.call.line)
    if value.low == -math.inf:
        return _maker(_origin(value))
    root = value.call
    while root.parent:
        root = root.parent
    detail = "the gradient came so from the loss. Look at the loss function and the labels."
    return Blame(root, "backward", gradient, detail, root.line)


def _broken(value: Value) -> bool:
    """-Inf is how masks are written, so it counts only by what it leads to."""
    return not value.high < math.inf


def _origin(value: Value) -> Value:
    """Follows a -Inf back along first arguments, which carry activations rather than masks."""
    while value.argument is None and value.call.inputs:
        given = value.call.inputs[0]
        made_between = given.argument is not None and given.call.parent is not None
        if given is value or given.low != -math.inf or given.call.ignored or made_between:
            break
        if given.argument is not None and given.high == 0:
            break
        value = given
    return value


def _maker(value: Value) -> Blame:
    call, what = value.call, spelled(value.low, value.high)
    if value.argument is None:
        if call.inputs and call.inputs[0].low == -math.inf:
            detail = "it returned this from an input that held -Inf. Is a whole row masked?"
        else:
            sizes = (max(-each.low, each.high) for each in call.inputs)
            largest = max(filter(math.isfinite, sizes), default=0)
            size = f" (the largest is {largest:.3g})" if largest else ""
            detail = f"it returned this from sound inputs{size}."
        return Blame(call, "forward", what, detail, call.line)
    if call.parent is None:
        detail = f"the data held it already, in argument {value.argument}."
        return Blame(call, "input", what, detail, call.line)
    detail = f"its own code made it, and passed it to {call.path} as argument {value.argument}."
    return Blame(call.parent, "forward", what, detail, call.line)
