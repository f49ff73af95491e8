"""Scans every point of a loss, once, for those that stand far above the ones before them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.findings.curves.levels import Floats

LAG = 3
"""The points just before a jump may be its flank, and are not held against it."""
NEAR, FAR = 8, 64
"""How many points give the level before a jump, and how many the noise."""
KEPT = 192
_SETTING_OFF = 4
_CHUNK = 1 << 15
_JUMP = np.dtype([("position", np.intp), ("rise", float), ("level", float), ("swing", float)])


class JumpScan:
    """A point is judged by earlier ones alone, so the result ignores how the points arrived."""

    def __init__(self) -> None:
        self.highest = np.empty(0, _JUMP)
        """By falling rise. `swing` is a large but ordinary change between earlier neighbours."""
        self._done = NEAR + LAG

    def advance(self, read: Callable[[int, int], Floats], end: int) -> None:
        for start in range(self._done, end, _CHUNK):
            first = start - FAR - LAG - 1
            values = read(first, min(start + _CHUNK, end))
            self._scan(np.concatenate((np.full(max(-first, 0), np.nan), values)), first)
        self._done = max(self._done, end)

    def _scan(self, values: Floats, first: int) -> None:
        lead = FAR + LAG + 1
        high = low = values[lead - LAG - NEAR : -LAG - 1]
        for shift in (1, 2, 4):
            high, low = np.fmax(high[shift:], high[:-shift]), np.fmin(low[shift:], low[:-shift])
        new = values[lead:]
        chosen = new - high > 0.5 * (high - low)
        if len(self.highest) == KEPT:
            chosen &= new - low > self.highest["rise"][-1]
        at = np.flatnonzero(chosen) + lead
        if not len(at):
            return
        past = values[at[:, None] + np.arange(-lead, -LAG)]
        found = np.empty(len(at), _JUMP)
        found["position"] = at + first
        found["level"] = _quantiles(past[:, -NEAR:], 0.5)
        found["rise"] = values[at] - found["level"]
        found["swing"] = np.nan_to_num(_quantiles(np.abs(np.diff(past, axis=1)), 0.88))
        both = np.concatenate((self.highest, found))
        self.highest = both[np.argsort(-both["rise"], kind="stable")[:KEPT]]


def with_early_jumps(later: NDArray[np.void], values: Floats) -> NDArray[np.void]:
    """Adds what came too soon for the scan, judged by the noise on both sides of it.

    `values` are the first ones. Many sound runs jolt as they set off, so the very first points
    are let be, and the others must double all that came before them.
    """
    if len(values) <= NEAR + LAG or not np.isfinite(values[:_SETTING_OFF]).all():
        return later
    for position in range(_SETTING_OFF, NEAR + LAG):
        before = values[:position]
        if values[position] - np.nanmax(before) > np.nanmax(np.abs(before)):
            changes = np.abs(np.diff(np.delete(values, position)))
            level = _quantiles(before[None, -LAG:], 0.5)[0]
            swing = _quantiles(changes[None], 0.88)[0]
            early = np.array([(position, values[position] - level, level, swing)], _JUMP)
            both = np.concatenate((later, early))
            return both[np.argsort(-both["rise"], kind="stable")]
    return later


def _quantiles(rows: Floats, share: float) -> Floats:
    """Of each row's finite values."""
    places = (np.isfinite(rows).sum(axis=1) * share).astype(np.intp)
    chosen: Floats = np.sort(rows, axis=1)[np.arange(len(rows)), places]
    return chosen
