"""The options on a command line, and those of the training command in a shell script."""

import re
import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

from tb_plugin_msinsight.formats.charsets import decode_file
from tb_plugin_msinsight.formats.configs import MAX_BYTES
from tb_plugin_msinsight.formats.files import open_binary
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say

_FLAG = re.compile(r"--?([A-Za-z][\w.-]*)(?:=(.*))?", re.DOTALL)
_ASSIGNMENT = re.compile(r"\+{0,2}([A-Za-z_][\w./]*)=(.*)", re.DOTALL)
_LAUNCHER = re.compile(r"(?:.*/)?(?:torchrun|msrun|deepspeed|accelerate|python[\d.]*)")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?:\[[@*]\])?(?::?[-=]([^}]*))?\})")
_PIECE = re.compile(
    r"(?P<comment>#.*)|(?P<end>[\n;|&]|\d?[<>]+)|"
    r"\w+\+?=\((?:[^)#]|#.*\n)*\)|"
    r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;|&<>"'\\])+"""
)
_MAX_VALUE = 1 << 16
MAX_FILLED = 1 << 20
"""Characters that variables may stand for in all. A few lines can double one again and again."""


class Script(NamedTuple):
    options: dict[str, Any]
    """Those of the training program."""
    launcher: dict[str, Any]
    variables: dict[str, str]


def options_of(words: Sequence[str]) -> dict[str, Any]:
    """Text, or True for a bare flag. `a.b=1` counts as an option; other words go by their place."""
    values: dict[str, list[str]] = {}
    taking: list[str] | None = None
    loose = 0
    for word in words:
        if flag := _FLAG.fullmatch(word):
            taking = values.setdefault(flag[1], [])
            if flag[2] is not None:
                taking.append(flag[2])
                taking = None
        elif taking != [] and (override := _ASSIGNMENT.fullmatch(word)):
            values[override[1]], taking = [override[2]], None
        elif taking is not None:
            taking.append(word)
        else:
            loose += 1
            values[f"argv.{loose}"] = [word]
    return {name: " ".join(given) if given else True for name, given in values.items()}


def read_script(path: str) -> Script:
    """Nothing is run. The script's own variables are filled in, and others stay as written."""
    with open_binary(path) as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise FormatError(
            say("it is larger than {limit} MiB; give the launch script", limit=MAX_BYTES >> 20)
        )
    text = re.sub(r"\\[ \t]*\n", " ", re.sub(r"\r\n?", "\n", decode_file(data)))
    script = Script({}, {}, {})
    words: list[str] = []
    filled = 0
    for piece in _PIECE.finditer(text + "\n"):
        if piece["end"]:
            _add_command(script, words)
            words = []
        elif not piece["comment"]:
            used = (found[1] or found[2] for found in _VARIABLE.finditer(piece[0]))
            filled += sum(len(script.variables.get(name, "")) for name in used)
            if filled > MAX_FILLED:
                raise FormatError(
                    say(
                        "its variables stand for more than {limit:,} characters; give a script "
                        "that holds only the launch",
                        limit=MAX_FILLED,
                    )
                )
            words += _expand(piece[0], script.variables)
    return script


def _expand(word: str, variables: dict[str, str]) -> list[str]:
    def value(found: re.Match[str]) -> str:
        return variables.get(found[1] or found[2], found[0] if found[3] is None else found[3])

    filled = _VARIABLE.sub(value, word)[:_MAX_VALUE]
    assigned = re.fullmatch(r"(\w+)(\+?)=(.*)", filled, re.DOTALL)
    if not assigned:
        return _split(filled[1:-1] if re.fullmatch(r'"\$\{\w+\[@\]\}"', word) else filled)
    name, appends, given = assigned.groups()
    is_array = given.startswith("(")
    given = shlex.join(_split(given[1:-1], comments=True)) if is_array else " ".join(_split(given))
    variables[name] = f"{variables.get(name, '')} {given}" if appends else given
    return [f"{name}={given}"]


def _split(text: str, *, comments: bool = False) -> list[str]:
    try:
        return shlex.split(text, comments)
    except ValueError:
        return text.split()


def _add_command(script: Script, words: list[str]) -> None:
    start = next((at for at, word in enumerate(words) if _LAUNCHER.fullmatch(word)), None)
    if start is None or words[0] == "echo" or "pip" in words[start : start + 3]:
        return
    program = next((at for at, word in enumerate(words) if word.endswith(".py")), None)
    if program is None:
        program = words.index("-m") + 1 if "-m" in words else start
    for found, part in (
        (script.launcher, words[start + 1 : program]),
        (script.options, words[program + 1 :]),
    ):
        found |= {name: v for name, v in options_of(part).items() if not name.startswith("argv.")}
