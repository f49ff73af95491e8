"""The three values that make a run a row of TensorBoard's HParams tab."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from tb_plugin_msinsight.formats.plainvalues import Statement, as_typed
from tb_plugin_msinsight.formats.protoschema import Message, decode_text, named_values
from tb_plugin_msinsight.formats.tfevents.encode import plugin_value
from tb_plugin_msinsight.formats.tfevents.messages import CONTENTS, EVENTS
from tb_plugin_msinsight.formats.tfevents.wire import utf8

if TYPE_CHECKING:
    from tb_plugin_msinsight.model.sweep import Value

Setting = bool | float | str

_STRING, _BOOL, _NUMBER = 1, 2, 3
_SUCCESS, _FAILURE, _RUNNING = 1, 2, 3
_NOT_FINITE = ("nan", "inf", "-inf")
"""TensorBoard refuses these numbers, so writers store them as text."""

EXPERIMENT_TAG = "_hparams_/experiment"
START_TAG = "_hparams_/session_start_info"
END_TAG = "_hparams_/session_end_info"


def add_statement(said: Statement, payload: bytes, position: int) -> None:
    """Only a session with a clock says when it ends: PyTorch writes start and end together."""
    for value in EVENTS.parse("Event", payload).summary.value[position : position + 1]:
        data = CONTENTS.parse("HParamsPluginData", value.metadata.plugin_data.content)
        what = data.WhichOneof("data")
        if what == "experiment":
            said.metric_tags += [decode_text(m.name.tag) for m in data.experiment.metric_infos]
        elif what == "session_start_info":
            settings = named_values(data.session_start_info.hparams)
            said.hparams |= {name: _get(setting) for name, setting in settings.items()}
            said.ending = "open" if data.session_start_info.start_time_secs else None
        elif data.session_end_info.status in (_FAILURE, _RUNNING):
            said.ending = "failed"
        elif what == "session_end_info":
            said.ending = "closed" if data.session_end_info.end_time_secs else None


def _get(setting: Message) -> Value:
    """The format has doubles only, so a whole number is read as an integer."""
    number: float = setting.number_value
    if number:
        return int(number) if number.is_integer() and abs(number) <= 2**53 else as_typed(number)
    kind = setting.WhichOneof("kind")
    if kind == "string_value":
        text = decode_text(setting.string_value)
        return float(text) if text in _NOT_FINITE else text
    if kind == "list_value":
        return [_get(item) for item in setting.list_value.values]
    if kind == "bool_value":
        return bool(setting.bool_value)
    return 0 if kind else None


def experiment_value(
    hparams: Mapping[str, Setting], metrics: Iterable[str], domains: Mapping[str, Sequence[Setting]]
) -> bytes:
    """Fixes the tab's columns. Without it, TensorBoard takes all runs' settings and scalars."""
    experiment = CONTENTS["Experiment"]()
    for name, value in hparams.items():
        kind = _BOOL if isinstance(value, bool) else _STRING if isinstance(value, str) else _NUMBER
        info = experiment.hparam_infos.add(name=utf8(name), type=kind)
        for choice in domains.get(name, ()):
            _set(info.domain_discrete.values.add(), choice)
    for tag in metrics:
        experiment.metric_infos.add().name.tag = utf8(tag)
    return _value("experiment", experiment)


def session_start_value(hparams: Mapping[str, Setting]) -> bytes:
    start = CONTENTS["SessionStartInfo"]()
    for name, value in hparams.items():
        _set(start.hparams[utf8(name).decode()], value)
    return _value("session_start_info", start)


def session_end_value() -> bytes:
    return _value("session_end_info", CONTENTS["SessionEndInfo"](status=_SUCCESS))


def _set(setting: Message, value: Setting) -> None:
    if isinstance(value, bool):
        setting.bool_value = value
    elif isinstance(value, str):
        setting.string_value = utf8(value)
    else:
        setting.number_value = value


def _value(field: str, message: Message) -> bytes:
    content = CONTENTS["HParamsPluginData"](**{field: message}).SerializeToString()
    return bytes(plugin_value(f"_hparams_/{field}", b"hparams", content).SerializeToString())
