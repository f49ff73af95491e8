"""Operators' time as an overlay on the Graph tab."""

from functools import lru_cache

import numpy as np
from werkzeug import Request

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.analysis.steps.graph_time import node_times
from tb_plugin_msinsight.backend.routes.graph.overlays import Channels, overlay_route
from tb_plugin_msinsight.backend.routes.graph.subject import find_graph
from tb_plugin_msinsight.backend.routes.http import Handler, find_run
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.profiles import jobs_of
from tb_plugin_msinsight.model import InsightError, NotFoundError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Profile

_node_times = lru_cache(maxsize=4)(node_times)


def _profiles(logs: LogDir, run: str) -> list[Profile]:
    """Of each job in the run's directory, or else below it, the first rank that has operators."""
    jobs = list(jobs_of(logs).values())
    own = [job for job in jobs if run in job.runs]
    prefix = "" if run == "." else f"{run}/"
    below = [job for job in jobs if any(name.startswith(prefix) for name in job.runs)]
    for candidates in (own, below):
        found: list[Profile] = []
        for stored in candidates:
            try:
                found += [each for each in stored.job().ranks.values() if each.operators][:1]
            except InsightError:
                continue  # The Step timing tab tells why it cannot be read.
        if found:
            return found
    return []


def _time(logs: LogDir, request: Request, _: Drawing) -> Channels:
    profiles = _profiles(logs, find_run(logs, request).name)
    if not profiles:
        raise NotFoundError(
            say(
                "This run has no profile of its operators. Record one into its directory with "
                "tb_plugin_msinsight.collector.profiler."
            )
        )
    graph = find_graph(logs, request)
    times = max((_node_times(graph, each) for each in profiles), key=np.count_nonzero)
    if not times.any():
        raise NotFoundError(
            say(
                "No operator of this run's profile names a scope or module of this graph. "
                "tb_plugin_msinsight.collector.profiler records them."
            )
        )
    return {"time": times}


ROUTES: dict[str, Handler] = {"/api/graph/overlay/time": overlay_route(_time)}
