"""Finds the graph that a request is about."""

import threading
from functools import lru_cache

from werkzeug import Request

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.routes.http import find_run, number_arg
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model import NotFoundError
from tb_plugin_msinsight.model.building import gc_paused
from tb_plugin_msinsight.model.graph import Graph
from tb_plugin_msinsight.model.phrases import say

_cached_drawing = lru_cache(maxsize=6)(Drawing)
_building = threading.Lock()


def find_graph(logs: LogDir, request: Request, prefix: str = "") -> Graph:
    """By `run` and `graph` (default: the run's last), each name after `prefix`."""
    run = find_run(logs, request, f"{prefix}run")
    name = request.args.get(f"{prefix}graph")
    # Looking up a graph that cannot be read raises the cause.
    graph = run.graphs.get(name) if name else run.graph or next(iter(run.graphs.values()), None)
    if graph is None:
        raise NotFoundError(
            say("The run {name!r} has no such graph; api/graphs lists them.", name=run.name)
        )
    return graph


def find_drawing(logs: LogDir, request: Request, prefix: str = "") -> Drawing:
    """Simplified, unless `stored=1`. The page's parallel requests share one."""
    stored = number_arg(request, "stored", int, low=0, high=1)
    return _drawing(find_graph(logs, request, prefix), simplify=not stored)


def simplified_drawing(graph: Graph) -> Drawing:
    """For answers that do not depend on which drawing is on show."""
    return _drawing(graph, simplify=True)


def _drawing(graph: Graph, simplify: bool) -> Drawing:
    key = graph, simplify
    with _building, gc_paused():
        return _cached_drawing(*key)
