import math

import numpy as np
import pytest

from tb_plugin_msinsight.backend.analysis.sweep.suggestions import suggest
from tb_plugin_msinsight.backend.analysis.sweep.surrogate import Dimension, propose
from tests.support.objectives import as_study

LR = Dimension("lr", 1e-5, 1e-1, log=True)


def search(dimensions, objective, trials, goal="min", method="ucb"):
    points, scores = [], []
    for seed in range(trials):
        (found,) = propose(dimensions, points, scores, goal, method=method, seed=seed)
        points.append(found.values)
        scores.append(objective(**found.values))
    return points, scores


@pytest.mark.parametrize(("method", "goal"), [("ucb", "min"), ("pi", "max"), ("ei", "min")])
def test_a_search_closes_in_on_the_optimum(method, goal):
    def objective(lr, x):
        return (1 if goal == "min" else -1) * ((math.log10(lr) + 2.3) ** 2 + (4 * x - 1) ** 2)

    _, scores = search([LR, Dimension("x")], objective, 16, goal, method)
    assert min(map(abs, scores)) < 0.03


def test_no_point_is_repeated_until_all_are_tried():
    dimensions = [Dimension("n", 1, 3, integer=True), Dimension("kind", choices=("a", [1], None))]
    points, _ = search(dimensions, lambda n, kind: n + (kind == "a"), 10)
    assert {str(point) for point in points[:9]} == {
        str({"n": n, "kind": kind}) for n in (1, 2, 3) for kind in ("a", [1], None)
    }


def test_failed_trials_steer_it_away():
    points = [{"lr": 10.0**power} for power in np.linspace(-5, -1.5, 10)]
    scores = [math.nan if point["lr"] > 2e-3 else -math.log10(point["lr"]) for point in points]
    assert propose([LR], points, scores, "min")[0].values["lr"] < 2e-3


def test_odd_earlier_points_leave_proposals_within_the_bounds():
    points = [{"lr": lr} for lr in (0, -1, 1e9, math.nan, "auto", 1e-3)] + [{}]
    for found in propose([LR, Dimension("fixed", 2, 2)], points, range(7), "min", count=3):
        assert 1e-5 <= found.values["lr"] <= 1e-1
        assert found.values["fixed"] == 2
        assert found.low <= found.predicted <= found.high


def test_suggestions_differ_and_keep_to_what_the_runs_span():
    random = np.random.default_rng(0)
    points = [
        {"lr": 10 ** random.uniform(-5, -1), "batch": (16, 128)[row // 2 % 2], "seed": row % 3}
        | {"epochs": 5, "optimizer": "adam"}
        | ({"optimizer": "sgd", "momentum": random.random()} if row % 2 else {})
        for row in range(30)
    ]

    def accuracy(point):
        return 90 - (math.log10(point["lr"]) + 3) ** 2 - 2 * (point["optimizer"] == "sgd")

    advice = suggest(as_study(points, [accuracy(point) for point in points], "max"))
    assert advice.best.predicted == max(map(accuracy, points))
    assert len({str(each.values) for each in advice.suggestions}) >= 3
    assert accuracy(advice.suggestions[0].values) > 89.8
    for each in advice.suggestions:
        assert each.values.keys() == {"lr", "batch", "optimizer"}
        assert each.values["batch"] in (16, 32, 64, 128)
        assert each.predicted == pytest.approx(accuracy(each.values), abs=0.5)


@pytest.mark.parametrize(
    ("points", "scores", "refusal"),
    [
        ([{"x": x} for x in range(4)], range(4), "few_runs"),
        ([{"seed": x % 2} for x in range(6)], range(6), "no_variation"),
        ([{"x": x} for x in range(6)], [1] * 6, "flat_metric"),
        ([{"x": x} for x in range(6)], range(6), "exhausted"),
    ],
)
def test_it_says_why_it_suggests_nothing(points, scores, refusal):
    advice = suggest(as_study(points, list(scores)))
    assert (advice.refusal, advice.suggestions) == (refusal, [])
