"""The loss of a model over batches that are drawn once."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tb_plugin_msinsight.collector.landscape.subject import Subject
from tb_plugin_msinsight.collector.values import as_array
from tb_plugin_msinsight.collector.watching.arguments import batch_size

BatchLoss = Callable[[Any, Any], Any]
"""Of a model and a batch."""


class FixedLoss:
    """Call it for the mean loss at the present weights. Every call sees the same data."""

    def __init__(self, subject: Subject, data: Any, num_samples: int, of_batch: BatchLoss) -> None:
        self._subject, self._of_batch = subject, of_batch
        self._batches: list[Any] = []
        self._sizes: list[int] = []
        for batch in [data] if _is_one_batch(data) else subject.batches(data):
            size = batch_size(batch) or 1
            if self._batches and sum(self._sizes) + size > num_samples:
                break
            self._batches.append(_mapped(subject.place, batch))
            self._sizes.append(size)
        if not self._batches:
            raise ValueError("The data gave no batch. If it is an iterator, it may be used up.")
        self._rewind = subject.random_rewinder()

    def __call__(self) -> float:
        self._rewind()
        subject = self._subject
        outputs = [self._of_batch(subject.model, _mapped(subject.place, b)) for b in self._batches]
        with np.errstate(over="ignore", invalid="ignore"):
            return float(np.average([_mean(each) for each in outputs], weights=self._sizes))


def with_criterion(loss_fn: Callable[[Any, Any], Any]) -> BatchLoss:
    def of_batch(model: Any, batch: Any) -> Any:
        if not isinstance(batch, list | tuple) or len(batch) < 2:
            raise TypeError(
                "With loss_fn, a batch must be (inputs, targets). For any other, pass "
                "batch_loss=lambda model, batch: ... instead."
            )
        return loss_fn(model(*batch[:-1]), batch[-1])

    return of_batch


def own_loss(model: Any, batch: Any) -> Any:
    """For a model that returns its loss."""
    if isinstance(batch, Mapping):
        outputs = model(**batch)
    else:
        outputs = model(*batch) if isinstance(batch, list | tuple) else model(batch)
    if len(shape := getattr(_loss_in(outputs), "shape", (0, 0))) > 1 and np.prod(shape) != 1:
        raise TypeError("The model does not return its loss. Give it a loss function.")
    return outputs


def _loss_in(outputs: Any) -> Any:
    while isinstance(outputs, list | tuple) and outputs:
        outputs = outputs[0]
    return outputs.get("loss") if isinstance(outputs, Mapping) else outputs


def _mean(outputs: Any) -> float:
    return float(as_array(_loss_in(outputs), "The loss").mean(dtype=np.float64))


def _is_one_batch(data: Any) -> bool:
    if isinstance(data, tuple):
        return bool(data) and all(hasattr(each, "shape") for each in data)
    return isinstance(data, Mapping) or hasattr(data, "shape")


def _mapped(change: Callable[[Any], Any], batch: Any) -> Any:
    if isinstance(batch, Mapping):
        return {key: _mapped(change, each) for key, each in batch.items()}
    if isinstance(batch, list | tuple):
        parts = [_mapped(change, each) for each in batch]
        return getattr(batch, "_make", type(batch))(parts)
    return change(batch)
