"""Proposes the next trials from a Gaussian process fitted to the earlier ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tb_plugin_msinsight.backend.analysis.sweep.evidence import Z90, CostScale, Floats, Rows
from tb_plugin_msinsight.backend.analysis.sweep.process import fit_process, one_thread
from tb_plugin_msinsight.backend.analysis.sweep.space import Dimension
from tb_plugin_msinsight.model.sweep import Goal

__all__ = ["MIN_POINTS", "Dimension", "Method", "Suggestion", "propose"]

Method = Literal["ucb", "pi", "ei"]

MIN_POINTS = 5
"""With fewer trials, proposals only spread out."""
_MAX_POINTS = 160
_CANDIDATES = 600
_APART = 0.15


@dataclass(frozen=True)
class Suggestion:
    values: dict[str, Any]
    predicted: float | None = None
    low: float | None = None
    high: float | None = None
    """With `low`, the range in which the model expects the score nine times in ten."""
    tried: bool = False
    """Whether it repeats a point, which happens only when nothing else is left."""


def propose(
    dimensions: Sequence[Dimension],
    points: Sequence[Mapping[str, Any]],
    scores: Sequence[float],
    goal: Goal,
    *,
    count: int = 1,
    method: Method = "ucb",
    seed: int = 0,
) -> list[Suggestion]:
    """`count` points, the most promising first. A score that is not finite is a failed trial.

    Earlier points may lack values, or lie outside the bounds.
    """
    space = _Space(dimensions, np.random.default_rng(seed))
    tried = np.array(
        [[each.code(point.get(each.name)) for each in dimensions] for point in points], dtype=float
    ).reshape(len(points), len(dimensions))
    results = np.array(scores, dtype=float)
    finite = results[np.isfinite(results)]
    if len(points) < MIN_POINTS or not finite.size or (results == results[0]).all():
        return _spread_out(space, tried, count)
    with one_thread():
        return _search(space, tried, results, goal, count, method)


@dataclass(frozen=True)
class _Space:
    """Points are rows of codes, with a column for each dimension."""

    dimensions: Sequence[Dimension]
    random: np.random.Generator

    def _by_column(self, convert: Callable[[Dimension, Floats], Floats], rows: Floats) -> Floats:
        return np.column_stack([convert(d, rows[:, i]) for i, d in enumerate(self.dimensions)])

    def features(self, points: Floats) -> Floats:
        return self._by_column(Dimension.features, points)

    def anywhere(self) -> Floats:
        positions = self.random.random((_CANDIDATES, len(self.dimensions)))
        return self._by_column(Dimension.codes, positions)

    def near(self, points: Floats) -> Floats:
        """Steps of every size from the given points, in a few dimensions at a time."""
        centres = self.random.choice(self._by_column(Dimension.positions, points), _CANDIDATES)
        sizes = 10 ** self.random.uniform(-2, -0.3, (_CANDIDATES, 1))
        moves = self.random.random(centres.shape) < min(0.8, 6 / len(self.dimensions))
        steps = moves * sizes * self.random.standard_normal(centres.shape)
        return self._by_column(Dimension.codes, centres + steps)

    def gaps(self, points: Floats, others: Floats) -> Floats:
        """From each point to the nearest of the others."""
        from scipy.spatial.distance import cdist

        if not len(others):
            return np.ones(len(points))
        gaps: Floats = cdist(self.features(points), self.features(others)).min(axis=1)
        return gaps

    def values(self, point: Floats) -> dict[str, Any]:
        return {d.name: d.value(code) for d, code in zip(self.dimensions, point, strict=True)}


def _spread_out(space: _Space, tried: Floats, count: int) -> list[Suggestion]:
    suggestions = []
    for _ in range(count):
        candidates = space.anywhere()
        gaps = space.gaps(candidates, tried)
        # The very farthest would always be a corner.
        choice = np.argmax(gaps >= 0.6 * gaps.max())
        suggestions.append(Suggestion(space.values(candidates[choice]), tried=not gaps[choice]))
        tried = np.vstack([tried, candidates[choice]])
    return suggestions


def _search(
    space: _Space, tried: Floats, scores: Floats, goal: Goal, count: int, method: Method
) -> list[Suggestion]:
    scale = CostScale.of(scores, goal)
    costs = scale.costs(scores)
    rows = _representatives(costs, space.random)
    process = _Process(space.features(tried[rows]), costs[rows])
    pool = np.vstack([space.anywhere(), space.near(tried[rows[:4]])])
    chosen, suggestions = tried[:0], []
    for _ in range(count):
        promising = np.argsort(-process.promise(space.features(pool), method))[:5]
        candidates = np.vstack([pool, space.near(pool[promising])])
        promise = process.promise(space.features(candidates), method)
        point, repeated = _first_new(space, candidates[np.argsort(-promise)], tried, chosen)
        forecast = _within_reach(scale.scores(process.forecast(space.features(point))), scores)
        low, predicted, high = sorted(forecast.tolist())
        suggestions.append(Suggestion(space.values(point[0]), predicted, low, high, repeated))
        chosen = np.vstack([chosen, point])
        process.expect(space.features(point))
    return suggestions


def _first_new(space: _Space, ranked: Floats, tried: Floats, chosen: Floats) -> tuple[Floats, bool]:
    """The first that is untried and, if possible, apart from the chosen; and whether none is."""
    gaps = space.gaps(ranked, chosen)
    for place in np.argsort(gaps < _APART, kind="stable"):
        repeats = np.isclose(tried, ranked[place], rtol=1e-6, atol=0).all(axis=1).any()
        if gaps[place] and not repeats:
            return ranked[[place]], False
    return ranked[[np.argmax(gaps > 0)]], True


def _representatives(costs: Floats, random: np.random.Generator) -> Rows:
    """The best trials, in order, then a sample of the rest: fitting takes cubic time."""
    order, half = np.argsort(costs, kind="stable"), _MAX_POINTS // 2
    return np.concatenate([order[:half], random.permutation(order[half:])[:half]])


def _within_reach(forecast: Floats, scores: Floats) -> Floats:
    """A metric that has never been negative, or never left 0 to 1, is not expected to."""
    finite = scores[np.isfinite(scores)]
    if finite.min() < 0:
        return forecast
    return np.clip(forecast, 0, 1 if finite.max() <= 1 else np.inf)


class _Process:
    """A Gaussian process over standardised costs."""

    def __init__(self, features: Floats, costs: Floats) -> None:
        self._mean, self._deviation = costs.mean(), costs.std() or 1.0
        self._features, self._targets = features, (costs - self._mean) / self._deviation
        self._fitted = fit_process(features, self._targets)
        self._believed = self._fitted
        self._best = self._fitted.predict(features).min()

    def promise(self, features: Floats, method: Method) -> Floats:
        from scipy.special import ndtr

        mean, total = self._believed.predict(features, return_std=True)
        doubt = np.sqrt(np.maximum(total**2 - self._fitted.kernel_.k2.noise_level, 1e-12))
        gain = (self._best - 0.01 - mean) / doubt
        promise: Floats = {
            "ucb": 1.5 * doubt - mean,
            "pi": gain,
            "ei": doubt * (gain * ndtr(gain) + np.exp(-(gain**2) / 2) / np.sqrt(2 * np.pi)),
        }[method]
        return promise

    def forecast(self, features: Floats) -> Floats:
        """One point's cost: the low end, the middle and the high end."""
        mean, deviation = self._fitted.predict(features, return_std=True)
        standard = mean + deviation * np.array([-Z90, 0, Z90])
        costs: Floats = self._mean + self._deviation * standard
        return costs

    def expect(self, features: Floats) -> None:
        """Takes a point as tried, with the predicted result, so that the next lies elsewhere."""
        from sklearn.gaussian_process import GaussianProcessRegressor

        self._targets = np.append(self._targets, self._believed.predict(features))
        self._features = np.vstack([self._features, features])
        self._believed = GaussianProcessRegressor(self._fitted.kernel_, optimizer=None)
        self._believed.fit(self._features, self._targets)
