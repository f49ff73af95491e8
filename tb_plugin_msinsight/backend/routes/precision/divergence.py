"""Where two runs part: the verdict, error along a step, its tree of calls and one entry."""

from typing import Any

import numpy as np
from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.precision.error_curve import kept_points
from tb_plugin_msinsight.backend.analysis.precision.findings import outcome_findings
from tb_plugin_msinsight.backend.analysis.precision.tree import (
    SHOWN,
    STATUSES,
    CallTree,
    Row,
    named_counts,
)
from tb_plugin_msinsight.backend.routes.http import Handler, choice_arg, json_reply, number_arg
from tb_plugin_msinsight.backend.routes.precision.subject import find_sides
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model.divergence import Place
from tb_plugin_msinsight.model.dump import Dump, Entry, Slot

_LISTED = 5


def verdict(logs: LogDir, request: Request) -> Response:
    sides = find_sides(logs, request)
    outcome = sides.outcome()
    return json_reply(
        {
            "verdict": outcome.verdict,
            "first_divergence": _place(outcome.first_divergence),
            "first_nonfinite": _place(outcome.first_nonfinite),
            "unrelated": outcome.unrelated,
            "compared": outcome.compared,
            "only_in_a": _unmatched(outcome.only_in_a),
            "only_in_b": _unmatched(outcome.only_in_b),
            "findings": outcome_findings(outcome, request.args["a"], request.args["b"]),
            "notes": list(dict.fromkeys([*outcome.notes, *sides.notes])),
            "position": sides.position(request) if sides.shared() else None,
        }
    )


def errors(logs: LogDir, request: Request) -> Response:
    tree = _find_tree(logs, request)
    total = len(tree.entries)
    start = min(number_arg(request, "start", int, low=0) or 0, total)
    end = max(start, min(number_arg(request, "end", int, low=1) or total, total))
    return json_reply(
        {
            "total": total,
            "start": start,
            "end": end,
            "first": tree.comparison.first_index,
            "counts": named_counts(np.bincount(tree.statuses, minlength=len(STATUSES))),
            "points": [_point(tree, index) for index in kept_points(tree, start, end)],
        }
    )


def levels(logs: LogDir, request: Request) -> Response:
    """The rows inside each `node`, and inside those on the way to the entry to `reveal`."""
    tree = _find_tree(logs, request)
    matches = _matches(tree, request)
    index = tree.find(request.args.get("reveal", ""))
    path = [] if index is None else tree.path(index, matches)
    nodes = dict.fromkeys([*(request.args.getlist("node") or [""]), *path])
    return json_reply(
        {
            "levels": {n: [_row(tree, row) for row in tree.level(n, matches)] for n in nodes},
            "path": path,
            "matches": None if matches is None else len(matches),
        }
    )


def entry(logs: LogDir, request: Request) -> Response:
    """That with the key `entry`, or else the step's first divergence. Null if there is neither."""
    tree = _find_tree(logs, request)
    comparison = tree.comparison
    index = tree.find(request.args.get("entry", ""))
    index = comparison.first_index if index is None else index
    if index is None:
        return json_reply(None)
    pair = comparison.pairs[index]
    values = [
        {
            "a": _value(comparison.a, each.a, each.row_a),
            "b": _value(comparison.b, each.b, each.row_b),
            "error": each.error,
            "tolerance": each.tolerance,
            "differs": each.differs,
        }
        for each in comparison.slots(index)
    ]
    return json_reply(
        {
            **_point(tree, index),
            "key_in_a": pair.a and pair.a.key,
            "values": values,
            "stack": _stack(comparison.b, pair.b) or _stack(comparison.a, pair.a),
        }
    )


def _find_tree(logs: LogDir, request: Request) -> CallTree:
    sides = find_sides(logs, request)
    return sides.tree(sides.position(request))


def _matches(tree: CallTree, request: Request) -> list[int] | None:
    text, show = request.args.get("filter", "").strip(), choice_arg(request, "show", SHOWN, "all")
    return tree.matching(text, SHOWN[show]) if text or show != "all" else None


def _place(place: Place | None) -> dict[str, Any] | None:
    if place is None:
        return None
    return {**vars(place), "source": place.source and place.source._asdict()}


def _unmatched(places: list[Place]) -> dict[str, Any]:
    return {"count": len(places), "first": [_place(each) for each in places[:_LISTED]]}


def _point(tree: CallTree, index: int) -> dict[str, Any]:
    pair, found = tree.comparison.pairs[index], tree.entries[index]
    return {
        "index": index,
        "key": found.key,
        "phase": found.phase,
        "status": pair.status,
        "error": pair.error,
        "tolerance": pair.tolerance,
    }


def _row(tree: CallTree, row: Row) -> dict[str, Any]:
    shown = {"id": row.id, "kind": row.kind, "opens": row.opens, "below": row.below}
    if row.index is None:
        return {**shown, "span": row.span}
    found, other = tree.entries[row.index], tree.comparison.pairs[row.index].a
    return {
        **shown,
        **_point(tree, row.index),
        "name": found.name,
        "type": found.type if found.is_module else "",
        "type_in_a": other.type if other and other.type != found.type else "",
        "call": found.call,
        "first": row.index == tree.comparison.first_index,
    }


def _value(dump: Dump, slot: Slot | None, row: int | None) -> dict[str, Any] | None:
    if slot is None or row is None:
        return None
    return {
        **slot._asdict(),
        **dump.figures(row),
        "checksum": dump.checksums.get(row),
        "saved": row in dump.tensor_files,
    }


def _stack(dump: Dump, found: Entry | None) -> list[dict[str, Any]]:
    """A backward pass has none of its own, and gets that of its forward call."""
    if found is None:
        return []
    before, _, after = found.key.rpartition(f".{found.phase}")
    frames = dump.stacks.get(found.key) or dump.stacks.get(f"{before}.forward{after}", ())
    return [frame._asdict() for frame in frames]


ROUTES: dict[str, Handler] = {
    "/api/precision/verdict": verdict,
    "/api/precision/errors": errors,
    "/api/precision/tree": levels,
    "/api/precision/entry": entry,
}
