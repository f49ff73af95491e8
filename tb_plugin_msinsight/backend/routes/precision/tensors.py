"""The Tensors view: a saved tensor beside the other run's, or beside its own previous step."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from werkzeug import Request, Response

from tb_plugin_msinsight.backend.analysis import tensors
from tb_plugin_msinsight.backend.analysis.precision.tensors import (
    Arrangement,
    TensorErrors,
    difference,
    find_arrangement,
    tensor_errors,
)
from tb_plugin_msinsight.backend.analysis.precision.values import values_of
from tb_plugin_msinsight.backend.analysis.slicing import default_slice, parse_slice
from tb_plugin_msinsight.backend.analysis.tensors import Array
from tb_plugin_msinsight.backend.routes.http import Handler, json_reply, number_arg
from tb_plugin_msinsight.backend.routes.precision.lone import Place, find_place
from tb_plugin_msinsight.backend.routes.tensors import describe_axis
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.formats.files import stat
from tb_plugin_msinsight.formats.precision.tensors import read_tensor
from tb_plugin_msinsight.formats.remote.errors import PassingError, undisturbed
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.dump import Dump, Entry
from tb_plugin_msinsight.model.phrases import say

_LISTED = 1000
"""How many entries are offered, around the chosen one."""


class _File(NamedTuple):
    path: str
    modified_ns: int


class _Counterpart(NamedTuple):
    run: str
    dump: Dump | None
    rows: dict[int, int]
    """Its rows, by those of the chosen entry."""
    differing: set[int]


@dataclass(frozen=True)
class _Measured:
    a: Array | None
    b: Array | None
    aligned: Array | None
    """a in the shape of b, where there is a way to compare them."""
    errors: TensorErrors | None
    arrangement: Arrangement | None
    notes: list[str]


def _file(dump: Dump | None, row: int | None) -> _File | None:
    path = dump.tensor_files.get(row) if dump and row is not None else None
    if path is None:
        return None
    try:
        return _File(path, stat(path).st_mtime_ns)
    except OSError:
        return _File(path, 0)


@lru_cache(maxsize=1)
def _measure(file_a: _File | None, file_b: _File | None) -> _Measured:
    """Kept, so that slicing reads and compares nothing again."""
    notes: list[str] = []

    def read(file: _File | None) -> Array | None:
        try:
            return undisturbed(lambda: read_tensor(file.path)) if file else None
        except PassingError as error:  # Not to be kept.
            raise InsightError(error.explanation) from None
        except (InsightError, OSError) as error:
            notes.append(say("A tensor cannot be shown. {cause}", cause=str(error)))
            return None

    a, b = read(file_a), read(file_b)
    if a is None or b is None:
        return _Measured(a, b, None, None, None, notes)
    arrangement = find_arrangement(a, b)
    aligned = a if a.shape == b.shape else arrangement.a if arrangement else None
    errors = None if aligned is None else tensor_errors(aligned, b)
    if aligned is None:
        notes.append(say("The shapes differ, so there is no difference to show."))
    elif aligned is not a:
        notes.append(say("The first tensor is rearranged like the second for the difference."))
    return _Measured(a, b, aligned if errors else None, errors, arrangement, notes)


def _choose_entry(place: Place, saved: list[int], key: str, notes: list[str]) -> int:
    """The one named, or else the first saved one from the first divergence on."""
    index = values_of(place.dump).index
    if key and index.get(key) in saved:
        return index[key]
    if key:
        notes.append(say("No tensor of {key} was saved, so another entry is shown.", key=key))
    elif place.sides and (step := place.sides.step(place.position)).first_index is not None:
        later = (pair.b.key for pair in step.pairs[step.first_index :] if pair.b)
        key = next(later, "")
    return next((at for at in saved if at >= index.get(key, 0)), saved[0])


def _counterpart(place: Place, entry: Entry, request: Request) -> _Counterpart:
    if place.sides:
        step = place.sides.step(place.position)
        found = (at for at, pair in enumerate(step.pairs) if pair.b and pair.b.key == entry.key)
        at = next(found, None)
        slots = [] if at is None else step.slots(at)
        rows = {s.row_b: s.row_a for s in slots if s.row_a is not None and s.row_b is not None}
        differing = {s.row_b for s in slots if s.differs and s.row_b is not None}
        return _Counterpart(request.args["a"], step.a, rows, differing)
    previous, rows = place.previous(), {}
    for row, slot in enumerate(entry.slots, entry.row):
        if previous and (old := values_of(previous).row_of(entry.key, slot)) is not None:
            rows[row] = old
    return _Counterpart(request.args["b"], previous, rows, set())


def _fitting(text: str, shape: tuple[int, ...]) -> tuple[str, str | None]:
    """The slice asked for; or the default one, and why."""
    try:
        parse_slice(text, shape)
    except InsightError as error:
        return default_slice(shape), str(error)
    return text or default_slice(shape), None


def _picture(request: Request, array: Array, minus: Array | None = None) -> dict[str, Any]:
    text, _ = _fitting(request.args.get("slice", "").strip(), array.shape)
    axes = parse_slice(text, array.shape)
    part = tensors.take(array, axes)
    if minus is not None:
        part = difference(tensors.take(minus, axes), part)
    rows, columns = (
        number_arg(request, name, int, low=1, high=1024) or 128 for name in ("rows", "columns")
    )
    drawable = part.size and tensors.is_numeric(part)
    return {
        "shape": array.shape,
        "slice": {
            "text": text,
            "shape": part.shape,
            "axes": [describe_axis(axis) for axis in axes],
            "statistics": tensors.statistics(part),
        },
        "grid": tensors.heat_map(part, rows, columns) if drawable else None,
    }


def pair(logs: LogDir, request: Request) -> Response:
    place = find_place(logs, request)
    if not (request.args.get("a") or request.args.get("step")):
        # The first step has none before it to be compared with.
        place = replace(place, position=(place.steps[:2][-1], place.position[1]))
    dump = place.dump
    values = values_of(dump)
    saved = sorted(set(values.entry[list(dump.tensor_files)].tolist()))
    if not saved:
        return json_reply({"entry": None, "notes": dump.notes})
    notes: list[str] = []
    index = _choose_entry(place, saved, request.args.get("entry", ""), notes)
    entry = dump.entries[index]
    other = _counterpart(place, entry, request)
    slots = {r: s for r, s in enumerate(entry.slots, entry.row) if r in dump.tensor_files}
    names = {row: {"role": slot.role, "name": slot.name} for row, slot in slots.items()}
    row = min(
        slots,
        key=lambda row: (
            f"{slots[row].role}.{slots[row].name}" != request.args.get("value"),
            row not in other.differing,
            ("parameter", "output", "input").index(slots[row].role)
            if row in other.differing
            else slots[row].role != "output",
        ),
    )
    other_file = _file(other.dump, other.rows.get(row))
    if other.dump is None:
        notes.append(
            say("There is no earlier step to compare with. Choose a later step, or a good run.")
        )
    elif other_file is None:
        note = say(
            "{run} has no saved tensor for this value at step {step}.",
            run=other.run,
            step=other.dump.step,
        )
        notes.append(note)
    found = _measure(other_file, _file(dump, row))

    def side(run: str, of: Dump | None, at: int, array: Array | None) -> dict[str, Any] | None:
        if of is None or array is None:
            return None
        dtype = values_of(of).at(at)[1].dtype
        return {"run": run, "step": of.step, "dtype": dtype, **_picture(request, array)}

    shown = found.a if found.b is None else found.b
    text = request.args.get("slice", "").strip()
    first = max(0, saved.index(index) - _LISTED // 2)
    return json_reply(
        {
            "entry": {"key": entry.key, "phase": entry.phase},
            "entries": [dump.entries[at].key for at in saved[first : first + _LISTED]],
            "values": list(names.values()),
            "value": names[row],
            "a": side(other.run, other.dump, other.rows.get(row, 0), found.a),
            "b": side(request.args["b"], dump, row, found.b),
            "difference": None
            if found.b is None or found.aligned is None
            else _picture(request, found.b, minus=found.aligned),
            "errors": found.errors,
            "hint": found.arrangement and found.arrangement.hint,
            "notes": notes + found.notes,
            "slice_error": None if shown is None else _fitting(text, shown.shape)[1],
        }
    )


ROUTES: dict[str, Handler] = {"/api/precision/tensors": pair}
