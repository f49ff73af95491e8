"""The contents of MindSpore's lineage events, from plain descriptions."""

import json
from collections.abc import Mapping
from typing import Any

from tb_plugin_msinsight.formats.mindspore.encode import timed_event
from tb_plugin_msinsight.formats.mindspore.messages import LINEAGE
from tb_plugin_msinsight.formats.protoschema import Message

EVENT_FIELDS = {
    "TrainLineage": 6,
    "EvaluationLineage": 7,
    "DatasetGraph": 9,
    "UserDefinedInfo": 10,
}


def lineage_event(content: Message, wall_time: float) -> bytes:
    """`content` may be an instance of our classes or of MindSpore's."""
    field = EVENT_FIELDS[content.DESCRIPTOR.name]
    return timed_event(wall_time, field, content.SerializeToString())


def fits_int32(value: object) -> bool:
    return isinstance(value, int) and -(2**31) <= value < 2**31


def user_info(entries: Mapping[str, int | float | str]) -> Message:
    """An integer that is too large for the format becomes a double if exact, else text."""
    info = LINEAGE["UserDefinedInfo"]()
    for key, value in entries.items():
        child = info.user_info.add()
        if fits_int32(value):
            child.map_int32[_text(key)] = value
        elif isinstance(value, float) or (isinstance(value, int) and abs(value) <= 2**53):
            child.map_double[_text(key)] = float(value)
        else:
            child.map_str[_text(key)] = _text(value)
    return info


def dataset_graph(stage: Mapping[str, Any]) -> Message:
    """Of a pipeline as `mindspore.dataset.serialize` describes it."""
    graph = LINEAGE["DatasetGraph"]()
    for key, value in stage.items():
        if key == "children":
            graph.children.extend(dataset_graph(child) for child in value or () if child)
        elif key == "operations" and value:
            graph.operations.extend(_operation(operation or {}) for operation in value)
        elif key == "sampler" and value:
            graph.sampler.CopyFrom(_operation(value))
        else:
            _set_parameter(graph.parameter, key, value)
    return graph


def _operation(description: Mapping[str, Any]) -> Message:
    operation = LINEAGE["Operation"]()
    for key, value in description.items():
        if isinstance(value, list) and all(map(fits_int32, value)):
            operation.size.extend(value)
        elif isinstance(value, list) and all(isinstance(item, int | float) for item in value):
            operation.weights.extend(value)
        else:
            _set_parameter(operation.operationParam, key, value)
    return operation


def _set_parameter(parameters: Message, key: str, value: Any) -> None:
    if isinstance(value, bool):
        parameters.mapBool[key] = value
    elif fits_int32(value):
        parameters.mapInt[key] = value
    elif isinstance(value, int | float):
        parameters.mapDouble[key] = float(value)
    elif not isinstance(value, list):
        parameters.mapStr[key] = json.dumps(value) if isinstance(value, dict) else _text(value)
    elif value:
        items = ["" if item is None else json.dumps(item) for item in value]
        parameters.mapStrList[key].strValue.extend(items)


def _text(value: object) -> str:
    return str(value).encode("utf-8", "backslashreplace").decode()
