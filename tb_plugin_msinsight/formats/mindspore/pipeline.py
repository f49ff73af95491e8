"""The dataset graph in MindSpore's lineage, as a Pipeline.

Version 1.0 stores a transform's arguments beside its name, and list items as they are. Later
versions store both as JSON.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import cast

from tb_plugin_msinsight.formats.mindspore.messages import LINEAGE
from tb_plugin_msinsight.formats.protoschema import Message, decode_text, named_values
from tb_plugin_msinsight.model.pipeline import Operation, Pipeline, Stage, Value

PIPELINE_TAG = "dataset_graph"
"""The tag under which lineage lists such a record."""

_UNNAMED = "(unnamed)"
_OPERATION_NAMES = ("tensor_op_name", "sampler_name")
_NO_ARGUMENTS = {
    *_OPERATION_NAMES,
    *("op_type", "op_module", "tensor_op_module", "sampler_module", "python_module"),
}
_MAX_BRACKETS = 200
"""JSON with more stays text, which bounds how deep a value nests."""


def decode_pipeline(payload: bytes) -> Pipeline | None:
    """None for the empty graph that MindSpore writes when it cannot describe a dataset."""
    root = LINEAGE.parse("LineageEvent", payload).dataset_graph
    if not root.ListFields():
        return None
    stages: list[Stage] = []
    _add_stage(root, stages)
    return Pipeline(tuple(stages))


def _add_stage(stored: Message, stages: list[Stage]) -> int:
    inputs = tuple(_add_stage(child, stages) for child in stored.children)
    values = _values(stored.parameter)
    name = str(values.get("op_type") or _UNNAMED)
    sampler = _stored_operation(stored.sampler) if stored.HasField("sampler") else None
    transforms = tuple(map(_stored_operation, stored.operations))
    stages.append(Stage(name, _arguments(values), inputs, sampler, transforms))
    return len(stages) - 1


def _stored_operation(stored: Message) -> Operation:
    # The format keeps an operation's lists of numbers without their names.
    lists: dict[str, Value] = {
        key: list(numbers) for key in ("size", "weights") if (numbers := getattr(stored, key))
    }
    return _operation({**lists, **_values(stored.operationParam)})


def _operation(description: Mapping[str, Value]) -> Operation:
    values = dict(description)
    name = next(filter(None, map(values.get, _OPERATION_NAMES)), _UNNAMED)
    packed = values.pop("tensor_op_params", None)
    if isinstance(packed, dict):
        values.update(packed)
    elif packed is not None:
        values["arguments"] = packed
    parts: list[Operation] = []
    for key, value in sorted(values.items()):
        items = value if isinstance(value, list) else [value]
        inner = [i for i in items if isinstance(i, dict) and any(n in i for n in _OPERATION_NAMES)]
        if inner and len(inner) == len(items):
            parts += map(_operation, inner)
            del values[key]
    return Operation(str(name), _arguments(values), tuple(parts))


def _arguments(values: Mapping[str, Value]) -> dict[str, Value]:
    return {key: values[key] for key in sorted(values.keys() - _NO_ARGUMENTS)}


def _values(stored: Message) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for group in (stored.mapBool, stored.mapInt, stored.mapDouble):
        values |= named_values(group)
    for key, raw in named_values(stored.mapStr).items():
        text = decode_text(raw)
        values[key] = None if text == "None" else _json(text) if text.startswith("{") else text
    is_plain = "op_module" in values
    for key, items in named_values(stored.mapStrList).items():
        texts = map(decode_text, items.strValue)
        values[key] = [(text if is_plain else _json(text)) if text else None for text in texts]
    return values


def _json(text: str) -> Value:
    """The text itself if it is no JSON."""
    if text.count("[") + text.count("{") <= _MAX_BRACKETS:
        with suppress(ValueError):
            return cast("Value", json.loads(text))
    return text
