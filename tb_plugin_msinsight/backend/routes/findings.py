"""What went wrong, in all runs or in some."""

from collections import Counter

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.routes.http import Handler, json_reply, no_such_run, number_arg
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.findings import gather_findings
from tb_plugin_msinsight.backend.store.profiles import jobs_of
from tb_plugin_msinsight.backend.store.rules import rules_of
from tb_plugin_msinsight.model.finding import SEVERITIES

LISTED = 500
MOST_LISTED = 5000


def findings(logs: LogDir, request: Request) -> Response:
    runs = request.args.getlist("run")
    for name in runs:
        if name not in logs.runs and all(job.name != name for job in jobs_of(logs).values()):
            raise no_such_run(name)
    limit = number_arg(request, "limit", int, low=1, high=MOST_LISTED) or LISTED
    found, pending = gather_findings(logs, rules_of(logs), wait=False, runs=runs or None)
    counts = Counter(each.severity for each in found)
    return json_reply(
        {
            "findings": found[:limit],
            "pending": pending,
            "total": len(found),
            "counts": {severity: counts[severity] for severity in SEVERITIES},
        }
    )


ROUTES: dict[str, Handler] = {"/api/findings": findings}
