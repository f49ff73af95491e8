"""The recording of one call of `Model.train` or `Model.fit`. Nothing here raises."""

import math
import re
import time
from dataclasses import dataclass
from typing import Any

from tb_plugin_msinsight.collector.logwriter import LogWriter
from tb_plugin_msinsight.collector.mindspore import lineage
from tb_plugin_msinsight.collector.mindspore.callback import Arguments
from tb_plugin_msinsight.collector.mindspore.files import Files
from tb_plugin_msinsight.collector.mindspore.graphs import forward_part, graph_of
from tb_plugin_msinsight.collector.mindspore.operators import OperatorTap
from tb_plugin_msinsight.collector.mindspore.options import Options
from tb_plugin_msinsight.collector.mindspore.rates import LearningRates
from tb_plugin_msinsight.collector.mindspore.schedule import Schedule
from tb_plugin_msinsight.collector.mindspore.summaries import (
    COLUMNS,
    encode_value,
    is_image_batch,
    loss_of,
)
from tb_plugin_msinsight.collector.mindspore.timing import TrainingTimes
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.values import as_array
from tb_plugin_msinsight.formats.mindspore.encode import SCALARS, graph_event
from tb_plugin_msinsight.formats.mindspore.encode_lineage import user_info
from tb_plugin_msinsight.formats.scalarwire import summary_event

_DEFAULT_HISTOGRAMS = 5
_INPUT_PIXELS = 1 << 19
"""Of a larger batch, only the first rows are pictured: the training waits for the encoding."""


@dataclass(frozen=True)
class Outputs:
    """Where a collector's records and warnings go."""

    files: Files
    summaries: LogWriter
    """The `_MS` file, for what MindSpore's collector would record too."""
    extras: LogWriter
    notices: Notices


class Training:
    def __init__(
        self, arguments: Arguments, options: Options, outputs: Outputs, operators: OperatorTap
    ) -> None:
        self.arguments = arguments
        self.step = 0
        """The latest one that has ended."""
        self._options, self._out, self._operators = options, outputs, operators
        self._guard = outputs.notices.guard
        self._schedule = Schedule(arguments, options)
        self._net_outputs = arguments.get("net_outputs")
        self._collected: int | None = None
        self._parameters: list[tuple[str, Any]] = []
        self._rates: LearningRates | None = None
        self._peak_rate: float | None = None
        self._inspect_optimizer()
        self._write_lineage(final_loss=None)
        if options.custom_lineage:
            with self._guard("custom_lineage_data"):
                outputs.files.write_lineage(user_info(options.custom_lineage))
        self.times: TrainingTimes | None = None
        if options.wants("step_time"):
            with self._guard("step times"):
                self.times = TrainingTimes(arguments, outputs.files, outputs.notices)

    def step_begin(self) -> None:
        if self.times:
            with self._guard("the phases of a step"):
                self.times.step_begin(self.arguments)

    def step_end(self) -> None:
        """Runs at every step, so it does next to nothing at those that are not recorded."""
        self._note_step()
        self._operators.tidy()
        if not self._schedule.sinking:
            self._tick(self.step)
        if self.times:
            self.times.step_end(self.arguments, self.step)

    def epoch_end(self) -> None:
        if self._schedule.sinking:
            self._tick(self.arguments.get("cur_epoch_num", 1))

    def evaluating(self, begins: bool) -> None:
        if self.times:
            (self.times.timer.pause if begins else self.times.timer.resume)()

    def end(self) -> None:
        self._stop_timing()
        loss = self._loss() if self._options.wants("train_lineage") else None
        self._write_lineage(final_loss=loss)
        if loss is not None and not math.isfinite(loss):
            self.fail()

    def fail(self) -> None:
        """Records the last step, which an earlier callback's exception may have kept from us."""
        self._stop_timing()
        training = self.arguments.get("mode") == "train"
        if training and self.arguments.get("net_outputs") is not self._net_outputs:
            self._note_step()
        if self.step in (0, self._collected):
            return
        if training and self._schedule.step(self.arguments) == self.step:
            self._collect(regular=True, tensors=True)
        else:  # The batch and the operators' values already belong to what came next.
            self._write(self._out.summaries, self._loss_values())

    def _stop_timing(self) -> None:
        times, self.times = self.times, None
        if times:
            times.close()

    def _note_step(self) -> None:
        self.step = self._schedule.step(self.arguments)
        self._net_outputs = self.arguments.get("net_outputs")

    def _tick(self, tick: int) -> None:
        if self._collected is None:
            self._collect(regular=True, tensors=True)
            self._describe_job()
            return
        regular = tick % self._schedule.frequency == 0
        tensors = tick in self._schedule.tensor_ticks
        if regular or tensors:
            self._collect(regular, tensors)

    def _collect(self, regular: bool, tensors: bool) -> None:
        values = []
        if regular:
            self._collected = self.step
            values = [*self._input_values(), *self._loss_values(), *self._histogram_values()]
            self._write(self._out.extras, self._rate_values())
        for (plugin, tag), tensor in (self._operators.take() or {}).items():
            if tensors if plugin == "tensor" else regular:
                with self._guard(f"the {plugin} {tag!r}"):
                    values.append(encode_value(plugin, tag, tensor))
                    if plugin == "tensor" and self._options.export_tensors:
                        self._out.files.export(tag, self.step, as_array(tensor, tag))
        self._write(self._out.summaries, values)

    def _write(self, writer: LogWriter, values: list[bytes]) -> None:
        if values:
            writer.write(summary_event(self.step, time.time(), values))

    def _loss(self) -> float | None:
        with self._guard("the loss"):
            return loss_of(self._net_outputs)
        return None

    def _loss_values(self) -> list[bytes]:
        loss = self._loss() if self._options.wants("metric") else None
        return [] if loss is None else [SCALARS.value("loss/auto", loss)]

    def _input_values(self) -> list[bytes]:
        batch = self.arguments.get("train_dataset_element")
        batch = batch[0] if isinstance(batch, list | tuple) and batch else batch
        if self._options.wants("input_data") and is_image_batch(getattr(batch, "shape", ())):
            with self._guard("the input images"):
                images = as_array(batch, "The input")
                rows = max(_INPUT_PIXELS // (COLUMNS * images.shape[2] * images.shape[3]), 1)
                return [encode_value("image", "input_data/auto", images[: rows * COLUMNS])]
        return []

    def _histogram_values(self) -> list[bytes]:
        values = []
        for tag, parameter in self._parameters:
            with self._guard(f"the histogram {tag!r}"):
                values.append(encode_value("histogram", tag, parameter))
        return values

    def _rate_values(self) -> list[bytes]:
        rates = self._read_rates() if self._options.wants("metric") else []
        if len(rates) == 1:
            return [SCALARS.value("learning_rate/auto", rates[0])]
        return [SCALARS.value(f"learning_rate/group_{n}", rate) for n, rate in enumerate(rates)]

    def _read_rates(self) -> list[float]:
        if self._rates is not None:
            with self._guard("the learning rate"):
                rates = self._rates.latest()
                self._peak_rate = max(rates[0], self._peak_rate or 0.0)
                return rates
        return []

    def _inspect_optimizer(self) -> None:
        with self._guard("the optimizer"):
            optimizer = lineage.optimizer_of(self.arguments)
            if "histogram_regular" in self._options.specified:
                self._choose_parameters(optimizer)
            if optimizer is not None:
                self._rates = LearningRates(optimizer)

    def _choose_parameters(self, optimizer: Any) -> None:
        parameters = getattr(optimizer, "parameters", None)
        if not isinstance(parameters, list | tuple):
            parameters = self.arguments["train_network"].trainable_params()
        pattern = self._options.specified["histogram_regular"]
        if pattern is None:
            chosen = parameters[:_DEFAULT_HISTOGRAMS]
        elif not (chosen := [each for each in parameters if re.match(pattern, each.name)]):
            message = f"histogram_regular {pattern!r} matches the start of no parameter's name."
            self._out.notices.warn("histogram_regular", message)
        self._parameters = [(f"{parameter.name}/auto", parameter) for parameter in chosen]

    def _write_lineage(self, final_loss: float | None) -> None:
        if self._options.wants("train_lineage"):
            self._read_rates()
            with self._guard("the training lineage"):
                facts = self._schedule.epochs, self._peak_rate, final_loss
                self._out.files.write_lineage(lineage.train_lineage(self.arguments, *facts))

    def _describe_job(self) -> None:
        """After the first step, by which graph mode has compiled the network."""
        if self._options.wants("dataset_graph"):
            with self._guard("the data pipeline"):
                self._out.files.write_lineage(lineage.pipeline(self.arguments))
        if self._options.wants("graph"):
            self._out.files.flush()  # The compiler may keep the writer's thread waiting.
            with self._guard("the graph"):
                inputs = self.arguments.get("train_dataset_element")
                network = self.arguments["train_network"]
                graph = graph_of(network) or graph_of(forward_part(network), inputs)
                if graph is None:
                    raise ValueError("MindSpore has not compiled the network")
                self._out.summaries.write(graph_event(graph, time.time()))
