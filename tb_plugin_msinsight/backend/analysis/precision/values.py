"""The values of one dump as columns, and the same values in another step of the run."""

import math
import re
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model.dump import Dump, Entry, Slot

Flags = NDArray[np.bool_]
Numbers = NDArray[np.float64]

_BIAS = re.compile("bias|beta")
_LEAST_MASK = -9000.0
"""Masks are filled with -10000, the type's lowest number or -Inf."""

_tables: "WeakKeyDictionary[Dump, Values]" = WeakKeyDictionary()


def values_of(dump: Dump) -> "Values":
    if dump not in _tables:
        _tables[dump] = Values(dump)
    return _tables[dump]


def is_mask(high: Numbers, low: Numbers) -> Flags:
    """Hugely negative values, and nothing like them above zero."""
    return (low < _LEAST_MASK) & (high < -low / 20)


def _traits(slot: Slot) -> tuple[float, ...]:
    return (
        slot.role == "output",
        slot.role == "parameter",
        "float" in slot.dtype,
        slot.dtype == "float16",
        slot.dtype in ("float32", "float64"),
        bool(_BIAS.search(slot.name)),
        math.prod(map(float, slot.shape)),
    )


class Values:
    """Each array has an item for each row of the dump. It does not keep the dump itself alive."""

    def __init__(self, dump: Dump) -> None:
        self.entries = entries = dump.entries
        self.starts = np.array([entry.row for entry in entries], np.intp)
        rows = np.arange(len(dump.statistics))
        self.entry = np.searchsorted(self.starts, rows, "right") - 1
        """The index of the row's entry."""
        layouts = {id(entry.slots): entry.slots for entry in entries}
        sizes = np.cumsum([0, *map(len, layouts.values())]).tolist()
        offsets = dict(zip(layouts, sizes, strict=False))
        first = np.array([offsets[id(entry.slots)] for entry in entries], np.intp)
        traits = np.array([_traits(s) for slots in layouts.values() for s in slots]).reshape(-1, 7)
        traits = traits[(first - self.starts)[self.entry] + rows]
        self.output, self.parameter, floating, self.half, self.wide, self.bias = traits.T[:6] > 0
        self.size: Numbers = traits[:, 6]
        self.input: Flags = ~(self.output | self.parameter)
        self.forward = self.spread([entry.phase == "forward" for entry in entries])
        self.backward = self.spread([entry.phase == "backward" for entry in entries])
        self.function = self.spread([not entry.is_module for entry in entries])
        last = self.entry[~self.forward].max(initial=-1)
        self.optimizer: Flags = (self.entry > last) & (last >= 0) & self.function
        """Of the functions called after the last gradient, which have scales of their own."""
        self.max, self.min, self.mean, self.norm = np.where(dump.known, dump.statistics, np.nan).T
        self.measured: Flags = floating & dump.known[:, 0] & dump.known[:, 1]
        """Floating tensors whose extremes were recorded."""
        self.mask: Flags = self.forward & ~self.parameter & is_mask(self.max, self.min)
        self.peak: Numbers = np.maximum(np.abs(self.max), np.abs(self.min))
        self.peak[dump.hidden_nans()] = np.nan
        self.finite: Flags = self.measured & np.isfinite(self.peak)
        self.zero: Flags = self.measured & (self.peak == 0)

    def spread(self, by_entry: "list[bool] | Flags") -> Flags:
        """From a flag for each entry to one for each row."""
        return np.asarray(by_entry, np.bool_)[self.entry]

    def gather(self, rows: Flags | NDArray[np.intp]) -> Flags:
        """Which entries hold any of these rows."""
        return np.bincount(self.entry[rows], minlength=len(self.entries)) > 0

    def at(self, row: int) -> tuple[Entry, Slot]:
        entry = self.entries[self.entry[row]]
        return entry, entry.slots[row - entry.row]

    @cached_property
    def index(self) -> dict[str, int]:
        """Of each entry, by key."""
        return {entry.key: at for at, entry in enumerate(self.entries)}

    def row_of(self, key: str, slot: Slot) -> int | None:
        """The row of a value that another step's dump has."""
        if key not in self.index:
            return None
        entry = self.entries[self.index[key]]
        rows = (row for row, own in enumerate(entry.slots, entry.row) if own[:2] == slot[:2])
        return next(rows, None)

    @cached_property
    def weights(self) -> dict[tuple[str, str], int]:
        """The row in which each parameter is first seen, by module and name."""
        return self._by_name(self.parameter)

    @cached_property
    def weight_gradients(self) -> dict[tuple[str, str], int]:
        return self._by_name(~self.forward & ~self.backward)

    def _by_name(self, flags: Flags) -> dict[tuple[str, str], int]:
        found: dict[tuple[str, str], int] = {}
        for row in np.flatnonzero(flags & self.measured).tolist():
            entry, slot = self.at(row)
            found.setdefault((entry.name, slot.name.removesuffix(".0")), row)
        return found
