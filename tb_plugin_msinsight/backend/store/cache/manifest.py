"""An entry's table of contents: all that a reading holds apart from its columns' rows."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from google_crc32c import value as crc32c

from tb_plugin_msinsight.backend.store.cache.segments import Piece
from tb_plugin_msinsight.backend.store.cache.witness import Witness
from tb_plugin_msinsight.backend.store.contents import Restart
from tb_plugin_msinsight.backend.store.reading import Reading
from tb_plugin_msinsight.formats.logformat import LogFormat
from tb_plugin_msinsight.formats.stream.scanner import Damage
from tb_plugin_msinsight.model import Kind
from tb_plugin_msinsight.model.phrases import Phrase

VERSION = 1
"""Raise it when the layout changes, or what a reader makes of the same bytes."""
_MAGIC = f"Insight column cache {VERSION}\n".encode()

Key = tuple[Kind, str]


class Identity(NamedTuple):
    """What the file system said of a log."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int
    """Unlike the other time, no copying tool can set it back."""


@dataclass
class Manifest:
    identity: Identity
    is_certain: bool
    """Whether a file with this identity is sure to hold the witnessed bytes."""
    witness: Witness
    segments: dict[str, int]
    """Their sizes by name, oldest first."""
    columns: dict[Key, tuple[list[Piece], tuple[float, ...]]]
    """Each tag's pieces, and its last row."""
    state: dict[str, Any]
    """From `describe`."""

    def encode(self) -> bytes:
        columns = [(kind.value, tag, *held) for (kind, tag), held in self.columns.items()]
        fields = {**vars(self), "witness": asdict(self.witness), "columns": columns}
        body = json.dumps(fields, separators=(",", ":"), default=str).encode()
        return _MAGIC + _seal(body) + body


def read_manifest(path: Path) -> Manifest | None:
    """None if it is missing, damaged or of another version."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    head, body = data[: len(_MAGIC) + 4], data[len(_MAGIC) + 4 :]
    if head != _MAGIC + _seal(body):
        return None
    try:
        return _decode(json.loads(body))
    except (AttributeError, LookupError, TypeError, ValueError):
        return None


def _decode(fields: dict[str, Any]) -> Manifest | None:
    columns = {
        (Kind(kind), tag): (list(map(Piece._make, pieces)), tuple(last))
        for kind, tag, pieces, last in fields["columns"]
    }
    pieces = [piece for held, _ in columns.values() for piece in held]
    if any(piece.segment not in fields["segments"] for piece in pieces):
        return None
    # These are first used long after the entry was accepted, where an error would reach the user.
    spans = [(piece.offset, piece.rows) for piece in pieces] + fields["state"].get("damage", [])
    if not all(type(span[0]) is type(span[1]) is int for span in spans):
        return None
    identity, witness = Identity(*fields["identity"]), Witness(**fields["witness"])
    fields.update(identity=identity, witness=witness, columns=columns)
    return Manifest(**fields)


def describe(reading: Reading) -> dict[str, Any]:
    contents = reading.contents
    return {
        "reader": _each_text(reading.reader.bookmark(), Phrase, _spell),
        "fingerprint": [end.hex() for end in reading.fingerprint],
        "damage": [(d.start, d.end, _spell(d.cause)) for d in reading.damage.values()],
        "restarts": [
            (step, time, [(kind.value, tag, count) for (kind, tag), count in counts.items()])
            for step, time, counts in contents.restarts
        ],
        "has_records": contents.has_records,
        "times": (contents.oldest, contents.newest),
    }


def revive(state: dict[str, Any], log_format: LogFormat) -> Reading:
    """The reading that was described, as yet without columns."""
    reading = Reading(log_format)
    reading.reader.resume(_each_text(state["reader"], dict, _phrase))
    head, tail = map(bytes.fromhex, state["fingerprint"])
    reading.fingerprint = head, tail
    reading.damage = {at: Damage(at, end, _phrase(cause)) for at, end, cause in state["damage"]}
    contents = reading.contents
    contents.restarts = [
        Restart(step, time, {(Kind(kind), tag): count for kind, tag, count in counts})
        for step, time, counts in state["restarts"]
    ]
    contents.has_records = state["has_records"]
    contents.oldest, contents.newest = state["times"]
    return reading


def _seal(body: bytes) -> bytes:
    return int(crc32c(body)).to_bytes(4, "little")


def _each_text(value: Any, form: type, convert: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        return [_each_text(item, form, convert) for item in value]
    return convert(value) if isinstance(value, form) else value


def _spell(value: Any) -> Any:
    """Keeps a phrase translatable."""
    if not isinstance(value, Phrase):
        return value
    return {"template": value.template, "values": {k: _spell(v) for k, v in value.values.items()}}


def _phrase(spelt: Any) -> Any:
    if not isinstance(spelt, dict):
        return spelt
    phrase = Phrase()
    phrase.template = spelt["template"]
    return phrase.with_values({name: _phrase(value) for name, value in spelt["values"].items()})
