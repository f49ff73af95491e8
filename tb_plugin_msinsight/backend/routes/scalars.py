"""Scalars: reduced for a chart, or every record as CSV."""

import math
from collections.abc import Callable
from functools import partial
from typing import cast, get_args

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.curves import Axis, Curve, Window, build_curve
from tb_plugin_msinsight.backend.routes.http import (
    Handler,
    download,
    find_run,
    find_tag,
    json_reply,
    no_such_run,
    number_arg,
    text_arg,
)
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.formats.csvtext import scalar_csv
from tb_plugin_msinsight.model import InsightError, NotFoundError, Series
from tb_plugin_msinsight.model.phrases import say

DEFAULT_POINTS = 1000
MAX_SMOOTHING = 0.999999
MOST_BATCHED = 200


def scalars(logs: LogDir, request: Request) -> Response:
    build = _curve_builder(request)
    return json_reply(build(find_tag(find_run(logs, request).scalars, request)))


def scalars_batch(logs: LogDir, request: Request) -> Response:
    """One `tag` of each `run`, in their order. A run that is gone spoils no other's curve."""
    build, tag, runs = _curve_builder(request), text_arg(request, "tag"), logs.runs
    text_arg(request, "run")
    names = request.args.getlist("run")
    if len(names) > MOST_BATCHED:
        raise InsightError(
            say(
                "Name at most {most} runs in one request; ask for the rest next.", most=MOST_BATCHED
            )
        )
    found = (runs[name].scalars.get(tag) if name in runs else None for name in names)
    return json_reply({"curves": [None if series is None else build(series) for series in found]})


def scalars_csv(logs: LogDir, request: Request) -> Response:
    """Each `tag` of each `run`; of all runs if none is named."""
    first_tag, runs = text_arg(request, "tag"), logs.runs
    tags = list(dict.fromkeys(request.args.getlist("tag")))
    names = list(dict.fromkeys(request.args.getlist("run") or runs))
    for name in names:
        if name not in runs:
            raise no_such_run(name)
    found = [
        (name, tag, runs[name].scalars[tag])
        for name in names
        for tag in tags
        if tag in runs[name].scalars
    ]
    if not found:
        raise NotFoundError(
            say("No such run has the scalar {tag!r}; api/runs lists the tags.", tag=first_tag)
        )
    blocks = (block.encode(errors="replace") for block in scalar_csv(found))
    return download(blocks, "+".join(tags) + ".csv", "text/csv; charset=utf-8")


def _curve_builder(request: Request) -> Callable[[Series], Curve]:
    points = number_arg(request, "points", int, low=1) or DEFAULT_POINTS
    smoothing = number_arg(request, "smoothing", float, low=0, high=MAX_SMOOTHING) or 0
    return partial(build_curve, points=points, window=_window(request), smoothing=smoothing)


def _window(request: Request) -> Window:
    axis = request.args.get("axis") or "step"
    if axis not in get_args(Axis):
        raise InsightError(
            say("The parameter 'axis' must be step, relative or wall, not {axis!r}.", axis=axis)
        )
    start, end = number_arg(request, "from", float), number_arg(request, "to", float)
    low, high = -math.inf if start is None else start, math.inf if end is None else end
    if low > high:
        raise InsightError(
            say(
                "The parameter 'from' ({low:g}) lies after 'to' ({high:g}); swap them.",
                low=low,
                high=high,
            )
        )
    neighbours = bool(number_arg(request, "neighbours", int, low=0, high=1))
    return Window(low, high, cast(Axis, axis), neighbours)


ROUTES: dict[str, Handler] = {
    "/api/scalars": scalars,
    "/api/scalars/batch": scalars_batch,
    "/api/scalars.csv": scalars_csv,
}
