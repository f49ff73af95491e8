"""A report's hyperparameters: a table of those that differ, and a list of those that do not."""

from collections.abc import Sequence
from typing import Any

from tb_plugin_msinsight.backend.analysis.sweep.columns import parameters_of
from tb_plugin_msinsight.backend.report.privacy import Censor
from tb_plugin_msinsight.backend.store.sweep import Sweep
from tb_plugin_msinsight.model.phrases import Phrase, say
from tb_plugin_msinsight.model.sweep import Metric

MOST_RUNS = 100
MOST_DIFFERING = 30
MOST_SHARED = 400
MOST_METRICS = 3


def settings_of(
    sweep: Sweep, runs: Sequence[str], censor: Censor, left_out: list[Phrase]
) -> dict[str, Any]:
    """`runs` are in the order in which they deserve a row."""
    known = {trial.name: trial for trial in sweep.trials if trial.hparams}
    having = [name for name in runs if name in known]
    trials = [known[name] for name in sorted(having[:MOST_RUNS])]
    parameters = parameters_of(trials)
    differing = [p.name for p in parameters if len(set(map(repr, p.values))) > 1]
    shared = [p.name for p in parameters if len(set(map(repr, p.values))) == 1]
    if len(having) > len(trials):
        left_out.append(
            say(
                "Hyperparameters are listed for {shown:,} of {total:,} runs.",
                shown=len(trials),
                total=len(having),
            )
        )
    differing, shared = differing[:MOST_DIFFERING], shared[:MOST_SHARED]
    if len(parameters) > len(differing) + len(shared):
        left_out.append(
            say(
                "{shown:,} of {total:,} hyperparameters are listed.",
                shown=len(differing) + len(shared),
                total=len(parameters),
            )
        )
    scores: dict[str, dict[str, float]] = {}
    for name, goal, _ in sweep.metrics if trials else ():
        found = sweep.scores(Metric(name, goal))
        if any(trial.name in found for trial in trials):
            scores[name] = found
        if len(scores) == MOST_METRICS:
            break
    return {
        "metrics": list(scores),
        "names": differing,
        "rows": [
            {
                "run": trial.name,
                "status": trial.status,
                "scores": [found.get(trial.name) for found in scores.values()],
                "values": [
                    censor.setting(name, trial.hparams[name]) if name in trial.hparams else None
                    for name in differing
                ],
            }
            for trial in trials
        ],
        "shared": [[name, censor.setting(name, trials[0].hparams[name])] for name in shared],
    }
