"""How far apart each two linked values are, for a whole step at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.precision.align import Alignment
from tb_plugin_msinsight.backend.analysis.precision.links import INPUT, OUTPUT, Link, link_slots
from tb_plugin_msinsight.backend.analysis.precision.names import (
    normalises,
    takes_weights,
    unread_role,
)
from tb_plugin_msinsight.backend.analysis.precision.values import is_mask
from tb_plugin_msinsight.model.dump import Dump, Tolerances, has_masked

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

_NEGLIGIBLE = 10
"""A gradient within this many tolerances of zero, beside its entry's largest, is rounding alone:
that of a bias before a normalisation, for one."""
_SURE_SIZE = 65_536
"""Beyond this many elements, a norm summed in float32 has an error of its own that grows."""
_SPARSE = 10
"""A few wrong elements move the fingerprint at least this many times as far as the statistics."""
_SHORT_SUM = 1024
"""Beyond this many elements, the error of a gradient that is summed over them grows."""


class Values:
    """Columns with a row for each link of each couple, in order."""

    def __init__(
        self,
        a: Dump,
        b: Dump,
        alignment: Alignment,
        tolerances: Tolerances,
        mapping: Mapping[str, str],
    ) -> None:
        links: list[Link] = []
        plans: dict[object, tuple[int, int]] = {}
        table: list[int] = []
        for left, right in alignment.couples:
            if left is None or right is None:
                table += (0, 0, 0, 0, 0, 0, 0)
                continue
            norm = normalises(right.type)
            kind = right.is_module or unread_role(right.type)
            key = id(left.slots), id(right.slots), right.phase, kind, norm
            if key not in plans:
                planned = link_slots(left, right, alignment.foreign, tolerances, mapping)
                plans[key] = len(links), len(planned)
                links += planned
            ahead = right.phase == "forward"
            summing = not ahead and (right.phase != "backward" or takes_weights(right.type))
            table += (*plans[key], left.row, right.row, ahead, norm, summing)
        columns = np.array(table, np.intp).reshape(-1, 7).T
        first, counts, rows_a, rows_b, forward, norms, sums = columns
        self.starts: Indices = np.concatenate([[0], np.cumsum(counts)])
        self.couple: Indices = np.repeat(np.arange(len(counts)), counts)
        self._filled = np.flatnonzero(counts)
        self._links = np.array(links, np.float64).reshape(-1, len(Link._fields)).T
        self.link: Indices = (first - self.starts[:-1])[self.couple] + np.arange(len(self.couple))
        """The same for a value in calls that are alike but for their numbers."""

        at_a, at_b = self._column("at_a", np.intp), self._column("at_b", np.intp)
        self.row_a: Indices = np.where(at_a < 0, -1, rows_a[self.couple] + at_a)
        self.row_b: Indices = np.where(at_b < 0, -1, rows_b[self.couple] + at_b)
        self.forward: Flags = forward[self.couple] > 0
        self.normalising: Flags = norms[self.couple] > 0
        self.role, self.mismatch = (self._column(name, np.int8) for name in ("role", "mismatch"))
        self.numeric, self.ordered, self.floating, self.vector = (
            self._column(name, np.bool_) for name in ("numeric", "ordered", "floating", "vector")
        )
        self.size, self.strict, self.usual, self.ceiling, self.given = (
            self._column(name, np.float64)
            for name in ("size", "strict", "usual", "ceiling", "given")
        )
        self.error: Floats = np.zeros(len(self.couple))
        self.scale: Floats = np.zeros(len(self.couple))
        """The largest finite magnitude on either side."""
        self.stretch: Floats = np.zeros(len(self.couple))
        """The error of the norm alone. Rounding, having no direction, hardly moves it."""
        self.sparse: Floats = np.zeros(len(self.couple))
        """The error that one element can cause, where `error` looks like that of a few: it shows
        in the fingerprint, and hardly in the statistics. Otherwise 0."""
        self.positional: Flags = np.zeros(len(self.couple), np.bool_)
        """Whether `error` tells of the elements' order too."""
        self.masked: Flags = np.zeros(len(self.couple), np.bool_)
        """Holds hugely negative values, beside which statistics show nothing of the rest."""
        self.reordered: Flags = np.zeros(len(self.couple), np.bool_)
        """The checksums differ, though the extremes are exactly the same."""
        with np.errstate(all="ignore"):
            self._measure(a, b)
            self._check_sums(a, b)
        gradients = ~self.forward & self.floating
        beside = self.largest(self.scale, gradients)[self.couple]
        # Under autocast a float32 gradient has the noise of the coarser tensors that made it.
        coarsest = np.maximum.accumulate(self.usual * self.floating)
        terms = np.maximum.accumulate(self.size * (gradients & (self.role == INPUT)))
        summed = (sums[self.couple] > 0) & (self.role == OUTPUT) & (terms > _SHORT_SUM)
        self.slack: Floats = np.sqrt(np.where(summed, terms / _SHORT_SUM, 1))
        """How many times the usual rounding a sum over the batch may have."""
        floor = _NEGLIGIBLE * np.minimum(coarsest * self.slack**2, 1e-2) * beside
        self.weight: Floats = np.ones(len(self.couple))
        """What the errors of negligible gradients are multiplied by."""
        negligible = gradients & (self.role == OUTPUT) & (self.scale < floor)
        negligible &= np.isfinite(self.error) & (self.error > 0)
        self.weight[negligible] = self.scale[negligible] / beside[negligible] / _NEGLIGIBLE
        self.error *= self.weight

    def _column(self, name: str, dtype: type[np.generic]) -> NDArray[Any]:
        return np.take(self._links[Link._fields.index(name)].astype(dtype), self.link)

    def of(self, couple: int) -> range:
        return range(self.starts[couple], self.starts[couple + 1])

    def largest(self, values: NDArray[Any], where: NDArray[Any] | bool = True) -> NDArray[Any]:
        """For each couple, the largest of its values, or 0."""
        result = np.zeros(len(self.starts) - 1, values.dtype)
        if len(self._filled):
            chosen = np.where(where, values, values.dtype.type(0))
            result[self._filled] = np.maximum.reduceat(chosen, self.starts[self._filled])
        return result

    def _measure(self, a: Dump, b: Dump) -> None:
        at = np.flatnonzero(self.numeric)
        rows_a, rows_b = self.row_a[at], self.row_b[at]
        # A row for each statistic: NumPy is slow along short axes.
        x, y = a.statistics[rows_a].T.copy(), b.statistics[rows_b].T.copy()
        known = (a.known[rows_a] & b.known[rows_b]).T.copy()
        finite = known & np.isfinite(x) & np.isfinite(y)
        sizes = np.where(finite, np.maximum(np.abs(x), np.abs(y)), 0)
        gaps = np.where(finite, np.abs(x - y), 0)
        scale, norm = sizes[:3].max(axis=0), sizes[3]
        slack = np.sqrt(np.maximum(self.size[at] / _SURE_SIZE, 1))
        self.stretch[at] = stretch = np.fmax(gaps[3] / norm / slack, 0)
        error = np.fmax(gaps[:3].max(axis=0) / scale, stretch)

        apart = a.fingerprints[rows_a] - b.fingerprints[rows_b]
        distance = np.sqrt(np.einsum("ij,ij->i", apart, apart) / apart.shape[1])
        positional = np.isfinite(distance) & self.ordered[at]
        length = np.where(norm > 0, norm, scale * np.sqrt(self.size[at]))
        masks = has_masked(x[0], x[1]) & has_masked(y[0], y[1])
        length[masks] = np.sqrt(self.size[at[masks]])
        moved = np.where(positional & (length > 0), distance / length, 0)
        self.sparse[at] = np.where(moved > _SPARSE * error, scale / length, 0)
        error = np.fmax(error, moved)
        # Only the extremes count here: the mean or norm of finite values can overflow.
        unlike = known & ~finite & (x != y) & ~(np.isnan(x) & np.isnan(y))
        nan_a = a.hidden_nans()[rows_a] | (known[0] & np.isnan(x[0]))
        nan_b = b.hidden_nans()[rows_b] | (known[0] & np.isnan(y[0]))
        broken = (known[3] & (nan_a != nan_b)) | ((unlike[0] | unlike[1]) & ~(nan_a & nan_b))
        self.error[at] = np.where(broken, np.inf, error)
        # A mask's fingerprint tells nothing of the numbers that it lets through.
        self.scale[at], self.positional[at] = scale, positional & ~(masks & (y[0] != 0))
        self.masked[at] = known[1] & is_mask(y[0], y[1])

    def _check_sums(self, a: Dump, b: Dump) -> None:
        if not a.checksums or not b.checksums:
            return
        at = np.flatnonzero(self.numeric & self.ordered & (~self.positional | self.masked))
        rows = zip(at.tolist(), self.row_a[at].tolist(), self.row_b[at].tolist(), strict=True)
        both = [(i, a.checksums.get(x), b.checksums.get(y)) for i, x, y in rows]
        self.positional[[i for i, x, y in both if x and x == y]] = True
        unlike = np.array([i for i, x, y in both if x and y and x != y], np.intp)
        extremes = a.statistics[self.row_a[unlike], :2] == b.statistics[self.row_b[unlike], :2]
        self.reordered[unlike] = extremes.all(axis=1) & (a.framework == b.framework)
