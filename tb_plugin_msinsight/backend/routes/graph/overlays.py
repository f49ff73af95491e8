"""Overlays: numbers for each node of a graph, which the picture shows summed over scopes."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray
from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing, item_id
from tb_plugin_msinsight.backend.routes.graph.picture import asked_groups
from tb_plugin_msinsight.backend.routes.graph.subject import find_drawing
from tb_plugin_msinsight.backend.routes.http import Handler, json_reply
from tb_plugin_msinsight.backend.store import LogDir

Channels = Mapping[str, NDArray[np.float64]]
"""Arrays with a number for each of `Graph.nodes`, by name."""


def overlay_route(measure: Callable[[LogDir, Request, Drawing], Channels]) -> Handler:
    """A route that gives each channel's sums, other than 0, for the children of `scopes`."""

    def route(logs: LogDir, request: Request) -> Response:
        drawing = find_drawing(logs, request)
        items = [child for group in asked_groups(drawing, request) for child in group.children]
        channels = {}
        for name, values in measure(logs, request, drawing).items():
            sums = zip(items, drawing.sums(values, items).tolist(), strict=True)
            channels[name] = {item_id(item): total for item, total in sums if total}
        return json_reply({"channels": channels})

    return route


ROUTES: dict[str, Handler] = {
    "/api/graph/overlay/parameters": overlay_route(
        lambda _logs, _request, drawing: {"parameters": drawing.parameters}
    ),
}
