"""`insight.yaml`: what users say their tags mean, and the limits that they set on them."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, get_args
from unicodedata import normalize

from tb_plugin_msinsight.formats.configs import config_text
from tb_plugin_msinsight.formats.files import open_binary
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.errors import in_file
from tb_plugin_msinsight.model.finding import SEVERITIES
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.rules import Rules, TagRole, Threshold

RULES_NAMES = ("insight.yaml", "insight.yml")
"""In lower case."""
FORMAT_VERSION = 1
ROLES: tuple[TagRole, ...] = get_args(TagRole)

Word = TypeVar("Word", bound=str)


def read_rules(path: str | os.PathLike[str]) -> Rules:
    """Raises a FormatError that names the file and the line of its first fault."""
    path = os.fspath(path)
    try:
        rules, faults = read_sound_rules(path)
    except OSError as error:
        raise FormatError(
            in_file(path, say("cannot be read ({cause}); check the path", cause=error.strerror))
        ) from None
    if faults:
        raise FormatError(f"{path}: {faults[0]}")
    return rules


def read_sound_rules(path: str) -> tuple[Rules, list[str]]:
    """The entries that make sense, and what is wrong with the others. May raise OSError."""
    from tb_plugin_msinsight.formats.yamltext import line_finder, parse_yaml

    try:
        with open_binary(path) as file:
            text = config_text(file)
        content = parse_yaml(text)
    except FormatError as error:
        return Rules(), [str(error)]
    reader = _Reader()
    rules = Rules() if content is None else reader.read(content)
    if not reader.faults:
        return rules, []
    line_of = line_finder(text)
    return rules, [
        say("line {line}: {cause}", line=line_of(place), cause=cause)
        for place, cause in reader.faults
    ]


class _Reader:
    def __init__(self) -> None:
        self.faults: list[tuple[tuple[str | int, ...], str]] = []

    @contextmanager
    def _at(self, *place: str | int) -> Iterator[None]:
        try:
            yield
        except FormatError as error:
            self.faults.append((place, str(error)))

    def read(self, content: object) -> Rules:
        if not isinstance(content, dict):
            self.faults.append(((), say("it must have the keys version, roles and thresholds")))
            return Rules()
        keys: dict[str, str] = {}
        for key in content:
            with self._at(key):
                keys[_word(key, ("version", "roles", "thresholds"), say("key"))] = key
        version = content.get(keys.get("version"), FORMAT_VERSION)
        if _number(version) != FORMAT_VERSION:
            cause = say(
                "version {version!r} is unknown; write {known}, or upgrade Insight",
                version=version,
                known=FORMAT_VERSION,
            )
            self.faults.append(((keys["version"],), cause))
            return Rules()
        return Rules(
            tuple(self._roles(content, keys.get("roles", "roles"))),
            tuple(self._thresholds(content, keys.get("thresholds", "thresholds"))),
        )

    def _roles(self, content: dict[str, Any], key: str) -> Iterator[tuple[str, TagRole]]:
        roles = content.get(key) or {}
        if not isinstance(roles, dict):
            self.faults.append(
                ((key,), say("roles must map tags to roles, as `my_tag: loss` does"))
            )
            return
        for tag, role in roles.items():
            with self._at(key, tag):
                yield tag, parse_role(role)

    def _thresholds(self, content: dict[str, Any], key: str) -> Iterator[Threshold]:
        entries = content.get(key) or []
        if not isinstance(entries, list):
            self.faults.append(((key,), say("thresholds must be a list; begin each with `- tag:`")))
            return
        for index, entry in enumerate(entries):
            with self._at(key, index):
                yield parse_threshold(entry)


def parse_role(value: object) -> TagRole:
    return _word(value, ROLES, say("role"))


def parse_threshold(entry: object) -> Threshold:
    if not isinstance(entry, dict):
        raise FormatError(say("a threshold must have the key tag, and above or below"))
    keys = ("tag", "above", "below", "run", "severity")
    given = {
        _word(key, keys, say("key")): value for key, value in entry.items() if value is not None
    }
    if given.get("tag", "") == "":
        raise FormatError(say("the threshold names no tag; add one"))
    for key in ("tag", "run"):
        if not isinstance(given.get(key, ""), str):
            raise FormatError(
                say("the {key} {value!r} is not text; put it in quotes", key=key, value=given[key])
            )
    above, below = _limit(given, "above"), _limit(given, "below")
    if above is None and below is None:
        raise FormatError(say("the threshold has no limit; give above, below or both"))
    if above is not None and below is not None and above < below:
        raise FormatError(
            say(
                "every value lies above {above:g} or below {below:g}; swap the two",
                above=above,
                below=below,
            )
        )
    severity = _word(given.get("severity", "warning"), SEVERITIES, say("severity"))
    return Threshold(
        tag=given["tag"], above=above, below=below, run=given.get("run"), severity=severity
    )


def _limit(given: dict[str, Any], key: str) -> float | None:
    if key not in given:
        return None
    if not math.isfinite(limit := _number(given[key])):
        raise FormatError(
            say(
                "{key} must be a finite number such as 0.5, not {value!r}",
                key=key,
                value=given[key],
            )
        )
    return limit


def _number(value: object) -> float:
    """NaN for what is none."""
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            return float(value)
    return math.nan


def _word(value: object, known: tuple[Word, ...], noun: str) -> Word:
    spelt = re.sub(r"[\s-]+", "_", normalize("NFKC", str(value)).strip().lower())
    for word in known:
        if word == spelt:
            return word
    raise FormatError(
        say(
            "{value!r} is no known {noun}; use one of {choices}",
            value=value,
            noun=noun,
            choices=", ".join(known),
        )
    )
