"""msprobe's configuration, as far as it is supported. All else is refused by name."""

import difflib
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from tb_plugin_msinsight.collector.values import as_directory
from tb_plugin_msinsight.formats.configs import read_config
from tb_plugin_msinsight.model.errors import FormatError

_TASKS = ("statistics", "tensor")
_OTHER_TASKS = (
    *("structure", "acc_check", "diff_check", "nan_check", "exception_dump"),
    *("overflow_check", "run_ut", "free_benchmark", "grad_probe"),
)
_COMMON = ("task", "dump_path", "level", "step", "rank")
_FILTERS = ("list", "scope", "data_mode", "summary_mode", "tensor_list")
_ROLES = ("input", "output")
_PHASES = ("forward", "backward")
_HARMLESS: dict[str, tuple[object, ...]] = {
    "async_dump": (False,),
    "enable_dataloader": (False,),
    "extra_info": (True,),
    "precision": ("low", "high"),
    "risk_level": ("FOCUS", "ALL"),
}
"""Options with the values that ask for nothing but what is done anyway."""
_HARMLESS_IN_TASK: dict[str, tuple[object, ...]] = {
    "bench_path": ("",),
    "online_run_ut": (False,),
    "nfs_path": ("",),
    "tls_path": ("", "./"),
    "host": ("",),
    "port": (-1,),
}


@dataclass(frozen=True)
class Config:
    task: str
    dump_path: str
    level: str
    steps: tuple[range, ...]
    """Like the other filters, empty for all."""
    ranks: tuple[range, ...]
    names: tuple[str, ...]
    scope: tuple[str, ...]
    tensor_list: tuple[str, ...]
    roles: tuple[str, ...]
    phases: tuple[str, ...]
    checksums: bool
    every_api: bool
    """Whether to record the functions that only move or reshape data, too."""


def includes(ranges: tuple[range, ...], number: int) -> bool:
    return not ranges or any(number in each for each in ranges)


def load_config(path: str | os.PathLike[str] | None, keywords: Mapping[str, Any]) -> Config:
    """Keywords that are not None win over the file."""
    given = {name: value for name, value in keywords.items() if value is not None}
    if path is not None and not isinstance(path, str | os.PathLike):
        raise TypeError(f"config_path must be the path of a JSON file, not {path!r}.")
    where = "PrecisionDebugger" if path is None else f"PrecisionDebugger with {os.fspath(path)}"
    try:
        stated = {"dump_path": "./dump_path"} if path is None else read_config(path)
        if not isinstance(stated, dict):
            raise ValueError('the file must hold an object, such as {"dump_path": "./dump"}.')
        filters = {name: given.pop(name) for name in _FILTERS if name in given}
        _refuse_unknown(given, (*_COMMON, *_FILTERS, *_TASKS, *_HARMLESS), "")
        return _config({**stated, **given}, filters)
    except FormatError as error:
        raise FormatError(f"{where}: {error}") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{where}: {error}") from None


def _config(options: dict[str, Any], filters: dict[str, Any]) -> Config:
    options = {name: value for name, value in options.items() if value is not None}
    _refuse_unknown(options, (*_COMMON, *_TASKS, *_OTHER_TASKS, *_HARMLESS), "")
    _refuse_harmful(options, _HARMLESS, "")
    task = _choice("task", options.get("task", "statistics"), _TASKS)
    section = options.get(task, {})
    if not isinstance(section, dict):
        raise ValueError(f'{task} must be an object, such as {{"list": []}}, not {section!r}.')
    section = {name: value for name, value in {**section, **filters}.items() if value is not None}
    _refuse_unknown(section, (*_FILTERS, *_HARMLESS_IN_TASK), f"{task}.")
    _refuse_harmful(section, _HARMLESS_IN_TASK, f"{task}.")
    if options.get("dump_path", "") == "":
        raise ValueError("dump_path is missing. Name the directory to write to.")

    def texts(name: str) -> tuple[str, ...]:
        value = section.get(name, [])
        if isinstance(value, list | tuple) and all(isinstance(each, str) for each in value):
            return tuple(value)
        raise ValueError(f"{task}.{name} must be a list of strings, not {value!r}.")

    modes = [
        _choice(f"{task}.data_mode", m, ("all", *_ROLES, *_PHASES)) for m in texts("data_mode")
    ]
    if "all" in modes and len(set(modes)) > 1:
        raise ValueError(f"{task}.data_mode cannot hold 'all' beside other values.")
    summary = section.get("summary_mode", "statistics")
    level = _choice("level", options.get("level", "L1"), ("L0", "L1", "mix"))
    return Config(
        task=task,
        dump_path=as_directory(options["dump_path"], "dump_path"),
        level=level,
        steps=_ranges("step", options.get("step", [])),
        ranks=_ranges("rank", options.get("rank", [])),
        names=texts("list"),
        scope=_scope(f"{task}.scope", texts("scope"), level),
        tensor_list=texts("tensor_list"),
        roles=tuple(each for each in _ROLES if each in modes) or _ROLES,
        phases=tuple(each for each in _PHASES if each in modes) or _PHASES,
        checksums=_choice(f"{task}.summary_mode", summary, ("statistics", "md5")) == "md5",
        every_api=options.get("risk_level") == "ALL",
    )


def _refuse_unknown(options: Collection[Any], known: Collection[str], prefix: str) -> None:
    for name in options:
        if name not in known:
            if name in _FILTERS:
                way_out = "Put it in the task's section."
            elif close := difflib.get_close_matches(str(name).strip().lower(), known, 1, 0.7):
                way_out = f"Did you mean {close[0]!r}?"
            else:
                way_out = "Remove it."
            raise ValueError(f"the option {prefix + str(name)!r} is not supported. {way_out}")


def _refuse_harmful(
    options: Mapping[str, Any], harmless: Mapping[str, tuple[object, ...]], prefix: str
) -> None:
    for name in harmless:
        if name in options:
            _choice(prefix + name, options[name], harmless[name])


def _choice(name: str, value: Any, choices: tuple[object, ...]) -> Any:
    if value not in choices:
        offered = " or ".join(map(repr, choices))
        raise ValueError(f"{name} = {value!r} is not supported. Use {offered}.")
    return value


def _scope(name: str, keys: tuple[str, ...], level: str) -> tuple[str, ...]:
    module = r"(Module|Cell)\..+\.(forward|backward)\.\d+"
    api = r".+\.\d+\.(forward|backward)"
    pattern = {"L0": module, "L1": api, "mix": f"{module}|{api}"}[level]
    if len(keys) > 2 or not all(re.fullmatch(pattern, key) for key in keys):
        example = "Torch.exp.0.forward" if level == "L1" else "Module.head.Linear.forward.0"
        raise ValueError(
            f"{name} must be the first and the last key to record at level {level}, "
            f"such as {example!r}, not {list(keys)!r}."
        )
    return keys


def _ranges(name: str, value: Any) -> tuple[range, ...]:
    if isinstance(value, range) and value.step == 1 and 0 <= value.start < value.stop:
        return (value,)
    found = []
    for item in value if isinstance(value, list | tuple | range) else [value]:
        text = str(item) if isinstance(item, str | Integral) else ""
        match = re.fullmatch(r"\s*(\d+)\s*(?:-\s*(\d+)\s*)?", text)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
        if not span:
            raise ValueError(
                f'{name} takes whole numbers from 0 and rising ranges, as in [0, "2-5"], '
                f"not {item!r}."
            )
        found.append(span)
    return tuple(found)
