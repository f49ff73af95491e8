"""Flattens the values of a dump's entries into slots and columns."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.precision.dumpjson import decode
from tb_plugin_msinsight.formats.precision.keys import plain_dtype
from tb_plugin_msinsight.formats.secrets import Redactor
from tb_plugin_msinsight.model.dump import FINGERPRINT_SIZE, STATISTICS, Slot, SlotRole

MAX_NESTING = 32
"""Containers below this depth are left out."""

_ROLES: dict[str, SlotRole] = {
    "input_args": "input",
    "input_kwargs": "input",
    "input": "input",
    "output": "output",
    "parameters": "parameter",
}
_NO_FINGERPRINT = (None,) * FINGERPRINT_SIZE
# One object for every NaN, so that slots that hold it are equal.
_NONFINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}


class _Value(msgspec.Struct, gc=False):
    """A tensor's record or a literal's, under the file's own names."""

    type: str
    dtype: str | None = None
    shape: tuple[int, ...] | None = None
    value: str | int | float | bool | None = None
    Max: Any = None
    Min: Any = None
    Mean: Any = None
    Norm: Any = None
    Fingerprint: Any = None
    md5: Any = None
    data_name: Any = None
    requires_grad: Any = None


_Usual = _Value | tuple[_Value | None, ...] | None


class _UsualEntry(msgspec.Struct, gc=False):
    """What nearly all entries fit. Decoding it takes half the time of dictionaries."""

    input_args: tuple[_Usual, ...] = ()
    input_kwargs: dict[str, _Usual] | None = None
    input: tuple[_Usual, ...] = ()
    output: tuple[_Usual, ...] = ()
    parameters: dict[str, _Usual] | None = None


_decode_entry = msgspec.json.Decoder(_UsualEntry).decode
_decode_gradients = msgspec.json.Decoder(dict[str, _Usual]).decode
_NUMBERS = ("Max", "Min", "Mean", "Norm")
_EXTRAS = ("Fingerprint", "md5", "data_name", "requires_grad")
_BLANK = _Value("")


class Columns:
    """Collects one dump's values. Entries that differ only in their numbers share their slots."""

    def __init__(self) -> None:
        self.rows: list[_Value] = []
        """One for each slot."""
        self.too_deep = False
        self._by_outline: dict[tuple[Any, ...], tuple[Slot, ...]] = {}
        self._shared: dict[tuple[Any, ...], tuple[Slot, ...]] = {}

    def add(self, entry: Any, *, gradients: bool) -> tuple[Slot, ...] | None:
        """Takes in an entry, decoded or not. A malformed one leaves nothing and gives None."""
        start, outline = len(self.rows), None
        if undecoded := type(entry) is msgspec.Raw:
            outline = self._add_usual(entry, gradients)
            if outline and (known := self._by_outline.get(outline)):
                return known
            del self.rows[start:]
        try:
            slots = tuple(self._slots(decode(entry) if undecoded else entry, gradients))
        except (AttributeError, TypeError, ValueError, OverflowError, RecursionError):
            del self.rows[start:]
            return None
        # With the types, or 1, 1.0 and True would be taken for one another.
        slots = self._shared.setdefault((slots, *(type(slot.literal) for slot in slots)), slots)
        if outline:
            self._by_outline[outline] = slots
        return slots

    def statistics(self) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """The numbers, and which of them are known."""
        numbers, table = _as_floats(chain.from_iterable(map(attrgetter(*_NUMBERS), self.rows)))
        known = ~np.isnan(table)
        doubtful = np.flatnonzero(~known)
        known[doubtful] = [numbers[at] is not None for at in doubtful.tolist()]
        return table.reshape(-1, len(STATISTICS)), known.reshape(-1, len(STATISTICS))

    def fingerprints(self) -> NDArray[np.float64]:
        written = [row.Fingerprint for row in self.rows]
        if not any(written):
            return np.full((len(written), FINGERPRINT_SIZE), np.nan)
        sums = [
            each if type(each) is list and len(each) == FINGERPRINT_SIZE else _NO_FINGERPRINT
            for each in written
        ]
        return _as_floats(chain.from_iterable(sums))[1].reshape(-1, FINGERPRINT_SIZE)

    def untracked(self) -> NDArray[np.bool_]:
        return np.array([row.requires_grad is False for row in self.rows], np.bool_)

    def checksums(self) -> dict[int, str]:
        return {at: r.md5.lower() for at, r in enumerate(self.rows) if r.md5 and type(r.md5) is str}

    def file_names(self) -> dict[int, str]:
        """msprobe writes -1 for a tensor that it did not save."""
        return {
            at: name
            for at, row in enumerate(self.rows)
            if (name := row.data_name) and type(name) is str and name != "-1"
        }

    def _add_usual(self, raw: msgspec.Raw, gradients: bool) -> tuple[Any, ...] | None:
        """Adds the rows that `_slots` would, and returns all that the slots depend on."""
        try:
            if gradients:
                named = _decode_gradients(raw)
                outline: list[Any] = [tuple(named)]
                self._flatten(named.values(), outline)
                return tuple(outline)
            entry = _decode_entry(raw)
        except (msgspec.DecodeError, ValueError, RecursionError):
            return None
        args, keywords, parameters = entry.input_args, entry.input_kwargs, entry.parameters
        outline = [len(args), len(entry.input), len(entry.output)]
        if keywords:
            outline.append(tuple(keywords))
            args += tuple(keywords.values())
        values = args + entry.input + entry.output
        if parameters:
            outline += ("parameters", tuple(parameters))
            values += tuple(parameters.values())
        self._flatten(values, outline)
        return tuple(outline)

    def _flatten(self, values: Iterable[Any], outline: list[Any]) -> None:
        rows = self.rows
        for value in values:
            if type(value) is _Value:
                rows.append(value)
                outline += (value.type, value.dtype, value.shape, value.value)
            elif value is None:
                rows.append(_BLANK)
                outline.append(None)
            else:
                outline.append(len(value))
                self._flatten(value, outline)

    def _slots(self, entry: Any, gradients: bool) -> Iterator[Slot]:
        if gradients:
            lone = {k: v[0] if type(v) is list and len(v) == 1 else v for k, v in entry.items()}
            yield from self._walk("output", lone, "", 0)
            return
        for field, role in _ROLES.items():
            if values := entry.get(field):
                bare = type(values) is not list and field == "output"
                yield from self._walk(role, [values] if bare else values, "", 0)

    def _walk(self, role: SlotRole, values: Any, prefix: str, depth: int) -> Iterator[Slot]:
        if depth > MAX_NESTING:
            self.too_deep = True
            return
        for own, written in enumerate(values) if type(values) is list else values.items():
            name, value = f"{prefix}{own}", written
            if type(value) is dict:
                get = value.get
                if type(dtype := get("dtype")) is str and type(shape := get("shape")) is list:
                    self.rows.append(_Value("", None, None, None, *map(get, _NUMBERS + _EXTRAS)))
                    yield Slot(role, name, plain_dtype(dtype), tuple(map(int, shape)))
                    continue
                if type(kind := get("type")) is str:
                    value = _literal(kind, get("value"))
            if type(value) is list or type(value) is dict:
                yield from self._walk(role, value, f"{name}.", depth + 1)
            else:
                self.rows.append(_BLANK)
                shown = Redactor().setting(name, value).text if type(value) is str else value
                yield Slot(role, name, literal=shown)


def _literal(kind: str, value: Any) -> Any:
    if type(value) is str and kind != "str":
        return plain_dtype(value) if kind.endswith("dtype") else _NONFINITE.get(value, value)
    return math.nan if type(value) is float and math.isnan(value) else value


def _as_floats(values: Iterable[Any]) -> tuple[list[Any], NDArray[np.float64]]:
    """What is no number becomes None in the list and NaN in the array."""
    written = list(values)
    try:
        return written, np.fromiter(written, np.float64, len(written))
    except (TypeError, ValueError, OverflowError):
        numbers = list(map(_number, written))
        return numbers, np.array(numbers, np.float64)


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None
