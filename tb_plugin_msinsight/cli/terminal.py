"""Writing for people: results on stdout, everything else on stderr.

Names in logs are anybody's text, so all that is printed here goes through `printable`.
"""

import io
import re
import sys
import textwrap
import unicodedata
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

# Control codes, line separators, overrides of text direction, and undecodable bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDTH = 100


def program_name() -> str:
    return "mindinsight" if Path(sys.argv[0]).stem == "mindinsight" else "msinsight"


def tolerate_any_encoding() -> None:
    """Makes characters that the terminal lacks come out as escapes, not as errors."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str) -> None:
    print(printable(text))


def paragraph(text: str, hanging: str = "") -> None:
    print(textwrap.fill(printable(text), _WIDTH, subsequent_indent=hanging, break_on_hyphens=False))


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def error(text: str) -> None:
    note(f"{program_name()}: error: {text}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], *, left: Container[int] = (0,)
) -> None:
    """Aligns the columns numbered in `left` to the left and the others, numbers, to the right."""
    lines = [[_as_shown(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for column, cell in enumerate(line):
            padding = " " * (widths[column] - _width(cell))
            cells.append(cell + padding if column in left else padding + cell)
        print("  ".join(cells).rstrip())


def _as_shown(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def _width(text: str) -> int:
    """In terminal cells: Chinese characters take two and combining marks none."""
    spacing = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives `show(done, total)`, which keeps one line up to date if stderr is a terminal."""
    shown = ""

    def show(done: int, total: int) -> None:
        nonlocal shown
        line = f"{label} {min(100, 100 * done // max(total, 1)):3d}%"
        if line != shown and sys.stderr.isatty():
            shown = line
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown:
            print(f"\r{' ' * len(shown)}\r", end="", file=sys.stderr, flush=True)
