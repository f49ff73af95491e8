"""The timeline: its tracks, its rows at a zoom, one event, search, and the download."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.steps import timeline_events
from tb_plugin_msinsight.backend.analysis.steps.timeline import Events, events_before, index_of
from tb_plugin_msinsight.backend.analysis.steps.timeline_slices import slices_of
from tb_plugin_msinsight.backend.routes.http import (
    Handler,
    download,
    json_reply,
    number_arg,
    text_arg,
)
from tb_plugin_msinsight.backend.routes.steps.subject import find_job, find_profile, step_window
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.formats.profiles.kineto.export import chrome_trace
from tb_plugin_msinsight.model import InsightError, NotFoundError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Profile
from tb_plugin_msinsight.model.trace import Trace

MOST_ROWS = 200
MOST_PIXELS = 8192
MOST_STEPS = 500
NAME_LENGTH = 160
_FARTHEST_US = 4e15


def _subject(logs: LogDir, request: Request) -> tuple[Profile, Trace]:
    stored = find_job(logs, request)
    profile = find_profile(stored, request)
    return profile, stored.trace(profile.rank or 0)


def outline(logs: LogDir, request: Request) -> Response:
    profile, trace = _subject(logs, request)
    index = index_of(trace)
    firsts = index.first_rows.tolist()
    events = np.diff(index.offsets[index.first_rows]).tolist()
    tracks = [
        {**vars(track), "first_row": first, "rows": stop - first, "events": count}
        for track, first, stop, count in zip(trace.tracks, firsts, firsts[1:], events, strict=False)
        if count
    ]
    numbers = _steps(profile, trace)[0].tolist()
    step = number_arg(request, "step", int)
    place = len(numbers) - 1 - numbers[::-1].index(step) if step in numbers else -1
    return json_reply(
        {
            "tracks": tracks,
            "extent": index.extent,
            "opening": index.opening,
            "links": len(index.launched),
            "step": step,
            "window": _window(profile, trace, request),
            "previous_step": numbers[place - 1] if place > 0 else None,
            "next_step": numbers[place + 1] if place + 1 < len(numbers) else None,
        }
    )


def _window(profile: Profile, trace: Trace, request: Request) -> tuple[float, float] | None:
    """Of the step that is asked for, if the trace covers it."""
    step = number_arg(request, "step", int)
    if step is None or step not in _steps(profile, trace)[0].tolist():
        return None
    window = step_window(profile, request)
    return window and timeline_events.with_host_step(trace, step, window)


def _steps(
    profile: Profile, trace: Trace
) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.float64]]:
    """The numbers, starts and ends of the steps that are known to lie in the trace."""
    steps = profile.steps
    if steps is None or steps.whole_capture or "start_us" not in steps.columns:
        return np.empty(0, np.int64), np.empty(0), np.empty(0)
    starts = steps.columns["start_us"]
    ends = starts + steps.columns["duration_us"]
    first, last = index_of(trace).extent
    known = np.isfinite(ends) & (ends >= first) & (starts <= last)
    return steps.numbers[known], starts[known], ends[known]


def slices(logs: LogDir, request: Request) -> Response:
    profile, trace = _subject(logs, request)
    return json_reply(slices_reply(profile, trace, request))


def slices_reply(profile: Profile, trace: Trace, request: Request) -> dict[str, Any]:
    index = index_of(trace)
    window = start, end = (
        _time(request, "from", index.extent[0]),
        _time(request, "to", index.extent[1]),
    )
    if start >= end:
        raise InsightError(say("The parameter 'to' must be greater than 'from'."))
    pixels = number_arg(request, "pixels", int, low=1, high=MOST_PIXELS) or 1000
    found = slices_of(trace, _rows(request, int(index.first_rows[-1])), window, pixels)
    text = request.args.get("search", "").strip()
    matches = timeline_events.search(trace, text) if text else None
    label_ids = [trace.label_ids[row.events] for row in found]
    used = np.unique(np.concatenate([trace.label_ids[:0], *label_ids]))
    labels = [trace.labels[each] for each in used.tolist()]
    numbers, starts, ends = _steps(profile, trace)
    seen = np.flatnonzero((starts <= end) & (ends >= start))
    seen = seen[:: len(seen) // MOST_STEPS + 1]
    reply: dict[str, Any] = {
        "window": window,
        # Whole nanoseconds take a fraction of the time of floats to encode.
        "rows": [
            {
                "row": row.row,
                "pixel_us": row.pixel_us,
                "starts_ns": _nanoseconds(row.starts),
                "lengths_ns": _nanoseconds(row.ends - row.starts),
                "busy_ns": _nanoseconds(row.busy),
                "counts": row.counts,
                "events": row.events,
                "labels": used.searchsorted(ids),
                "matches": matches and matches.within(row.firsts, row.counts),
            }
            for row, ids in zip(found, label_ids, strict=True)
        ],
        "names": [label.name[:NAME_LENGTH] for label in labels],
        "roles": [label.role.name.lower() for label in labels],
        "steps": {"numbers": numbers[seen], "starts": starts[seen], "ends": ends[seen]},
        "marks": [],
        "arrows": None,
    }
    if matches:
        edges = np.linspace(start, end, pixels + 1)
        counts = np.diff(matches.events.searchsorted(events_before(trace, edges)))
        reply["marks"] = edges[np.flatnonzero(counts)]
    if request.args.get("arrows") == "1":
        reply["arrows"] = _arrows(trace, timeline_events.arrows_in(trace, window))
    return reply


def _time(request: Request, name: str, default: float) -> float:
    value = number_arg(request, name, float, low=-_FARTHEST_US, high=_FARTHEST_US)
    return default if value is None else value


def _nanoseconds(microseconds: NDArray[np.float64]) -> NDArray[np.int64]:
    return np.rint(microseconds * 1000).astype(np.int64)


def _rows(request: Request, count: int) -> list[int]:
    text = request.args.get("rows")
    if text is None:
        return list(range(min(count, MOST_ROWS)))
    try:
        rows = [int(row) for row in text.split(",") if row]
    except ValueError:
        raise InsightError(
            say("The parameter 'rows' must be whole numbers between commas.")
        ) from None
    if len(rows) > MOST_ROWS:
        raise InsightError(
            say("The parameter 'rows' may name {limit} rows; ask in parts.", limit=MOST_ROWS)
        )
    if not all(0 <= row < count for row in rows):
        raise NotFoundError(
            say("The trace has {count} rows, from 0; api/steps/timeline lists them.", count=count)
        )
    return rows


def _arrows(trace: Trace, arrows: timeline_events.Arrows) -> dict[str, Any]:
    def ends(events: Events) -> dict[str, Any]:
        rows = index_of(trace).rows_of(trace, events)
        return {"events": events, "rows": rows, "starts": trace.starts[events]}

    return {"total": arrows.total, "from": ends(arrows.launches), "to": ends(arrows.launched)}


def event(logs: LogDir, request: Request) -> Response:
    _, trace = _subject(logs, request)
    chosen = number_arg(request, "event", int, low=0)
    if chosen is None:
        raise InsightError(say("The parameter 'event' is missing; add it to the address."))
    if chosen >= len(trace):
        raise NotFoundError(
            say("The trace has no event {chosen}; choose one on the timeline.", chosen=chosen)
        )
    return json_reply(event_reply(trace, chosen))


def event_reply(trace: Trace, chosen: int) -> dict[str, Any]:
    label = trace.labels[trace.label_ids[chosen]]
    alike = trace.durations[trace.label_ids == trace.label_ids[chosen]]
    around = timeline_events.surroundings(trace, chosen)
    arrows = timeline_events.arrows_of(trace, chosen)
    named = [around["parent"], *arrows.launches.tolist(), *arrows.launched.tolist()]
    return {
        "event": chosen,
        **vars(label),
        "role": label.role.name.lower(),
        "track": trace.tracks[trace.track_ids[chosen]],
        "start_us": trace.starts[chosen],
        "duration_us": trace.durations[chosen],
        "calls": len(alike),
        "mean_us": alike.mean(),
        **around,
        "arrows": _arrows(trace, arrows),
        "names": {
            str(other): trace.labels[trace.label_ids[other]].name[:NAME_LENGTH]
            for other in named
            if other is not None
        },
    }


def search(logs: LogDir, request: Request) -> Response:
    """The match `after` or `before` an event, or else the first `from` a time. It wraps round."""
    _, trace = _subject(logs, request)
    events = timeline_events.search(trace, text_arg(request, "search").strip()).events
    if not len(events):
        return json_reply({"count": 0, "place": None, "event": None})
    after, before = (
        number_arg(request, x, int, low=0, high=len(trace)) for x in ("after", "before")
    )
    if before is not None:
        place = int(events.searchsorted(np.int32(before))) - 1
    else:
        (first,) = events_before(trace, [_time(request, "from", -_FARTHEST_US)])
        place = int(events.searchsorted(first if after is None else np.int32(after + 1)))
    place %= len(events)
    return json_reply({"count": len(events), "place": place, "event": events[place]})


def export(logs: LogDir, request: Request) -> Response:
    profile, trace = _subject(logs, request)
    step = number_arg(request, "step", int)
    window = _window(profile, trace, request)
    if step is not None and window is None:
        raise NotFoundError(
            say("The trace does not cover step {step}; download all steps instead.", step=step)
        )
    body = chrome_trace(profile, trace, *timeline_events.excerpt(trace, window), step)
    parts = [find_job(logs, request).name.strip(".") or "trace"]
    parts += [] if profile.rank is None else [f"rank{profile.rank}"]
    parts += [] if step is None else [f"step{step}"]
    name = "-".join(parts) + ".pt.trace.json"
    return download(body, name, "application/json")


ROUTES: dict[str, Handler] = {
    "/api/steps/timeline": outline,
    "/api/steps/timeline/slices": slices,
    "/api/steps/timeline/event": event,
    "/api/steps/timeline/search": search,
    "/api/steps/timeline/download": export,
}
