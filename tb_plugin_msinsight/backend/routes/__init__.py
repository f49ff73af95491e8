"""The HTTP routes: one thin module for each part of the page."""

import logging
from collections.abc import Callable
from typing import Any

from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException

from tb_plugin_msinsight.backend.routes import (
    assets,
    findings,
    graph,
    hparams,
    landscapes,
    media,
    precision,
    rules,
    runs,
    scalars,
    steps,
    tensors,
)
from tb_plugin_msinsight.backend.routes.http import Handler, json_reply, reply_language
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.translation import language_of
from tb_plugin_msinsight.model import InsightError, NotFoundError
from tb_plugin_msinsight.model.phrases import say

logger = logging.getLogger(__name__)

_WAIT_FOR_RUN_S = 3
"""How long a request waits for the first records of a run that it names."""
_MODULES = (
    assets,
    runs,
    findings,
    scalars,
    rules,
    media,
    tensors,
    landscapes,
    graph,
    hparams,
    steps,
    precision,
)


def applications(logs: LogDir) -> dict[str, Callable[..., Any]]:
    """A WSGI application for each route, by its path under the plugin's prefix."""
    routes: dict[str, Handler] = {p: h for module in _MODULES for p, h in module.ROUTES.items()}
    routes["/*"] = _unknown
    return {path: _application(logs, handler) for path, handler in routes.items()}


def _unknown(_logs: LogDir, request: Request) -> Response:
    path = request.path.partition("/plugin/insight")[2] or request.path
    raise NotFoundError(say("Insight has no route {path!r}.", path=path))


def _application(logs: LogDir, handler: Handler) -> Callable[..., Any]:
    @Request.application
    def respond(request: Request) -> Response:
        token = reply_language.set(language_of(request.args.get("lang", "")))
        try:
            logs.hurry(request.args.getlist("run"), _WAIT_FOR_RUN_S)
            return handler(logs, request)
        except InsightError as error:
            return json_reply(
                {"error": str(error)}, 404 if isinstance(error, NotFoundError) else 400
            )
        except HTTPException as error:
            return json_reply({"error": error.description}, error.code or 400)
        except Exception as error:
            logger.debug("%s failed", request.full_path, exc_info=True)
            message = say(
                "Insight failed unexpectedly ({error}); please report this.", error=repr(error)
            )
            return json_reply({"error": message}, 500)
        finally:
            reply_language.reset(token)

    return respond
