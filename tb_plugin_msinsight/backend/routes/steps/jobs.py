"""Which jobs were timed, and what each rank's capture holds."""

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.routes.http import Handler, json_reply
from tb_plugin_msinsight.backend.routes.steps.subject import find_job
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.profiles import jobs_of


def jobs(logs: LogDir, _request: Request) -> Response:
    fields = ("id", "name", "format", "age", "runs", "version")
    listed = [{name: getattr(job, name) for name in fields} for job in jobs_of(logs).values()]
    return json_reply({"jobs": listed})


def job(logs: LogDir, request: Request) -> Response:
    stored = find_job(logs, request)
    found = stored.job()
    ranks = [
        {"rank": rank, "missing": profile.missing, "notes": profile.notes}
        for rank, profile in found.ranks.items()
    ]
    return json_reply({"ranks": ranks, "notes": found.notes, "earlier": len(stored.earlier())})


ROUTES: dict[str, Handler] = {"/api/steps/jobs": jobs, "/api/steps/job": job}
