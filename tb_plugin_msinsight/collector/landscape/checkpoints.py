"""The checkpoints that SummaryCollector keeps for `collect_landscape`. Nothing here raises."""

import contextlib
import os
from dataclasses import replace
from typing import Any

from tb_plugin_msinsight.collector.landscape import settings
from tb_plugin_msinsight.collector.mindspore.callback import Arguments
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.formats.mindspore import landscape_plan
from tb_plugin_msinsight.model import FormatError


class Checkpoints:
    def __init__(self, directory: str, given: dict[str, Any], notices: Notices) -> None:
        self._directory, self._notices = directory, notices
        self._plan = landscape_plan.Plan()
        for key, value in given.items():
            try:
                self._plan = settings.changed(self._plan, key, value)
            except (TypeError, ValueError) as error:
                notices.warn(key, f"collect_landscape: {error} The default is used instead.")
        self._wanted = {number for interval in self._plan.intervals for number in interval}

    def reached(self, unit: str, number: int, arguments: Arguments) -> None:
        if unit == self._plan.unit and number in self._wanted:
            with self._notices.guard("a checkpoint for the landscape"):
                self._save(number, arguments)

    def end(self) -> None:
        if not self._plan.checkpoints:
            self._notices.warn(
                "a checkpoint for the landscape",
                f"no {self._plan.unit} of collect_landscape's intervals was seen, so there will "
                "be no landscape. With dataset sinking, use the unit 'epoch'.",
            )

    def _save(self, number: int, arguments: Arguments) -> None:
        from tb_plugin_msinsight.collector.landscape.mindspore import (
            MindSporeSubject,
            without_optimizer,
        )

        network = without_optimizer(arguments["train_network"])
        name = type(getattr(network, "backbone_network", network)).__name__
        path = landscape_plan.checkpoint_path(self._directory, name, number, self._plan.unit)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        MindSporeSubject(network).save(path)
        known = self._plan.checkpoints or self._of_an_earlier_job()
        self._plan = replace(
            self._plan,
            checkpoints={**{n: each for n, each in known.items() if n < number}, number: path},
            steps_per_epoch=arguments.get("batch_num", 1),
        )
        # After each one, so that a job that dies leaves what it had.
        landscape_plan.write_plan(self._directory, self._plan)

    def _of_an_earlier_job(self) -> dict[int, str]:
        """A resumed job carries on its path."""
        with contextlib.suppress(OSError, FormatError):
            earlier = landscape_plan.read_plan(self._directory)
            if (earlier.unit, earlier.intervals) == (self._plan.unit, self._plan.intervals):
                return earlier.checkpoints
        return {}
