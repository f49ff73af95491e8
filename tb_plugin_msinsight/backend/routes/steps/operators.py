"""The Operators view and the flame graph."""

from dataclasses import dataclass, fields
from functools import lru_cache
from operator import attrgetter
from typing import Any

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.steps.flame import Flame, flame_of_table, flame_of_trace
from tb_plugin_msinsight.backend.analysis.steps.operator_table import GROUPINGS, Row, operator_table
from tb_plugin_msinsight.backend.analysis.steps.operators import steps_covered, totals
from tb_plugin_msinsight.backend.routes.http import (
    Handler,
    choice_arg,
    download,
    json_reply,
    number_arg,
    sorted_rows,
)
from tb_plugin_msinsight.backend.routes.steps.subject import find_job, find_profile, step_window
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.profiles import StoredJob
from tb_plugin_msinsight.formats.csvtext import csv_row
from tb_plugin_msinsight.model import NotFoundError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import OperatorTotal, Profile
from tb_plugin_msinsight.model.trace import Trace

PAGE_SIZE = 2000
_COLUMNS = tuple(field.name for field in fields(Row))


@dataclass(frozen=True, eq=False)
class Selection:
    """The operators of one rank, in the step that a request names if they can be told apart."""

    stored: StoredJob
    profile: Profile
    window: tuple[float, float] | None
    operators: list[OperatorTotal]


def find_selection(logs: LogDir, request: Request) -> Selection:
    stored = find_job(logs, request)
    profile = find_profile(stored, request)
    return _selection(stored, profile, step_window(profile, request))


@lru_cache(maxsize=8)
def _selection(
    stored: StoredJob, profile: Profile, window: tuple[float, float] | None
) -> Selection:
    """Keyed by the summary, which is replaced when its files change, so that no trace is held."""
    listed = {each.on_device for each in profile.operators}
    # A vendor's tables list kernels alone; the host's operators are then in the trace.
    trace = _trace(stored, profile) if window or False not in listed else None
    if trace is None:
        return Selection(stored, profile, None, profile.operators)
    traced = totals(trace)
    if window and listed <= {each.on_device for each in traced}:
        return Selection(stored, profile, window, totals(trace, window))
    others = [each for each in traced if each.on_device not in listed]
    return Selection(stored, profile, None, profile.operators + others)


def _trace(stored: StoredJob, profile: Profile) -> Trace | None:
    try:
        return stored.trace(profile.rank or 0)
    except NotFoundError:
        return None


def _side(selection: Selection, request: Request) -> tuple[list[OperatorTotal], dict[str, Any]]:
    """The operators of `side`, or of the other if it has none, and what both views say of them."""
    present = {"device" if each.on_device else "host" for each in selection.operators}
    sides = sorted(present) or ["host"]
    wanted = choice_arg(request, "side", ("device", "host"), sides[0])
    side = wanted if wanted in sides else sides[0]
    unfiltered = request.args.get("step") and not selection.window
    note = say("This profile does not tell in which step an operator ran, so all steps are shown.")
    return [each for each in selection.operators if each.on_device == (side == "device")], {
        "side": side,
        "sides": sides,
        "steps": 1 if selection.window else steps_covered(selection.profile),
        "mean_step": selection.profile.operators_per_step and not selection.window,
        "notes": [note] if unfiltered else [],
    }


def _rows(operators: list[OperatorTotal], request: Request) -> list[Row]:
    grouping = choice_arg(request, "by", GROUPINGS, "type")
    sort = choice_arg(request, "sort", [*_COLUMNS, *(f"-{key}" for key in _COLUMNS)], "-self_us")
    return sorted_rows(operator_table(operators, grouping, request.args.get("search", "")), sort)


def table(logs: LogDir, request: Request) -> Response:
    """A page of rows from `start`, grouped `by`, in the order of `sort`."""
    operators, about = _side(find_selection(logs, request), request)
    rows = _rows(operators, request)
    start = number_arg(request, "start", int, low=0) or 0
    return json_reply(
        {
            **about,
            "by": request.args.get("by") or "type",
            "rows": rows[start : start + PAGE_SIZE],
            "start": start,
            "page_size": PAGE_SIZE,
            "count": len(rows),
            "self_us": sum(row.self_us for row in rows),
            "has_shapes": any(each.shapes for each in operators),
            "has_modules": any(each.scope for each in operators),
        }
    )


def table_csv(logs: LogDir, request: Request) -> Response:
    selection = find_selection(logs, request)
    operators, about = _side(selection, request)
    rows = [_COLUMNS, *map(attrgetter(*_COLUMNS), _rows(operators, request))]
    text = "".join(csv_row(row) + "\n" for row in rows)
    name = f"{selection.stored.name} {about['side']} operators.csv"
    return download(text.encode("utf-8-sig", "replace"), name, "text/csv; charset=utf-8")


@lru_cache(maxsize=4)
def _flame(selection: Selection, device: bool) -> Flame:
    # Tables of a mean step stay what is shown until a step is chosen.
    tabled = selection.profile.operators_per_step and not selection.window
    trace = None if tabled else _trace(selection.stored, selection.profile)
    found = flame_of_trace(trace, device, selection.window) if trace else None
    if found and found.frames[0].total_us:
        return found
    return flame_of_table(each for each in selection.operators if each.on_device == device)


def flame(logs: LogDir, request: Request) -> Response:
    """The widest frames below `root`, each with the time under frames that mention `search`."""
    selection = find_selection(logs, request)
    _, about = _side(selection, request)
    merged = _flame(selection, about["side"] == "device")
    root = number_arg(request, "root", int, low=0) or 0
    root = root if root < len(merged.frames) else 0
    hits, times = merged.matching(request.args.get("search", ""))
    keys = ("id", "parent", "name", "kind", "calls", "self_us", "total_us")
    frames = [
        {key: getattr(frame, key) for key in keys}
        | {"hit": frame.id in hits, "matched_us": times[frame.id]}
        for frame in merged.widest(root)
    ]
    path = [{"id": frame.id, "name": frame.name} for frame in merged.ancestors(root)]
    whole = merged.frames[0].total_us
    return json_reply({**about, "frames": frames, "path": path, "total_us": whole})


ROUTES: dict[str, Handler] = {
    "/api/steps/operators": table,
    "/api/steps/operators.csv": table_csv,
    "/api/steps/flame": flame,
}
