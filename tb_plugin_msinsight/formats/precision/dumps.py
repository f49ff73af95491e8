"""Reads one `step<N>/rank<R>` folder of msprobe's layout, which our collector writes too."""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import PurePosixPath
from typing import Any, TypeVar

from tb_plugin_msinsight.formats.charsets import as_utf8
from tb_plugin_msinsight.formats.files import isfile, locate, names_in, open_binary, stat
from tb_plugin_msinsight.formats.precision.claims import CONSTRUCT_FILE, STACK_FILE
from tb_plugin_msinsight.formats.precision.dumpjson import DumpText, decode
from tb_plugin_msinsight.formats.precision.encode import TENSOR_FOLDER, VERSION
from tb_plugin_msinsight.formats.precision.keys import folders_of, parse_key
from tb_plugin_msinsight.formats.precision.values import MAX_NESTING, Columns
from tb_plugin_msinsight.formats.secrets import Redactor
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.building import gc_paused
from tb_plugin_msinsight.model.dump import Dump, Entry, Frame
from tb_plugin_msinsight.model.errors import in_file
from tb_plugin_msinsight.model.phrases import say

T = TypeVar("T")

MAX_BYTES = 1 << 30
"""Of each file. A longer dump.json is read as one cut short."""

_FRAME = re.compile(r"File (.*?), line (\d{1,9}), in (.*?),\s*(?:\n(.*))?", re.DOTALL)


def read_dump(path: str) -> Dump:
    """Reads a dump.json and what lies beside it. What is amiss there is told in `notes`."""
    try:
        with gc_paused():
            return _Reader(path).read()
    except FormatError as error:
        raise FormatError(in_file(path, str(error))) from None


class _Reader:
    def __init__(self, path: str) -> None:
        self._path = path
        folder = os.path.dirname(path)
        self._beside = {n.lower(): os.path.join(folder, n) for n in names_in(folder or os.curdir)}
        self._folders = folders_of(PurePosixPath(locate(path).replace(os.sep, "/")))
        self._notes: list[str] = []

    def read(self) -> Dump:
        data, whole = _contents(self._path)
        text = DumpText(data)
        _check_version(text.header.get("insight"))
        parents = self._side_file(CONSTRUCT_FILE, _parents)
        columns = Columns()
        entries = self._entries(text, columns, parents or {})
        stacks = self._side_file(STACK_FILE, _stacks)
        framework, task, level = (_word(text.header, n) for n in ("framework", "task", "level"))
        self._note_extent(len(entries), complete=text.complete, whole=whole)
        if entries and parents is None and level != "L1":
            self._notes.append(
                say("construct.json is missing or broken, so the nesting of calls is not recorded.")
            )
        if entries and stacks is None:
            self._notes.append(say("stack.json is missing or broken, so source lines are unknown."))
        statistics, known = columns.statistics()
        return Dump(
            step=self._folders.step,
            rank=self._folders.rank,
            framework=framework or _framework_of(entries),
            task=task,
            level=level,
            entries=entries,
            statistics=statistics,
            known=known,
            fingerprints=columns.fingerprints(),
            checksums=columns.checksums(),
            tensor_files=self._tensor_files(columns.file_names()),
            stacks=stacks or {},
            untracked=columns.untracked(),
            cut_short=not text.complete,
            notes=self._notes,
        )

    def _entries(self, text: DumpText, columns: Columns, parents: dict[str, str]) -> list[Entry]:
        entries = []
        malformed = []
        new: Any = tuple.__new__  # A third of the time that Entry() takes.
        for key, written in text.entries():
            parsed, row = parse_key(key), len(columns.rows)
            slots = columns.add(written, gradients=parsed[3] == "parameters_grad")
            if slots is None:
                malformed.append(key)
            else:
                entries.append(new(Entry, (key, *parsed, parents.get(key), slots, row)))
        if malformed and not entries:
            raise FormatError(
                say("none of its entries is laid out as msprobe's are; dump it again")
            )
        if malformed:
            self._notes.append(
                say(
                    "Malformed entries were left out: {count:,}, the first being {key}.",
                    count=len(malformed),
                    key=malformed[0],
                )
            )
        if columns.too_deep:
            self._notes.append(
                say("Values nested more than {depth} deep were left out.", depth=MAX_NESTING)
            )
        return entries

    def _note_extent(self, count: int, *, complete: bool, whole: bool) -> None:
        if not whole:
            note = say(
                "dump.json is larger than {size:,} MiB, so only its first {count:,} entries were "
                "read. Dump less with `list` or a coarser `level`.",
                size=MAX_BYTES >> 20,
                count=count,
            )
        elif not complete:
            note = say("dump.json is cut short; complete entries: {count:,}.", count=count)
        elif not count:
            note = say(
                "dump.json holds no entries: the job ended before stop(), or the filters let "
                "nothing through."
            )
        else:
            return
        self._notes.append(note)

    def _side_file(self, name: str, parse: Callable[[Any], T]) -> T | None:
        path = self._beside.get(name)
        try:
            # A pipe of that name would never answer.
            if path is None or not isfile(path) or stat(path).st_size > MAX_BYTES:
                return None
            return parse(decode(as_utf8(_contents(path)[0])))
        except (OSError, ValueError, TypeError, AttributeError, RecursionError):
            return None

    def _tensor_files(self, names: dict[int, str]) -> dict[int, str]:
        """Only what the folder lists is used, so no name leads out of it."""
        folder = self._beside.get(TENSOR_FOLDER, "")
        present = {n: os.path.join(folder, n) for n in names_in(folder)} if names else {}
        files = {
            row: path
            for row, name in names.items()
            if (path := present.get(name.replace("\\", "/").rpartition("/")[2]))
        }
        if len(files) < len(names):
            self._notes.append(
                say(
                    "Saved tensors missing from dump_tensor_data: {missing:,} of {count:,}.",
                    missing=len(names) - len(files),
                    count=len(names),
                )
            )
        return files


def _contents(path: str) -> tuple[bytes, bool]:
    """A file's bytes up to the limit, and whether those are all."""
    with open_binary(path) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        return file.read(min(size, MAX_BYTES)), size <= MAX_BYTES


def _check_version(mark: Any) -> None:
    version = mark.get("version") if isinstance(mark, dict) else None
    if isinstance(version, int | float) and version > VERSION:
        raise FormatError(
            say(
                "it is of version {version}, and this Insight reads up to {newest}; upgrade "
                "Insight",
                version=version,
                newest=VERSION,
            )
        )


def _word(header: dict[str, Any], name: str) -> str:
    return value if isinstance(value := header.get(name), str) else ""


def _framework_of(entries: list[Entry]) -> str:
    """Older versions of msprobe do not say."""
    prefixes = {entry.key.partition(".")[0] for entry in entries}
    if prefixes & {"Cell", "Mint", "MintFunctional", "Primitive"}:
        return "mindspore"
    return "pytorch" if prefixes & {"Module", "Torch"} else ""


def _parents(written: Any) -> dict[str, str]:
    """Under Megatron a parent is listed with its micro-batch."""
    return {
        key: parent
        for key, value in written.items()
        if type(parent := value[0] if value and type(value) is list else value) is str
    }


def _stacks(written: Any) -> dict[str, tuple[Frame, ...]]:
    """Older versions list the frames under each key, and newer ones group the keys."""
    frame = cache(_frame)
    stacks = {}
    for name, value in written.items():
        grouped = type(value) is list and len(value) == 2 and type(value[0]) is list
        keys, lines = value if grouped else ([name], value)
        frames = tuple(filter(None, map(frame, lines or ())))
        for key in keys:
            stacks[key] = frames
    return stacks


def _frame(line: str) -> Frame | None:
    match = _FRAME.fullmatch(line[:4096])
    if match is None:
        return None
    text = (match[4] or "").strip()
    # Without quotes, `token = next(tokens)` is code and holds no secret.
    text = Redactor().text(text) if '"' in text or "'" in text else text
    return Frame(match[1], int(match[2]), match[3], text)
