"""Fills a template, spacing each field as Chinese type does, whichever script its value is in."""

import re
from collections.abc import Mapping
from string import Formatter
from typing import Any

_FORMATTER = Formatter()
_HAN = "\u4e00-\u9fff"
_WIDE = f"{_HAN}\u3001-\u303f\uff01-\uff5e"
_NEEDS_SPACE = re.compile(f"[{_HAN}][A-Za-z0-9]|[A-Za-z0-9%][{_HAN}]")
_NEEDS_NONE = re.compile(f"[{_WIDE}]{{2}}")


def fill(template: str, values: Mapping[str, Any]) -> str:
    """As `format_map`. Only the template's own spaces are dropped, never a value's."""
    pieces: list[str] = []
    for literal, name, spec, conversion in _FORMATTER.parse(template):
        value = ""
        if name is not None:
            found = _FORMATTER.get_field(name, (), values)[0]
            value = format(_FORMATTER.convert_field(found, conversion), spec or "")
        pieces += [literal, value]

    for at in range(0, len(pieces), 2):
        before, literal, after = pieces[at - 1][-1:] if at else "", pieces[at], pieces[at + 1][:1]
        if literal.startswith(" ") and _NEEDS_NONE.fullmatch(before + (literal[1:2] or after)):
            literal = literal[1:]
        if literal.endswith(" ") and _NEEDS_NONE.fullmatch(literal[-2:-1] + after):
            literal = literal[:-1]
        if before == "." and after and not literal:
            literal = " "  # After a sentence that stayed English.
        pieces[at] = literal

    text = ""
    for piece in pieces:
        text += f" {piece}" if _NEEDS_SPACE.fullmatch(text[-1:] + piece[:1]) else piece
    return text
