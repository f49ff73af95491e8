"""A profile against a baseline."""

from dataclasses import replace

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.steps.compare import compare_profiles
from tb_plugin_msinsight.backend.routes.http import Handler, json_reply, number_arg
from tb_plugin_msinsight.backend.routes.steps.operators import find_selection
from tb_plugin_msinsight.backend.routes.steps.subject import find_job, find_profile
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.model import NotFoundError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Profile

MAX_OPERATORS = 2000


def compare(logs: LogDir, request: Request) -> Response:
    """`job`, `rank` and `step` against `base` and `base_rank`. No rank is the mean of all."""
    base = find_job(logs, request, "base")
    if request.args.get("base_rank"):
        before = [find_profile(base, request, "base_rank")]
    else:
        before = list(base.job().ranks.values())
    stored, step = find_job(logs, request), number_arg(request, "step", int)
    if step is not None:
        after = [_one_step(logs, request, step)]
    elif request.args.get("rank"):
        after = [find_profile(stored, request)]
    else:
        after = list(stored.job().ranks.values())
    found = compare_profiles(before, after)
    if len(found.operators) > MAX_OPERATORS:
        half = MAX_OPERATORS // 2
        note = say("Only the {count} largest changes each way are listed.", count=half)
        operators = found.operators[:half] + found.operators[-half:]
        found = replace(found, operators=operators, notes=[*found.notes, note])
    return json_reply(found)


def _one_step(logs: LogDir, request: Request, step: int) -> Profile:
    selection = find_selection(logs, request)
    steps = selection.profile.steps
    if steps is None or step not in steps.numbers:
        raise NotFoundError(
            say("This rank has no step {step}; choose another, or all steps.", step=step)
        )
    row = steps.numbers == step
    columns = {key: column[row] for key, column in steps.columns.items()}
    return replace(
        selection.profile,
        steps=replace(steps, numbers=steps.numbers[row], columns=columns),
        operators=selection.operators if selection.window else [],
        operators_per_step=True,
    )


ROUTES: dict[str, Handler] = {"/api/steps/compare": compare}
