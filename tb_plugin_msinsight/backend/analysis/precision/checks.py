"""What each watch rule looks for. A check gives the rows that it hits, and each row's figure."""

import re
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from tb_plugin_msinsight.backend.analysis.precision.nonfinite import first_nonfinite_index
from tb_plugin_msinsight.backend.analysis.precision.values import Flags, Numbers, values_of
from tb_plugin_msinsight.model.dump import Dump

Limits = Mapping[str, float]
Found = tuple[Flags, Numbers]

_MAKES_ZEROS = re.compile("zero|fill|mask|where|sub|tri[ul]|empty", re.IGNORECASE)
_WARM_STEPS = 2
"""A weight may start at zero, and stay there while the learning rate does."""
_YOUNG_WEIGHT = 1e-3
"""Below this root mean square a weight is still leaving zero, and any step is large for it."""
_NO_GRADIENT = 1e-6


class Checks:
    def __init__(self, dump: Dump, previous: Dump | None) -> None:
        self.dump, self.previous = dump, previous
        self.values = values_of(dump)

    def overflow(self, _limits: Limits) -> Found:
        """Infinities before the first harmful one are masks."""
        v = self.values
        broken = v.measured & ~v.finite
        hit = broken & (v.parameter | np.isnan(v.peak))
        if (first := first_nonfinite_index(self.dump)) is not None:
            hit |= broken & (v.entry == first) & (v.output | ~v.mask)
            hit |= broken & (v.entry > first) & ~v.mask
        return hit, v.peak

    def too_large(self, limits: Limits) -> Found:
        v = self.values
        peak = np.where(v.mask, np.maximum(v.max, 0), v.peak)
        return v.forward & ~v.optimizer & v.finite & (v.size > 1) & (peak > limits["above"]), peak

    def too_small(self, limits: Limits) -> Found:
        v = self.values
        outputs = v.forward & ~v.optimizer & v.output & v.finite & (v.size > 1)
        return outputs & ~v.zero & (v.peak < limits["below"]), v.peak

    def all_zero(self, _limits: Limits) -> Found:
        """Only where the zeros arise: what is fed zeros, or multiplies by them, is excused."""
        v, entries = self.values, self.dump.entries
        zero = v.zero & ~v.bias & ~v.optimizer & (v.size > 1)
        if not zero.any():
            return zero, v.peak
        fed = v.gather(v.input & v.measured & ~v.zero)
        operand = v.gather(zero & v.forward & (v.parameter | (v.input & v.function)))
        starved = v.gather(v.backward & v.input & v.zero) & ~fed
        by_zero = {(entries[at].name, entries[at].call) for at in np.flatnonzero(operand)}
        unreached = {entries[at].name for at in np.flatnonzero(starved)}
        first_backward = v.entry[v.backward.argmax()]
        arises = np.zeros(len(entries), np.bool_)
        for at in np.flatnonzero(v.gather(zero & v.output)):
            entry = entries[at]
            if entry.phase == "parameters_grad":
                arises[at] = entry.name not in unreached
            elif entry.is_module or not _MAKES_ZEROS.search(entry.type):
                reached = fed[at] or (entry.phase == "backward" and at == first_backward)
                arises[at] = reached and (entry.name, entry.call) not in by_zero
        young = self.dump.step < _WARM_STEPS
        if young and (zero & v.parameter).any():
            # Zeros from such a weight also leave the modules around it, and those behind it.
            arises[:] = False
        return zero & ((v.output & v.spread(arises)) | (v.parameter & (not young))), v.peak

    def out_of_range(self, limits: Limits) -> Found:
        v = self.values
        over = v.max > limits["above"]
        outside = v.forward & ~v.input & v.measured & (over | (v.min < limits["below"]))
        return outside, np.where(over, v.max, v.min)

    @cached_property
    def _gradients(self) -> Found:
        v = self.values
        # A norm taken in half precision overflows or vanishes before the values do.
        norm = np.where(np.isfinite(v.norm), np.maximum(v.norm, v.peak), v.peak)
        return ~v.forward & v.output & v.finite, norm

    def vanishing_gradient(self, limits: Limits) -> Found:
        """A bias before a normalisation or a softmax has no gradient but rounding noise."""
        rows, norm = self._gradients
        return rows & ~self.values.bias & (norm > 0) & (norm < limits["below"]), norm

    def exploding_gradient(self, limits: Limits) -> Found:
        rows, norm = self._gradients
        return rows & (norm > limits["above"]), norm

    @cached_property
    def _changes(self) -> tuple[Numbers, Numbers, Numbers]:
        """Of each weight: its change for each step as a share of its norm, and its root mean
        square and its gradient's largest magnitude in the previous dump. NaN where unknown."""
        v, dump, previous = self.values, self.dump, self.previous
        change, before, gradient = np.full((3, len(v.size)), np.nan)
        if previous is None:
            return change, before, gradient
        old = values_of(previous)
        names = [name for name in v.weights if name in old.weights]
        new_rows = np.array([v.weights[name] for name in names], np.intp)
        old_rows = np.array([old.weights[name] for name in names], np.intp)
        root = np.sqrt(v.size[new_rows])
        with np.errstate(all="ignore"):
            moved = np.abs(dump.statistics[new_rows] - previous.statistics[old_rows])
            moved[:, 2] *= root
            prints = dump.fingerprints[new_rows] - previous.fingerprints[old_rows]
            printed = np.sqrt(np.square(prints).mean(1))
            # No statistic moves by more than the norm of the difference.
            distance = np.fmax(np.fmax.reduce(moved, 1), printed)
            norm = old.norm[old_rows]
            share = np.where(distance == 0, 0, distance / norm) / (dump.step - previous.step)
            before[new_rows] = norm / root
        sums = [
            (dump.checksums.get(row), previous.checksums.get(old_row))
            for row, old_row in zip(new_rows.tolist(), old_rows.tolist(), strict=True)
        ]
        summed = np.array([all(pair) for pair in sums], np.bool_)
        altered = summed & np.array([one != other for one, other in sums], np.bool_)
        coarse = ~(v.wide[new_rows] | summed | np.isfinite(printed))
        unknown = ~(v.finite[new_rows] & old.finite[old_rows]) | ((share == 0) & (coarse | altered))
        change[new_rows] = np.where(unknown, np.nan, share)
        rows = (old.weight_gradients.get(name) for name in names)
        gradient[new_rows] = [-1 if row is None else old.peak[row] for row in rows]
        return change, before, gradient

    def weight_unchanged(self, _limits: Limits) -> Found:
        """The figure is the gradient that should have moved it, or 0 if it had none."""
        change, _, gradient = self._changes
        old = values_of(self.previous or self.dump)
        # Without gradients nothing is trained, and a loss scaler skips a step that overflowed.
        trained = (
            bool(old.weight_gradients) and not (~old.forward & old.measured & ~old.finite).any()
        )
        idle = (gradient == 0) | (self.values.bias & (gradient > 0) & (gradient < _NO_GRADIENT))
        return (change == 0) & ~idle & trained, np.maximum(gradient, 0)

    def weight_change_large(self, limits: Limits) -> Found:
        change, before, _ = self._changes
        return (change > limits["above"]) & ~self.values.bias & (before > _YOUNG_WEIGHT), change

    def weight_change_small(self, limits: Limits) -> Found:
        change, _, _ = self._changes
        return (change > 0) & (change < limits["below"]), change
