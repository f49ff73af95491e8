"""Measures and writes what is recorded by itself at a step."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tb_plugin_msinsight.collector.tfevents.writer import SummaryWriter
from tb_plugin_msinsight.collector.values import as_array
from tb_plugin_msinsight.collector.watching.adapter import Adapter, Tensors, thinned
from tb_plugin_msinsight.collector.watching.cadence import Cadences
from tb_plugin_msinsight.collector.watching.usage import MEGABYTE, Usage

BINS = 64


class StepRecorder:
    """`begin`, `measure` and `learning_rates` for each optimizer, `finish`."""

    def __init__(
        self, adapter: Adapter, writer: SummaryWriter, start: int, cadences: Cadences
    ) -> None:
        self.usage = Usage(start)
        self.user_tags: set[str] = set()
        """What the user logs is not also recorded here."""
        self.totals_due = False
        self._adapter, self._writer, self._cadences = adapter, writer, cadences
        self._guard = adapter.notices.guard
        self._step = start
        self._layers_due = self._histograms_due = self._unfinished = False
        self._seen: set[str] = set()
        self._gradient_norms: list[float] = []

    def begin(self, step: int) -> None:
        self.finish()
        self._step = step
        self.totals_due = self._unfinished = self._cadences.totals.due(step)
        self._layers_due = self._cadences.layers.due(step)
        self._histograms_due = self._cadences.histograms.due(step)
        self._seen.clear()

    def measure(self, optimizer: int | None, gradients: Any = None) -> None:
        """`optimizer` is None for a step whose update was not seen."""
        if not (self.totals_due or self._histograms_due):
            return
        skipped = False
        with self._guard("norms and histograms"):
            skipped = not self._parameters(self._adapter.tensors(optimizer, gradients))
        if not skipped:
            self._cadences.totals.served(self._step)
            self._cadences.layers.served(self._step)
            self._cadences.histograms.served(self._step)

    def learning_rates(self, optimizer: int | None) -> None:
        """Of one optimizer that has just updated, or of all."""
        if not self.totals_due:
            return
        adapter = self._adapter
        for index, name in enumerate(adapter.numbered("learning_rate")):
            if optimizer in (None, index) and self._first(name):
                with self._guard("the learning rate"):
                    rates = adapter.learning_rates(adapter.optimizers[index])
                    for group, rate in enumerate(rates):
                        self._scalars({name if len(rates) == 1 else f"{name}/group_{group}": rate})

    def finish(self) -> None:
        if self._gradient_norms:
            self._scalars({"grad_norm": math.hypot(*self._gradient_norms)})
            self._gradient_norms = []
        if not self._unfinished:
            return
        self._unfinished = False
        with self._guard("speed and memory use"):
            self._scalars(self.usage.read(self._step))
        with self._guard("accelerator memory"):
            for kind, size in self._adapter.accelerator_memory().items():
                self._scalars({f"system/accelerator_{kind}_mb": size / MEGABYTE})

    def _parameters(self, tensors: Tensors) -> bool:
        """False if the loss scaler skips this update."""
        weights = self._fresh("weight", tensors.weights)
        gradients = self._fresh("grad", tensors.gradients)
        scale, overflow, *norms = self._adapter.norms(
            [tensors.loss_scale, tensors.overflow, *weights.values(), *gradients.values()]
        )
        if overflow:
            return False
        if self.totals_due:
            unscaled = [norm / scale for norm in norms[len(weights) :]]
            self._gradient_norms += unscaled
            if weights:
                self._scalars({"weight_norm": math.hypot(*norms[: len(weights)])})
            # Once something is not finite, the question is in which layer.
            if self._layers_due or not math.isfinite(sum(norms)):
                for kind, names, values in (
                    ("weight", weights, norms),
                    ("grad", gradients, unscaled),
                ):
                    tags = (f"{kind}_norm/{name}" for name in names)
                    self._scalars(dict(zip(tags, values, strict=False)))
        if self._histograms_due:
            self._histograms("weights", weights, 1.0)
            self._histograms("gradients", gradients, scale)
        return True

    def _fresh(self, kind: str, tensors: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in tensors.items() if self._first(f"{kind}/{name}")}

    def _first(self, what: str) -> bool:
        """Whether this step meets `what` for the first time."""
        first = what not in self._seen
        self._seen.add(what)
        return first

    def _histograms(self, group: str, tensors: Mapping[str, Any], scale: float) -> None:
        for name, tensor in tensors.items():
            with self._guard("a histogram"):
                values = as_array(thinned(tensor), name)
                if scale != 1:
                    values = values.astype(np.float64) / scale
                if values.size:
                    self._writer.add_histogram(f"{group}/{name}", values, self._step, bins=BINS)

    def _scalars(self, values: Mapping[str, float]) -> None:
        for tag, value in values.items():
            if tag not in self.user_tags:
                self._writer.add_scalar(tag, value, self._step)
