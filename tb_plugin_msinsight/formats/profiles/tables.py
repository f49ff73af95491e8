"""Profilers' CSV files, as written or as a spreadsheet saved them again."""

import csv
import io
import math
import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, islice
from typing import Any, BinaryIO, Literal

from tb_plugin_msinsight.formats.charsets import text_encoding
from tb_plugin_msinsight.formats.files import open_binary
from tb_plugin_msinsight.model.errors import FormatError
from tb_plugin_msinsight.model.phrases import say

_HEADER_WITHIN = 20
_SAMPLE_ROWS = 500
_MAX_LINE = 16 << 20
_BLANKS = {"", "n/a", "#n/a", "na", "nan", "none", "null", "-"}
_TOTALS = {"total", "grand total", "合计", "总计"}
_SPACING = re.compile(r"[\s'\u2019_]")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}


@dataclass(frozen=True)
class Column:
    names: tuple[str, ...]
    """Its spellings. Case, spaces and punctuation do not count."""
    kind: Literal["text", "number", "clock"] = "text"
    """Gives a string, a float, or whole nanoseconds from microseconds; else "", NaN or None."""
    required: bool = False
    in_every_row: bool = False
    """A row without it gets a note."""


def text(*names: str, required: bool = False) -> Column:
    return Column(names, "text", required)


def number(*names: str, required: bool = False) -> Column:
    return Column(names, "number", required)


def figure(*names: str) -> Column:
    """A number that the table and each of its rows must have."""
    return Column(names, "number", required=True, in_every_row=True)


def clock(*names: str, required: bool = False) -> Column:
    return Column(names, "clock", required)


def column_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower().replace("µ", "u").replace("μ", "u"))


def read_rows(path: str, columns: Sequence[Column], notes: list[str]) -> Iterator[list[Any]]:
    """Each row's values of `columns`, one of which must be required to find the header by.

    Raises OSError, or FormatError with a cause that does not name the file. What was skipped
    goes into `notes`.
    """
    name = os.path.basename(path)
    with open_binary(path) as file:
        lines = _Lines(file)
        delimiter, header = _find_header(lines, columns)
        places = [_place(header, column) for column in columns]
        csv.field_size_limit(max(csv.field_size_limit(), _MAX_LINE))
        rows = _whole_rows(lines, delimiter, len(header), name, notes)
        sample = list(islice(rows, _SAMPLE_ROWS))
        # Timestamps end in a tab, so a spreadsheet may keep them as text, with their own mark.
        numeric = [at for at, each in zip(places, columns, strict=True) if each.kind == "number"]
        numbers = _Numbers([row[at] for row in sample for at in numeric], delimiter)
        parsers: dict[str, Callable[[str], Any]] = {
            "text": _text,
            "number": numbers.number,
            "clock": numbers.clock,
        }
        plan = [(parsers[each.kind], at) for at, each in zip(places, columns, strict=True)]
        needed = [n for n, each in enumerate(columns) if each.in_every_row]
        lacking = ""
        for row in chain(sample, rows):
            values = [parse(row[at]) for parse, at in plan]
            for n in needed:
                if math.isnan(values[n]):
                    lacking = columns[n].names[0]
            yield values
    if lacking and not numbers.refused:
        notes.append(
            say(
                "{file} has rows with no number under “{column}”. What needs it is left out.",
                file=name,
                column=lacking,
            )
        )
    if numbers.refused:
        notes.append(
            say(
                "{file} has cells such as “{cell}” where numbers belong. They are left out;"
                " copy the original file again.",
                file=name,
                cell=numbers.refused[:40],
            )
        )
    if numbers.rounded:
        notes.append(
            say(
                "A spreadsheet has rounded the timestamps in {file}, as in {cell}. What needs"
                " them is left out; copy the original file again.",
                file=name,
                cell=numbers.rounded[:40],
            )
        )


class _Lines:
    def __init__(self, file: BinaryIO) -> None:
        encoding = text_encoding(file.read(1 << 20))
        file.seek(0)
        self._text = io.TextIOWrapper(file, encoding, "replace")
        self.last = ""

    def __iter__(self) -> Iterator[str]:
        while line := self._text.readline(_MAX_LINE):
            if len(line) == _MAX_LINE:
                raise FormatError(say("a line is longer than 16 MiB, so it is no table"))
            self.last = line
            yield line.replace("\0", "")


def _place(header: list[str], column: Column) -> int:
    """-1, the empty cell that ends every row, if the header lacks it."""
    return next((header.index(key) for key in map(column_key, column.names) if key in header), -1)


def _find_header(lines: _Lines, columns: Sequence[Column]) -> tuple[str, list[str]]:
    required = [column for column in columns if column.required]
    fewest, empty = required, True
    for line in islice(lines, _HEADER_WITHIN):
        empty = empty and not line.strip()
        for delimiter in ",;\t|":
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            except csv.Error:
                continue
            header = [column_key(cell) for cell in cells]
            lacking = [column for column in required if _place(header, column) < 0]
            if not lacking:
                return delimiter, header
            fewest = min(fewest, lacking, key=len)
    if empty:
        raise FormatError(say("it is empty"))
    raise FormatError(say("it has no column “{column}”", column=fewest[0].names[0]))


def _whole_rows(
    lines: _Lines, delimiter: str, width: int, name: str, notes: list[str]
) -> Iterator[list[str]]:
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
            first = next((cell for cell in row if cell.strip(" \t\x1a")), None)
            if first is None or first.strip().lower() in _TOTALS:
                continue
            if len(row) < width and not lines.last.endswith("\n"):
                notes.append(say("{file} is cut off, and its last row is left out.", file=name))
                return
            row.extend([""] * max(1, width + 1 - len(row)))
            yield row
    except csv.Error:
        raise FormatError(say("a quotation mark in it is never closed")) from None


def _text(cell: str) -> str:
    cell = cell.strip()
    return "" if cell in ("N/A", "#N/A", "n/a") else cell


class _Numbers:
    """Reads numbers with the decimal mark that a file's first cells show."""

    def __init__(self, sample: list[str], delimiter: str) -> None:
        marks = [mark for cell in sample if (mark := _decimal_mark(_SPACING.sub("", cell)))]
        # Where every cell reads both ways, the delimiter tells the locale, unless no comma shows.
        usual = delimiter == ";" and any("," in cell for cell in sample)
        self._comma = marks.count(",") > marks.count(".") if marks else usual
        self.refused = self.rounded = ""

    def _plain(self, cell: str) -> str:
        cell = (
            _SPACING.sub("", unicodedata.normalize("NFKC", cell)).strip('="').replace("\u2212", "-")
        )
        if (_decimal_mark(cell) or ("," if self._comma else ".")) == ",":
            return cell.replace(".", "").replace(",", ".")
        return cell.replace(",", "")

    def number(self, cell: str) -> float:
        if not cell:
            return math.nan
        try:
            value = float(self._plain(cell) if self._comma else cell)
        except ValueError:
            value = self._unusual(cell)
        return value if abs(value) < 1e30 else math.nan

    def _unusual(self, cell: str) -> float:
        plain = self._plain(cell)
        try:
            return float(plain[:-1]) / 100 if plain.endswith("%") else float(plain)
        except ValueError:
            if plain.lower() not in _BLANKS:
                self.refused = self.refused or cell.strip()
            return math.nan

    def clock(self, cell: str) -> int | None:
        whole, _, fraction = cell.strip().partition(".")
        if len(fraction) == 3 and 3 < len(whole) < 17 and (whole + fraction).isdecimal():
            return min(int(whole + fraction), 2**63 - 1)
        if not 0 <= self.number(cell) < 9e15 or cell.strip().endswith("%"):
            return None
        value = Decimal(self._plain(cell))
        if value > 1e9 and int(value.as_tuple().exponent) > 3:
            self.rounded = self.rounded or cell.strip()
            return None
        return int(value * 1000)


def _decimal_mark(cell: str) -> str:
    """The mark that a number can only have as its decimal one, if it shows that."""
    last = max(cell.rfind(","), cell.rfind("."))
    if last < 0:
        return ""
    mark = cell[last]
    if not _GROUPED[mark].fullmatch(cell):
        return mark
    return "" if cell.count(mark) == 1 else {",": ".", ".": ","}[mark]
