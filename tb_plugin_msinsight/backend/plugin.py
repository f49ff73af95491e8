"""The TensorBoard entry point.

TensorBoard imports this module unguarded on every start. So that Insight can neither delay nor
break that start, the rest of it is imported on a thread of its own, behind one wildcard route.
"""

import logging
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from tensorboard.plugins import base_plugin
from werkzeug import Request

Application = Callable[..., Any]
Routes = Mapping[str, Application]

logger = logging.getLogger(__name__)


class InsightPlugin(base_plugin.TBPlugin):  # type: ignore[misc]
    plugin_name = "insight"

    def __init__(self, routes: Future[Routes]) -> None:
        self._routes = routes

    def get_plugin_apps(self) -> Routes:
        return {"/*": self._serve}

    def is_active(self) -> bool:
        """True even with no data: the page then says where it looked and how to record some."""
        return True

    def frontend_metadata(self) -> base_plugin.FrontendMetadata:
        return base_plugin.FrontendMetadata(es_module_path="/index.js", tab_name="Insight")

    def _serve(self, environ: dict[str, Any], start_response: Application) -> Any:
        path = environ["PATH_INFO"].partition(f"/plugin/{self.plugin_name}")[2]
        return _route(self._routes.result(), path)(environ, start_response)


class InsightLoader(base_plugin.TBLoader):  # type: ignore[misc]
    def load(self, context: base_plugin.TBContext) -> InsightPlugin | None:
        """Without a log directory there is no tab."""
        if not context.logdir and not getattr(context.flags, "logdir_spec", ""):
            return None
        starter = ThreadPoolExecutor(1, "insight-start")
        routes = starter.submit(_start, context)
        starter.shutdown(wait=False)
        return InsightPlugin(routes)


def _start(context: base_plugin.TBContext) -> Routes:
    """Begins to follow the logs. If Insight cannot run, every route says why."""
    try:
        from tb_plugin_msinsight.backend.routes import applications
        from tb_plugin_msinsight.backend.store import LogDir, Root, follow, parse_logdir_spec

        flags = context.flags
        roots = [Root(context.logdir)] if context.logdir else parse_logdir_spec(flags.logdir_spec)
        logs = LogDir(roots)
        follow(logs, getattr(flags, "reload_interval", 5.0))
        return applications(logs)
    except Exception as error:  # noqa: BLE001
        from tb_plugin_msinsight.backend.refusal import reason_for, refuse

        reason = reason_for(error)
        logger.error(reason)
        return {"/*": Request.application(partial(refuse, reason))}


def _route(routes: Routes, path: str) -> Application:
    """By TensorBoard's rule: the exact path, or else the longest `prefix/*`."""
    wildcards = [f"{path[: end + 1]}*" for end, char in enumerate(path) if char == "/"]
    return routes[next((key for key in (path, *reversed(wildcards)) if key in routes), "/*")]
