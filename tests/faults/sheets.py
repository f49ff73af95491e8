"""Reads a CSV file as a spreadsheet would."""

import csv
import io
import re

from tests.faults.odd_logs import NAME

_NUMBER = re.compile(r"-(?:[\d.]+(?:e[-+]?\d+)?|Infinity)")


def assert_only_text(data):
    """The odd name is there, whole, in rows of one length, and no cell would be computed."""
    rows = list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), strict=True))
    cells = [cell for row in rows for cell in row]
    assert len(set(map(len, rows))) == 1
    assert any(NAME in cell for cell in cells)
    assert [c for c in cells if re.match(r"\s*[-=+@]", c) and not _NUMBER.fullmatch(c)] == []
