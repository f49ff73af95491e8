"""Importance against known answers, and suggestions against random search.

Run: python -m benchmarks.sweeps
"""

import argparse
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from tb_plugin_msinsight.backend.analysis.sweep.importance import rank
from tb_plugin_msinsight.backend.analysis.sweep.suggestions import suggest
from tb_plugin_msinsight.backend.analysis.sweep.surrogate import Dimension, propose
from tests.support.objectives import FUNCTIONS, KINDS, Sweep, as_study, make_sweep, noise_sweep

SWEEPS_PER_KIND = 8
NOISE_SWEEPS = 40
SEARCHES = 9
RANDOM_SEARCHES = 1001
BUDGET = 25


def optuna_first(sweep: Sweep) -> str | None:
    import optuna
    from optuna.distributions import CategoricalDistribution, FloatDistribution

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    np.random.seed(0)  # noqa: NPY002
    spaces = {
        d.name: CategoricalDistribution(d.choices)
        if d.choices
        else FloatDistribution(d.low, d.high, log=d.log)
        for d in sweep.dimensions
    }
    study = optuna.create_study()
    for point, score in zip(sweep.points, sweep.scores, strict=True):
        used = {name: spaces[name] for name in point}
        study.add_trial(optuna.trial.create_trial(params=point, distributions=used, value=score))
    return next(iter(optuna.importance.get_param_importances(study)), None)


def correlation_first(sweep: Sweep) -> str:
    """Pearson's, over the runs that have the parameter; a category counts as its index."""

    def strength(d: Dimension) -> float:
        pairs = [
            (d.code(point[d.name]), score)
            for point, score in zip(sweep.points, sweep.scores, strict=True)
            if d.name in point
        ]
        return float(abs(np.corrcoef(np.transpose(pairs))[0, 1]))

    return max(sweep.dimensions, key=strength).name


def contest(kind: str, seed: int) -> list[bool]:
    """Ranking nothing counts as a miss."""
    sweep = make_sweep(kind, seed)
    ours = next(iter(rank(as_study(sweep.points, sweep.scores)).shares), None)
    return [
        first == sweep.answer for first in (ours, optuna_first(sweep), correlation_first(sweep))
    ]


def noise_is_ranked(runs: int, seed: int) -> bool:
    return bool(rank(noise_sweep(runs, seed)).shares)


def search(name: str, seed: int) -> tuple[float, float]:
    """The best score, and how often a score fell within the range that was predicted for it."""
    function, bounds, _ = FUNCTIONS[name]
    dimensions = [Dimension(f"x{axis}", *ends) for axis, ends in enumerate(bounds)]
    points, scores, within = [], [], []
    for trial in range(BUDGET):
        (found,) = propose(dimensions, points, scores, "min", seed=seed * BUDGET + trial)
        points.append(found.values)
        scores.append(float(function(np.array(list(found.values.values())))))
        if found.predicted is not None:
            within.append(found.low <= scores[-1] <= found.high)
    return min(scores), float(np.mean(within))


def random_search(name: str, seed: int) -> float:
    function, bounds, _ = FUNCTIONS[name]
    random = np.random.default_rng(seed)
    points = random.uniform(*np.transpose(bounds), (RANDOM_SEARCHES, BUDGET, len(bounds)))
    return float(np.median(function(points).min(axis=1)))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def report_importance(pool: ProcessPoolExecutor, first: int) -> None:
    header("Sweep of 60 runs", "Sweeps", "Insight", "Optuna", "Correlation")
    seeds, hits = range(first, first + SWEEPS_PER_KIND), []
    for kind in KINDS:
        hits += pool.map(contest, [kind] * len(seeds), seeds)
        row(kind, len(seeds), *np.sum(hits[-len(seeds) :], axis=0))
    row("All", len(hits), *(f"{sum(h)} ({np.mean(h):.0%})" for h in np.transpose(hits)))


def report_noise(pool: ProcessPoolExecutor, first: int) -> None:
    header("Runs of pure noise", "Sweeps", "Ranked")
    seeds = range(first, first + NOISE_SWEEPS)
    for runs in (16, 60):
        row(runs, len(seeds), sum(pool.map(noise_is_ranked, [runs] * len(seeds), seeds)))


def report_search(pool: ProcessPoolExecutor, first: int) -> None:
    header("Function", "Minimum", "Insight", "Random search", "Scores in the predicted range")
    for name, (_, _, minimum) in FUNCTIONS.items():
        found = list(pool.map(search, [name] * SEARCHES, range(first, first + SEARCHES)))
        bests, within = np.transpose(found)
        medians = f"{np.median(bests):.3g}", f"{random_search(name, first):.3g}"
        row(name, minimum, *medians, f"{within.mean():.0%}")


def report_time(_: ProcessPoolExecutor, first: int) -> None:
    header("Runs × parameters", "Importance, CPU s", "Suggestions, CPU s")
    random = np.random.default_rng(first)
    for runs, parameters in ((20, 2), (60, 8), (5000, 50)):
        table = random.random((runs, parameters))
        points = [{f"p{i}": value for i, value in enumerate(each)} for each in table.tolist()]
        study = as_study(points, (table[:, 0] - 0.5) ** 2 + 0.1 * table[:, 1])
        seconds = []
        for analyse in (rank, suggest):
            started = time.process_time()
            analyse(study)
            seconds.append(f"{time.process_time() - started:.1f}")
        row(f"{runs} × {parameters}" + (", with imports" if runs == 20 else ""), *seconds)


def main() -> None:
    parts = {
        "importance": report_importance,
        "noise": report_noise,
        "search": report_search,
        "time": report_time,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000, help="tune on seeds below 1000")
    parser.add_argument("--only", choices=parts, action="append")
    args = parser.parse_args()
    with ProcessPoolExecutor(2) as pool:
        for name in args.only or parts:
            parts[name](pool, args.first_seed)


if __name__ == "__main__":
    main()
