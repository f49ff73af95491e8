"""How much each hyperparameter matters: a model, questioned on trials that it has not seen."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from tb_plugin_msinsight.backend.analysis.sweep.ensemble import Ensemble, Kind, best_ensemble
from tb_plugin_msinsight.backend.analysis.sweep.evidence import Z90, CostScale, Floats, evidence
from tb_plugin_msinsight.backend.analysis.sweep.factors import (
    MAX_LABELS,
    Level,
    Omission,
    find_factors,
)
from tb_plugin_msinsight.backend.analysis.sweep.process import one_thread
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.sweep import Study

Refusal = Literal["few_runs", "no_variation", "flat_metric", "no_signal"]

MIN_RUNS = 10
_CURVE_POINTS = 12
_RESAMPLES = 300
_INTERVAL = 0.05, 0.95


@dataclass(frozen=True)
class CurvePoint:
    """The typical score with one parameter set to `value` and the others as the trials had them."""

    value: Level
    score: float
    low: float
    high: float


@dataclass(frozen=True)
class Effect:
    name: str
    share: float
    low: float
    high: float
    """With `low`, the share's 90% interval over resampled trials."""
    copies: list[str]
    log: bool
    curve: list[CurvePoint]
    """Over its numbers, ascending."""
    labels: list[CurvePoint]
    """At its other values; None stands for missing."""


@dataclass(frozen=True)
class Importance:
    runs: int
    """How many trials counted, the diverged ones included."""
    diverged: int
    omitted: list[Omission] = field(default_factory=list)
    refusal: Refusal | None = None
    fit: float | None = None
    """R² on held-out trials."""
    model: Kind | None = None
    effects: list[Effect] = field(default_factory=list)
    """The largest share first."""
    needed: int = MIN_RUNS

    @property
    def shares(self) -> dict[str, float]:
        """They add up to 1; there are none if nothing is ranked."""
        return {effect.name: effect.share for effect in self.effects}

    @property
    def reason(self) -> str | None:
        """Why nothing is ranked, as a sentence."""
        return {
            None: None,
            "few_runs": say(
                "A ranking needs {needed} runs that finished with this metric or diverged; there "
                "are {runs}.",
                needed=self.needed,
                runs=self.runs,
            ),
            "no_variation": say("No hyperparameter differs between the runs."),
            "flat_metric": say("Every run has the same result, so there is nothing to explain."),
            "no_signal": say(
                "In these {runs} runs, the hyperparameters predict this metric no better than "
                "chance.",
                runs=self.runs,
            ),
        }[self.refusal]


def rank(study: Study) -> Importance:
    """The same study always gets the same answer."""
    rows, scores = evidence(study)
    finite = scores[np.isfinite(scores)]
    result = Importance(len(rows), len(rows) - len(finite))
    if len(rows) < MIN_RUNS:
        return replace(result, refusal="few_runs")
    factors, omitted = find_factors(study.parameters, rows)
    result = replace(result, omitted=omitted)
    if not factors:
        return replace(result, refusal="no_variation")
    if not finite.size or (scores == scores[0]).all():
        return replace(result, refusal="flat_metric")
    scale = CostScale.of(scores, study.metric.goal)
    with one_thread():
        model = best_ensemble(factors, scale.costs(scores))
        effects = _effects(model, scale) if model.has_signal() else []
    result = replace(result, fit=model.fit(), model=model.kind)
    return replace(result, effects=effects, refusal=None if effects else "no_signal")


def _effects(model: Ensemble, scale: CostScale) -> list[Effect]:
    damage = np.array([model.damage(index) for index in range(len(model.factors))])
    shares = _shares(damage.mean(axis=1))
    if not shares.any():
        return []
    count = damage.shape[1]
    draws = model.random.multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    lows, highs = np.quantile(_shares(np.einsum("dr,fr->df", draws, damage)), _INTERVAL, axis=0)
    effects = []
    for index, factor in enumerate(model.factors):
        share = float(shares[index])
        low, high = min(float(lows[index]), share), max(float(highs[index]), share)
        name, log = factor.parameter.name, factor.parameter.log
        effects.append(
            Effect(name, share, low, high, factor.copies, log, *_curves(model, index, scale))
        )
    return sorted(effects, key=lambda effect: -effect.share)


def _shares(damage: Floats) -> Floats:
    positive = np.maximum(damage, 0)
    shares: Floats = positive / np.maximum(positive.sum(axis=-1, keepdims=True), 1e-300)
    return shares


def _curves(
    model: Ensemble, index: int, scale: CostScale
) -> tuple[list[CurvePoint], list[CurvePoint]]:
    factor = model.factors[index]
    count, levels = len(factor.numbers), factor.levels
    numbers = np.linspace(0, count - 1, min(count, _CURVE_POINTS)).round()
    codes = np.r_[numbers, count + np.arange(min(len(factor.labels), MAX_LABELS))].astype(np.intp)
    costs, doubt = model.marginal(index, codes)
    scores = scale.scores(costs)
    ends = scale.scores(np.array([costs - Z90 * doubt, costs + Z90 * doubt]))
    points = [
        CurvePoint(levels[code], float(score), float(low), float(high))
        for code, score, low, high in zip(codes, scores, ends.min(0), ends.max(0), strict=True)
    ]
    return points[: len(numbers)], points[len(numbers) :]
