"""Reduction and smoothing against plain Python, alone and put together."""

import math
from itertools import pairwise

import numpy as np
import pytest

from tb_plugin_msinsight.backend.analysis.attempts import split_attempts
from tb_plugin_msinsight.backend.analysis.curves import Window, build_curve
from tb_plugin_msinsight.backend.analysis.reduction import bucket_starts, reduce_line
from tb_plugin_msinsight.backend.analysis.smoothing import smooth_at
from tb_plugin_msinsight.model import RestartMarker, Series


def noisy(rng, count):
    values = rng.normal(size=count).round(rng.choice([0, 6])).astype(rng.choice(["f4", "f8"]))
    odd = rng.random(count) < rng.choice([0, 0.01, 0.6])
    values[odd] = rng.choice([np.nan, np.inf, -np.inf, 1e30], odd.sum())
    return values


def series(steps, values, **more):
    steps = np.array(steps, np.int64)
    times = 1000.0 + 2 * np.arange(len(steps))
    return Series(steps=steps, wall_times=times, values=np.asarray(values, float), **more)


def plain_average(values, weight):
    state, seen, averages = 0.0, 0, []
    for value in values.tolist():
        if math.isfinite(value):
            state, seen = weight * state + (1 - weight) * value, seen + 1
        averages.append(state / (1 - weight**seen) if math.isfinite(value) else value)
    return np.array(averages)


@pytest.mark.parametrize("seed", range(60))
def test_each_bucket_keeps_its_ends_extremes_and_nonfinite_kinds(seed):
    rng = np.random.default_rng(seed)
    count, points = int(rng.integers(300, 2000)), int(rng.integers(4, 300))
    x = np.cumsum(rng.choice([0, 1, 10 ** rng.integers(9)], count, p=[0.1, 0.89, 0.01]))
    values = noisy(rng, count)
    chosen = reduce_line(x, values, points).tolist()

    assert chosen == sorted(set(chosen))
    odd = [i for i in range(count) if not math.isfinite(values[i])]
    assert points <= len(chosen) <= points + min(len(odd), points)
    assert len(odd) > points or set(odd) <= set(chosen)
    for start, end in pairwise([*bucket_starts(x, points // 4), count]):
        kept = {repr(values[i] + 0) for i in chosen if start <= i < end}
        finite = [value for value in values[start:end] if math.isfinite(value)]
        needed = [values[i] for i in odd if start <= i < end]
        needed += [min(finite), max(finite)] if finite else []
        assert {start, end - 1} <= set(chosen)
        assert {repr(value + 0) for value in needed} <= kept


def test_a_far_step_does_not_starve_the_dense_stretch():
    x = np.array([-(2**63), *range(10_000), 2**63 - 1])
    assert np.diff(bucket_starts(x, 100)).max() < 110


@pytest.mark.parametrize("seed", range(60))
def test_smoothing_agrees_with_the_recurrence(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.choice([1, 63, 64, 65, 128, 129, 193, 3000]))
    values, weight = np.abs(noisy(rng, count)), rng.choice([0, 1e-9, 0.6, 0.99, 0.9999])
    at = rng.integers(count, size=40)
    expected = plain_average(values, weight)[at]
    np.testing.assert_allclose(smooth_at(values, weight, at), expected, rtol=1e-9, atol=1e-200)


@pytest.mark.parametrize("seed", range(80))
def test_a_curve_holds_true_records_of_its_window_in_file_order(seed):
    rng = np.random.default_rng(seed)
    count, points = int(rng.integers(1, 1500)), int(rng.choice([1, 40, 200, 2000]))
    moves = rng.choice([0, 1, 3, -40], count, p=[0.1, 0.8, 0.095, 0.005])
    data = series(np.cumsum(moves), np.abs(noisy(rng, count)))
    axis = rng.choice(["step", "relative", "wall"])
    x = {"step": data.steps, "wall": data.wall_times, "relative": data.wall_times - 1000}[axis]
    low, high = sorted(rng.choice(x, 2).tolist())
    curve = build_curve(data, points, Window(low, high, axis), 0.9)

    inside = [i for i in range(count) if low <= x[i] <= high]
    records = ((curve.wall_times - 1000) / 2).astype(int).tolist()
    assert records == sorted(set(records) & set(inside))
    assert (curve.total, curve.exact) == (len(inside), len(inside) <= points)
    assert min(points, len(inside)) <= len(records) <= 2 * points + 14
    assert curve.nonfinite["NaN"] == np.isnan(data.values[inside]).sum()
    np.testing.assert_array_equal(curve.values, data.values[records])
    finite = [value for value in data.values[inside] if math.isfinite(value)]
    assert not finite or {min(finite), max(finite)} <= set(curve.values)

    current = np.arange(count)[split_attempts(data).current]
    expected = data.values.copy()
    expected[current] = plain_average(data.values[current], 0.9)
    np.testing.assert_allclose(curve.smoothed, expected[records], rtol=1e-9)
    np.testing.assert_allclose(curve.last.smoothed, expected[current[-1]], rtol=1e-9)
    assert (curve.lines == 0).tolist() == np.isin(records, current).tolist()


def test_neighbours_carry_each_line_across_the_window():
    data = series([0, 10, 20, 30, 10, 20, 30, 40], range(8))
    curve = build_curve(data, 100, Window(22, 28, neighbours=True))
    assert (curve.total, curve.values.tolist()) == (0, [2, 3, 5, 6])
    assert curve.lines.tolist() == [1, 1, 0, 0]


def test_a_million_points_keep_one_step_spikes_in_both_attempts():
    values = np.linspace(2, 1, 1_000_000)
    values[[555_555, 777_777]] = 50, -50
    data = series([*range(600_000), *range(500_000, 900_000)], values)
    curve = build_curve(data, 1000, Window(), 0.6)
    assert len(curve.steps) == 1000
    assert curve.steps[np.abs(curve.values) == 50].tolist() == [555_555, 677_777]


def test_a_series_that_is_replaced_as_a_whole_has_no_last_point():
    data = series([1, 2], [5, 6], markers=(RestartMarker(2, 0, 2000.0),))
    curve = build_curve(data, 10, Window(), 0.5)
    assert (curve.last, curve.lines.tolist(), curve.restart_count) == (None, [1, 1], 1)
