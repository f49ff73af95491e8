"""Configuration files, YAML or JSON, as plain data."""

from __future__ import annotations

import codecs
import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, BinaryIO

from tb_plugin_msinsight.formats.documents import DocumentFormat
from tb_plugin_msinsight.formats.plainvalues import MAX_DEPTH, flatten, whole_number
from tb_plugin_msinsight.model import FormatError, Kind

if TYPE_CHECKING:
    from tb_plugin_msinsight.model.sweep import Value

CONFIG_NAMES = ("config.yml", "config.yaml", "config.json", "hparams.yml", "hparams.yaml")
"""In lower case. Where two files set one key, the later name wins."""
MAX_BYTES = 2 << 20

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read_config(path: str | os.PathLike[str]) -> object:
    """A file's contents, nested as written; None if it is empty. FormatError gives the line."""
    with open(path, "rb") as file:
        return _parse(file, _is_json(os.fspath(path)))


def config_format(filename: str) -> DocumentFormat:
    """Reads a run's configuration as hyperparameters."""
    return _JSON if _is_json(filename) else _YAML


def _is_json(filename: str) -> bool:
    return filename.lower().endswith(".json")


def _parse(file: BinaryIO, is_json: bool) -> object:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise FormatError(f"it is larger than {MAX_BYTES >> 20} MiB; move data to another file")
    text = _decode(data).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    if not text.strip():
        return None
    if is_json:
        return _parse_json(text)
    from tb_plugin_msinsight.formats.yamltext import parse_yaml

    return parse_yaml(text)


def _decode(data: bytes) -> str:
    """By the byte-order mark or the first character's zero byte; else UTF-8, else Windows-1252."""
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    if encoding is None and data[:2].count(0) == 1:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        return data.decode(encoding or "utf-8").lstrip("\ufeff")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode(encoding or "cp1252", "replace")


def _parse_json(text: str) -> object:
    try:
        return json.loads(text, parse_int=whole_number)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        raise FormatError(f"line {error.lineno}, column {error.colno}: {cause}; mend it") from None
    except RecursionError:
        raise FormatError(f"it nests more than {MAX_DEPTH} levels deep; flatten it") from None


def _format(name: str, is_json: bool) -> DocumentFormat:
    def read(file: BinaryIO) -> dict[str, Value]:
        content: Any = _parse(file, is_json)
        if content is not None and not isinstance(content, Mapping):
            raise FormatError("line 1: it must map names to values; mend or rename it")
        return flatten(content or {})

    return DocumentFormat(name, Kind.HPARAMS, CONFIG_NAMES.__contains__, read, read)


_JSON, _YAML = _format("JSON", is_json=True), _format("YAML", is_json=False)
