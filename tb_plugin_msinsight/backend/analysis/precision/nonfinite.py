"""The first output that is not finite, and was not meant to be."""

import math
from bisect import bisect_right
from collections.abc import Mapping

import numpy as np

from tb_plugin_msinsight.backend.analysis.precision.align import align
from tb_plugin_msinsight.backend.analysis.precision.names import operation_name, unread_role
from tb_plugin_msinsight.backend.analysis.precision.places import place_of
from tb_plugin_msinsight.model.divergence import Place
from tb_plugin_msinsight.model.dump import Dump, Entry

_FILLING = ("mask", "full", "fill", "triu", "tril")


def first_nonfinite(
    dump: Dump, other: Dump | None = None, mapping: Mapping[str, str] | None = None
) -> Place | None:
    """`other` is the good run's dump of the step, which helps to tell masks from overflows."""
    index = first_nonfinite_index(dump, other, mapping)
    return None if index is None else place_of(dump, dump.entries[index])


def first_nonfinite_index(
    dump: Dump, other: Dump | None = None, mapping: Mapping[str, str] | None = None
) -> int | None:
    # An infinite mean or norm does not count: that of finite values can overflow.
    extreme = (dump.known[:, :2] & ~np.isfinite(dump.statistics[:, :2])).any(axis=1)
    hidden = dump.hidden_nans()
    rows = np.flatnonzero(extreme | hidden)
    if not len(rows):
        return None
    starts = [entry.row for entry in dump.entries]
    made: list[tuple[int, int]] = []
    taken: set[int] = set()
    for row in rows.tolist():
        index = bisect_right(starts, row) - 1
        entry = dump.entries[index]
        if not entry.is_module and unread_role(entry.type) == "output":
            continue
        if entry.slots[row - entry.row].role == "output":
            made.append((index, row))
        else:
            taken.add(index)
    high, low = dump.statistics[:, 0], dump.statistics[:, 1]
    nan = np.isnan(high) | np.isnan(low) | hidden
    last_nan = max((index for index, row in made if nan[row]), default=-1)
    absorbed = sorted(taken - {index for index, _ in made})
    harm = [index for index, row in made if nan[row] or high[row] == math.inf]
    couples = align(other, dump, mapping or {}).couples if other else []
    counterparts = {b.key: a for a, b in couples if a and b}

    for index, row in made:
        entry = dump.entries[index]
        if nan[row]:
            return index
        if _fills(entry):
            continue
        whole = math.prod(entry.slots[row - entry.row].shape) > 1
        negative = whole and high[row] < math.inf
        if other and entry.key in counterparts:
            shared = _is_infinite(other, counterparts[entry.key])
            if not shared and not (negative and index in taken):
                return index
            if negative or (whole and last_nan < index):
                continue
        # A mask's minus infinity is passed on until a softmax takes it, or does no harm.
        next_harm = min((at for at in harm if at >= index), default=None)
        soaked_up = next_harm is None or any(index < at < next_harm for at in absorbed)
        if not (negative and (index in taken or soaked_up)):
            return index
    return None


def _fills(entry: Entry) -> bool:
    """Whether it was told to write infinities."""
    literals = (slot.literal for slot in entry.slots if slot.role == "input")
    if any(isinstance(literal, float) and math.isinf(literal) for literal in literals):
        return True
    name = operation_name(entry.type)
    if entry.is_module:
        return entry.phase == "forward" and name.endswith("mask")
    return entry.phase == "forward" and any(word in name for word in _FILLING)


def _is_infinite(dump: Dump, entry: Entry) -> bool:
    rows = [entry.row + i for i, slot in enumerate(entry.slots) if slot.role == "output"]
    return bool(np.isinf(dump.statistics[rows, :2]).any())
