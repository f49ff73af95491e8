"""Which event lies inside which, and which call on the host launched which kernel.

Every function gives a row of the trace for each event, or -1 for none.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model.trace import Role, Trace

Rows = NDArray[np.int32]
Mask = NDArray[np.bool_]

_BLOCK = 1 << 15
_ROUNDS = 64


def blocks(count: int, size: int = _BLOCK) -> Iterator[slice]:
    """Work in pieces keeps the temporary arrays small."""
    return (slice(first, min(first + size, count)) for first in range(0, count, size))


def having(trace: Trace, *roles: Role) -> Mask:
    return np.array([label.role in roles for label in trace.labels], np.bool_)[trace.label_ids]


def on_device(trace: Trace) -> Mask:
    return np.array([track.on_device for track in trace.tracks], np.bool_)[trace.track_ids]


def parents(trace: Trace, among: Mask | None = None) -> Rows:
    """The innermost earlier event of the same track that each lies in, counting only `among`.

    Producers round starts and lengths apart, so a child can outlast its parent and neighbours
    can overlap. An event therefore lies in whatever still runs at its middle.
    """
    rows = np.arange(len(trace), dtype=np.int32)
    if among is not None:
        rows = rows[among]
    tracks = trace.track_ids[rows].astype(np.min_scalar_type(len(trace.tracks)))
    rows = rows[np.argsort(tracks, kind="stable")]
    edges = np.cumsum(np.bincount(tracks))
    result = np.full(len(trace), -1, np.int32)
    for members in np.split(rows, edges[:-1]):
        _nest_track(trace, members, result)
    return result


def _nest_track(trace: Trace, members: Rows, result: Rows) -> None:
    # The extra last entry is what -1 finds, and it ends every search.
    ends = np.full(len(members) + 1, np.inf)
    above = np.arange(-1, len(members), dtype=np.int32)
    latest = -np.inf
    for block in blocks(len(members)):
        rows = members[block]
        starts, durations = trace.starts[rows], trace.durations[rows]
        ends[block] = starts + durations
        middles = starts + durations / 2
        reach = np.maximum.accumulate(np.r_[latest, ends[block]])
        latest = reach[-1]
        found = above[block]
        found[reach[:-1] <= middles] = -1
        pending = np.flatnonzero(ends[found] <= middles)
        for _ in range(_ROUNDS):
            if not len(pending):
                break
            # What a finished candidate has passed over ended earlier still.
            found[pending] = candidates = above[found[pending]]
            pending = pending[ends[candidates] <= middles[pending]]
        # Only very deep stacks get here. In order, each of their levels is left just once.
        for index in pending.tolist():
            candidate = block.start + index - 1
            while candidate >= 0 and ends[candidate] <= middles[index]:
                candidate = above[candidate]
            found[index] = candidate
        result[rows] = np.where(found < 0, -1, members[found])


def enclosing(above: Rows, wanted: Mask) -> Rows:
    """The nearest `wanted` ancestor of each event, given its parents."""
    result = above.copy()
    for block in blocks(len(above)):
        found = result[block]
        pending = np.flatnonzero((found >= 0) & ~wanted[found])
        while len(pending):
            found[pending] = candidates = result[found[pending]]
            pending = pending[(candidates >= 0) & ~wanted[candidates]]
    return result


def launches(trace: Trace) -> Rows:
    """For each event on a device, the host's event that has its correlation."""
    result = np.full(len(trace), -1, np.int32)
    linked, device = trace.correlations >= 0, on_device(trace)
    calls = np.flatnonzero(linked & ~device).astype(np.int32)
    if not len(calls):
        return result
    calls = calls[np.argsort(trace.correlations[calls], kind="stable")]
    known = trace.correlations[calls]
    for block in blocks(len(trace)):
        rows = block.start + np.flatnonzero(linked[block] & device[block])
        wanted = trace.correlations[rows]
        places = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
        result[rows] = np.where(known[places] == wanted, calls[places], -1)
    return result
