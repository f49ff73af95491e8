"""A job's ranks side by side."""

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.steps.findings import job_findings
from tb_plugin_msinsight.backend.analysis.steps.load import link_totals, rank_loads
from tb_plugin_msinsight.backend.analysis.steps.rank_grid import rank_grid, rank_measures, rank_rows
from tb_plugin_msinsight.backend.routes.http import Handler, json_reply, number_arg
from tb_plugin_msinsight.backend.routes.steps.subject import find_job, find_profile
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model import NotFoundError
from tb_plugin_msinsight.model.phrases import say


def ranks(logs: LogDir, request: Request) -> Response:
    job = find_job(logs, request).job()
    findings = [each for each in job_findings(job) if each.link.get("stepsView") == "ranks"]
    rows = rank_rows(job, number_arg(request, "step", int))
    return json_reply({**vars(rows), "findings": findings})


def grid(logs: LogDir, request: Request) -> Response:
    job = find_job(logs, request).job()
    measure = request.args.get("measure") or "duration_us"
    if measure not in rank_measures(job):
        raise NotFoundError(
            say("No steps have {measure!r}; api/steps/ranks lists the measures.", measure=measure)
        )
    return json_reply(rank_grid(job, measure))


def load(logs: LogDir, request: Request) -> Response:
    stored = find_job(logs, request)
    links = link_totals(find_profile(stored, request))
    return json_reply({"ranks": rank_loads(stored.job()), "links": links})


ROUTES: dict[str, Handler] = {
    "/api/steps/ranks": ranks,
    "/api/steps/ranks/grid": grid,
    "/api/steps/ranks/load": load,
}
