"""How much each hyperparameter matters: a forest, questioned on trials that it has not seen."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.sweep.evidence import CostScale, Floats, Rows, evidence
from tb_plugin_msinsight.backend.analysis.sweep.factors import (
    MAX_LABELS,
    Factor,
    Level,
    Omission,
    find_factors,
)
from tb_plugin_msinsight.model.sweep import Study

Refusal = Literal["few_runs", "no_variation", "flat_metric", "no_signal"]

MIN_RUNS = 10
_SIGNAL = 2.0
"""The correlation of held-out predictions with scores that counts, in units of 1 / sqrt(runs)."""
_QUESTIONED = 1000
_CURVE_POINTS = 12
_CURVE_BACKGROUND = 60
_CURVE_TREES = 60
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
            "few_runs": f"A ranking needs {self.needed} runs that finished with this metric or "
            f"diverged; there are {self.runs}.",
            "no_variation": "No hyperparameter differs between the runs.",
            "flat_metric": "Every run has the same result, so there is nothing to explain.",
            "no_signal": f"In these {self.runs} runs, the hyperparameters predict this metric no "
            "better than chance.",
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
    forest = _Forest(factors, scale.costs(scores))
    result = replace(result, fit=forest.fit())
    effects = _effects(forest, scale) if forest.has_signal() else []
    return replace(result, effects=effects, refusal=None if effects else "no_signal")


class _Forest:
    """Extremely randomised trees, each of which answers only for the trials left out of it."""

    def __init__(self, factors: list[Factor], costs: Floats) -> None:
        from sklearn.ensemble import ExtraTreesRegressor

        self.factors = factors
        self.random = np.random.default_rng(0)
        count = len(costs)
        blocks = [factor.encode(factor.codes) for factor in factors]
        self._starts = np.cumsum([0, *(block.shape[1] for block in blocks)])
        inputs = np.hstack(blocks)
        model = ExtraTreesRegressor(
            n_estimators=int(np.clip(30_000 // count, 80, 300)),
            min_samples_leaf=1 if count < 200 else 3,
            bootstrap=True,
            max_samples=min(count, 1500),
            random_state=0,
        ).fit(inputs, costs)
        self._trees = [tree.tree_ for tree in model.estimators_]
        asked = self.random.permutation(count)[:_QUESTIONED]
        self._inputs, self._costs = inputs[asked], costs[asked]
        unseen = np.array(
            [np.bincount(bag, minlength=count)[asked] == 0 for bag in model.estimators_samples_]
        )
        self._weights = unseen / unseen.sum(axis=0)
        self._predicted = self._held_out(self._inputs)[0]

    def _each_tree(self, inputs: NDArray[np.float32], trees: int | None = None) -> Floats:
        return np.array([tree.predict(inputs).ravel() for tree in self._trees[:trees]])

    def _held_out(self, inputs: NDArray[np.float32]) -> Floats:
        """`inputs` is one or more versions of the questioned trials; each gives a row."""
        each = self._each_tree(inputs).reshape(len(self._trees), -1, len(self._costs))
        predicted: Floats = np.einsum("tvr,tr->vr", each, self._weights)
        return predicted

    def _columns(self, index: int) -> slice:
        return slice(self._starts[index], self._starts[index + 1])

    def fit(self) -> float:
        variance = self._costs.var()
        return (
            float(1 - np.mean((self._predicted - self._costs) ** 2) / variance) if variance else 0
        )

    def has_signal(self) -> bool:
        if self.fit() <= 0 or not self._predicted.std():
            return False
        correlation = np.corrcoef(self._predicted, self._costs)[0, 1]
        return bool(correlation * np.sqrt(len(self._costs)) > _SIGNAL)

    def damage(self, index: int) -> Floats:
        """How much each trial's squared error grows when one factor is shuffled."""
        count, columns = len(self._costs), self._columns(index)
        versions = int(np.clip(6000 // (count * len(self.factors)), 1, count))
        order = self.random.permutation(count)
        # Each trial meets donors from all over the factor's range, which steadies the mean.
        order = order[np.lexsort(self._inputs[order, columns].T)]
        offsets = (np.arange(versions)[:, None] + self.random.random(count)) / versions
        inputs = np.tile(self._inputs, (versions, 1))
        inputs[:, columns] = self._inputs[order[(offsets * count).astype(int).ravel()], columns]
        errors = (self._held_out(inputs) - self._costs) ** 2
        damage: Floats = errors.mean(axis=0) - (self._predicted - self._costs) ** 2
        return damage

    def marginal(self, index: int, codes: Rows) -> Floats:
        """Each tree's mean cost at each of a factor's levels."""
        background = self._inputs[:_CURVE_BACKGROUND]
        inputs = np.tile(background, (len(codes), 1))
        levels = self.factors[index].encode(codes)
        inputs[:, self._columns(index)] = np.repeat(levels, len(background), axis=0)
        each = self._each_tree(inputs, _CURVE_TREES)
        means: Floats = each.reshape(-1, len(codes), len(background)).mean(axis=2)
        return means


def _effects(forest: _Forest, scale: CostScale) -> list[Effect]:
    damage = np.array([forest.damage(index) for index in range(len(forest.factors))])
    shares = _shares(damage.mean(axis=1))
    if not shares.any():
        return []
    count = damage.shape[1]
    draws = forest.random.multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    lows, highs = np.quantile(_shares(np.einsum("dr,fr->df", draws, damage)), _INTERVAL, axis=0)
    effects = []
    for index, factor in enumerate(forest.factors):
        share = float(shares[index])
        low, high = min(float(lows[index]), share), max(float(highs[index]), share)
        name, log = factor.parameter.name, factor.parameter.log
        effects.append(
            Effect(name, share, low, high, factor.copies, log, *_curves(forest, index, scale))
        )
    return sorted(effects, key=lambda effect: -effect.share)


def _shares(damage: Floats) -> Floats:
    positive = np.maximum(damage, 0)
    shares: Floats = positive / np.maximum(positive.sum(axis=-1, keepdims=True), 1e-300)
    return shares


def _curves(
    forest: _Forest, index: int, scale: CostScale
) -> tuple[list[CurvePoint], list[CurvePoint]]:
    factor = forest.factors[index]
    count, levels = len(factor.numbers), factor.levels
    numbers = np.linspace(0, count - 1, min(count, _CURVE_POINTS)).round()
    codes = np.r_[numbers, count + np.arange(min(len(factor.labels), MAX_LABELS))].astype(np.intp)
    costs = forest.marginal(index, codes)
    scores = scale.scores(costs.mean(axis=0))
    ends = np.vstack([scale.scores(np.quantile(costs, _INTERVAL, axis=0)), scores])
    points = [
        CurvePoint(levels[code], float(score), float(low), float(high))
        for code, score, low, high in zip(codes, scores, ends.min(0), ends.max(0), strict=True)
    ]
    return points[: len(numbers)], points[len(numbers) :]
