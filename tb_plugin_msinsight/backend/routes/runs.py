"""What there is: the runs, the problems and how far loading has come."""

from typing import Any

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.routes.http import Handler, json_reply
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.discovery import printable
from tb_plugin_msinsight.backend.store.listing import describe_run


def _status(logs: LogDir) -> dict[str, Any]:
    return {"version": logs.version, "loading": logs.loading, "progress": logs.progress._asdict()}


def status(logs: LogDir, _request: Request) -> Response:
    return json_reply(_status(logs))


def runs(logs: LogDir, _request: Request) -> Response:
    # Each version is taken before the data that it stands for, so no change can be missed.
    return json_reply(
        {
            **_status(logs),
            "logdirs": [printable(root.location) for root in logs.roots],
            "runs": [{"version": run.version, **describe_run(run)} for run in logs.runs.values()],
            "problems": logs.problems,
        }
    )


def refresh(logs: LogDir, request: Request) -> Response:
    if request.method != "POST":
        return json_reply({"error": "Ask for a refresh with POST."}, 405)
    logs.refresh_wanted.set()
    return json_reply(_status(logs))


ROUTES: dict[str, Handler] = {"/api/status": status, "/api/runs": runs, "/api/refresh": refresh}
