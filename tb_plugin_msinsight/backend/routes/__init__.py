"""The HTTP routes: one thin module for each part of the page."""

import logging
from collections.abc import Callable
from typing import Any

from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException

from tb_plugin_msinsight.backend.routes import assets, graph, hparams, media, runs, scalars, tensors
from tb_plugin_msinsight.backend.routes.http import Handler, json_reply
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model import InsightError, NotFoundError

logger = logging.getLogger(__name__)

_MODULES = (assets, runs, scalars, media, tensors, graph, hparams)


def applications(logs: LogDir) -> dict[str, Callable[..., Any]]:
    """A WSGI application for each route, by its path under the plugin's prefix."""
    routes: dict[str, Handler] = {p: h for module in _MODULES for p, h in module.ROUTES.items()}
    routes["/api/*"] = _unknown
    return {path: _application(logs, handler) for path, handler in routes.items()}


def _unknown(_logs: LogDir, request: Request) -> Response:
    raise NotFoundError(f"Insight has no route {request.path!r}.")


def _application(logs: LogDir, handler: Handler) -> Callable[..., Any]:
    @Request.application
    def respond(request: Request) -> Response:
        try:
            return handler(logs, request)
        except InsightError as error:
            return json_reply(
                {"error": str(error)}, 404 if isinstance(error, NotFoundError) else 400
            )
        except HTTPException as error:
            return json_reply({"error": error.description}, error.code or 400)
        except Exception as error:
            logger.debug("%s failed", request.full_path, exc_info=True)
            message = f"Insight failed unexpectedly ({error!r}); please report this."
            return json_reply({"error": message}, 500)

    return respond
