"""What rows look like at a zoom. The work follows the pixels, not the events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.steps.timeline import (
    Events,
    Index,
    events_before,
    index_of,
)
from tb_plugin_msinsight.model.trace import Trace

MOST_SLICES = 20_000
_RUN_PIXELS = 6
"""Runs are cut this often, so that their colour and density follow the events."""


@dataclass(frozen=True, eq=False)
class Slices:
    """One row's boxes in order: each is an event, or a run of events that are under a pixel."""

    row: int
    pixel_us: float
    firsts: NDArray[np.int64]
    """Places in the index's `order`; a box holds `counts` events from there."""
    counts: NDArray[np.int64]
    starts: NDArray[np.float64]
    ends: NDArray[np.float64]
    busy: NDArray[np.float64]
    """The sum of its events' durations."""
    events: Events
    """The event itself, or the one under way halfway through the run's busy time."""


@dataclass(frozen=True, eq=False)
class _Grid:
    start: float
    pixel_us: float
    before: Events
    """How many of the trace's events start before each pixel's edge."""

    def coarser(self) -> "_Grid":
        before = np.append(self.before[:-1:2], self.before[-1:])
        return _Grid(self.start, self.pixel_us * 2, before)


def slices_of(
    trace: Trace,
    rows: Sequence[int],
    window: tuple[float, float],
    pixels: int,
    most: int = MOST_SLICES,
) -> list[Slices]:
    """Every event of the rows that touches the window is in exactly one box.

    To stay within `most` boxes, the rows with the most get wider pixels.
    """
    index = index_of(trace)
    start, end = window
    edges = np.linspace(start, np.nextafter(end, np.inf), pixels + 1)
    finest = _Grid(start, (end - start) / pixels, events_before(trace, edges))
    sizes = {row: np.ptp(index.events_of(row).searchsorted(finest.before[[0, -1]])) for row in rows}
    found: dict[int, Slices] = {}
    # The sparse rows go first, and leave what they do not need to the dense ones.
    for row in sorted(sizes, key=sizes.__getitem__):
        share, grid = most // (len(sizes) - len(found)), finest
        slices = _reduce(trace, index, row, grid)
        while len(slices.counts) > share and len(grid.before) > 2:
            grid = grid.coarser()
            slices = _reduce(trace, index, row, grid)
        found[row] = slices
        most -= len(slices.counts)
    return [found[row] for row in sizes]


def _reduce(trace: Trace, index: Index, row: int, grid: _Grid) -> Slices:
    events = index.events_of(row)
    edges = events.searchsorted(grid.before)
    filled = np.flatnonzero(edges[1:] > edges[:-1])
    heads, stops = edges[filled], edges[filled + 1]

    # A row's events do not overlap, so only the last to start in a pixel can be wider than it.
    last = events[stops - 1]
    wide = trace.durations[last] >= grid.pixel_us
    apart = trace.starts[events[heads[1:]]] - (trace.starts[last] + trace.durations[last])[:-1]
    breaks = (apart >= grid.pixel_us) | (np.diff(filled // _RUN_PIXELS) > 0)
    cuts = [edges[[0, -1]], heads[1:][breaks], stops[wide] - 1, stops[wide]]
    if edges[0] > 0:
        earlier = events[edges[0] - 1]
        if trace.starts[earlier] + trace.durations[earlier] > grid.start:
            cuts.append(edges[:1] - 1)
    bounds = np.sort(np.concatenate(cuts)) + index.offsets[row]
    kept = np.flatnonzero(np.diff(bounds))
    firsts, stops = bounds[kept], bounds[kept + 1]

    before, after = index.busy[firsts], index.busy[stops]
    middles = np.clip(index.busy.searchsorted((before + after) / 2) - 1, firsts, stops - 1)
    last = index.order[stops - 1]
    return Slices(
        row,
        grid.pixel_us,
        firsts,
        stops - firsts,
        trace.starts[index.order[firsts]],
        trace.starts[last] + trace.durations[last],
        after - before,
        index.order[middles],
    )
