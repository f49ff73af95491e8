"""Fits a Gaussian process."""

import importlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from tb_plugin_msinsight.backend.analysis.sweep.evidence import Floats


def one_thread() -> AbstractContextManager[object]:
    """Threads gain nothing on matrices this small, and would take cores from a training job."""
    # The limit reaches only the libraries that are loaded.
    importlib.import_module("sklearn.gaussian_process")
    pools = importlib.import_module("threadpoolctl")
    limit: AbstractContextManager[object] = pools.threadpool_limits(1)
    return limit


def fit_process(features: Floats, targets: Floats) -> Any:
    """A Matérn kernel with a length scale for each feature, plus noise.

    The features should span about 0 to 1, and the targets be standardised.
    """
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    lengths = np.full(features.shape[1], 0.3 * np.sqrt(features.shape[1]))
    kernel = ConstantKernel() * Matern(lengths, nu=2.5) + WhiteKernel(0.02)
    return GaussianProcessRegressor(kernel, optimizer=_most_probable).fit(features, targets)


def _most_probable(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, bounds: Floats
) -> tuple[Floats, float]:
    """Fits the kernel under a log-normal prior around its start: a few points overfit without."""
    from scipy.optimize import minimize

    widths = np.r_[np.ones(len(start) - 1), 2.0]

    def penalised(theta: Floats) -> tuple[float, Floats]:
        value, gradient = objective(theta)
        offsets = (theta - start) / widths
        return value + float(offsets @ offsets) / 2, gradient + offsets / widths

    limits = np.clip(np.column_stack([start - 5, start + 5]), bounds[:, :1] + 1, bounds[:, 1:] - 1)
    options = {"maxiter": 25, "ftol": 1e-4}
    found = minimize(penalised, start, jac=True, bounds=limits, method="L-BFGS-B", options=options)
    return found.x, float(found.fun)
