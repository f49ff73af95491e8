"""The three values that make a run a row of TensorBoard's HParams tab."""

from collections.abc import Iterable, Mapping, Sequence

from tb_plugin_msinsight.formats.protoschema import Message
from tb_plugin_msinsight.formats.tfevents.encode import plugin_value
from tb_plugin_msinsight.formats.tfevents.messages import CONTENTS
from tb_plugin_msinsight.formats.tfevents.wire import utf8

Setting = bool | float | str

_STRING, _BOOL, _NUMBER = 1, 2, 3
_SUCCESS = 1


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
