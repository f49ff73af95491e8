"""Single events on the timeline: finding them, their neighbours, and their launches."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.steps.timeline import Events, events_before, index_of
from tb_plugin_msinsight.model.trace import Role, Trace

MOST_ARROWS = 300
_ROUNDING_US = 5e-4


class Matches:
    """The events whose name, type or scope holds a text, in any letter case."""

    def __init__(self, trace: Trace, text: str) -> None:
        self.text = text
        wanted = text.casefold()
        labels = [wanted in f"{x.name}\n{x.type}\n{x.scope}".casefold() for x in trace.labels]
        self._mask = np.array(labels, np.bool_)[trace.label_ids]
        self.events: Events = np.flatnonzero(self._mask).astype(np.int32)
        self._order = index_of(trace).order
        self._places: Events | None = None

    def within(self, firsts: NDArray[np.int64], counts: NDArray[np.int64]) -> NDArray[np.int64]:
        """How many there are in each box of a row."""
        if self._places is None:
            self._places = np.flatnonzero(self._mask[self._order]).astype(np.int32)
        low, high = self._places.searchsorted(np.array([firsts, firsts + counts], np.int32))
        return np.asarray(high - low)


_last_search: WeakKeyDictionary[Trace, Matches] = WeakKeyDictionary()


def search(trace: Trace, text: str) -> Matches:
    matches = _last_search.get(trace)
    if matches is None or matches.text != text:
        matches = _last_search[trace] = Matches(trace, text)
    return matches


@dataclass(frozen=True)
class Arrows:
    """Launches and what they launched: all `total` of them, or MOST_ARROWS evenly spread."""

    total: int
    launches: Events
    launched: Events


def arrows_in(trace: Trace, window: tuple[float, float]) -> Arrows:
    """Those that begin or end in the window."""
    index = index_of(trace)
    low, high = events_before(trace, list(window))
    inside = (index.launches >= low) & (index.launches < high)
    inside[slice(*index.launched.searchsorted(np.array([low, high])))] = True
    return _arrows(trace, inside)


def arrows_of(trace: Trace, event: int) -> Arrows:
    """To a kernel; from a launch; or from all the launches within an operator or span."""
    index = index_of(trace)
    (stop,) = events_before(trace, [trace.starts[event] + trace.durations[event]])
    own = (index.launches >= event) & (index.launches < max(stop, event + 1))
    own[own] = trace.track_ids[index.launches[own]] == trace.track_ids[event]
    return _arrows(trace, own | (index.launched == event))


def _arrows(trace: Trace, chosen: NDArray[np.bool_]) -> Arrows:
    index = index_of(trace)
    places = np.flatnonzero(chosen)
    shown = places[:: max(1, -(-len(places) // MOST_ARROWS))]
    return Arrows(len(places), index.launches[shown], index.launched[shown])


def surroundings(trace: Trace, event: int) -> dict[str, Any]:
    """Its row, the events beside, above and below it, and its time without those below."""
    index = index_of(trace)
    track = trace.track_ids[event]
    top, bottom = index.first_rows[track : track + 2].tolist()
    row = top + int(index.depths[event])
    end = trace.starts[event] + trace.durations[event]

    def place_in(row: int, position: int) -> int:
        return int(index.events_of(row).searchsorted(np.int32(position)))

    def end_of(other: int) -> float:
        return float(trace.starts[other] + trace.durations[other])

    parent = child = None
    for above in range(row - 1, top - 1, -1):
        place = place_in(above, event)
        if place and end_of(index.events_of(above)[place - 1]) >= end - _ROUNDING_US:
            parent = int(index.events_of(above)[place - 1])
            break
    inner = 0.0
    if row + 1 < bottom:
        below, offset = index.events_of(row + 1), index.offsets[row + 1]
        low = place_in(row + 1, event)
        high = place_in(row + 1, events_before(trace, [end])[0])
        if high > low and end_of(below[high - 1]) > end + _ROUNDING_US:
            high -= 1
        if high > low:
            child, inner = int(below[low]), index.busy[offset + high] - index.busy[offset + low]
    beside, place = index.events_of(row), place_in(row, event)
    return {
        "row": row,
        "self_us": max(0.0, trace.durations[event] - inner),
        "parent": parent,
        "child": child,
        "previous": beside[place - 1] if place else None,
        "next": beside[place + 1] if place + 1 < len(beside) else None,
    }


def with_host_step(trace: Trace, step: int, window: tuple[float, float]) -> tuple[float, float]:
    """Ascend times a step on the device, which leaves out the host's lead-in and its loading."""
    start, end = window
    for number, label in enumerate(trace.labels):
        if label.role == Role.STEP and label.name.endswith(f"#{step}"):
            events = np.flatnonzero(trace.label_ids == number)
            for low, length in zip(trace.starts[events], trace.durations[events], strict=True):
                if low < window[1] and low + length > window[0]:
                    start, end = min(start, float(low)), max(end, float(low + length))
    return start, end


def excerpt(trace: Trace, window: tuple[float, float] | None) -> tuple[Events, Events]:
    """The events of a step, or all; and for each its launch if that is among them, or else -1."""
    index = index_of(trace)
    chosen = np.ones(len(trace), np.bool_) if window is None else _in_step(trace, window)
    calls = np.full(len(trace), -1, np.int32)
    calls[index.launched] = np.where(chosen[index.launches], index.launches, -1)
    return np.flatnonzero(chosen).astype(np.int32), calls[chosen]


def _in_step(trace: Trace, window: tuple[float, float]) -> NDArray[np.bool_]:
    """What overlaps it, and what it launched even if that ran later. No other step's marker."""
    index = index_of(trace)
    start, end = window
    low, high = events_before(trace, [start - _ROUNDING_US, end - _ROUNDING_US])
    chosen = np.zeros(len(trace), np.bool_)
    chosen[:low] = trace.starts[:low] + trace.durations[:low] > start + _ROUNDING_US
    chosen[low:high] = True
    markers = np.flatnonzero(chosen & (trace.roles() == Role.STEP))
    if len(markers):
        chosen[markers] = False
        chosen[markers[np.argmin(np.abs(trace.starts[markers] - start))]] = True
    chosen[index.launched[chosen[index.launches]]] = True
    return chosen
