"""Importance and suggestions. GET asks about every run; POST names some, and changes nothing."""

import hashlib
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis.sweep.importance import rank
from tb_plugin_msinsight.backend.analysis.sweep.suggestions import suggest
from tb_plugin_msinsight.backend.routes.hparams.table import asked_metric
from tb_plugin_msinsight.backend.routes.http import Handler, json_reply
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.sweep import read_study
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.sweep import Study

MAX_BODY_BYTES = 16 << 20

Analysis = Callable[[Study], object]

# Requests for the same study wait for the first one's answer, and leave a core to the others.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class _Known:
    """A study that is equal to any other with the same content."""

    digest: bytes
    study: Study = field(compare=False)

    @classmethod
    def of(cls, study: Study) -> "_Known":
        content = study.metric, study.parameters, [trial.status for trial in study.trials]
        return cls(hashlib.sha256(ascii(content).encode() + study.scores.tobytes()).digest(), study)


@lru_cache(maxsize=8)
def _answer(analysis: Analysis, known: _Known) -> object:
    return analysis(known.study)


def _advise(analysis: Analysis, logs: LogDir, request: Request) -> Response:
    known = _Known.of(read_study(logs, asked_metric(logs, request), _asked_runs(request)))
    with _ONE_AT_A_TIME:
        return json_reply(_answer(analysis, known))


def _asked_runs(request: Request) -> set[str] | None:
    if request.method != "POST":
        return None
    try:
        runs = json.loads(request.stream.read(MAX_BODY_BYTES))["runs"]
    except (ValueError, RecursionError, KeyError, TypeError):
        runs = None
    if not isinstance(runs, list) or not all(isinstance(run, str) for run in runs):
        raise InsightError(
            say(
                'Send the runs as JSON of at most {limit} MiB: {{"runs": ["a", "b"]}}.',
                limit=MAX_BODY_BYTES >> 20,
            )
        )
    return set(runs)


ROUTES: dict[str, Handler] = {
    "/api/hparams/importance": partial(_advise, rank),
    "/api/hparams/suggestions": partial(_advise, suggest),
}
