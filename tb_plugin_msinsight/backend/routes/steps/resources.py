"""A rank's input pipeline and memory."""

import math

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.steps.findings import job_findings
from tb_plugin_msinsight.backend.analysis.steps.resources import data_wait, memory_curve
from tb_plugin_msinsight.backend.routes.http import Handler, json_reply, number_arg
from tb_plugin_msinsight.backend.routes.steps.subject import find_job, find_profile, step_window
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model import InsightError, NotFoundError
from tb_plugin_msinsight.model.phrases import say

MEMORY_RUNS = 600
MEMORY_USERS = 100


def pipeline(logs: LogDir, request: Request) -> Response:
    stored = find_job(logs, request)
    profile = find_profile(stored, request)
    step = number_arg(request, "step", int)
    return json_reply(
        {
            "stages": profile.pipeline,
            "wait": data_wait(profile.steps, step) if profile.steps else None,
            "single_process_loader": profile.single_process_loader,
            "findings": [f for f in job_findings(stored.job()) if f.kind == "input_bound"],
        }
    )


def memory(logs: LogDir, request: Request) -> Response:
    stored = find_job(logs, request)
    profile = find_profile(stored, request)
    if not profile.memory:
        reason = profile.missing.get(
            "memory", say("Rank {rank} recorded no memory.", rank=profile.rank)
        )
        raise NotFoundError(reason)
    # A link may name the device of another rank. Failing that, an accelerator matters most.
    wanted = request.args.get("device")
    chosen = min(profile.memory, key=lambda m: (m.device != wanted, m.device.lower() == "cpu"))
    of_step = step_window(profile, request)
    window = _window(request) or of_step
    return json_reply(
        {
            "devices": [each.device for each in profile.memory],
            "device": chosen.device,
            "curve": memory_curve(chosen, profile.steps, window, MEMORY_RUNS),
            "users": chosen.users[:MEMORY_USERS],
            "of_step": of_step is not None,
            "findings": [f for f in job_findings(stored.job()) if f.kind == "memory_near_limit"],
        }
    )


def _window(request: Request) -> tuple[float, float] | None:
    start, end = (number_arg(request, name, float) for name in ("start_us", "end_us"))
    if start is None and end is None:
        return None
    if start is None or end is None or not 0 < end - start < math.inf:
        raise InsightError(say("Give both 'start_us' and a later 'end_us', or neither."))
    return start, end


ROUTES: dict[str, Handler] = {
    "/api/steps/pipeline": pipeline,
    "/api/steps/memory": memory,
}
