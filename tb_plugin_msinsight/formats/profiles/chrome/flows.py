"""Turns a Chrome trace's flow arrows into correlations."""

from array import array

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model.trace import Trace

_LOOK_BACK = 64
"""How many finished events may lie between an arrow's end and the start of the event around it."""


class Points:
    """Moments on threads, such as one end of many arrows."""

    def __init__(self) -> None:
        self.ids = array("q")
        self.threads = array("i")
        self.times_ns = array("q")

    def add(self, flow: int, thread: int, time_ns: int) -> None:
        self.ids.append(flow)
        self.threads.append(thread)
        self.times_ns.append(time_ns)

    def rows(
        self,
        trace: Trace,
        track_of_thread: NDArray[np.int32],
        among: NDArray[np.bool_] | bool = True,
    ) -> NDArray[np.intp]:
        """The innermost event around each, or -1."""
        tracks = track_of_thread[np.asarray(self.threads)]
        times = (np.asarray(self.times_ns) - trace.origin_ns) / 1000
        found = np.full(len(times), -1, np.intp)
        for track in np.unique(tracks[tracks >= 0]):
            rows = np.flatnonzero((trace.track_ids == track) & among)
            open_ends = np.flatnonzero(tracks == track)
            places = np.searchsorted(trace.starts[rows], times[open_ends], "right") - 1
            for _ in range(_LOOK_BACK):
                open_ends, places = open_ends[places >= 0], places[places >= 0]
                if not len(places):
                    break
                row = rows[places]
                inside = trace.starts[row] + trace.durations[row] >= times[open_ends]
                found[open_ends[inside]] = row[inside]
                open_ends, places = open_ends[~inside], places[~inside] - 1
        return found


def correlate(
    trace: Trace, tails: Points, heads: Points, track_of_thread: NDArray[np.int32]
) -> None:
    """Gives each event that an arrow points at, unless it has one, its source's correlation."""
    targets = heads.rows(trace, track_of_thread)
    wanted = targets >= 0
    wanted[wanted] = trace.correlations[targets[wanted]] < 0
    if not wanted.any() or not tails.ids:
        return
    targets, ids = targets[wanted], np.asarray(heads.ids)[wanted]
    tail_ids = np.asarray(tails.ids)
    order = np.argsort(tail_ids)
    matches = order[np.searchsorted(tail_ids, ids, sorter=order).clip(max=len(order) - 1)]
    sources = tails.rows(trace, track_of_thread)[matches]
    paired = (tail_ids[matches] == ids) & (sources >= 0)
    sources, targets = sources[paired], targets[paired]
    fresh = np.unique(sources[trace.correlations[sources] < 0])
    trace.correlations[fresh] = trace.correlations.max() + 1 + np.arange(len(fresh))
    trace.correlations[targets] = trace.correlations[sources]
