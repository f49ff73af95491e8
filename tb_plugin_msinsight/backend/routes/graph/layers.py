"""The layer table, and FLOPs as an overlay."""

from functools import lru_cache

import numpy as np
from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.analysis.graph.flops import forward_flops
from tb_plugin_msinsight.backend.analysis.graph.layers import layer_table
from tb_plugin_msinsight.backend.routes.graph.overlays import Channels, overlay_route
from tb_plugin_msinsight.backend.routes.graph.subject import find_graph, simplified_drawing
from tb_plugin_msinsight.backend.routes.http import Handler, json_reply, number_arg, sorted_rows
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.phrases import say

PAGE_SIZE = 2000
_SORT_KEYS = ("number", "name", "type", "size", "parameters", "flops")

_table = lru_cache(maxsize=2)(layer_table)


def layers(logs: LogDir, request: Request) -> Response:
    """A page of layers from `start`, in the order of `sort`; `-flops` is descending."""
    sort = request.args.get("sort") or "number"
    if sort.removeprefix("-") not in _SORT_KEYS:
        raise InsightError(
            say("The parameter 'sort' must be one of {choices}.", choices=", ".join(_SORT_KEYS))
        )
    start = number_arg(request, "start", int, low=0) or 0
    rows, totals = _table(simplified_drawing(find_graph(logs, request)))
    page = sorted_rows(rows, sort)[start : start + PAGE_SIZE]
    return json_reply({"layers": page, "start": start, "page_size": PAGE_SIZE, "totals": totals})


@lru_cache(maxsize=2)
def _flops(drawing: Drawing) -> Channels:
    return {"flops": np.nan_to_num(forward_flops(drawing))}


ROUTES: dict[str, Handler] = {
    "/api/graph/layers": layers,
    "/api/graph/overlay/flops": overlay_route(
        lambda logs, request, _: _flops(simplified_drawing(find_graph(logs, request)))
    ),
}
