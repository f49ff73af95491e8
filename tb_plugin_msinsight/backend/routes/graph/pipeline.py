"""The data pipelines of runs."""

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.routes.http import Handler, find_run, json_reply
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.pipeline import pipeline_files, read_pipeline


def pipelines(logs: LogDir, _request: Request) -> Response:
    return json_reply({"runs": [run.name for run in logs.runs.values() if pipeline_files(run)]})


def pipeline(logs: LogDir, request: Request) -> Response:
    found = read_pipeline(find_run(logs, request))
    return json_reply({"stages": found.stages if found else []})


ROUTES: dict[str, Handler] = {
    "/api/pipelines": pipelines,
    "/api/pipeline": pipeline,
}
