"""An optimizer's learning rates, read without stepping it."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from tb_plugin_msinsight.collector.mindspore.summaries import number_of
from tb_plugin_msinsight.collector.values import as_array

_TAG = "learning_rate"
_TABLES = ("_IteratorLearningRate", "_ConvertToCell")
"""MindSpore's cells around a list of rates, and around a constant beside scheduled groups."""


class LearningRates:
    def __init__(self, optimizer: Any) -> None:
        self._optimizer = optimizer
        self._sources = [] if hasattr(optimizer, "param_groups") else _distinct_rates(optimizer)

    def latest(self) -> list[float]:
        """Those of the latest update, or of the first before there was one. One for each group."""
        if not self._sources:
            return [number_of(group["lr"], _TAG) for group in self._optimizer.param_groups]
        return [self._rate(source) for source in self._sources]

    def _rate(self, source: Any) -> float:
        if not hasattr(source, "construct"):
            return number_of(source, _TAG)
        updates = as_array(self._optimizer.global_step, "global_step")
        index = np.maximum(updates - 1, 0)
        if type(source).__name__ in _TABLES:
            table = as_array(source.learning_rate, _TAG).ravel()
            return float(table[min(index.item(), len(table) - 1)])
        if source.parameters_dict():
            raise ValueError("the schedule has parameters, which calling it might change")
        step = sys.modules["mindspore"].Tensor(index)
        try:
            return number_of(source(step), _TAG)
        except SystemError:  # Under NumPy 2, only a process's first such operator fails.
            return number_of(source(step), _TAG)


def _distinct_rates(optimizer: Any) -> list[Any]:
    """With groups, MindSpore lists one rate for each parameter."""
    rates = optimizer.learning_rate
    each: Iterable[Any] = rates if getattr(optimizer, "is_group_lr", False) else [rates]
    return list({id(rate): rate for rate in each}.values())
