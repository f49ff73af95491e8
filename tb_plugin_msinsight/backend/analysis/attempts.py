"""Tells a series' last attempt from what restarts replaced.

A *cut* is a place in the order of writing, with a step: every earlier record from that step on
is replaced. Cuts come from steps that go back and from restart markers. A repeated step makes
none, nor do writers that take turns, whether in one file or in files written at the same time.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model import Timeline

Index = NDArray[np.intp]

TURN_TAKING = ((4, 2), (16, 5))
"""(gap, count): `count` back-steps in a row, each at most `gap` records after the one before
and landing on a higher step, are writers taking turns. A wider gap needs more evidence."""


def _nothing() -> Index:
    return np.empty(0, np.intp)


@dataclass(frozen=True)
class Restart:
    step: int
    """Where training resumed."""
    wall_time: float


@dataclass(frozen=True, eq=False)
class Attempts:
    """Every record is in `current` or in `replaced_records`, once."""

    current: Index | slice
    """The last attempt and what it built on, in step order."""
    replaced_records: Index = field(default_factory=_nothing)
    """All replaced records: attempt by attempt, each in step order."""
    replaced_lines: Index = field(default_factory=_nothing)
    """For each of `replaced_records`, the attempt that wrote it, counted from 1."""
    restarts: tuple[Restart, ...] = ()

    @property
    def replaced(self) -> list[Index]:
        """The replaced records of each attempt, oldest attempt first."""
        if not len(self.replaced_records):
            return []
        return np.split(self.replaced_records, np.flatnonzero(np.diff(self.replaced_lines)) + 1)


def split_attempts(timeline: Timeline) -> Attempts:
    if not len(timeline) or (_plainly_rising(timeline) and not timeline.markers):
        return Attempts(slice(0, len(timeline)))
    order, handovers = _writing_order(timeline)
    steps = timeline.steps if order is None else timeline.steps[order]
    places, cut_steps, times = _cuts(timeline, steps, order, handovers)
    if not len(places) and order is None and _rising(steps):
        return Attempts(slice(0, len(timeline)))

    gone = np.zeros(len(steps), np.bool_)
    if len(places):
        lowest_later_cut = np.minimum.accumulate(cut_steps[::-1])[::-1]
        limits = np.repeat(lowest_later_cut, np.diff(places, prepend=0))
        gone[: places[-1]] = steps[: places[-1]] >= limits
    current, replaced = np.flatnonzero(~gone), np.flatnonzero(gone)
    kept_steps = steps[current]
    if not _rising(kept_steps):
        current = current[np.argsort(kept_steps, kind="stable")]
    lines = np.searchsorted(places, replaced, side="right") + 1
    if (_falls(steps[replaced]) & (lines[1:] == lines[:-1])).any():
        replaced = replaced[np.lexsort((steps[replaced], lines))]
    if order is not None:
        current, replaced = order[current], order[replaced]
    restarts = tuple(map(Restart, cut_steps.tolist(), times.tolist()))
    return Attempts(current, replaced, lines, restarts)


def _falls(steps: NDArray[np.int64]) -> NDArray[np.bool_]:
    return steps[1:] < steps[:-1]


def _rising(steps: NDArray[np.int64]) -> bool:
    return not _falls(steps).any()


def _plainly_rising(timeline: Timeline) -> bool:
    """Rising steps, in files whose names are in the order in which they were begun."""
    if timeline.file_starts == (0,):
        return _rising(timeline.steps)
    begun = timeline.wall_times[_file_starts(timeline)]
    return not (begun[1:] < begun[:-1]).any() and _rising(timeline.steps)


def _file_starts(timeline: Timeline) -> Index:
    starts = np.unique(np.array((0, *timeline.file_starts), np.intp))
    return starts[starts < len(timeline)]


def _writing_order(timeline: Timeline) -> tuple[Index | None, Index]:
    """The records as they were written (None: as they are), and the places in that order where
    a file begins after all earlier ones have ended."""
    starts = _file_starts(timeline)
    if len(starts) == 1:
        return None, _nothing()
    times = timeline.wall_times
    ends = np.append(starts[1:], len(timeline))
    first, last = np.fmin.reduceat(times, starts), np.fmax.reduceat(times, starts)
    files = np.argsort(first, kind="stable")
    follows = ~(first[files][1:] < np.fmax.accumulate(last[files])[:-1])
    handovers = np.cumsum((ends - starts)[files])[:-1][follows]
    if follows.all() and (files == np.arange(len(files))).all():
        return None, handovers
    order = np.concatenate([np.arange(starts[file], ends[file]) for file in files])
    if not follows.all():
        # A clock that was set back must not reorder the records of one file.
        clocks = [np.fmax.accumulate(times[starts[file] : ends[file]]) for file in files]
        order = order[np.argsort(np.concatenate(clocks), kind="stable")]
    return order, handovers


def _back_steps(timeline: Timeline) -> Index:
    """The records at which one file's step goes back, but for writers taking turns."""
    starts = _file_starts(timeline)
    backs = np.setdiff1d(np.flatnonzero(_falls(timeline.steps)) + 1, starts, assume_unique=True)
    if len(backs) < 2:
        return backs
    troughs, files = timeline.steps[backs], np.searchsorted(starts, backs, side="right")
    climbing = (troughs[1:] > troughs[:-1]) & (files[1:] == files[:-1])
    evidence = [(np.diff(backs) <= gap, count) for gap, count in TURN_TAKING]
    taking_turns = np.zeros(len(backs), np.bool_)
    for linked, count in (*evidence, (_leaps_ahead(timeline.steps, backs), 2)):
        chains = np.concatenate(([0], np.cumsum(~(climbing & linked))))
        taking_turns |= np.bincount(chains)[chains] >= count
    return backs[~taking_turns]


def _leaps_ahead(steps: NDArray[np.int64], backs: Index) -> NDArray[np.bool_]:
    """Whether the records between two back-steps pass the earlier peak by leaping over the steps
    at which the later one lands. Two counters do, however long their turns; a resumed job cannot.
    """
    peaks, landings = steps[backs[:-1] - 1], steps[backs[1:]]
    between, lengths = steps[backs[0] : backs[-1]], np.diff(backs)
    redone = (between >= landings.repeat(lengths)) & (between <= peaks.repeat(lengths))
    leaps: NDArray[np.bool_] = ~np.logical_or.reduceat(redone, backs[:-1] - backs[0])
    return leaps & (landings <= peaks) & (steps[backs[1:] - 1] > peaks)


def _cuts(
    timeline: Timeline, steps: NDArray[np.int64], order: Index | None, handovers: Index
) -> tuple[Index, NDArray[np.int64], NDArray[np.float64]]:
    """The place, step and time of each cut that replaces something, by rising place."""
    backs, times = _back_steps(timeline), timeline.wall_times
    marked = np.array([marker.position for marker in timeline.markers], np.intp)
    marked_steps = np.array([marker.step for marker in timeline.markers], np.int64)
    marked_times = np.array([marker.wall_time for marker in timeline.markers], np.float64)
    if order is not None:
        times = times[order]
        backs = np.flatnonzero(np.isin(order, backs))
        marked = np.searchsorted(np.fmax.accumulate(times), marked_times)
    backs = np.concatenate((backs, handovers[steps[handovers] < steps[handovers - 1]]))

    places = np.concatenate((marked, backs))
    cut_steps = np.concatenate((marked_steps, steps[backs]))
    cut_times = np.concatenate((marked_times, times[backs]))
    by_place = np.lexsort((cut_steps, places))
    cuts = by_place[np.diff(places[by_place], prepend=0) > 0]  # the lowest at each place but 0
    if len(cuts):
        since = np.concatenate(([0], places[cuts][:-1]))
        highest = np.maximum.reduceat(steps[: places[cuts[-1]]], since)
        cuts = cuts[highest >= cut_steps[cuts]]
    return places[cuts], cut_steps[cuts], cut_times[cuts]
