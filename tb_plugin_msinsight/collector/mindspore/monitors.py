"""The callbacks that print a job's progress, in MindSpore's words."""

import math
import time
from numbers import Integral
from typing import Any

from tb_plugin_msinsight.collector.mindspore.callback import (
    Arguments,
    Callback,
    RunContext,
    arguments_of,
)
from tb_plugin_msinsight.collector.mindspore.options import check_type
from tb_plugin_msinsight.collector.mindspore.summaries import loss_of
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.values import as_count


class LossMonitor(Callback):
    """Prints the loss every `per_print_times` steps, or never for 0.

    A loss that is NaN or infinite raises ValueError. A SummaryCollector of the same job has that
    step on disk before the exception leaves `Model.train`.
    """

    def __init__(self, per_print_times: int = 1) -> None:
        given: object = per_print_times
        if isinstance(given, bool) or not isinstance(given, Integral) or per_print_times < 0:
            raise ValueError(f"per_print_times must be an int of 0 or more, not {given!r}.")
        self._per_print_times = int(per_print_times)
        self._last_print_time = 0

    def step_end(self, run_context: RunContext) -> None:
        arguments = arguments_of(run_context)
        counted, epoch = arguments["cur_step_num"], arguments.get("cur_epoch_num", 1)
        step = (counted - 1) % arguments["batch_num"] + 1
        loss: Any = arguments["net_outputs"]
        try:
            loss = loss_of(loss)
        except (TypeError, ValueError):
            pass  # Outputs that hold no loss are printed as they are.
        else:
            if not math.isfinite(loss):
                raise ValueError(
                    f"In epoch: {epoch} step: {step}, loss is NAN or INF ({loss}), so the "
                    "training cannot go on."
                )
        if self._is_due(counted):
            print(f"epoch: {epoch} step: {step}, loss is {loss}", flush=True)

    def on_train_epoch_end(self, run_context: RunContext) -> None:
        arguments = arguments_of(run_context)
        if (metrics := arguments.get("metrics")) and self._per_print_times:
            print(
                f"Eval result: epoch {arguments['cur_epoch_num']}, metrics: {metrics}", flush=True
            )
        self.epoch_end(run_context)

    def _is_due(self, counted: int) -> bool:
        period = self._per_print_times
        if period == 0:
            return False
        if counted <= self._last_print_time:  # The count was rolled back: keep the rhythm.
            self._last_print_time -= ((self._last_print_time - counted) // period + 1) * period
        if counted - self._last_print_time < period:
            return False
        self._last_print_time = counted
        return True


class TimeMonitor(Callback):
    """Prints each epoch's duration, in all and per step, and with `data_time` the wait for data.

    `data_size` is the number of steps of an epoch, for jobs that do not state it.
    """

    def __init__(self, data_size: int | None = None, data_time: bool = False) -> None:
        check_type(data_time, "data_time", bool)
        self.data_size, self.data_time = data_size, data_time
        self._created = self._idle_since = time.perf_counter()
        self._began: dict[str, float] = {}
        """By mode, like the waits: `fit` evaluates inside a training epoch."""
        self._waited: dict[str, float] = {}
        self._notices = Notices()

    def epoch_begin(self, run_context: RunContext) -> None:
        mode = arguments_of(run_context).get("mode", "")
        self._began[mode] = self._idle_since = time.perf_counter()
        self._waited[mode] = 0.0

    def step_begin(self, run_context: RunContext) -> None:
        if self.data_time:
            mode = arguments_of(run_context).get("mode", "")
            waited = time.perf_counter() - self._idle_since
            self._waited[mode] = self._waited.get(mode, 0.0) + waited

    def step_end(self, run_context: RunContext) -> None:
        self._idle_since = time.perf_counter()

    def epoch_end(self, run_context: RunContext) -> None:
        arguments = arguments_of(run_context)
        mode = arguments.get("mode", "")
        elapsed = (time.perf_counter() - self._began.get(mode, self._created)) * 1000
        stated = arguments.get("batch_num")
        steps = stated if isinstance(stated, int) and stated > 0 else self.data_size
        steps = as_count(steps, "data_size")
        per_step = elapsed / steps
        line = f"{mode.title()} epoch time: {elapsed:5.3f} ms, per step time: {per_step:5.3f} ms"
        print(
            line + (self._data_note(arguments, run_context, steps) if self.data_time else ""),
            flush=True,
        )

    def _data_note(self, arguments: Arguments, run_context: RunContext, steps: int) -> str:
        with self._notices.guard("the data time"):
            if arguments.get("dataset_sink_mode"):
                sent = arguments["dataset_helper"].get_send_info(run_context)
                waited = sent.epoch(arguments["cur_epoch_num"])["fetch_data_time"]
            else:
                waited = self._waited.get(arguments.get("mode", ""), 0.0) * 1000 / steps
            return f" (data time: {waited:5.3f} ms)"
        return ""
