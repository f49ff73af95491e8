"""`ckpt_dir/train_metadata.json`: the checkpoints kept for landscapes, and what to draw.

MindSpore refuses a file with any other key, so this one carries no version.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from tb_plugin_msinsight.formats.configs import config_text
from tb_plugin_msinsight.formats.drafts import drafted
from tb_plugin_msinsight.formats.files import open_binary
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say

_SETTINGS = ("unit", "num_samples", "landscape_size", "create_landscape")


@dataclass(frozen=True)
class Plan:
    """The defaults are MindSpore's."""

    landscape_size: int = 40
    unit: str = "step"
    num_samples: int = 2048
    create_landscape: dict[str, bool] = field(
        default_factory=lambda: {"train": True, "result": True}
    )
    intervals: list[list[int]] = field(default_factory=lambda: [[*range(1, 10)], [*range(10, 20)]])
    checkpoints: dict[int, str] = field(default_factory=dict)
    steps_per_epoch: int = 1


def checkpoint_directory(summary_dir: str) -> str:
    return os.path.join(summary_dir, "ckpt_dir")


def checkpoint_path(summary_dir: str, network: str, number: int, unit: str) -> str:
    return os.path.join(checkpoint_directory(summary_dir), f"{network}_{number}_{unit}.ckpt")


def plan_path(summary_dir: str) -> str:
    return os.path.join(checkpoint_directory(summary_dir), "train_metadata.json")


def read_plan(summary_dir: str) -> Plan:
    """Its settings are not checked. Checkpoints are found even if the run has been moved."""
    with open_binary(plan_path(summary_dir)) as file:
        content = config_text(file)
    try:
        data = json.loads(content)
        return Plan(
            **{key: data[key] for key in _SETTINGS if key in data},
            intervals=list(data["epoch_group"].values()),
            checkpoints={
                int(number): _found(summary_dir, path)
                for number, path in data["model_params_file_map"].items()
            },
            steps_per_epoch=max(int(data.get("step_per_epoch", 1)), 0),
        )
    except KeyError as error:
        raise FormatError(say("it lacks the key {key}", key=str(error))) from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise FormatError(
            say("it is not as SummaryCollector writes it ({error})", error=str(error))
        ) from None


def write_plan(summary_dir: str, plan: Plan) -> None:
    data = {
        "epoch_group": dict(enumerate(plan.intervals)),
        "model_params_file_map": plan.checkpoints,
        "step_per_epoch": plan.steps_per_epoch,
        **{key: getattr(plan, key) for key in _SETTINGS},
    }
    with drafted(Path(plan_path(summary_dir)), contested=True) as draft:
        draft.write_text(json.dumps(data), encoding="utf-8")


def _found(summary_dir: str, stated: str) -> str:
    name = stated.replace("\\", "/").rpartition("/")[2]
    beside = os.path.join(checkpoint_directory(summary_dir), name)
    return beside if os.path.exists(beside) or not os.path.exists(stated) else stated
