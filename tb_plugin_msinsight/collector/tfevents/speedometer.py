"""A batch-end callback that reports the speed and the metrics of a training."""

import logging
import time
from typing import Any

from tb_plugin_msinsight.collector.tfevents.summaries import scalar
from tb_plugin_msinsight.collector.values import as_count, as_float, as_step

logger = logging.getLogger(__name__)


class Speedometer:
    """Every `frequent` batches, logs and writes `Training-Speed` and `Training-<metric>`.

    Call it with an object that has `nbatch`, `epoch` and `eval_metric`. The step that it writes
    counts its reports, across epochs.
    """

    def __init__(self, batch_size: int, frequent: int = 50, summary_writer: Any = None) -> None:
        self.batch_size = as_count(batch_size, "batch_size")
        self.frequent = as_count(frequent, "frequent")
        writes = hasattr(summary_writer, "add_scalar") or hasattr(summary_writer, "add_summary")
        if summary_writer is not None and not writes:
            raise TypeError(
                "summary_writer must be a FileWriter, a SummaryWriter or None, "
                f"not a {type(summary_writer).__name__}."
            )
        self.summary_writer = summary_writer
        self._reports = 0
        self._latest_batch: int | None = None
        self._start_batch, self._start_time = 0, 0.0

    def __call__(self, param: Any) -> None:
        batch = as_step(param.nbatch, "nbatch")
        previous, self._latest_batch = self._latest_batch, batch
        if previous is not None and batch >= previous:
            if batch % self.frequent or batch == self._start_batch:
                return
            samples = (batch - self._start_batch) * self.batch_size
            self._report(param, samples / max(time.perf_counter() - self._start_time, 1e-9))
        self._start_batch, self._start_time = batch, time.perf_counter()

    def _report(self, param: Any, speed: float) -> None:
        metrics = []
        if param.eval_metric is not None:
            named = param.eval_metric.get_name_value()
            metrics = [(name, as_float(value, f"The metric {name!r}")) for name, value in named]
            param.eval_metric.reset()
        self._reports += 1
        listed = "".join(f"\tTrain-{name}={value:f}" for name, value in metrics)
        logger.info(
            "Epoch[%s] Batch [%s]\tSpeed: %.2f samples/sec%s",
            param.epoch, param.nbatch, speed, listed,
        )  # fmt: skip
        for name, value in [("Speed", speed), *metrics]:
            if hasattr(self.summary_writer, "add_scalar"):
                self.summary_writer.add_scalar(f"Training-{name}", value, self._reports)
            elif self.summary_writer is not None:
                self.summary_writer.add_summary(scalar(f"Training-{name}", value), self._reports)
