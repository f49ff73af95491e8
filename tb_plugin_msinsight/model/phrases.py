"""Sentences for users that remember how they were made, so that the page can translate them."""

from collections.abc import Mapping
from typing import Any


class Phrase(str):
    """English text. Joining or slicing it gives a plain string, which stays English."""

    __slots__ = ("template", "values")
    template: str
    values: Mapping[str, Any]

    def with_values(self, values: Mapping[str, Any]) -> "Phrase":
        return _filled(self.template, values)

    def __reduce__(self) -> tuple[Any, ...]:
        return _filled, (self.template, self.values)


def say(template: str, /, **values: Any) -> Phrase:
    """Fills in a literal `str.format` template. A value may be another phrase."""
    return _filled(template, values)


def paragraph(first: str, *others: str) -> str:
    """Sentences in a row, each still translatable. Empty `others` are left out."""
    for other in filter(None, others):
        first = say("{first} {second}", first=first, second=other)
    return first


def _filled(template: str, values: Mapping[str, Any]) -> Phrase:
    phrase = Phrase(template.format_map(values))
    phrase.template, phrase.values = template, values
    return phrase
