"""Sweeps whose most important parameter is known, and standard functions to minimise."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tb_plugin_msinsight.backend.analysis.sweep.surrogate import Dimension
from tb_plugin_msinsight.model.sweep import Goal, Metric, Parameter, Status, Study, Trial

RUNS = 60
KINDS = ("U-shaped", "Interaction", "Categorical", "Missing values", "Heavy tail", "Monotonic")
DIMENSIONS = (
    Dimension("lr", 1e-5, 1e-1, log=True),
    Dimension("decay", 1e-6, 1e-2, log=True),
    Dimension("dropout", 0.0, 0.5),
    Dimension("warmup", 0.0, 0.2),
    Dimension("optimizer", choices=("sgd", "adam", "lion", "rmsprop")),
    Dimension("noise_linear"),
    Dimension("noise_log", 1e-4, 1.0, log=True),
    Dimension("noise_choice", choices=("a", "b", "c")),
)


class Sweep(NamedTuple):
    dimensions: Sequence[Dimension]
    points: list[dict[str, Any]]
    scores: list[float]
    answer: str


def as_study(
    points: Sequence[Mapping[str, Any]],
    scores: Sequence[float],
    goal: Goal = "min",
    statuses: Sequence[Status] | None = None,
) -> Study:
    parameters = []
    for name in sorted({name for point in points for name in point}):
        values = [point.get(name) for point in points]
        present = [value for value in values if value is not None]
        number = all(type(value) in (int, float) for value in present)
        log = number and min(present) > 0 and max(present) > 100 * min(present)
        kind = "number" if number else "category"
        parameters.append(Parameter(name, kind, values, log, seed=name == "seed"))
    trials = [
        Trial(f"run{row}", point, statuses[row] if statuses else "ok")
        for row, point in enumerate(points)
    ]
    return Study(trials, parameters, Metric("score", goal), np.array(scores, dtype=float))


def _points(positions: np.ndarray) -> list[dict[str, Any]]:
    columns = {d.name: map(d.value, d.codes(positions[:, i])) for i, d in enumerate(DIMENSIONS)}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def make_sweep(kind: str, seed: int) -> Sweep:
    """A sum of terms of known variance: 1 for the answer, at most 0.36 for any other, and noise.

    In an interaction the answer has no effect alone: it multiplies two others, so that its total
    effect is 1, and theirs are 0.5 and a little more.
    """
    random = np.random.default_rng([seed, KINDS.index(kind)])
    positions = random.random((RUNS, len(DIMENSIONS)))
    lr, decay, dropout, warmup = (positions[:, :4].T - 0.5) * 12**0.5
    levels = random.permutation([-1.5, -0.5, 0.5, 1.5]) / 1.25**0.5
    optimizer = levels[(positions[:, 4] * 4).astype(int)]
    centre = random.uniform(-0.4, 0.4)
    valley = (lr - centre) ** 2 / (0.8 + 4 * centre**2) ** 0.5
    answer, scores = {
        "U-shaped": ("lr", valley + 0.6 * dropout + 0.4 * optimizer),
        "Interaction": ("lr", lr * (dropout + decay) / 2**0.5 + 0.3 * dropout + 0.3 * warmup),
        "Categorical": ("optimizer", optimizer + 0.6 * valley + 0.4 * decay),
        "Missing values": ("lr", valley + 0.5 * decay + 0.4 * optimizer),
        "Heavy tail": ("lr", valley + 0.5 * warmup + 0.4 * optimizer),
        "Monotonic": ("dropout", dropout + 0.6 * valley + 0.4 * optimizer),
    }[kind]
    scores = scores + 0.3 * random.standard_normal(RUNS)
    if kind == "Heavy tail":
        scores = np.exp(2 * scores)
    points = _points(positions)
    if kind == "Missing values":
        lost = {"lr": 0.1, "decay": 0.3, "noise_log": 0.3, "noise_choice": 0.3}
        points = [{k: v for k, v in p.items() if random.random() >= lost.get(k, 0)} for p in points]
    return Sweep(DIMENSIONS, points, scores.tolist(), answer)


def noise_sweep(runs: int, seed: int) -> Study:
    random = np.random.default_rng([seed, runs])
    points = _points(random.random((runs, len(DIMENSIONS))))
    return as_study(points, random.standard_normal(runs).tolist())


def branin(x: np.ndarray) -> np.ndarray:
    a, b = x[..., 0], x[..., 1]
    valley = b - 5.1 / (4 * np.pi**2) * a**2 + 5 / np.pi * a - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def _hartmann(x: np.ndarray, widths: list[list[float]], centres: list[list[int]]) -> np.ndarray:
    distances = (np.array(widths) * (x[..., None, :] - 1e-4 * np.array(centres)) ** 2).sum(axis=-1)
    return -np.exp(-distances) @ np.array([1, 1.2, 3, 3.2])


def hartmann3(x: np.ndarray) -> np.ndarray:
    centres = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    return _hartmann(x, [[3, 10, 30], [0.1, 10, 35]] * 2, centres)


def hartmann6(x: np.ndarray) -> np.ndarray:
    widths = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    return _hartmann(x, widths, centres)


def rosenbrock(x: np.ndarray) -> np.ndarray:
    return (100 * (x[..., 1:] - x[..., :-1] ** 2) ** 2 + (1 - x[..., :-1]) ** 2).sum(axis=-1)


def ackley(x: np.ndarray) -> np.ndarray:
    funnel = -20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=-1)))
    return funnel - np.exp(np.cos(2 * np.pi * x).mean(axis=-1)) + 20 + np.e


FUNCTIONS = {
    "Branin, 2-D": (branin, [(-5, 10), (0, 15)], 0.398),
    "Hartmann, 3-D": (hartmann3, [(0, 1)] * 3, -3.86),
    "Hartmann, 6-D": (hartmann6, [(0, 1)] * 6, -3.32),
    "Rosenbrock, 4-D": (rosenbrock, [(-2.048, 2.048)] * 4, 0),
    "Ackley, 4-D": (ackley, [(-15, 30)] * 4, 0),
}
"""Each with its bounds and its minimum."""
