"""How a graph differs from the one that `other_run` and `other_graph` name."""

import threading
from collections import Counter
from functools import lru_cache

import numpy as np
from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.graph.compare import Comparison, Difference, compare
from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.routes.graph.overlays import Channels, overlay_route
from tb_plugin_msinsight.backend.routes.graph.subject import find_graph, simplified_drawing
from tb_plugin_msinsight.backend.routes.http import Handler, json_reply
from tb_plugin_msinsight.backend.store import LogDir

LISTED = 300
"""At most this many causes, and as many consequences, are in a reply."""

_compare = lru_cache(maxsize=3)(compare)
_comparing = threading.Lock()


def _comparison(logs: LogDir, request: Request) -> Comparison:
    """From the other graph to the one on show. The list and the overlay share the work."""
    other, shown = (simplified_drawing(find_graph(logs, request, side)) for side in ("other_", ""))
    with _comparing:
        return _compare(other, shown)


def _channel(difference: Difference) -> str:
    return "follows" if difference.follows else difference.status


def differences(logs: LogDir, request: Request) -> Response:
    found, shared, related = _comparison(logs, request)
    counts = Counter(map(_channel, found))
    listed = found if related else []
    return json_reply(
        {
            "related": related,
            "shared": shared,
            "counts": {name: counts[name] for name in ("added", "removed", "changed", "follows")},
            "causes": [each for each in listed if not each.follows][:LISTED],
            "follows": [each for each in listed if each.follows][:LISTED],
        }
    )


def _marks(logs: LogDir, request: Request, drawing: Drawing) -> Channels:
    """A removed operator marks the one after which it stood."""
    comparison = _comparison(logs, request)
    channels: dict[str, list[int]] = {"added": [], "removed": [], "changed": [], "follows": []}
    for each in comparison.differences if comparison.related else ():
        if (index := each.near if each.b is None else each.b) is not None:
            channels[_channel(each)].append(index)
    size = len(drawing.graph.nodes)
    return {
        name: np.bincount(np.array(marked, np.intp), minlength=size).astype(np.float64)
        for name, marked in channels.items()
    }


ROUTES: dict[str, Handler] = {
    "/api/graph/compare": differences,
    "/api/graph/overlay/compare": overlay_route(_marks),
}
