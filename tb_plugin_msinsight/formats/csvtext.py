"""Tables as CSV. Every number reads back exactly with `float()`; float32 is widened."""

import math
import re
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.jsontext import nonfinite_name
from tb_plugin_msinsight.model import Series

_ROWS_PER_BLOCK = 20_000
# Apostrophes that come before a formula sign get one more, so that the escape can be undone.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def scalar_csv(series: Iterable[tuple[str, str, Series]]) -> Iterator[str]:
    """Every record of each `(run, tag, series)`, in blocks of whole lines."""
    yield "run,tag,step,wall_time,value\n"
    for run, tag, records in series:
        names = f"{text_cell(run)},{text_cell(tag)}"
        for start in range(0, len(records), _ROWS_PER_BLOCK):
            block = slice(start, start + _ROWS_PER_BLOCK)
            rows = zip(
                records.steps[block].tolist(),
                _number_cells(records.wall_times[block]),
                _number_cells(records.values[block]),
                strict=True,
            )
            yield "".join([f"{names},{step},{time},{value}\n" for step, time, value in rows])


def csv_row(values: Iterable[str | float | None]) -> str:
    """One line of a table, without its line end."""
    return ",".join(map(_cell, values))


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return text_cell(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else number_cell(value)


def text_cell(text: str) -> str:
    """Users' text as one cell. What a spreadsheet would compute gets a leading apostrophe."""
    if _FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def number_cell(value: float) -> str:
    if math.isfinite(value):
        return repr(value)
    return nonfinite_name(value)


def _number_cells(values: NDArray[np.floating]) -> Iterator[str]:
    return map(repr if np.isfinite(values).all() else number_cell, values.tolist())
