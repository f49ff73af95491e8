"""Which dumps and configuration packs there are."""

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.routes.http import Handler, json_reply
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.dumps import Dumps, packs_of


def sources(logs: LogDir, _request: Request) -> Response:
    runs = [run for run in logs.runs.values() if run.bundles]
    return json_reply(
        {
            "dumps": [
                {"run": run.name, "version": run.version, "positions": list(dumps)}
                for run in runs
                if (dumps := Dumps(run))
            ],
            "packs": [
                {"run": run.name, "version": run.version, "file": file}
                for run in runs
                for file in packs_of(run)
            ],
        }
    )


ROUTES: dict[str, Handler] = {"/api/precision/sources": sources}
