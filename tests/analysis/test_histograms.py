import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tb_plugin_msinsight.backend.analysis import histograms
from tb_plugin_msinsight.backend.analysis.histograms import Buckets
from tb_plugin_msinsight.model import Histogram

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

any_float = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-3, 3).map(float)


def buckets(edges, counts):
    edges = np.array(edges, float)
    return Buckets(edges[:-1], edges[1:], np.array(counts, float))


@st.composite
def any_buckets(draw):
    edges = sorted(draw(st.lists(any_float, min_size=2, max_size=8)))
    size = len(edges) - 1
    return buckets(edges, draw(st.lists(st.integers(1, 10**6), min_size=size, max_size=size)))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(any_buckets(), min_size=1, max_size=5), st.integers(1, 50), st.booleans())
def test_rebucketing_conserves_counts(steps, size, ignore):
    edges = histograms.even_edges(*histograms.value_range(steps, ignore_outliers=ignore), size)
    assert np.isfinite(edges).all()
    assert edges[0] < edges[-1]
    for step in steps:
        below, counts, above = histograms.rebucket(step, edges)
        assert min(below, counts.min(), above) >= 0
        assert below + counts.sum() + above == pytest.approx(step.counts.sum(), rel=1e-9)
        assert ignore or below == above == 0


@settings(derandomize=True, deadline=None)
@given(any_buckets())
def test_percentiles_rise_from_the_first_edge_to_the_last(step):
    values = histograms.percentiles(step)
    assert (values[0], values[-1]) == (step.lefts[0], step.rights[-1])
    assert (values[:-1] <= values[1:]).all()


def test_percentiles_are_within_a_bucket_of_the_true_ones():
    values = np.random.default_rng(0).exponential(size=20_000)
    counts, edges = np.histogram(values, 90)
    expected = np.percentile(values, histograms.PERCENTS)
    found = histograms.percentiles(buckets(edges, counts + 1e-9))
    assert found == pytest.approx(expected, abs=edges[1] - edges[0])


def test_a_bucket_is_shared_by_overlap():
    below, counts, above = histograms.rebucket(buckets([0, 10], [100]), np.array([1.0, 2, 7]))
    assert (below, *counts, above) == pytest.approx((10, 10, 50, 30))


def test_zero_width_buckets_land_where_numpy_puts_their_values():
    points = np.array([0.0, 1, 2])
    _, counts, _ = histograms.rebucket(Buckets(points, points, points + 1), points)
    assert counts.tolist() == np.histogram([0, 1, 1, 2, 2, 2], points)[0].tolist()


def test_a_blown_up_step_stays_outside_the_range_unless_asked_for():
    steps = [buckets([-1, 1], [5]), buckets([-2, 2], [5]), buckets([-1e30, 1e30], [5])]
    assert histograms.value_range(steps, ignore_outliers=True) == (-2, 2)
    assert histograms.value_range(steps, ignore_outliers=False) == (-1e30, 1e30)


def test_steady_growth_from_a_constant_is_no_outlier():
    steps = [buckets([-max(0, n), max(0, n)], [5]) for n in range(-30, 21)]
    assert histograms.value_range(steps, ignore_outliers=True) == (-20, 20)


def test_buckets_are_trimmed_to_the_values_and_empty_ones_dropped():
    wide = buckets([-1e300, 0, 4, 1e300], [0, 3, 1])._asdict()
    record = Histogram(step=0, wall_time=0, count=4, min=2, max=6, sum=None, **wide)
    filled = histograms.filled_buckets(record)
    assert [column.tolist() for column in filled] == [[2, 4], [4, 6], [3, 1]]
    assert histograms.mean(record, filled) == 3.5


@pytest.mark.parametrize("count", [0, 1, 2, 60, 61, 5000])
def test_a_spread_holds_both_ends_and_no_repeats(count):
    chosen = histograms.spread(count, 60).tolist()
    assert len(set(chosen)) == len(chosen) == min(count, 60)
    assert count == 0 or (chosen[0], chosen[-1]) == (0, count - 1)
