"""Scalars: reduced for a chart, or every record as CSV."""

import math
from typing import cast, get_args

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.curves import Axis, Window, build_curve
from tb_plugin_msinsight.backend.routes.http import (
    Handler,
    download,
    find_run,
    find_tag,
    json_reply,
    number_arg,
    text_arg,
)
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.formats.csvtext import scalar_csv
from tb_plugin_msinsight.model import InsightError, NotFoundError

DEFAULT_POINTS = 1000
MAX_SMOOTHING = 0.999999


def scalars(logs: LogDir, request: Request) -> Response:
    points = number_arg(request, "points", int, low=1) or DEFAULT_POINTS
    smoothing = number_arg(request, "smoothing", float, low=0, high=MAX_SMOOTHING) or 0
    window = _window(request)
    series = find_tag(find_run(logs, request).scalars, request)
    return json_reply(build_curve(series, points, window, smoothing))


def scalars_csv(logs: LogDir, request: Request) -> Response:
    """Each `tag` of each `run`; of all runs if none is named."""
    first_tag, runs = text_arg(request, "tag"), logs.runs
    tags = list(dict.fromkeys(request.args.getlist("tag")))
    names = list(dict.fromkeys(request.args.getlist("run") or runs))
    for name in names:
        if name not in runs:
            raise NotFoundError(f"There is no run {name!r}; api/runs lists the runs.")
    found = [
        (name, tag, runs[name].scalars[tag])
        for name in names
        for tag in tags
        if tag in runs[name].scalars
    ]
    if not found:
        raise NotFoundError(f"No such run has the scalar {first_tag!r}; api/runs lists the tags.")
    blocks = (block.encode(errors="replace") for block in scalar_csv(found))
    return download(blocks, "+".join(tags) + ".csv", "text/csv; charset=utf-8")


def _window(request: Request) -> Window:
    axis = request.args.get("axis") or "step"
    if axis not in get_args(Axis):
        raise InsightError(f"The parameter 'axis' must be step, relative or wall, not {axis!r}.")
    start, end = number_arg(request, "from", float), number_arg(request, "to", float)
    low, high = -math.inf if start is None else start, math.inf if end is None else end
    if low > high:
        raise InsightError(f"The parameter 'from' ({low:g}) lies after 'to' ({high:g}); swap them.")
    neighbours = bool(number_arg(request, "neighbours", int, low=0, high=1))
    return Window(low, high, cast(Axis, axis), neighbours)


ROUTES: dict[str, Handler] = {"/api/scalars": scalars, "/api/scalars.csv": scalars_csv}
