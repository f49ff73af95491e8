"""What there is: the runs, the problems and how far loading has come."""

from typing import Any

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.routes.edits import posted_change
from tb_plugin_msinsight.backend.routes.http import Handler, json_reply, number_arg
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.ledger import listing_since
from tb_plugin_msinsight.backend.store.places import printable
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.phrases import say


def _status(logs: LogDir) -> dict[str, Any]:
    return {"version": logs.version, "loading": logs.loading, "progress": logs.progress._asdict()}


def status(logs: LogDir, _request: Request) -> Response:
    return json_reply(_status(logs))


def runs(logs: LogDir, request: Request) -> Response:
    listing = listing_since(logs, number_arg(request, "since", int))
    logdirs = [printable(root.location) for root in logs.roots]
    return json_reply({**_status(logs), "logdirs": logdirs, **listing})


def shown(logs: LogDir, request: Request) -> Response:
    """Has the runs on screen read next."""
    body = posted_change(request, say("The order of reading")) if request.method == "POST" else None
    names = body.get("runs") if isinstance(body, dict) else None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InsightError(say("POST a JSON object whose 'runs' is a list of run names."))
    logs.hurry(names)
    return json_reply(_status(logs))


def refresh(logs: LogDir, request: Request) -> Response:
    if request.method != "POST":
        return json_reply({"error": say("Ask for a refresh with POST.")}, 405)
    logs.refresh_wanted.set()
    return json_reply(_status(logs))


ROUTES: dict[str, Handler] = {
    "/api/status": status,
    "/api/runs": runs,
    "/api/runs/shown": shown,
    "/api/refresh": refresh,
}
