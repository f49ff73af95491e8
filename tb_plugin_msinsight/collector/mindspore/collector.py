"""SummaryCollector: the callback that records `Model.train`, `Model.fit` and `Model.eval`."""

import os
import time
from typing import Any

from tb_plugin_msinsight.collector.landscape.checkpoints import Checkpoints
from tb_plugin_msinsight.collector.mindspore import lineage, options
from tb_plugin_msinsight.collector.mindspore.callback import (
    Arguments,
    Callback,
    RunContext,
    arguments_of,
)
from tb_plugin_msinsight.collector.mindspore.files import Files
from tb_plugin_msinsight.collector.mindspore.operators import OperatorTap
from tb_plugin_msinsight.collector.mindspore.training import Outputs, Training
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.values import as_count, as_directory, as_float
from tb_plugin_msinsight.formats.mindspore.encode import SCALARS


class SummaryCollector(Callback):
    """Records the first step and every `collect_freq`-th, with the graph and the lineage.

    The arguments are MindSpore's. `num_process` has no effect, as threads do the writing, and a
    file that would outgrow `max_file_size` is continued in a new one.
    """

    def __init__(
        self,
        summary_dir: str | os.PathLike[str],
        collect_freq: int = 10,
        num_process: int = 32,
        collect_specified_data: dict[str, Any] | None = None,
        keep_default_action: bool = True,
        custom_lineage_data: dict[str, int | float | str] | None = None,
        collect_tensor_freq: int | None = None,
        max_file_size: int | None = None,
        export_options: dict[str, str | None] | None = None,
    ) -> None:
        directory = as_directory(summary_dir, "summary_dir")
        notices = Notices()
        self._options = options.Options(
            frequency=as_count(collect_freq, "collect_freq"),
            tensor_frequency=_count_or_none(collect_tensor_freq, "collect_tensor_freq"),
            specified=options.specified_data(collect_specified_data, keep_default_action),
            custom_lineage=options.custom_lineage(custom_lineage_data, notices),
            export_tensors=options.exports_tensors(export_options),
        )
        files = Files(directory, "events", _count_or_none(max_file_size, "max_file_size"), notices)
        self._out = Outputs(files, files.summaries("_MS"), files.summaries("_extras"), notices)
        self._operators = OperatorTap(notices)
        landscape = self._options.specified.get("collect_landscape")
        self._checkpoints = Checkpoints(directory, landscape, notices) if landscape else None
        self._training: Training | None = None
        self._trained_steps = 0
        self._depth = 0
        """`fit` enters its callbacks once more for each evaluation."""

    @property
    def dropped(self) -> int:
        """How many records could not be written."""
        return self._out.files.dropped

    def __enter__(self) -> "SummaryCollector":
        self._depth += 1
        return self

    def __exit__(self, *error: object) -> None:
        self._depth = max(self._depth - 1, 0)
        if self._depth == 0:
            self._close()

    def begin(self, run_context: RunContext) -> None:
        if _evaluating(arguments_of(run_context)):
            self._operators.pause()
            if self._training:
                self._training.evaluating(begins=True)
        else:
            self._operators.listen()

    def epoch_begin(self, run_context: RunContext) -> None:
        self._training_of(arguments_of(run_context))

    def step_begin(self, run_context: RunContext) -> None:
        if training := self._training_of(arguments_of(run_context)):
            training.step_begin()

    def step_end(self, run_context: RunContext) -> None:
        if training := self._training_of(arguments_of(run_context)):
            training.step_end()
            if self._checkpoints:
                self._checkpoints.reached("step", training.step, training.arguments)
        else:
            self._operators.tidy()

    def epoch_end(self, run_context: RunContext) -> None:
        if training := self._training_of(arguments_of(run_context)):
            training.epoch_end()
            if self._checkpoints:
                epoch = training.arguments.get("cur_epoch_num", 1)
                self._checkpoints.reached("epoch", epoch, training.arguments)

    def end(self, run_context: RunContext) -> None:
        arguments = arguments_of(run_context)
        if _evaluating(arguments):
            self._record_evaluation(arguments)
            if self._training:
                self._operators.listen()
                self._training.evaluating(begins=False)
        elif training := self._training_of(arguments):
            training.end()
            if self._checkpoints:
                self._checkpoints.end()
            self._trained_steps, self._training = training.step, None
        if self._depth == 0 and self._training is None:
            self._close()

    def _training_of(self, arguments: Arguments) -> Training | None:
        """None in an evaluation. It starts with the first epoch, whose number tells a resume."""
        if _evaluating(arguments):
            return None
        if self._training is None:
            with self._out.notices.guard("the training"):
                self._training = Training(arguments, self._options, self._out, self._operators)
        else:
            self._training.arguments = arguments
        return self._training

    def _record_evaluation(self, arguments: Arguments) -> None:
        if self._options.wants("eval_lineage"):
            with self._out.notices.guard("the evaluation lineage"):
                self._out.files.write_lineage(lineage.evaluation_lineage(arguments))
        if self._options.wants("metric"):
            step = self._training.step if self._training else self._trained_steps
            with self._out.notices.guard("the evaluation metrics"):
                for name, value in lineage.metrics_of(arguments).items():
                    if isinstance(value, int | float):
                        number = as_float(value, name)
                        event = SCALARS.event(f"eval/{name}", step, time.time(), number)
                        self._out.extras.write(event)

    def _close(self) -> None:
        training, self._training = self._training, None
        try:
            if training:  # It never reached its end.
                with self._out.notices.guard("the last step"):
                    training.fail()
                self._trained_steps = training.step
            self._operators.close()
        finally:
            self._out.files.close()


def _evaluating(arguments: Arguments) -> bool:
    return arguments.get("mode") == "eval"


def _count_or_none(value: Any, what: str) -> int | None:
    return None if value is None else as_count(value, what)
