"""The first screen of a job: its verdict and findings, and a rank's steps."""

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.steps.bars import step_bars
from tb_plugin_msinsight.backend.analysis.steps.findings import job_findings
from tb_plugin_msinsight.backend.analysis.steps.headline import headline
from tb_plugin_msinsight.backend.routes.http import Handler, json_reply, number_arg
from tb_plugin_msinsight.backend.routes.steps.subject import find_job, find_profile
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model import NotFoundError
from tb_plugin_msinsight.model.phrases import say

BARS = 300


def summary(logs: LogDir, request: Request) -> Response:
    stored = find_job(logs, request)
    job, profile = stored.job(), find_profile(stored, request)
    return json_reply({**headline(job, profile), "findings": job_findings(job)})


def bars(logs: LogDir, request: Request) -> Response:
    profile = find_profile(find_job(logs, request), request)
    steps, only = profile.steps, request.args.get("only") or None
    if not steps:
        raise NotFoundError(
            profile.missing.get("steps", say("Rank {rank} has no steps.", rank=profile.rank))
        )
    if only and only not in steps.columns:
        known = ", ".join(steps.columns)
        raise NotFoundError(
            say(
                "The steps of rank {rank} have no {only!r}, only {known}.",
                rank=profile.rank,
                only=only,
                known=known,
            )
        )
    start, stop = (number_arg(request, name, int, low=0) for name in ("start", "stop"))
    return json_reply(step_bars(steps, BARS, start or 0, stop, only))


ROUTES: dict[str, Handler] = {
    "/api/steps/summary": summary,
    "/api/steps/bars": bars,
}
