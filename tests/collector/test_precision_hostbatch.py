"""The statistics of tensors in the host's memory, against plain NumPy."""

import math

import numpy as np
import pytest

from tb_plugin_msinsight.collector.precision.hostbatch import MAX_SIZE, HostBatch
from tb_plugin_msinsight.formats.precision.encode import (
    BLOCK,
    fingerprint_weights,
    mask_fingerprint,
)


def measured(arrays):
    batch = HostBatch()
    results = [batch.add(each.ctypes.data, each.size) for each in arrays]
    batch.flush()
    return results


@pytest.mark.parametrize("size", [1, BLOCK - 1, BLOCK, 5000, MAX_SIZE])
def test_numbers_are_right_wherever_a_tensor_lies_in_a_batch(size):
    values = np.random.default_rng(size).normal(3, size=size).astype(np.float32)
    others = [np.full(MAX_SIZE - 1, np.nan, np.float32)] * 130
    first, *_, last = measured([values, *others, values])
    assert first == last
    wide = values.astype(np.float64)
    assert (first["Max"], first["Min"]) == (wide.max(), wide.min())
    assert (first["Mean"], first["Norm"]) == pytest.approx((wide.mean(), np.linalg.norm(wide)))
    expected = fingerprint_weights(size) @ wide
    assert first["Fingerprint"] == pytest.approx(expected, abs=1e-5 * first["Norm"])


@pytest.mark.parametrize("fill", [-np.inf, np.finfo(np.float32).min])
def test_a_masks_fingerprint_is_of_its_places(fill):
    masked = np.arange(2500) % 7 == 0
    (found,) = measured([np.where(masked, fill, 2).astype(np.float32)])
    assert (found["Max"], found["Min"]) == (2, fill)
    expected = pytest.approx(fingerprint_weights(masked.size) @ masked, abs=1e-3)
    assert found["Fingerprint"] == expected
    assert mask_fingerprint(masked) == expected


def test_a_nan_hides_the_extremes_and_the_fingerprint():
    (found,) = measured([np.float32([np.inf, np.nan, -np.inf, 1])])
    assert sorted(found) == ["Max", "Mean", "Min", "Norm"]
    assert all(map(math.isnan, found.values()))
