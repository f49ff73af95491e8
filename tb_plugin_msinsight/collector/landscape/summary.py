"""SummaryLandscape: landscapes from the checkpoints that a SummaryCollector kept."""

import os
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from tb_plugin_msinsight.collector.landscape import settings
from tb_plugin_msinsight.collector.landscape.losses import own_loss
from tb_plugin_msinsight.collector.landscape.subject import subject_of
from tb_plugin_msinsight.collector.landscape.survey import Grid, Path, surveying
from tb_plugin_msinsight.collector.mindspore.options import check_type
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.values import as_count, as_directory
from tb_plugin_msinsight.formats.mindspore import landscape_plan
from tb_plugin_msinsight.formats.mindspore.landscape_plan import Plan
from tb_plugin_msinsight.model import FormatError


class SummaryLandscape:
    """The arguments are MindSpore's, and so may be the collector that wrote `summary_dir`."""

    def __init__(self, summary_dir: str | os.PathLike[str]) -> None:
        self._directory = as_directory(summary_dir, "summary_dir")
        self._notices = Notices()

    def clean_ckpt(self) -> None:
        """Deletes the checkpoints. The landscapes stay."""
        shutil.rmtree(landscape_plan.checkpoint_directory(self._directory), ignore_errors=True)

    def gen_landscapes_with_multi_process(
        self,
        callback_fn: Callable[[], tuple[Any, Any, Any, Any]],
        collect_landscape: dict[str, Any] | None = None,
        device_ids: list[int] | None = None,
        output: str | os.PathLike[str] | None = None,
    ) -> None:
        """Writes a PCA landscape for each interval, and a random one around the last weights.

        `callback_fn` returns the Model, its network, a dataset and metrics. `collect_landscape`
        overrides what the collector was given. This process does the work, on its own device.
        """
        self._check_devices(device_ids)
        directory = self._directory if output is None else as_directory(output, "output")
        check_type(collect_landscape, "collect_landscape", dict, type(None))
        plan = self._plan(collect_landscape or {})
        paths = self._paths(plan, insist="intervals" in (collect_landscape or {}))
        if not any(plan.create_landscape.values()):
            return
        built = callback_fn()
        if not isinstance(built, list | tuple) or len(built) != 4:
            raise TypeError("callback_fn must return a model, a network, a dataset and metrics.")
        model, _, dataset, metrics = built
        if not hasattr(model, "train_network"):
            raise TypeError(f"callback_fn must return a Model first, not a {type(model).__name__}.")
        from tb_plugin_msinsight.collector.landscape.mindspore import without_optimizer

        metric = metrics.get("Loss") if isinstance(metrics, Mapping) else None
        own_metric = metric is not None and not type(metric).__module__.startswith("mindspore.")
        with surveying(
            subject_of(without_optimizer(model.train_network)),
            dataset,
            partial(_by_metric, metric) if own_metric else own_loss,
            num_samples=plan.num_samples,
            training=True,
            grid=Grid(plan.landscape_size, plan.unit, plan.steps_per_epoch),
            directory=directory,
        ) as survey:
            if plan.create_landscape["train"]:
                for path in paths:
                    survey.along(path)
            if plan.create_landscape["result"]:
                survey.around({number: file for path in paths for number, file in path.items()})

    def _check_devices(self, device_ids: Any) -> None:
        check_type(device_ids, "device_ids", list, type(None))
        if len({as_count(each, "Each of device_ids", least=0) for each in device_ids or ()}) > 1:
            self._notices.warn("devices", "landscapes are computed on this process's device alone.")

    def _plan(self, overrides: dict[str, Any]) -> Plan:
        plan = Plan()
        for key, value in overrides.items():
            settings.changed(plan, key, value)
        file = landscape_plan.plan_path(self._directory)
        remedy = "Train with collect_landscape in SummaryCollector's collect_specified_data."
        try:
            plan = landscape_plan.read_plan(self._directory)
            for key, value in overrides.items():
                plan = settings.changed(plan, key, value)
            return settings.checked(plan)
        except FileNotFoundError:
            raise FileNotFoundError(f"{file} does not exist. {remedy}") from None
        except (FormatError, TypeError, ValueError) as error:
            raise ValueError(f"{file} is unusable: {str(error).rstrip('.')}. {remedy}") from None

    def _paths(self, plan: Plan, insist: bool) -> list[Path]:
        """A job may have ended before its intervals did."""
        saved = {number: file for number, file in plan.checkpoints.items() if os.path.isfile(file)}
        paths: list[Path] = [
            {number: saved[number] for number in interval if number in saved}
            for interval in plan.intervals
        ]
        missing = sorted({number for each in plan.intervals for number in each} - saved.keys())
        folder = landscape_plan.checkpoint_directory(self._directory)
        problem = f"{folder} has checkpoints for the {plan.unit}s {sorted(saved)}, not {missing}."
        if not any(paths) or (missing and insist):
            raise ValueError(f"{problem} Choose intervals among those that were saved.")
        if missing:
            self._notices.warn("missing", f"{problem} The landscapes do without them.")
        return [path for path in paths if path]


def _by_metric(metric: Any, network: Any, batch: Any) -> Any:
    outputs = network(*batch)
    metric.clear()
    metric.update(outputs[0] if isinstance(outputs, tuple) else outputs)
    return metric.eval()
