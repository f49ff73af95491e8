"""Configuration files, YAML or JSON, as plain data."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, BinaryIO

from tb_plugin_msinsight.formats.charsets import decode_file
from tb_plugin_msinsight.formats.documents import DocumentFormat
from tb_plugin_msinsight.formats.files import open_binary
from tb_plugin_msinsight.formats.plainvalues import MAX_DEPTH, flatten, whole_number
from tb_plugin_msinsight.model import FormatError, Kind
from tb_plugin_msinsight.model.phrases import say

if TYPE_CHECKING:
    from tb_plugin_msinsight.model.sweep import Value

CONFIG_NAMES = ("config.yml", "config.yaml", "config.json", "hparams.yml", "hparams.yaml")
"""In lower case. Where two files set one key, the later name wins."""
MAX_BYTES = 2 << 20


def read_config(path: str | os.PathLike[str]) -> object:
    """A file's contents, nested as written; None if it is empty. FormatError gives the line."""
    with open_binary(os.fspath(path)) as file:
        return _parse(file, _is_json(os.fspath(path)))


def config_format(filename: str) -> DocumentFormat:
    """Reads a run's configuration as hyperparameters."""
    return _JSON if _is_json(filename) else _YAML


def _is_json(filename: str) -> bool:
    return filename.lower().endswith(".json")


def config_text(file: BinaryIO) -> str:
    """Decoded, with plain line ends."""
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise FormatError(
            say("it is larger than {limit} MiB; move data to another file", limit=MAX_BYTES >> 20)
        )
    return decode_file(data).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def _parse(file: BinaryIO, is_json: bool) -> object:
    text = config_text(file)
    if not text.strip():
        return None
    if is_json:
        return _parse_json(text)
    from tb_plugin_msinsight.formats.yamltext import parse_yaml

    return parse_yaml(text)


def _parse_json(text: str) -> object:
    try:
        return json.loads(text, parse_int=whole_number)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        raise FormatError(
            say(
                "line {line}, column {column}: {cause}; mend it",
                line=error.lineno,
                column=error.colno,
                cause=cause,
            )
        ) from None
    except RecursionError:
        raise FormatError(
            say("it nests more than {limit} levels deep; flatten it", limit=MAX_DEPTH)
        ) from None


def _format(name: str, is_json: bool) -> DocumentFormat:
    def read(file: BinaryIO) -> dict[str, Value]:
        content: Any = _parse(file, is_json)
        if content is not None and not isinstance(content, Mapping):
            raise FormatError(say("line 1: it must map names to values; mend or rename it"))
        return flatten(content or {})

    return DocumentFormat(name, Kind.HPARAMS, CONFIG_NAMES.__contains__, read, read)


_JSON, _YAML = _format("JSON", is_json=True), _format("YAML", is_json=False)
