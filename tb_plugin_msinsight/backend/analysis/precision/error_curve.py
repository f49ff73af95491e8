"""Error along the order of execution, with few enough points to draw."""

import numpy as np

from tb_plugin_msinsight.backend.analysis.precision.tree import STATUSES, CallTree

_BUCKETS = 250
_UNREDUCED = 1000


def kept_points(tree: CallTree, start: int, end: int) -> list[int]:
    """The first divergence, and each stretch's least and greatest error of each status and pass.

    An infinite error is kept beside the greatest finite one, not in its place.
    """
    indices = np.arange(start, end)
    if len(indices) <= _UNREDUCED:
        return list(range(start, end))
    errors = np.nan_to_num(tree.errors[start:end], nan=0.0, posinf=np.inf)
    groups = (indices - start) * _BUCKETS // len(indices) * len(STATUSES) + tree.statuses[start:end]
    groups = groups * 4 + tree.backward[start:end] * 2 + np.isinf(errors)
    order = np.lexsort((errors, groups))
    firsts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    least, greatest = order[firsts], order[np.append(firsts[1:], len(order)) - 1]
    kept = {*indices[least].tolist(), *indices[greatest[errors[greatest] > errors[least]]].tolist()}
    first = tree.comparison.first_index
    if first is not None and start <= first < end:
        kept.add(first)
    return sorted(kept)
