"""Models of the trials' costs, whose members answer only for the trials left out of them."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.sweep.evidence import Floats, Rows
from tb_plugin_msinsight.backend.analysis.sweep.factors import Factor
from tb_plugin_msinsight.backend.analysis.sweep.process import fit_process

Kind = Literal["forest", "process"]
Inputs = NDArray[np.float32]
Member = Callable[[Inputs], Floats]

_SMALL = 150
_SIGNAL = 2.3
"""The correlation of held-out predictions with costs that counts, in units of 1 / sqrt(trials)."""
_QUESTIONED = 1000
_CURVE_BACKGROUND = 60
_CURVE_MEMBERS = 60


def best_ensemble(factors: list[Factor], costs: Floats) -> "Ensemble":
    """A forest or, in a small study, a Gaussian process if that predicts better.

    Trees need many trials to draw a smooth valley or a product of two parameters.
    """
    kinds: list[Kind] = ["forest", "process"] if len(costs) <= _SMALL else ["forest"]
    return max((Ensemble(kind, factors, costs) for kind in kinds), key=Ensemble.fit)


def _tree(inputs: Inputs, costs: Floats, seed: int) -> Member:
    from sklearn.tree import ExtraTreeRegressor

    model = ExtraTreeRegressor(min_samples_leaf=1 if len(costs) < _SMALL else 3, random_state=seed)
    tree = model.fit(inputs, costs, check_input=False).tree_
    return lambda asked: tree.predict(asked).ravel()


def _process(inputs: Inputs, costs: Floats) -> Member:
    mean, deviation = costs.mean(), costs.std() or 1.0
    model = fit_process(inputs.astype(np.float64), (costs - mean) / deviation)
    return lambda asked: mean + deviation * model.predict(asked)


class Ensemble:
    """Repeated cross-validation, with one tree or one process for each fold."""

    def __init__(self, kind: Kind, factors: list[Factor], costs: Floats) -> None:
        self.kind, self.factors = kind, factors
        self.random = np.random.default_rng(0)
        count = len(costs)
        blocks = [factor.encode(factor.codes) for factor in factors]
        self._starts = np.cumsum([0, *(block.shape[1] for block in blocks)])
        inputs = np.hstack(blocks)
        # A small study cannot spare many trials, and a large one need not use them all.
        folds = count if count <= 20 else 8 if count <= _SMALL else 3 if count < 2000 else 2
        rounds = 1 if kind == "process" else min(25, 200 // folds)
        parts = [self.random.permutation(count) % folds for _ in range(rounds)]
        unseen = np.array([part == fold for part in parts for fold in range(folds)])
        self._members = [
            _tree(inputs[~out], costs[~out], seed)
            if kind == "forest"
            else _process(inputs[~out], costs[~out])
            for seed, out in enumerate(unseen)
        ]
        asked = self.random.permutation(count)[:_QUESTIONED]
        self._inputs, self._costs, self._unseen = inputs[asked], costs[asked], unseen[:, asked]
        self._predicted = self._held_out(self._inputs[None])[0]

    def _held_out(self, versions: Inputs) -> Floats:
        """For each version of the questioned trials' inputs, a row of predictions."""
        total = np.zeros(versions.shape[:2])
        for member, unseen in zip(self._members, self._unseen, strict=True):
            asked = np.ascontiguousarray(versions[:, unseen].reshape(-1, versions.shape[2]))
            total[:, unseen] += member(asked).reshape(len(versions), -1)
        predicted: Floats = total / self._unseen.sum(axis=0)
        return predicted

    def _columns(self, index: int) -> slice:
        return slice(self._starts[index], self._starts[index + 1])

    def fit(self) -> float:
        """R² on held-out trials."""
        error, variance = np.mean((self._predicted - self._costs) ** 2), self._costs.var()
        return float(1 - error / variance) if variance else 0.0

    def has_signal(self) -> bool:
        if self.fit() <= 0:
            return False
        correlation = np.corrcoef(self._predicted, self._costs)[0, 1]
        return bool(correlation * np.sqrt(len(self._costs)) > _SIGNAL)

    def damage(self, index: int) -> Floats:
        """How much each trial's squared error grows when one factor is shuffled."""
        count, columns = len(self._costs), self._columns(index)
        versions = int(np.clip(12_000 // (count * len(self.factors)), 1, count))
        # Each trial meets donors from all over the factor's range, which steadies the mean.
        order = np.lexsort(self._inputs[:, columns].T)
        offsets = (np.arange(versions)[:, None] + self.random.random(count)) / versions
        inputs = np.tile(self._inputs, (versions, 1, 1))
        inputs[:, :, columns] = self._inputs[:, columns][order[(offsets * count).astype(int)]]
        errors = (self._held_out(inputs) - self._costs) ** 2
        damage: Floats = errors.mean(axis=0) - (self._predicted - self._costs) ** 2
        return damage

    def marginal(self, index: int, codes: Rows) -> tuple[Floats, Floats]:
        """The mean cost at each of some levels of a factor, and its deviation among members."""
        background = self._inputs[:_CURVE_BACKGROUND]
        inputs = np.tile(background, (len(codes), 1))
        levels = self.factors[index].encode(codes)
        inputs[:, self._columns(index)] = np.repeat(levels, len(background), axis=0)
        each = np.array([member(inputs) for member in self._members[:_CURVE_MEMBERS]])
        means = each.reshape(len(each), len(codes), len(background)).mean(axis=2)
        # Processes differ only by the fold that each lacks: this is the jackknife's correction.
        widening = np.sqrt(len(each) - 1) if self.kind == "process" else 1.0
        return means.mean(axis=0), widening * means.std(axis=0)
