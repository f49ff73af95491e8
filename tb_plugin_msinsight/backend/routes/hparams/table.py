"""Every trial's hyperparameters, and what each scored."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar, get_args

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.routes.http import SAFE_HEADERS, Handler, json_reply, number_arg
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.sweep import default_metric, read_sweep
from tb_plugin_msinsight.formats.jsontext import encode_json
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.sweep import Goal, Metric, Parameter, Summary

T = TypeVar("T", bound=str)


def asked_metric(logs: LogDir, request: Request) -> Metric:
    """From `metric`, `goal`, `summary` and `last`, each of which may be left out."""
    metric = default_metric(logs, request.args.get("metric") or None)
    return replace(
        metric,
        goal=_choice(request, "goal", get_args(Goal), metric.goal),
        summary=_choice(request, "summary", get_args(Summary), metric.summary),
        last=number_arg(request, "last", int, low=1, high=10**9) or metric.last,
    )


def _choice(request: Request, name: str, options: Sequence[T], default: T) -> T:
    text = request.args.get(name) or default
    if text not in options:
        raise InsightError(
            say(
                "The parameter '{name}' must be {choices}, not {text!r}.",
                name=name,
                choices=" or ".join(options),
                text=text,
            )
        )
    return options[options.index(text)]


def table(logs: LogDir, _request: Request) -> Response:
    sweep = read_sweep(logs)
    rest = encode_json(
        {
            "runs": [trial.name for trial in sweep.trials],
            "statuses": [trial.status for trial in sweep.trials],
            "metrics": [info._asdict() for info in sweep.metrics],
        }
    )
    body = f'{rest[:-1]},"parameters":{_encoded(tuple(sweep.parameters))}}}'
    return Response(body, headers=SAFE_HEADERS, content_type="application/json")


@lru_cache(maxsize=1)
def _encoded(parameters: tuple[Parameter, ...]) -> str:
    """Nearly all of the reply, and the part that changes least."""
    return encode_json(parameters)


def scores(logs: LogDir, request: Request) -> Response:
    found = read_sweep(logs).scores(asked_metric(logs, request))
    return json_reply({"runs": list(found), "values": list(found.values())})


ROUTES: dict[str, Handler] = {"/api/hparams": table, "/api/hparams/scores": scores}
