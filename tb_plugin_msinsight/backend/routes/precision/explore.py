"""The Explore view: one dump's entries, the watch rules' hits, and an entry over the steps."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.precision.places import key_in_phase, place_of
from tb_plugin_msinsight.backend.analysis.precision.rules import RULES
from tb_plugin_msinsight.backend.analysis.precision.values import Flags, values_of
from tb_plugin_msinsight.backend.analysis.precision.watch import (
    Adjustment,
    Watched,
    default_limits,
    describe_hit,
    dump_findings,
    name_filter,
    obstacle,
    watch,
)
from tb_plugin_msinsight.backend.routes.http import (
    Handler,
    choice_arg,
    json_reply,
    number_arg,
    text_arg,
)
from tb_plugin_msinsight.backend.routes.precision.lone import find_place
from tb_plugin_msinsight.backend.routes.precision.subject import find_dumps
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.dumps import Dumps
from tb_plugin_msinsight.model import NotFoundError
from tb_plugin_msinsight.model.dump import Dump
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import say

PAGE_SIZE = 500
_PHASES = ("forward", "backward", "parameters_grad")
_COURSE_STEPS = 100
_COURSE_ENTRIES = 300_000
"""A course reads the nearest steps, up to about this many entries; the store keeps that many."""


def _settings(request: Request) -> dict[str, Adjustment]:
    settings = {}
    for name, rule in RULES.items():
        on = number_arg(request, f"{name}.on", int, low=0, high=1)
        limits = {limit: number_arg(request, f"{name}.{limit}", float) for limit in rule.limits}
        settings[name] = Adjustment(
            None if on is None else bool(on),
            tuple((limit, value) for limit, value in limits.items() if value is not None),
            request.args.get(f"{name}.names", ""),
        )
    return settings


class _Listing:
    def __init__(self, dump: Dump, results: list[Watched]) -> None:
        self._dump, self._values = dump, values_of(dump)
        self._results = [each for each in results if each.rows.size]
        self._hit = np.zeros((len(dump.statistics), len(self._results)), np.bool_)
        for column, each in enumerate(self._results):
            self._hit[each.rows, column] = True

    def hit_entries(self, rule: str) -> Flags:
        columns = [rule in ("any", each.rule.name) for each in self._results]
        return self._values.gather(self._hit[:, np.array(columns, bool)].nonzero()[0])

    def _rules(self, start: int, stop: int) -> list[str]:
        hit = self._hit[start:stop].sum(0).tolist()
        return [each.rule.name for each, flag in zip(self._results, hit, strict=True) if flag]

    def _value(self, row: int) -> dict[str, Any]:
        return {
            **self._values.at(row)[1]._asdict(),
            **self._dump.figures(row),
            "saved": row in self._dump.tensor_files,
            "hits": self._rules(row, row + 1),
        }

    def row(self, index: int) -> dict[str, Any]:
        entry = self._dump.entries[index]
        start, stop = entry.row, entry.row + len(entry.slots)
        hit = self._hit[start:stop].sum(1).tolist()
        ranks = [
            (not hit[at], not slot.dtype, slot.role != "output", self._values.bias[start + at])
            for at, slot in enumerate(entry.slots)
        ]
        return {
            "index": index,
            **{name: getattr(entry, name) for name in ("key", "name", "type", "phase", "call")},
            "value": self._value(start + ranks.index(min(ranks))) if ranks else None,
            "hits": self._rules(start, stop),
        }

    def entry(self, index: int) -> dict[str, Any]:
        entry = self._dump.entries[index]
        start, stop = entry.row, entry.row + len(entry.slots)
        source = place_of(self._dump, entry).source
        frames = self._dump.stacks.get(key_in_phase(entry, "forward"), ())
        spans = ((each, each.rows.searchsorted([start, stop])) for each in self._results)
        return {
            **self.row(index),
            "values": [self._value(row) for row in range(start, stop)],
            "source": source._asdict() if source else None,
            "frames": [frame._asdict() for frame in frames],
            "advice": [
                {
                    "rule": each.rule.name,
                    "text": describe_hit(self._dump, each, first),
                    "advice": each.rule.advice,
                }
                for each, (first, end) in spans
                if first < end
            ],
        }


def explore(logs: LogDir, request: Request) -> Response:
    """Without `start`, the page that holds `entry`: by default the first hit, or the first."""
    place = find_place(logs, request)
    previous, dump = place.previous(), place.dump
    results = watch(dump, previous, _settings(request))
    listing = _Listing(dump, results)
    passing = np.ones(len(dump.entries), np.bool_)
    if search := request.args.get("search"):
        passing &= name_filter(search, dump.entries)
    if phase := choice_arg(request, "phase", _PHASES):
        passing &= np.array([entry.phase == phase for entry in dump.entries], np.bool_)
    if rule := choice_arg(request, "hits", ("any", *RULES)):
        passing &= listing.hit_entries(rule)
    shown = np.flatnonzero(passing)
    chosen = values_of(dump).index.get(request.args.get("entry", ""))
    if shown.size and (chosen is None or not passing[chosen]):
        chosen = int(shown[listing.hit_entries("any")[shown].argmax()])
    start = number_arg(request, "start", int, low=0)
    if start is None or start >= shown.size:
        start = int(shown.searchsorted(chosen or 0)) // PAGE_SIZE * PAGE_SIZE
    return json_reply(
        {
            "step": place.position[0],
            "rank": place.position[1],
            "notes": dump.notes,
            "total": len(dump.entries),
            "count": shown.size,
            "start": start,
            "page_size": PAGE_SIZE,
            "rows": [listing.row(at) for at in shown[start : start + PAGE_SIZE].tolist()],
            "rules": [
                {
                    "name": each.rule.name,
                    "on": each.on,
                    "defaults": default_limits(each.rule, dump),
                    "entries": values_of(dump).gather(each.rows).sum(),
                    "note": obstacle(each.rule, dump, previous),
                }
                for each in results
            ],
            "entry": None if chosen is None else listing.entry(chosen),
        }
    )


def course(logs: LogDir, request: Request) -> Response:
    place, key = find_place(logs, request), text_arg(request, "entry")
    dump = place.dump
    index = values_of(dump).index.get(key)
    if index is None:
        raise NotFoundError(
            say("The dump has no entry {key!r}; api/precision/explore lists them.", key=key)
        )
    most = min(_COURSE_STEPS, max(2, _COURSE_ENTRIES // len(dump.entries)))
    steps = sorted(sorted(place.steps, key=lambda step: abs(step - place.position[0]))[:most])
    slots = dump.entries[index].slots
    values: list[list[dict[str, float | None] | None]] = [[] for _ in slots]
    for other in map(place.at, steps):
        for slot, series in zip(slots, values, strict=True):
            row = values_of(other).row_of(key, slot) if other else None
            series.append(other.figures(row) if other and row is not None else None)
    return json_reply({"key": key, "steps": steps, "values": values})


@dataclass(frozen=True)
class _Watchable:
    """Equal for as long as the files stay as they are."""

    run: str
    bundles: tuple[object, ...]
    dumps: Dumps = field(compare=False)


@lru_cache(maxsize=16)
def _findings(subject: _Watchable) -> list[Finding]:
    return dump_findings(subject.dumps, subject.run)


def findings(logs: LogDir, request: Request) -> Response:
    dumps = find_dumps(logs, request)
    subject = _Watchable(text_arg(request, "b"), tuple(dumps.bundles.values()), dumps)
    return json_reply({"findings": _findings(subject)})


ROUTES: dict[str, Handler] = {
    "/api/precision/explore": explore,
    "/api/precision/course": course,
    "/api/precision/watch": findings,
}
