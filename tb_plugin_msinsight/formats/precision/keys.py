"""What msprobe's names say: an entry's key, a dtype, and the folders of a dump."""

import re
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from tb_plugin_msinsight.model.dump import Phase

_PHASES: dict[str, Phase] = {
    "forward": "forward",
    "backward": "backward",
    "parameters_grad": "parameters_grad",
}
_MODULE_PREFIXES = ("Module.", "Cell.")
_MAX_DIGITS = 18
_STEP = re.compile(r"step([0-9]{1,18})", re.IGNORECASE)
_PROCESS = re.compile(r"rank([0-9]{1,18})?|proc[0-9]+", re.IGNORECASE)
_DTYPE_ALIASES = {
    "bool_": "bool",
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "long": "int64",
    "float8e4m3fn": "float8_e4m3fn",
    "float8e5m2": "float8_e5m2",
}

ParsedKey = tuple[bool, str, str, Phase, int]
"""`Entry`'s fields from `is_module` to `call`."""


class Folders(NamedTuple):
    """The `step<N>/rank<R>` around a file. Either may be lost when a dump is copied."""

    names: tuple[str, ...]
    step: int
    rank: int | None


def parse_key(key: str) -> ParsedKey:
    """From the right, since a module may be called `forward` or `0` itself."""
    parts = key.rsplit(".", 2)
    if len(parts) == 3:
        head, middle, last = parts
        if middle in _PHASES and last.isdecimal() and len(last) <= _MAX_DIGITS:
            path, _, class_name = head.partition(".")[2].rpartition(".")
            return True, path, class_name, _PHASES[middle], int(last)
        if last in _PHASES and middle.isdecimal() and len(middle) <= _MAX_DIGITS:
            return False, head, head.rpartition(".")[2], _PHASES[last], int(middle)
        if last in _PHASES and key.startswith(_MODULE_PREFIXES):
            return parse_key(f"{key}.0")  # Older versions do not number `parameters_grad`.
    return False, key, parts[-1], "forward", 0


@lru_cache(maxsize=256)
def plain_dtype(written: str) -> str:
    """`torch.float32` and `Float32` as NumPy spells them."""
    name = written.rpartition(".")[2].lower()
    return _DTYPE_ALIASES.get(name, name) or "unknown"


def folders_of(file: PurePosixPath) -> Folders:
    folder = file.parent
    names: tuple[str, ...] = ()
    if process := _PROCESS.fullmatch(folder.name):
        names, folder = (folder.name.lower(),), folder.parent
    if step := _STEP.fullmatch(folder.name):
        names = (folder.name.lower(), *names)
    rank = int(process[1]) if process and process[1] else None
    return Folders(names, int(step[1]) if step else 0, rank)
