"""Looking into a graph: an item's details, traces from it, and search."""

import numpy as np
from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.graph.details import HistogramTags, describe_item
from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.analysis.graph.search import search
from tb_plugin_msinsight.backend.analysis.graph.trace import Direction, members, trace
from tb_plugin_msinsight.backend.routes.graph.overlays import Channels, overlay_route
from tb_plugin_msinsight.backend.routes.graph.subject import find_drawing
from tb_plugin_msinsight.backend.routes.http import Handler, find_run, json_reply, text_arg
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.phrases import say

_DIRECTIONS: dict[str, tuple[Direction, ...]] = {
    "upstream": ("upstream",),
    "downstream": ("downstream",),
    "both": ("upstream", "downstream"),
}


def details(logs: LogDir, request: Request) -> Response:
    drawing = find_drawing(logs, request)
    histograms = HistogramTags(find_run(logs, request).histograms)
    return json_reply(describe_item(drawing, drawing.find(text_arg(request, "id")), histograms))


def hits(logs: LogDir, request: Request) -> Response:
    return json_reply(search(find_drawing(logs, request), text_arg(request, "q")))


def traces(_logs: LogDir, request: Request, drawing: Drawing) -> Channels:
    item = drawing.find(text_arg(request, "id"))
    directions = _DIRECTIONS.get(request.args.get("direction", "both"))
    if directions is None:
        raise InsightError(say("The parameter 'direction' must be upstream, downstream or both."))
    found = {"origin": members(drawing, item)}
    found.update((direction, trace(drawing, item, direction)) for direction in directions)
    return {name: marked.astype(np.float64) for name, marked in found.items()}


ROUTES: dict[str, Handler] = {
    "/api/graph/details": details,
    "/api/graph/search": hits,
    "/api/graph/overlay/trace": overlay_route(traces),
}
