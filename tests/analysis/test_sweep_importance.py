import math

import numpy as np
import pytest

from tb_plugin_msinsight.backend.analysis.sweep.evidence import CostScale
from tb_plugin_msinsight.backend.analysis.sweep.factors import find_factors
from tb_plugin_msinsight.backend.analysis.sweep.importance import rank
from tests.support.objectives import KINDS, as_study, make_sweep, noise_sweep


def valley(runs=30):
    """The loss is least at an `lr` of 1e-3, and `dropout` has no effect."""
    random = np.random.default_rng(0)
    powers = random.uniform(-5, -1, runs).tolist()
    points = [{"lr": 10**power, "dropout": random.random()} for power in powers]
    return points, [100 + (power + 3) ** 2 for power in powers]


@pytest.mark.parametrize("kind", KINDS)
def test_the_parameter_that_matters_most_ranks_first(kind):
    sweep = make_sweep(kind, seed=0)
    found = rank(as_study(sweep.points, sweep.scores))
    assert next(iter(found.shares)) == sweep.answer
    assert sum(found.shares.values()) == pytest.approx(1)
    assert max(share for name, share in found.shares.items() if "noise" in name) < 0.1
    assert all(effect.low <= effect.share <= effect.high for effect in found.effects)


@pytest.mark.parametrize(("runs", "goal", "sign"), [(30, "min", 1), (300, "max", -1)])
def test_the_curve_shows_the_optimum_in_the_metrics_units(runs, goal, sign):
    points, losses = valley(runs)
    found = rank(as_study(points, [sign * loss for loss in losses], goal))
    assert found.fit > 0.9
    curve = found.effects[0].curve
    assert 3e-4 < min(curve, key=lambda point: sign * point.score).value < 3e-3
    for point in curve:
        assert sign * point.score == pytest.approx(
            100 + (math.log10(point.value) + 3) ** 2, abs=0.4
        )
        assert point.low <= point.score <= point.high


def test_one_huge_loss_does_not_hide_the_rest():
    points, losses = valley(60)
    losses[int(np.argmax(losses))] = 1e300
    assert rank(as_study(points, losses)).shares["lr"] > 0.8


def test_diverged_runs_count_as_worst_and_unfinished_ones_not_at_all():
    points = [{"amp": row % 2 == 0, "width": row % 3} for row in range(24)]
    statuses = ["diverged" if point["amp"] else "ok" for point in points[:18]] + ["unfinished"] * 6
    scores = [0.0 if point["amp"] else 1 + point["width"] for point in points]
    found = rank(as_study(points, scores, statuses=statuses))
    assert (found.runs, found.diverged, found.effects[0].name) == (18, 9, "amp")
    typical = {point.value: point.score for point in found.effects[0].labels}
    assert typical[True] > typical[False]


def test_mixed_missing_and_non_finite_values_are_levels():
    effect = {0.5: 1, 2.0: 2, "auto": 5, math.inf: 3, None: 8}
    points = [{"clip": clip, "seed": seed} for clip in effect for seed in range(4)]
    found = rank(as_study(points, [effect[point["clip"]] for point in points])).effects[0]
    typical = {point.value: point.score for point in found.curve + found.labels}
    assert typical == pytest.approx(effect, abs=0.2)


def test_constants_identifiers_and_copies_are_left_out():
    points, losses = valley()
    for row, point in enumerate(points):
        size = (16, 64, 32)[row % 3]
        point |= {"size": size, "dataset_size": 1000 // size, "epochs": 3, "seed": row * 7 % 31}
        point |= {"comment": f"try {row}", "output_dir": f"out/{row // 3}", "trial_id": row}
        point |= {"min_lr": point["lr"] / 10, **({"pipeline.Batch.size": size} if row > 5 else {})}
    factors, omitted = find_factors(as_study(points, losses).parameters, np.arange(len(points)))
    assert {factor.parameter.name: factor.copies for factor in factors} == {
        "lr": ["min_lr"],
        "dropout": [],
        "size": ["dataset_size", "pipeline.Batch.size"],
    }
    identifiers = {each.name for each in omitted if each.why == "identifier"}
    assert identifiers == {"comment", "output_dir", "trial_id", "seed"}


@pytest.mark.parametrize(
    ("study", "refusal"),
    [
        (as_study([], []), "few_runs"),
        (as_study(*valley(9)), "few_runs"),
        (as_study([{"lr": 1}] * 12, list(range(12))), "no_variation"),
        (as_study(valley()[0], [1.0] * 30), "flat_metric"),
        (as_study(valley()[0], [math.inf] * 30), "flat_metric"),
        (noise_sweep(60, seed=0), "no_signal"),
    ],
)
def test_it_says_why_it_ranks_nothing(study, refusal):
    found = rank(study)
    assert (found.refusal, found.shares) == (refusal, {})
    assert found.reason.endswith(".")


@pytest.mark.parametrize("goal", ["min", "max"])
def test_costs_keep_the_order_of_scores_and_turn_back_into_them(goal):
    random = np.random.default_rng(0)
    for power in range(8):
        scores = np.sort(random.standard_cauchy(20) ** power)
        scale = CostScale.of(scores, goal)
        costs = scale.costs(np.append(scores, math.nan))
        assert (np.diff(scale.sign * costs[:-1]) >= 0).all()
        assert costs[-1] > costs[:-1].max()
        np.testing.assert_allclose(scale.scores(costs[:-1]), scores, rtol=1e-6, atol=1e-9)
