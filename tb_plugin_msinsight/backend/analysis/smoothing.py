"""The debiased exponential moving average of a whole line, evaluated at chosen points."""

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.attempts import Index

BLOCK = 64


def smooth_at(values: NDArray[np.floating], weight: float, at: Index) -> NDArray[np.float64]:
    """The average at the positions `at`, for 0 <= weight < 1.

    The mean of all finite values so far, each weighted by `weight` to the power of its age.
    A non-finite value stays what it is and leaves the average alone.
    """
    smoothed = values[at].astype(np.float64)
    wanted = np.isfinite(smoothed)
    if weight == 0 or not wanted.any():
        return smoothed
    ranks = at[wanted]
    values = values[: ranks.max() + 1]
    finite = np.isfinite(values)
    if not finite.all():
        ranks = ranks - np.searchsorted(np.flatnonzero(~finite), ranks)
        values = values[finite]
    smoothed[wanted] = _biased_at(values, weight, ranks) / -np.expm1((ranks + 1) * np.log(weight))
    return smoothed


def _biased_at(values: NDArray[np.floating], weight: float, at: Index) -> NDArray[np.float64]:
    """`s = weight * s + (1 - weight) * value` from s = 0, without visiting each value in Python.

    One weighted sum per block gives the state on entering every block. Only the blocks that
    hold a wanted position are then stepped through, all at once.
    """
    whole = (len(values) - 1) // BLOCK
    shares = (1 - weight) * weight ** np.arange(BLOCK - 1, -1, -1.0)
    entering = np.zeros(whole + 1)
    entering[1:] = np.einsum("ij,j->i", values[: whole * BLOCK].reshape(whole, BLOCK), shares)
    reach = 1
    while reach < whole:
        entering[reach:] += weight ** (BLOCK * reach) * entering[:-reach]
        reach *= 2

    blocks, block_of = np.unique(at // BLOCK, return_inverse=True)
    rows = values.take(blocks * BLOCK + np.arange(BLOCK)[:, None], mode="clip")
    states = (1 - weight) * rows.astype(np.float64)
    states[0] += weight * entering[blocks]
    for offset in range(1, BLOCK):
        states[offset] += weight * states[offset - 1]
    return states[at % BLOCK, block_of]
