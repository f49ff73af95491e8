"""From the first entry that differs to the place where the difference enters, and its cause."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tb_plugin_msinsight.backend.analysis.precision.align import Alignment
from tb_plugin_msinsight.backend.analysis.precision.errors import Flags, Values
from tb_plugin_msinsight.backend.analysis.precision.links import (
    INPUT,
    NONE,
    OUTPUT,
    PARAMETER,
    SOFT,
)
from tb_plugin_msinsight.backend.analysis.precision.names import operation_name, takes_weights
from tb_plugin_msinsight.backend.analysis.precision.places import key_in_phase
from tb_plugin_msinsight.model.divergence import Cause
from tb_plugin_msinsight.model.dump import Dump, Entry

_REACH = 2000
"""How many entries back the producer of a tensor is looked for."""
_LEAST_BY_MASK = 0.01
"""Another mask moves whole probabilities. A smaller error, or an overflow, is the softmax's own."""
_LOSSES = ("loss", "entropy", "kldiv")


@dataclass(frozen=True)
class Blame:
    index: int
    """Of the couple at fault."""
    cause: Cause
    value: int
    """The row of Values in which it shows, which may be another couple's. -1 if none."""
    masked: bool = False
    """It shows in a softmax, whose input cannot be told from another."""


class Search:
    def __init__(
        self, a: Dump, b: Dump, alignment: Alignment, values: Values, differs: Flags
    ) -> None:
        self.dumps, self.alignment, self.values, self.differs = (a, b), alignment, values, differs
        self.couples = alignment.couples
        tensors = values.usual > 0
        self.inputs: Flags = values.largest(differs, (values.role == INPUT) & tensors)
        self.outputs: Flags = values.largest(differs, values.role == OUTPUT)
        self.parameters: Flags = values.largest(differs, values.role == PARAMETER)
        self.anything: Flags = values.largest(differs)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {b.key: index for index, (a, b) in enumerate(self.couples) if a and b}

    def entry(self, index: int) -> Entry:
        a, b = self.couples[index]
        entry = b or a
        assert entry
        return entry

    def enclosing(self, index: int) -> Iterator[int]:
        """The modules around a couple that both sides have, the innermost first."""
        seen = {index}
        while (index := self._positions.get(self.entry(index).parent or "", -1)) >= 0:
            if index in seen:
                return
            seen.add(index)
            yield index

    def first_suspect(self) -> int | None:
        """The first couple that differs, but for calls that reach the same result another way."""
        doubtful: list[tuple[int, int]] = []
        for index in np.flatnonzero(self.anything).tolist():
            entry = self.entry(index)
            if self.alignment.is_sure(entry):
                holders = self._holders(self.blame(index)) if doubtful else ()
                return next((call for call, around in doubtful if around in holders), index)
            if not self.outputs[index]:
                continue
            if (around := next(self.enclosing(index), None)) is not None:
                doubtful.append((index, around))
            elif not (self.alignment.foreign and entry.phase != "forward"):
                return index
        return None

    def _holders(self, blame: Blame) -> list[int]:
        """The module at fault. A mask that may differ unseen can come from any around it."""
        modules = [blame.index] * self.entry(blame.index).is_module
        modules += self.enclosing(blame.index)
        return modules if blame.masked else modules[:1]

    def blame(self, index: int) -> Blame:
        entry = self.entry(index)
        if entry.phase == "parameters_grad":
            own = self._positions.get(key_in_phase(entry, "backward"))
            if own is None or not self.anything[own]:
                return Blame(index, "backward", self._value(index, OUTPUT))
            index, entry = own, self.entry(own)
        if self.inputs[index]:
            return self._before(index)
        if self.parameters[index]:
            return Blame(index, "parameter", self._value(index, PARAMETER))
        if (value := self._value(index, INPUT)) >= 0 and not self._replaced(index):
            return Blame(index, "argument", value)
        value = self._value(index, OUTPUT)
        cause: Cause = "operation" if entry.phase == "forward" else "backward"
        if self.hidden_input(index) >= 0 and not self._replaced(index):
            if (outer := self._given_other_input(index)) is not None:
                return self._before(outer, index)
            if self._hides_input(index) and _LEAST_BY_MASK < self.values.error[value] < np.inf:
                return self._before_softmax(index, value)
        if entry.is_module and not self._replaced(index):
            extra = self._one_sided_source(index, value)
            if extra is not None and self._inside(extra, index):
                return Blame(extra, cause, value)
        return Blame(index, cause, value)

    def hidden_input(self, index: int) -> int:
        """The row of a mask that the couple takes and that may differ unseen, or -1."""
        values = self.values
        masks = (row for row in values.of(index) if values.masked[row] and values.forward[row])
        return next((r for r in masks if values.role[r] == INPUT and not values.positional[r]), -1)

    def _hides_input(self, index: int) -> bool:
        return "softmax" in operation_name(self.entry(index).type) and self.hidden_input(index) >= 0

    def _before_softmax(self, index: int, value: int) -> Blame:
        """A softmax is seldom wrong. The mask that it is given, or what lies under that, is."""
        values = self.values
        makers = values.largest(values.masked, values.role == OUTPUT)[values.couple]
        settings = makers & (values.role == INPUT) & (values.mismatch != NONE) & values.forward
        if len(rows := np.flatnonzero(settings[: values.starts[index]])):
            return Blame(int(values.couple[rows[0]]), "argument", int(rows[0]))
        around = (at for at in self.enclosing(index) if not self._hides_input(at))
        return Blame(next(around, index), "between", value, masked=True)

    def _given_other_input(self, index: int) -> int | None:
        """The outermost module around it whose inputs differ: it began first, but ends last."""
        given = [at for at in self.enclosing(index) if self._other_inputs[at]]
        return given[-1] if given and self.entry(index).phase == "forward" else None

    @cached_property
    def _other_inputs(self) -> Flags:
        tensors = (self.values.role == INPUT) & (self.values.usual > 0)
        return self.values.largest(self.differs, tensors & (self.values.mismatch != SOFT))

    def _before(self, index: int, first: int | None = None) -> Blame:
        """Its inputs differ already, though no output did before the `first` call inside it."""
        entry, value = self.entry(index), self._value(index, INPUT, tensor=True)
        forward = entry.phase == "forward"
        if (extra := self._one_sided_source(index, value)) is not None:
            extra = self._forward_of(extra)
            forward = self.entry(extra).phase == "forward"
            return Blame(extra, "operation" if forward else "backward", value)
        outer = self._given_other_input(index)
        for around in self.enclosing(index):
            if outer is not None and around < outer and not self.inputs[around]:
                return self._before(outer, index)
            if self.parameters[around]:
                return Blame(around, "parameter", self._value(around, PARAMETER))
            if not self.inputs[around]:
                if (argument := self._value(around, INPUT)) >= 0:
                    return Blame(around, "argument", argument)
                return Blame(around, "between" if forward else "backward", value)
        if not forward:
            return Blame(index, "between", value)
        operation = operation_name(entry.type)
        leading = value == self.values.starts[index]
        floating = self.values.floating[value]
        weighted = takes_weights(entry.type)
        # Of all these functions, only a gather takes its table first.
        if floating and weighted and not entry.is_module and leading == (operation == "gather"):
            return Blame(index, "parameter", value)
        computed = (self.values.role == OUTPUT)[
            : self.values.starts[index if first is None else first]
        ]
        target = not leading and any(name in operation for name in _LOSSES)
        if outer is not None and computed.any() and not self._takes(outer, value):
            return self._before(outer, index)
        data = target or not floating or not computed.any() or outer is not None
        return Blame(index, "data" if data else "between", value)

    def _takes(self, index: int, value: int) -> bool:
        """Whether this very tensor is among the couple's inputs, in run B."""
        values, dump = self.values, self.dumps[1]
        rows = (values.row_b[row] for row in values.of(index) if values.role[row] == INPUT)
        return _identity(dump, int(values.row_b[value])) in (_identity(dump, int(r)) for r in rows)

    def _value(self, index: int, role: int, tensor: bool = False) -> int:
        rows = (row for row in self.values.of(index) if self.differs[row])
        rows = (row for row in rows if not tensor or self.values.usual[row] > 0)
        return next((row for row in rows if self.values.role[row] == role), -1)

    def _replaced(self, index: int) -> bool:
        a, b = self.couples[index]
        return bool(a and b and operation_name(a.type) != operation_name(b.type))

    def _inside(self, extra: int, index: int) -> bool:
        a, b = self.couples[index]
        return self.entry(extra).parent in (a and a.key, b and b.key)

    def _forward_of(self, extra: int) -> int:
        """A call after the last shared one shows only in its gradient, but began earlier."""
        a, b = self.couples[extra]
        key = key_in_phase(self.entry(extra), "forward")
        for at in reversed(range(extra)):
            x, y = self.couples[at]
            if x and y and y.is_module and y.phase == "forward":
                break
            if (x is None, y is None) == (a is None, b is None) and self.entry(at).key == key:
                return at
        return extra

    def _one_sided_source(self, index: int, value: int) -> int | None:
        """The call that one side alone makes and that produced the value, if there is one."""
        for side, rows in ((1, self.values.row_b), (0, self.values.row_a)):
            dump, source = self.dumps[side], None
            wanted = _identity(dump, int(rows[value]))
            for at in range(index - 1, max(index - _REACH, -1), -1):
                entry = self.couples[at][side]
                if entry is None:
                    continue
                made, taken = (
                    [
                        _identity(dump, entry.row + i)
                        for i, slot in enumerate(entry.slots)
                        if slot.role == role and slot.dtype
                    ]
                    for role in ("output", "input")
                )
                if wanted not in made or wanted in taken:
                    continue
                # Across frameworks most calls are on one side only, and that says nothing.
                if self.couples[at][1 - side] or (self.alignment.foreign and not entry.is_module):
                    break
                source, wanted = at, taken[0] if taken else None
            if source is not None:
                return source
        return None


def _identity(dump: Dump, row: int) -> tuple[bytes, str | None] | None:
    """All that is known of a tensor's values."""
    if row < 0:
        return None
    numbers = dump.statistics[row].tobytes() + dump.fingerprints[row].tobytes()
    return numbers, dump.checksums.get(row)
