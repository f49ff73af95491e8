"""Histogram buckets as the model wants them, from what writers make of diverged values."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Buckets(NamedTuple):
    lefts: Floats
    rights: Floats
    counts: Floats

    def drawable(self) -> "Buckets":
        """In ascending order, without those whose edges or counts mean nothing."""
        lefts, rights, counts = self
        finite = np.isfinite(lefts) & np.isfinite(rights) & np.isfinite(counts)
        kept = np.flatnonzero(finite & (lefts <= rights) & (counts >= 0))
        kept = kept[np.argsort(lefts[kept], kind="stable")]
        return Buckets(lefts[kept], rights[kept], counts[kept])

    def trimmed(self) -> "Buckets":
        """Without the empty buckets at either end."""
        filled = np.flatnonzero(self.counts)
        span = slice(filled[0], filled[-1] + 1) if len(filled) else slice(0)
        return Buckets(self.lefts[span], self.rights[span], self.counts[span])

    def extent(self) -> tuple[float, float]:
        if len(self.counts) == 0:
            return 0.0, 0.0
        return float(self.lefts[0]), float(self.rights.max())
