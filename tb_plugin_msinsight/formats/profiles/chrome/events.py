"""The JSON of a Chrome trace, decoded a piece at a time so that its size does not matter."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model.errors import FormatError
from tb_plugin_msinsight.model.phrases import say

T = TypeVar("T")

MAX_DEPTH = 64
MAX_VALUE_SIZE = 16 << 20
"""Of one event, and of what precedes or follows the events."""
MAX_DAMAGED = 1000
"""More damaged events are borne only while the sound ones outnumber them."""


class Event(msgspec.Struct, gc=False):
    ph: str = ""
    name: str | int | None = ""
    cat: str | None = ""
    pid: int | str | None = 0
    tid: int | str | None = 0
    ts: msgspec.Raw = msgspec.Raw(b"null")
    """As written, because a double is too short for nanoseconds since the epoch."""
    dur: float | None = None
    id: int | str | None = None
    args: msgspec.Raw = msgspec.Raw(b"{}")


_EVENTS = msgspec.json.Decoder(list[Event], strict=False)
_OBJECT = msgspec.json.Decoder(dict[str, Any])
_EVENTS_KEY = re.compile(rb'"traceEvents"\s*:\s*\[')
_NEXT_EVENT = re.compile(rb'\}\s*,\s*(?=\{\s*"(?:ph|name)"\s*:)')
_STRUCTURAL = bytes(byte in b'"[]{}' for byte in range(256))
_NO_CONTROLS = bytes(max(byte, 32) for byte in range(256))
_ESCAPE = re.compile(rb'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\')
_STRAY = re.compile(rb'("[^"\\]*(?:\\.[^"\\]*)*"?)|N/A|-?(?:NaN|nan|Infinity|inf)|(,)(?=\s*[]}])')
"""A string, to be passed over; a word that JSON lacks; or a comma with nothing after it."""


def decode_leniently(decoder: "msgspec.json.Decoder[T]", text: bytes | msgspec.Raw) -> T | None:
    """Forgives what profilers are known to write in place of JSON."""
    try:
        return decoder.decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError):
        mended = bytes(text).translate(_NO_CONTROLS).decode(errors="replace").encode()
    mended = _ESCAPE.sub(lambda found: found[1] or rb"\\", mended)
    mended = _STRAY.sub(lambda found: found[1] or (b"" if found[2] else b"null"), mended)
    try:
        return decoder.decode(mended)
    except msgspec.DecodeError:
        return None


def decode_object(text: bytes | msgspec.Raw) -> dict[str, Any]:
    """Empty, if the text is no object."""
    return decode_leniently(_OBJECT, text) or {}


class TraceJson:
    """Its attributes are final once `batches` is exhausted."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self.header: dict[str, Any] = {}
        """The keys beside `traceEvents`."""
        self.cut_off = False
        self.skipped = 0
        """How many events were not valid JSON."""
        self._found = 0
        self._pieces = pieces
        self._text = b""

    def batches(self) -> Iterator[list[Event]]:
        in_object = self._find_events()
        while True:
            places, depths = _brackets(self._text)
            closed = np.flatnonzero(depths < 0)
            end = int(closed[0]) if len(closed) else len(depths)
            # Outermost brackets alternate: one opens an event and the next closes it.
            level = depths[:end] == 0
            stops = places[:end][level] + 1
            starts = places[:end][np.roll(level, 1) | (np.arange(end) == 0)][: len(stops)]
            if len(stops):
                events = self._decode(starts, stops)
                self._found += len(events)
                yield events
            if self.skipped > max(MAX_DAMAGED, self._found):
                raise FormatError(
                    say(
                        "over {limit:,} of its entries, and most so far, are not trace events; "
                        "export the trace again",
                        limit=MAX_DAMAGED,
                    )
                )
            if len(closed):
                self._text = self._text[places[end] + 1 :]
                break
            self._text = self._text[stops[-1] if len(stops) else 0 :]
            if not self._skip_stray_quote() and not self._read_more():
                self.cut_off = True
                return
        if in_object:
            self._read_trailer()
        else:
            self._read_more()
            self.cut_off = bool(self._text.strip())

    def _read_more(self) -> bool:
        """At least doubles the text, so that scanning it anew each time stays linear."""
        if len(self._text) > MAX_VALUE_SIZE:
            raise FormatError(
                say(
                    "it holds over {limit} MB without a complete event, which is the limit; "
                    "export the trace again",
                    limit=MAX_VALUE_SIZE >> 20,
                )
            )
        pieces, size = [self._text], 0
        for piece in self._pieces:
            pieces.append(piece)
            size += len(piece)
            if size > len(self._text) or size + len(self._text) > MAX_VALUE_SIZE:
                break
        self._text = b"".join(pieces)
        return size > 0

    def _find_events(self) -> bool:
        """Moves into the array of events, and tells whether an object surrounds it."""
        while self._read_more():
            text = self._text.lstrip()
            if text.startswith(b"["):
                self._text = text[1:]
                return False
            if text[:1] not in b"{":
                raise FormatError(
                    say("it is not JSON, so not a Chrome trace; export the trace again")
                )
            places, depths = _brackets(text)
            outer = set(places[depths == 2].tolist())
            for key in _EVENTS_KEY.finditer(text):
                if key.end() - 1 in outer:
                    self.header = decode_object(text[: key.start()] + b'"":0}')
                    self.header.pop("", None)
                    self._text = text[key.end() :]
                    return True
        raise FormatError(
            say(
                "it ends before any `traceEvents`; wait for the profiler to finish, or export it "
                "again"
            )
        )

    def _read_trailer(self) -> None:
        while self._read_more():
            pass
        _brackets(self._text)
        trailer = decode_object(b'{"":0' + self._text)
        self.cut_off = trailer.pop("", None) is None
        self.header.update(trailer)

    def _skip_stray_quote(self) -> bool:
        """An unescaped quote in a name would turn the rest of the file inside out."""
        text = _without_escapes(self._text)
        quotes = counted = 0
        for boundary in _NEXT_EVENT.finditer(text):
            quotes += text.count(b'"', counted, boundary.start())
            counted = boundary.start()
            if quotes % 2:
                self._text = self._text[boundary.end() :]
                self.skipped += 1
                return True
        return False

    def _decode(self, starts: NDArray[np.intp], stops: NDArray[np.intp]) -> list[Event]:
        text = self._text
        events = decode_leniently(_EVENTS, b"[%b]" % text[starts[0] : stops[-1]])
        if events is not None:
            return events
        each = [
            decode_leniently(_EVENTS, b"[%b]" % text[start:stop])
            for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
        ]
        self.skipped += each.count(None)
        return [one[0] for one in each if one]


def _without_escapes(text: bytes) -> bytes:
    return text.replace(b"\\\\", b"  ").replace(b'\\"', b"  ") if b"\\" in text else text


def _brackets(text: bytes) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """Where the brackets outside strings are, and the depth after each."""
    text = _without_escapes(text)
    places = np.flatnonzero(np.frombuffer(text.translate(_STRUCTURAL), np.bool_))
    marks = np.frombuffer(text, np.uint8)[places]
    quotes = marks == ord('"')
    outside = np.flatnonzero(~(np.logical_xor.accumulate(quotes) | quotes))
    # Of the four brackets, the opening ones have this bit set.
    depths = np.cumsum((marks[outside] & 2).astype(np.int8) - 1, dtype=np.int32)
    if depths.max(initial=0) > MAX_DEPTH:
        raise FormatError(
            say(
                "its JSON nests over {limit} levels deep, which is the limit; export the trace "
                "again",
                limit=MAX_DEPTH,
            )
        )
    return places[outside], depths
