"""The text of a dump.json, which need be neither valid JSON nor complete."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from tb_plugin_msinsight.formats.charsets import as_utf8
from tb_plugin_msinsight.formats.plainvalues import whole_number
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say

_MEMBER = re.compile(r'\s*,?\s*("(?:[^"\\]|\\.){0,65536}")\s*:\s*')
_OPENING = re.compile(r"\s*\{")
_CLOSING = re.compile(r"\s*\}")
_NONFINITE_SUMS = re.compile(rb'"Fingerprint": \[[^]NI"]{0,99}[NI][^]"]{0,99}\]')
_WORD = re.compile(rb"NaN|-?Infinity")


class _Outline(msgspec.Struct):
    """Entries are decoded one by one, which keeps them in the processor's cache."""

    data: dict[str, msgspec.Raw]
    task: Any = None
    level: Any = None
    framework: Any = None
    insight: Any = None


_decode_outline = msgspec.json.Decoder(_Outline).decode
_decode_strictly = msgspec.json.Decoder().decode
_lenient = json.JSONDecoder(parse_int=whole_number, strict=False)


def decode(data: bytes | msgspec.Raw) -> Any:
    """Any JSON value, or else ValueError or RecursionError."""
    try:
        return _decode_strictly(data)
    except (msgspec.DecodeError, ValueError):
        return _lenient.raw_decode(str(bytes(data), "utf-8", "replace").lstrip())[0]


class DumpText:
    """A non-finite number comes as a float, or as its name in a string."""

    def __init__(self, data: bytes) -> None:
        self.header: dict[str, Any] = {}
        """What stands beside `data`."""
        self.complete = False
        """Known once the entries have been gone through."""
        data = as_utf8(data)
        self._outline = _outline(data) or _outline(_quote_nonfinite(data))
        if self._outline:
            self.header = msgspec.structs.asdict(self._outline)
            self.complete = True
        else:
            self._text = data.decode("utf-8", "replace")
            self._start = self._read_header()

    def entries(self) -> Iterable[tuple[str, Any]]:
        """Each key with its entry, perhaps still `msgspec.Raw`, up to the first broken one."""
        return self._outline.data.items() if self._outline else self._salvaged()

    def _read_header(self) -> int:
        """Returns where the first entry begins."""
        text = self._text
        if not text.strip("\0 \r\n"):
            raise FormatError(
                say("it is empty, as after a crash or a full disk; dump this step again")
            )
        opening = _OPENING.match(text)
        at = opening.end() if opening else len(text)
        with suppress(ValueError, RecursionError):
            while member := _MEMBER.match(text, at):
                name = _lenient.decode(member[1])
                if name == "data" and text.startswith("{", member.end()):
                    return member.end() + 1
                self.header[name], at = _lenient.raw_decode(text, member.end())
        if "task" in self.header and not _CLOSING.match(text, at):
            return len(text)
        raise FormatError(say("it is not a precision dump, having no `data` object; copy it again"))

    def _salvaged(self) -> Iterator[tuple[str, Any]]:
        text, at = self._text, self._start
        with suppress(ValueError, RecursionError):
            while member := _MEMBER.match(text, at):
                entry, at = _lenient.raw_decode(text, member.end())
                yield _lenient.decode(member[1]), entry
            self.complete = bool(_CLOSING.match(text, at))


def _outline(data: bytes) -> _Outline | None:
    try:
        return _decode_outline(data)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None


def _quote_nonfinite(data: bytes) -> bytes:
    """Within a string this breaks the syntax, so that the slow, exact way is taken."""
    for word in (b"NaN", b"Infinity", b"-Infinity"):
        data = data.replace(b'": ' + word, b'": "%s"' % word)
    return _NONFINITE_SUMS.sub(lambda sums: _WORD.sub(rb'"\g<0>"', sums[0]), data)
