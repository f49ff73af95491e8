"""Which value of an entry is which of its counterpart, and how far the two can be compared."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tb_plugin_msinsight.backend.analysis.precision.names import (
    normalises,
    parameter_name,
    unread_role,
)
from tb_plugin_msinsight.backend.analysis.precision.tolerances import (
    family,
    given,
    is_floating,
    limits_of,
)
from tb_plugin_msinsight.model.dump import Entry, Slot, Tolerances

INPUT, OUTPUT, PARAMETER = range(3)
_ROLES = {"input": INPUT, "output": OUTPUT, "parameter": PARAMETER}

NONE, SOFT, CONSTANT, HARD = range(4)
"""Mismatches other than in a tensor's numbers. A soft one may be a matter of style, and counts
only if the entry's outputs differ. Another constant counts unless they are bit-identical."""

_DEVICE = re.compile(r"(cpu|cuda|npu|xpu|mps|ascend|gpu)(:\d+)?", re.IGNORECASE)
_BUFFERS = ("moving_mean", "moving_variance", "running_mean", "running_var")


class Link(NamedTuple):
    """All numbers, to become a row of an array."""

    at_a: int
    """Among the entry's slots, or -1."""
    at_b: int
    role: int
    mismatch: int
    numeric: bool = False
    """Two tensors whose statistics can be compared."""
    ordered: bool = False
    """Their elements are in the same order."""
    floating: bool = False
    vector: bool = False
    size: float = 1
    strict: float = 0
    usual: float = 0
    ceiling: float = 0
    given: float = math.nan


def link_slots(
    a: Entry, b: Entry, foreign: bool, tolerances: Tolerances, mapping: Mapping[str, str]
) -> list[Link]:
    links = []
    for i, j in _paired(a, b, foreign, mapping):
        if i >= 0 and j >= 0 and _is_scratch(b, b.slots[j]):
            links.append(Link(i, j, _ROLES[b.slots[j].role], NONE))
            continue
        if i >= 0 and j >= 0:
            lenient = foreign and (b.phase != "forward" or (b.slots[j].role == "input" and j > 0))
            # A function's gradients are its last operation's, and which that is depends on layout.
            lenient |= b.phase == "backward" and not b.is_module
            links.append(_link(i, j, a.slots[i], b.slots[j], lenient, tolerances))
            continue
        slot = a.slots[i] if j < 0 else b.slots[j]
        if b.phase == "parameters_grad" and slot.dtype and not foreign:
            links.append(Link(i, j, OUTPUT, HARD))
            continue
        if slot.role == "parameter":
            counts = slot.name not in _BUFFERS and all(
                any(each.role == "parameter" for each in entry.slots) for entry in (a, b)
            )
        else:
            counts = slot.role == "input" and not foreign and bool(slot.dtype or slot.literal)
        links.append(Link(i, j, _ROLES[slot.role], SOFT if counts else NONE))
    return links


def _is_scratch(entry: Entry, slot: Slot) -> bool:
    """Memory that may never have been written, such as a normalisation kernel's further outputs."""
    if entry.is_module or entry.phase != "forward":
        return False
    if slot.name == "0":
        return unread_role(entry.type) in (slot.role, "output")
    return normalises(entry.type) if slot.role == "output" else slot.name == "out"


def _paired(
    a: Entry, b: Entry, foreign: bool, mapping: Mapping[str, str]
) -> Iterator[tuple[int, int]]:
    """By name, and then tensors by shape, as when one side passes by keyword."""

    def name(slot: Slot, renamed: Mapping[str, str]) -> tuple[str, str]:
        if slot.role == "parameter" or b.phase == "parameters_grad":
            return slot.role, parameter_name(renamed.get(slot.name.removesuffix(".0"), slot.name))
        return slot.role, slot.name

    # Functions take their arguments, and return their gradients, in each framework's own order.
    by_shape = foreign and not b.is_module
    named = {name(slot, {}): i for i, slot in enumerate(a.slots)}
    found: dict[int, int] = {}
    for j, slot in enumerate(b.slots):
        i = named.pop(name(slot, mapping), -1)
        if i >= 0 and not (by_shape and (slot.dtype or slot.name[:1].isdigit())):
            found[j] = i
    taken = set(found.values())
    spare: dict[object, list[int]] = {}
    for i, slot in enumerate(a.slots):
        if i not in taken and slot.dtype and slot.name not in _BUFFERS:
            spare.setdefault((slot.role, slot.shape), []).append(i)
    unsure = by_shape and b.phase == "backward"
    for j, slot in enumerate(b.slots):
        if j not in found and slot.dtype and slot.name not in _BUFFERS:
            alike = spare.get((slot.role, slot.shape), [])
            rivals = unsure and sum(s[::3] == slot[::3] for s in b.slots) + len(alike) > 2
            if alike and not rivals:
                found[j] = alike.pop(0)
                taken.add(found[j])
        yield found.get(j, -1), j
    yield from ((i, -1) for i in range(len(a.slots)) if i not in taken)


def _link(i: int, j: int, a: Slot, b: Slot, lenient: bool, tolerances: Tolerances) -> Link:
    role = _ROLES[b.role]
    if not a.dtype or not b.dtype:
        return Link(i, j, role, _literal_mismatch(a, b))
    if "bool" in (a.dtype, b.dtype) and (is_floating(a.dtype) or is_floating(b.dtype)):
        # One attention kernel takes its mask as flags, and another as numbers to add.
        return Link(i, j, role, SOFT)
    ordered = [n for n in a.shape if n != 1] == [n for n in b.shape if n != 1]
    size = math.prod(map(float, b.shape))
    floating = is_floating(a.dtype), is_floating(b.dtype)
    coarser = max(a.dtype, b.dtype, key=lambda dtype: (is_floating(dtype), limits_of(dtype)))
    same_size = size == math.prod(map(float, a.shape))
    mismatch = NONE
    if not ordered or floating[0] != floating[1]:
        mismatch = SOFT if lenient or (role == PARAMETER and same_size) else HARD
    elif all(floating) and a.dtype != b.dtype and family(coarser) not in tolerances.by_dtype:
        mismatch = HARD
    fixed = given(coarser, tolerances)
    return Link(
        i,
        j,
        role,
        mismatch,
        same_size and floating[0] == floating[1],
        ordered,
        any(floating),
        len(b.shape) == 1,
        size,
        *limits_of(coarser),
        math.nan if fixed is None else fixed,
    )


def _literal_mismatch(a: Slot, b: Slot) -> int:
    x, y = a.literal, b.literal
    if a.dtype or b.dtype:
        return SOFT
    if isinstance(x, str) and isinstance(y, str):
        same = x.rpartition(".")[2].lower() == y.rpartition(".")[2].lower()
        return NONE if same or (_DEVICE.fullmatch(x) and _DEVICE.fullmatch(y)) else SOFT
    if isinstance(x, int | float) and isinstance(y, int | float) and float in (type(x), type(y)):
        if math.isclose(x, y, rel_tol=1e-6) or (math.isnan(x) and math.isnan(y)):
            return NONE
        return CONSTANT if b.role == "input" else SOFT
    return NONE if x == y else SOFT
