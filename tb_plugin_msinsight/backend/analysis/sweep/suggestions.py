"""What to try next in a study, within the ranges and choices that its trials span."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from tb_plugin_msinsight.backend.analysis.sweep.evidence import evidence
from tb_plugin_msinsight.backend.analysis.sweep.factors import (
    MAX_LABELS,
    Factor,
    find_factors,
    is_number,
)
from tb_plugin_msinsight.backend.analysis.sweep.surrogate import (
    MIN_POINTS,
    Dimension,
    Suggestion,
    propose,
)
from tb_plugin_msinsight.model.sweep import Study, Trial

_COUNT = 5
_ABSENT_FROM = 3


@dataclass(frozen=True)
class Advice:
    runs: int
    """How many trials counted, the diverged ones included."""
    diverged: int
    refusal: Literal["few_runs", "no_variation", "flat_metric", "exhausted"] | None = None
    suggestions: list[Suggestion] = field(default_factory=list)
    best: Suggestion | None = None
    """The best trial, with its score as `predicted`."""
    copies: dict[str, list[str]] = field(default_factory=dict)
    """For each parameter that is searched, those that changed with it and are not."""
    needed: int = MIN_POINTS


def suggest(study: Study) -> Advice:
    """Seeds, constants and identifiers are left out. The same study gets the same answer."""
    rows, scores = evidence(study)
    advice = Advice(len(rows), int(np.isnan(scores).sum()))
    if len(rows) < MIN_POINTS:
        return replace(advice, refusal="few_runs")
    trials = [study.trials[row] for row in rows]
    factors = [f for f in find_factors(study.parameters, rows)[0] if not f.parameter.seed]
    dimensions = [each for factor in factors if (each := _dimension(factor, trials))]
    if not dimensions:
        return replace(advice, refusal="no_variation")
    goal = study.metric.goal
    found = propose(dimensions, [t.hparams for t in trials], scores.tolist(), goal, count=_COUNT)
    if found[0].predicted is None:
        return replace(advice, refusal="flat_metric")
    names = [dimension.name for dimension in dimensions]
    best = int(np.nanargmin(scores if goal == "min" else -scores))
    best_values = {name: value for name, value in trials[best].hparams.items() if name in names}
    fresh = _without_idle_values([each for each in found if not each.tried], dimensions, trials)
    return replace(
        advice,
        refusal=None if fresh else "exhausted",
        suggestions=fresh,
        best=Suggestion(best_values, float(scores[best]), tried=True),
        copies={f.parameter.name: f.copies for f in factors if f.parameter.name in names},
    )


def _dimension(factor: Factor, trials: list[Trial]) -> Dimension | None:
    """None if the trials that have the parameter agree on it."""
    name, numbers = factor.parameter.name, factor.numbers
    codes, firsts, counts = np.unique(factor.codes, return_index=True, return_counts=True)
    common = firsts[np.argsort(-counts, kind="stable")]
    recorded = [trials[row].hparams[name] for row in common if name in trials[row].hparams]
    if len(numbers) < 2 or (factor.parameter.kind == "category" and len(codes) <= MAX_LABELS):
        return Dimension(name, choices=tuple(recorded[:MAX_LABELS])) if len(recorded) > 1 else None
    integer = all(isinstance(number, int) for number in numbers)
    if integer and all(number > 0 and int(number).bit_count() == 1 for number in numbers):
        powers = range(int(numbers[0]).bit_length() - 1, int(numbers[-1]).bit_length())
        return Dimension(name, choices=tuple(1 << power for power in powers))
    if integer and (step := int(np.gcd.reduce(np.array(numbers, dtype=object)))) > 1:
        multiples = range(int(numbers[0]), int(numbers[-1]) + 1, step)
        if not multiples[2 * MAX_LABELS :]:
            return Dimension(name, choices=tuple(multiples))
    return Dimension(name, numbers[0], numbers[-1], factor.parameter.log, integer)


def _without_idle_values(
    suggestions: list[Suggestion], dimensions: list[Dimension], trials: list[Trial]
) -> list[Suggestion]:
    """Drops what no trial with the same choice had, such as a momentum for Adam."""
    switches = [each.name for each in dimensions if not all(map(is_number, each.choices))]
    seen: list[dict[str, Any]] = [
        {d.name: t.hparams[d.name] for d in dimensions if d.name in t.hparams} for t in trials
    ]
    kept = []
    for suggestion in suggestions:
        values = suggestion.values
        for switch in switches:
            alike = [
                t.hparams for t in trials if t.hparams.get(switch) == suggestion.values[switch]
            ]
            if len(alike) >= _ABSENT_FROM:
                values = {k: v for k, v in values.items() if any(k in each for each in alike)}
        if values not in seen:
            seen.append(values)
            kept.append(replace(suggestion, values=values))
    return kept
