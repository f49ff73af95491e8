"""What a job says about itself: its parts, hyperparameters, data and results."""

import json
import os
import sys
from collections.abc import Mapping
from typing import Any

from tb_plugin_msinsight.collector.mindspore.callback import Arguments
from tb_plugin_msinsight.collector.mindspore.graphs import random_state_kept
from tb_plugin_msinsight.collector.values import as_array
from tb_plugin_msinsight.formats.mindspore.encode_lineage import dataset_graph, fits_int32
from tb_plugin_msinsight.formats.mindspore.messages import LINEAGE
from tb_plugin_msinsight.formats.protoschema import Message


def optimizer_of(arguments: Arguments) -> Any:
    return _part(arguments, "optimizer", "Optimizer")


def train_lineage(
    arguments: Arguments, epochs: int | None, learning_rate: float | None, loss: float | None
) -> Message:
    """`loss` is the final one: None says that the training has not finished."""
    path, size, batch_size = _dataset_facts(arguments.get("train_dataset"))
    checkpoint, checkpoint_size = _checkpoint(arguments)
    return LINEAGE["TrainLineage"](
        hyper_parameters={
            "optimizer": _class_name(optimizer_of(arguments)),
            "learning_rate": learning_rate,
            "loss_function": _class_name(_part(arguments, "loss_fn", "LossBase")),
            "epoch": epochs if fits_int32(epochs) else None,
            "parallel_mode": arguments.get("parallel_mode"),
            "device_num": arguments.get("device_number"),
            "batch_size": batch_size,
        },
        train_dataset={"train_dataset_path": path, "train_dataset_size": size},
        algorithm={"network": _class_name(arguments.get("network")), "loss": loss},
        model={"path": json.dumps({"ckpt": checkpoint}), "size": checkpoint_size},
    )


def evaluation_lineage(arguments: Arguments) -> Message:
    path, size, _ = _dataset_facts(arguments.get("valid_dataset"))
    return LINEAGE["EvaluationLineage"](
        metric=json.dumps(metrics_of(arguments)),
        valid_dataset={"valid_dataset_path": path, "valid_dataset_size": size},
    )


def metrics_of(arguments: Arguments) -> dict[str, Any]:
    """As plain Python values. What is no number, list or dict is kept as text."""
    metrics: dict[str, Any] = _plain(arguments.get("metrics") or {})
    return metrics


def pipeline(arguments: Arguments) -> Message:
    with random_state_kept():
        return dataset_graph(sys.modules["mindspore.dataset"].serialize(arguments["train_dataset"]))


def _plain(value: Any) -> Any:
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    try:
        return as_array(value, "A metric").tolist()
    except TypeError:
        return str(value)


def _part(arguments: Arguments, key: str, base_name: str) -> Any:
    """What Model was given, or else the first such cell in a network that the user wrapped."""
    if arguments.get(key) is not None or arguments.get("train_network") is None:
        return arguments.get(key)
    for _, cell in arguments["train_network"].cells_and_names():
        if any(base.__name__ == base_name for base in type(cell).__mro__):
            return cell
    return None


def _class_name(thing: object) -> str | None:
    return None if thing is None else type(thing).__name__


def _dataset_facts(dataset: Any) -> tuple[str | None, int | None, int | None]:
    """Its directory, size and batch size, where there is one that the format can hold."""
    if not hasattr(dataset, "get_batch_size"):
        return None, None, None
    batch_size = dataset.get_batch_size()
    if not fits_int32(batch_size) or batch_size < 1:
        return _directory(dataset), None, None
    size = dataset.get_dataset_size() * batch_size
    return _directory(dataset), size if fits_int32(size) else None, batch_size


def _directory(dataset: Any) -> str | None:
    for name in "dataset_dir", "dataset_file", "dataset_files":
        if source := getattr(dataset, name, None):
            path = os.fsdecode(source[0] if isinstance(source, list | tuple) else source)
            directory = os.path.dirname(path) if os.path.isfile(path) else path
            return os.fsencode(directory).decode("utf-8", "backslashreplace")
    children = getattr(dataset, "children", None)
    return _directory(children[0]) if children else None


def _checkpoint(arguments: Arguments) -> tuple[str | None, int]:
    for callback in reversed(arguments.get("list_callback") or ()):
        if path := getattr(callback, "latest_ckpt_file_name", None):
            return os.path.realpath(path), os.path.getsize(path) if os.path.isfile(path) else 0
    return None, 0
