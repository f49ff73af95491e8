"""The times and arguments of many Chrome trace events at once."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.profiles.chrome.events import Event, decode_leniently
from tb_plugin_msinsight.formats.profiles.tracebuilder import nanoseconds

_NUMBERS = msgspec.json.Decoder(list[float])
_EXACT_TO_NANOSECONDS = 2.0**43
_EXACT_TO_MICROSECONDS = 2.0**52


def times_ns(events: list[Event]) -> NDArray[np.int64]:
    """Each `ts`, exactly, or NO_TIME."""
    text = b"[%b]" % b",".join([event.ts for event in events])
    try:
        times = np.array(_NUMBERS.decode(text), np.float64)
    except msgspec.DecodeError:
        pass
    else:
        limit = _EXACT_TO_NANOSECONDS if b"." in text else _EXACT_TO_MICROSECONDS
        if np.abs(times).max(initial=0) < limit:
            fractions, whole = np.modf(times)
            exact: NDArray[np.int64] = np.rint(fractions * 1000).astype(np.int64)
            return exact + whole.astype(np.int64) * 1000
    texts = (bytes(event.ts).decode("latin-1").strip('"') for event in events)
    return np.fromiter(map(nanoseconds, texts), np.int64, len(events))


class ArgsReader:
    """Picks a few keys out of `args` without building the rest, which is most of a trace."""

    def __init__(self, label_args: tuple[str, ...], correlation_arg: str) -> None:
        names = {f"arg{index}": name for index, name in enumerate(label_args)}
        fields: list[Any] = [(field, msgspec.Raw, msgspec.Raw(b"0")) for field in names]
        picked: Any = msgspec.defstruct(
            "Args",
            [*fields, ("correlation", Any, -1)],
            rename={**names, "correlation": correlation_arg},
            omit_defaults=True,
            gc=False,
        )
        self._none = picked()
        self._decoder: msgspec.json.Decoder[list[Any]] = msgspec.json.Decoder(list[picked])
        self._encode = msgspec.json.Encoder().encode

    def read(self, events: list[Event]) -> tuple[list[bytes], list[int]]:
        """For each event, a key that is equal where the label's args are, and its correlation."""
        found = self._decode(events)
        if found is None:
            found = [(self._decode([event]) or [self._none])[0] for event in events]
        correlations = [args.correlation for args in found]
        for index, value in enumerate(correlations):
            if value != -1:
                found[index].correlation = -1
                number = whole_number(value)
                correlations[index] = -1 if number is None else number
        return list(map(self._encode, found)), correlations

    def _decode(self, events: list[Event]) -> list[Any] | None:
        return decode_leniently(self._decoder, b"[%b]" % b",".join([one.args for one in events]))


def whole_number(value: object) -> int | None:
    """A count or an identifier, be it written as 7, 7.0 or "7"."""
    if type(value) is int:
        return value if 0 <= value < 1 << 62 else None
    if isinstance(value, float) and value.is_integer():
        return whole_number(int(value))
    if isinstance(value, str) and value.isdecimal() and len(value) < 20:
        return whole_number(int(value))
    return None
