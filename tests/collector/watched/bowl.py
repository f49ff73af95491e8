"""A linear model whose mean squared error is its squared distance from `BEST`."""

import numpy as np
import pytest

BEST = np.array([[1.0, -2.0]], np.float32)
X = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1], [2, 0], [0, 2], [0, 0], [0, 0]], np.float32)
Y = X @ BEST.T


def assert_principal(landscape, weights):
    """With two weights, the plane is their whole space, turned and moved."""
    moves = np.reshape(weights, (-1, 2)) - np.ravel(weights[-1])
    turn = np.linalg.lstsq(landscape.path[:, :2], moves, rcond=None)[0]
    assert turn @ turn.T == pytest.approx(np.eye(2), abs=1e-3)

    def loss(points):
        return ((np.ravel(weights[-1]) + points @ turn - BEST[0]) ** 2).sum(-1)

    grid = np.stack(np.meshgrid(landscape.x, landscape.y), -1)
    assert landscape.decomposition == "PCA"
    assert landscape.loss == pytest.approx(loss(grid), abs=1e-3)
    assert landscape.path[:, 2] == pytest.approx(loss(landscape.path[:, :2]), abs=1e-3)
    assert landscape.end_point == pytest.approx((0, 0, landscape.path[-1, 2]))


def assert_random(landscape, weights):
    """Directions as long as the weights give this curvature along either axis."""
    gap = landscape.x[1] - landscape.x[0]
    for axis in (0, 1):
        curvature = np.diff(landscape.loss, 2, axis) / gap**2
        assert curvature == pytest.approx(2 * (weights**2).sum(), rel=1e-3)
    assert landscape.end_point == pytest.approx((0, 0, ((weights - BEST) ** 2).sum()), abs=1e-5)
    assert not len(landscape.path)


def landscapes(run):
    return {tag: records[-1] for tag, records in run.landscapes.items()}
