"""MindInsight's `mindoptimizer` configuration."""

import math
import shlex
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, cast

from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.sweep import Goal

Method = Literal["ucb", "pi", "ei"]

_SYSTEM_DEFINED = ("learning_rate", "batch_size", "epoch")


@dataclass(frozen=True)
class Tunable:
    name: str
    user_defined: bool
    bounds: tuple[float, float] | None = None
    """The upper one is excluded."""
    integer: bool = False
    choices: tuple[int | float | str | bool, ...] = ()


@dataclass(frozen=True)
class Tuning:
    command: list[str]
    summary_base_dir: str
    method: Method
    target: str
    goal: Goal
    parameters: list[Tunable]


def parse_tuning(document: object) -> Tuning:
    """From the file's contents. Raises FormatError, naming the key at fault."""
    keys = ("command", "summary_base_dir", "tuner", "target", "parameters")
    config = _mapping(document, "the file", required=keys)
    tuner = _mapping(config["tuner"], "tuner", required=["name"], optional=["args"])
    _one_of(tuner["name"], "tuner.name", ["gp"])
    args = _mapping(tuner.get("args") or {}, "tuner.args", optional=["method"])
    target = _mapping(config["target"], "target", required=["name"], optional=["group", "goal"])
    _one_of(target.get("group"), "target.group", ["system_defined", "metric"])
    goal = _one_of(target.get("goal"), "target.goal", ["minimize", "maximize"])
    parameters = config["parameters"]
    if not isinstance(parameters, dict) or not parameters:
        raise FormatError("parameters must give each parameter's name its bounds or choice")
    return Tuning(
        _command(config["command"]),
        _text(config["summary_base_dir"], "summary_base_dir"),
        cast("Method", _one_of(args.get("method"), "tuner.args.method", ["ucb", "pi", "ei"])),
        _text(target["name"], "target.name"),
        "min" if goal == "minimize" else "max",
        [_tunable(str(name), settings) for name, settings in parameters.items()],
    )


def _command(value: object) -> list[str]:
    if isinstance(value, list) and value:
        return [str(word) for word in value]
    try:
        words = shlex.split(_text(value, "command"))
    except ValueError as error:
        raise FormatError(f"command cannot be split into words: {error}") from None
    if shell := {"&&", "||", "|", ";", ">", ">>", "<", "&", "2>&1"}.intersection(words):
        raise FormatError(f"command holds {min(shell)!r}, but no shell runs it; put it in a script")
    return words


def _tunable(name: str, value: object) -> Tunable:
    where = f"parameters.{name}"
    settings = _mapping(value, where, optional=["bounds", "choice", "type", "source"])
    sources = ["system_defined", "user_defined"][:: 1 if name in _SYSTEM_DEFINED else -1]
    user_defined = _one_of(settings.get("source"), f"{where}.source", sources) == "user_defined"
    kind = _one_of(settings.get("type"), f"{where}.type", ["float", "int"])
    if ("bounds" in settings) == ("choice" in settings):
        raise FormatError(f"{where} needs either bounds or choice")
    if "choice" in settings:
        choices = settings["choice"]
        plain = isinstance(choices, list) and all(
            isinstance(choice, str | bool) or _is_number(choice) for choice in choices
        )
        if not plain or not choices:
            raise FormatError(f"{where}.choice must be a list of numbers or words")
        return Tunable(name, user_defined, choices=tuple(dict.fromkeys(choices)))
    bounds = settings["bounds"]
    if not (isinstance(bounds, list) and len(bounds) == 2 and all(map(_is_number, bounds))):
        raise FormatError(f"{where}.bounds must be two numbers, as in [0.001, 0.1]")
    if "type" not in settings:
        raise FormatError(f"{where} has bounds, and so needs a type: int or float")
    low, high = map(math.ceil, bounds) if kind == "int" else bounds
    if low >= high:
        raise FormatError(f"{where}.bounds hold no {kind}: the second bound is excluded")
    return Tunable(name, user_defined, (low, high), kind == "int")


def _mapping(
    value: object, where: str, required: Collection[str] = (), optional: Collection[str] = ()
) -> dict[str, Any]:
    known = [*required, *optional]
    if not isinstance(value, dict):
        raise FormatError(f"{where} must be a mapping of {', '.join(known)}")
    for key in value:
        if key not in known:
            raise FormatError(f"{where} has the unknown key {key!r}; it takes {', '.join(known)}")
    for key in required:
        if value.get(key) is None:
            raise FormatError(f"{where} lacks the key {key!r}")
    return value


def _one_of(value: object, where: str, options: list[str]) -> str:
    """The first option is the default."""
    word = options[0] if value is None else str(value).strip().lower()
    if word not in options:
        raise FormatError(f"{where} must be {' or '.join(options)}, not {value!r}")
    return word


def _text(value: object, where: str) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise FormatError(f"{where} must be text, not {value!r}")
    return value.strip()


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300
