"""Finds the graph that a request is about."""

import threading
from collections import OrderedDict

from werkzeug import Request

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.routes.http import find_run, number_arg
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model import NotFoundError
from tb_plugin_msinsight.model.graph import Graph

_KEPT = 6
_drawings: OrderedDict[tuple[Graph, bool], Drawing] = OrderedDict()
_building = threading.Lock()


def find_graph(logs: LogDir, request: Request, prefix: str = "") -> Graph:
    """By `run` and `graph` (default: the run's last), each name after `prefix`."""
    run = find_run(logs, request, f"{prefix}run")
    name = request.args.get(f"{prefix}graph")
    graph = run.graphs.get(name) if name else run.graph
    if graph is None:
        raise NotFoundError(f"The run {run.name!r} has no such graph; api/graphs lists them.")
    return graph


def find_drawing(logs: LogDir, request: Request, prefix: str = "") -> Drawing:
    """Simplified, unless `stored=1`. The page's parallel requests share one."""
    key = find_graph(logs, request, prefix), not number_arg(request, "stored", int, low=0, high=1)
    with _building:
        drawing = _drawings[key] = _drawings.pop(key, None) or Drawing(*key)
        if len(_drawings) > _KEPT:
            _drawings.popitem(last=False)
    return drawing
