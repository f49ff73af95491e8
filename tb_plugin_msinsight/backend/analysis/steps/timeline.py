"""The timeline's index: a trace's events by row, and which launched which."""

import threading
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.steps.nesting import launches
from tb_plugin_msinsight.backend.analysis.steps.timeline_rows import depths_of
from tb_plugin_msinsight.model.trace import Trace

Events = NDArray[np.int32]
"""Positions in a trace. Ascending positions are ascending starts, so the index keeps no times."""


@dataclass(frozen=True, eq=False)
class Index:
    """Rows are numbered through all tracks. It must not refer to its trace, which keys it."""

    first_rows: NDArray[np.int64]
    """Of each track, and then the number of rows."""
    offsets: NDArray[np.int64]
    """Where each row begins in `order`, and then the number of events."""
    order: Events
    """By row, then by start."""
    busy: NDArray[np.float64]
    """The sum of the durations before each place in `order`, and then of all."""
    depths: NDArray[np.unsignedinteger]
    launches: Events
    launched: Events
    """Ascending; each was launched by the event at the same place in `launches`."""
    extent: tuple[float, float]
    opening: tuple[float, float]
    """The extent, or the first recorded stretch where most of the extent is pauses."""

    def events_of(self, row: int) -> Events:
        return self.order[self.offsets[row] : self.offsets[row + 1]]

    def rows_of(self, trace: Trace, events: Events) -> NDArray[np.int64]:
        return self.first_rows[trace.track_ids[events]] + self.depths[events].astype(np.int64)


_indexes: WeakKeyDictionary[Trace, Index] = WeakKeyDictionary()
_building = threading.Lock()


def index_of(trace: Trace) -> Index:
    """Built once, and dropped with the trace."""
    if trace not in _indexes:
        with _building:
            if trace not in _indexes:
                _indexes[trace] = _build(trace)
    return _indexes[trace]


def events_before(trace: Trace, times: NDArray[np.float64] | list[float]) -> Events:
    """How many events start before each time. In another type, a search would copy its row."""
    return np.searchsorted(trace.starts, times).astype(np.int32)


def _build(trace: Trace) -> Index:
    order = _sorting(trace.track_ids)
    counts = np.bincount(trace.track_ids, minlength=len(trace.tracks))
    depths = np.zeros(len(trace), np.uint32)
    row_sizes = []
    for events in np.split(order, np.cumsum(counts))[:-1]:
        own = depths_of(trace.starts[events], trace.durations[events])
        depths[events] = own
        row_sizes.append(np.bincount(own))
        events[:] = events[_sorting(own)]
    busy = np.zeros(len(trace) + 1)
    np.cumsum(trace.durations[order], out=busy[1:])
    return Index(
        np.cumsum([0, *map(len, row_sizes)]),
        np.cumsum(np.concatenate([np.zeros(1, np.int64), *row_sizes])),
        order,
        busy,
        depths.astype(np.min_scalar_type(depths.max(initial=0))),
        *_links(trace),
        *_extents(trace),
    )


def _sorting(keys: NDArray[np.integer]) -> Events:
    """Stable. NumPy sorts keys of up to 16 bits in linear time."""
    narrow = keys.astype(np.min_scalar_type(keys.max(initial=0)))
    return np.argsort(narrow, kind="stable").astype(np.int32)


def _links(trace: Trace) -> tuple[Events, Events]:
    calls = launches(trace)
    launched = np.flatnonzero(calls >= 0).astype(np.int32)
    return calls[launched], launched


def _extents(trace: Trace) -> tuple[tuple[float, float], tuple[float, float]]:
    if not len(trace):
        return (0, 1), (0, 1)
    reach = trace.starts + trace.durations
    np.maximum.accumulate(reach, out=reach)
    start = float(trace.starts[0])
    end = max(float(reach[-1]), start + 1)
    gaps = trace.starts[1:] - reach[:-1]
    pauses = np.flatnonzero(gaps > (end - start) / 20)
    if gaps[pauses].sum() < 0.8 * (end - start):
        return (start, end), (start, end)
    # A stray early event is no stretch worth opening on.
    bounds = np.concatenate([[0], pauses + 1, [len(trace)]])
    sizes = np.diff(bounds)
    first = int(np.argmax(sizes >= sizes.max() / 2))
    low, high = float(trace.starts[bounds[first]]), float(reach[bounds[first + 1] - 1])
    return (start, end), (low, max(high, low + 1))
