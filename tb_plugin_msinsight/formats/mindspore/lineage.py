"""MindSpore's `_lineage` files: hyperparameters, metrics and the dataset pipeline."""

import json
from typing import Any

import numpy as np

from tb_plugin_msinsight.formats.logformat import Entry, Event, LogFormat
from tb_plugin_msinsight.formats.mindspore.messages import LINEAGE
from tb_plugin_msinsight.formats.mindspore.names import is_lineage
from tb_plugin_msinsight.formats.plainvalues import Statement, as_typed, flatten, whole_number
from tb_plugin_msinsight.formats.protoschema import Message, decode_text, named_values
from tb_plugin_msinsight.model import FormatError, Kind, Record
from tb_plugin_msinsight.model.phrases import say


def index_event(payload: bytes) -> Event:
    """The entry's tag names the event's content, such as `train_lineage`."""
    event = LINEAGE.parse("LineageOutline", payload)
    what = event.WhichOneof("what")
    entries = [Entry(Kind.HPARAMS, what)] if what else []
    return Event(event.wall_time, event.step, entries)


def add_statement(said: Statement, payload: bytes, _position: int) -> None:
    """The pipeline is written as training begins, and the final loss only if it ends."""
    event = LINEAGE.parse("LineageEvent", payload)
    what = event.WhichOneof("what")
    if what == "train_lineage":
        _add_training(said, event.train_lineage)
    elif what == "evaluation_lineage":
        said.facts |= _dataset(event.evaluation_lineage.valid_dataset)
        said.metrics |= _metrics(event.evaluation_lineage.metric)
    elif what == "user_defined_info":
        said.hparams |= flatten(_user_values(event.user_defined_info))
    elif what == "dataset_graph":
        from tb_plugin_msinsight.formats.mindspore.pipeline import decode_pipeline

        said.ending = said.ending or "failed"
        if pipeline := decode_pipeline(payload):
            said.pipeline = flatten(pipeline.flatten(), "pipeline.")


def _add_training(said: Statement, training: Message) -> None:
    said.hparams |= _present(training.hyper_parameters)
    said.facts |= _dataset(training.train_dataset)
    algorithm = training.algorithm
    if algorithm.HasField("network"):
        said.hparams["network"] = _plain(algorithm.network)
    if algorithm.HasField("loss"):
        said.metrics["loss"] = algorithm.loss
    if training.model.size:
        said.facts["checkpoint.size"] = training.model.size
    said.ending = "finished" if algorithm.HasField("loss") else "failed"


def _present(message: Message) -> dict[str, Any]:
    """The floats of these messages are all float32."""
    return {
        field.name: float(str(np.float32(value))) if isinstance(value, float) else _plain(value)
        for field, value in message.ListFields()
    }


def _dataset(message: Message) -> dict[str, Any]:
    return {name.replace("dataset_", "dataset."): v for name, v in _present(message).items()}


def _metrics(text: str | bytes) -> dict[str, Any]:
    try:
        metrics = json.loads(text or "{}", parse_int=whole_number)
    except (ValueError, RecursionError):
        metrics = None
    if not isinstance(metrics, dict):
        raise FormatError(say("the evaluation's metrics are not a JSON object"))
    return flatten(metrics)


def _user_values(info: Message) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for child in info.user_info:
        values |= _user_values(child)
    for group in (info.map_int32, info.map_str, info.map_double):
        values |= {key: _plain(value) for key, value in named_values(group).items()}
    return values | {key: _user_values(each) for key, each in named_values(info.map_dict).items()}


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return decode_text(value)
    return as_typed(value) if isinstance(value, float) else value


def _load(payload: bytes, kind: Kind, position: int, part: int) -> Record:
    raise FormatError(say("a lineage record has no {kind} to decode", kind=kind.value))


FORMAT = LogFormat(
    name="MindSpore lineage",
    claims=is_lineage,
    version_prefix=None,
    new_indexer=lambda: index_event,
    load=_load,
    add_statement=add_statement,
)
