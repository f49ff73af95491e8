"""YAML as plain data. It is built from the parser's events, so no tag can construct anything."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from tb_plugin_msinsight.formats.plainvalues import MAX_DEPTH, MAX_NAME_LENGTH, whole_number
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say

MAX_WEIGHT = 200_000
"""Values, with aliases expanded. Text counts as one more for each 32 characters."""

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CORE = "tag:yaml.org,2002:"
_TYPED = re.compile(rf"{_CORE}(?:python/)?(?:null|none|bool|int|long|float)")
_NAMED = re.compile(rf"{_CORE}python/(?:name|module):(.+)")
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_INTEGER = re.compile(r"[-+]?[0-9]+(?:_[0-9]+)*")
_RADIX = re.compile(r"[-+]?0(?:x[0-9a-fA-F]{1,32}|o[0-7]{1,32}|b[01]{1,64})")
_FLOAT = re.compile(r"[-+]?(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null")),
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
    **{word: float(word.replace(".", "")) for word in (".nan", ".inf", "+.inf", "-.inf")},
}


class _Node(NamedTuple):
    value: Any
    weight: int = 1
    height: int = 0


@dataclass
class _Open:
    """A list or mapping whose end is yet to come. A mapping's items are keys and values in turn."""

    start: Any
    weight_before: int
    is_mapping: bool
    items: list[Any] = field(default_factory=list)
    height: int = 1


def parse_yaml(text: str) -> object:
    """The first document. `1e-3` is a number; keys and dates stay text."""
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise FormatError(
            say(
                "line {line}: the character {character!r} is not allowed; remove it",
                line=line,
                character=control[0],
            )
        )
    try:
        return _Builder().build(text)
    except yaml.MarkedYAMLError as error:
        mark, context = error.problem_mark, error.context_mark
        place = (
            say("line {line}, column {column}", line=mark.line + 1, column=mark.column + 1)
            if mark
            else say("line 1")
        )
        begun = ""
        if context and mark and context.line < mark.line:
            begun = say(
                " {context} that begins on line {line}",
                context=error.context,
                line=context.line + 1,
            )
        raise FormatError(
            say(
                "{place}: {problem}{begun}; mend it",
                place=place,
                problem=error.problem,
                begun=begun,
            )
        ) from None


def line_finder(text: str) -> Callable[[Sequence[str | int]], int]:
    """For text that `parse_yaml` took: gives the line to which some keys and indices lead."""
    try:
        root = next(yaml.compose_all(text, _LOADER))
    except yaml.YAMLError:  # PyYAML refuses an anchor that is defined again, though YAML does not.
        return lambda _: 1

    def line_of(place: Sequence[str | int]) -> int:
        node = start = root
        for part in place:
            if isinstance(part, int):
                node = start = node.value[part]
            elif pairs := [pair for pair in node.value if pair[0].value == part]:
                start, node = pairs[-1]
            else:
                break
        return int(start.start_mark.line) + 1

    return line_of


class _Builder:
    def __init__(self) -> None:
        self._open: list[_Open] = []
        self._anchors: dict[str, _Node] = {}
        self._weight = 0

    def build(self, text: str) -> object:
        document = None
        for event in yaml.parse(text, _LOADER):
            if isinstance(event, yaml.DocumentEndEvent):
                break
            node = self._take(event)
            if self._weight > MAX_WEIGHT:
                cause = say(
                    "with its aliases expanded it has over {limit:,} values; shorten it",
                    limit=MAX_WEIGHT,
                )
                raise _fault(event, cause)
            if len(self._open) + (node.height if node else 0) > MAX_DEPTH:
                raise _fault(
                    event,
                    say("it nests more than {limit} levels deep; flatten it", limit=MAX_DEPTH),
                )
            if node and self._open:
                parent = self._open[-1]
                parent.items.append(node.value)
                parent.height = max(parent.height, node.height + 1)
            elif node:
                document = node.value
        return document

    def _take(self, event: Any) -> _Node | None:
        """The value that this event completes."""
        if isinstance(event, yaml.ScalarEvent):
            parent = self._open[-1] if self._open else None
            is_key = parent and parent.is_mapping and len(parent.items) % 2 == 0
            node = _Node(event.value if is_key else _scalar(event), 1 + len(event.value) // 32)
            self._weight += node.weight
        elif isinstance(event, yaml.AliasEvent):
            node = self._alias(event)
            self._weight += node.weight
            return node
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = self._open.pop()
            value = _mapping(closed) if closed.is_mapping else closed.items
            node = _Node(value, self._weight - closed.weight_before, closed.height)
            event = closed.start
        else:
            if isinstance(event, yaml.CollectionStartEvent):
                is_mapping = isinstance(event, yaml.MappingStartEvent)
                self._open.append(_Open(event, self._weight, is_mapping))
                self._weight += 1
            return None
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, event: Any) -> _Node:
        if event.anchor in self._anchors:
            return self._anchors[event.anchor]
        around = [each.start for each in self._open if each.start.anchor == event.anchor]
        # Dumped Python objects often refer back to their owners.
        if around and "python/" in (around[0].tag or ""):
            return _Node(None)
        cause = say("contains itself") if around else say("has no anchor before it")
        raise _fault(
            event, say("the alias *{anchor} {cause}; mend it", anchor=event.anchor, cause=cause)
        )


def _scalar(event: Any) -> Any:
    text, tag = event.value, event.tag
    if tag and (named := _NAMED.fullmatch(tag)):
        return named[1]
    if not (_TYPED.fullmatch(tag) if tag else event.implicit[0]):
        return text
    if _INTEGER.fullmatch(text):
        return whole_number(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return int(text, 0) if _RADIX.fullmatch(text) else _WORDS.get(text.lower(), text)


def _mapping(closed: _Open) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    own = {}
    for key, value in zip(closed.items[::2], closed.items[1::2], strict=True):
        if key != "<<":
            own[key if isinstance(key, str) else _spelled(key, closed)] = value
            continue
        for base in reversed(value) if isinstance(value, list) else [value]:
            if not isinstance(base, dict):
                raise _fault(closed.start, say("<< can only merge mappings; mend it"))
            merged |= base
    return merged | own


def _spelled(key: Any, closed: _Open) -> str:
    """A list or mapping as a key. Keys within keys double their quoting at each level."""
    name = json.dumps(key, ensure_ascii=False)
    if len(name) > MAX_NAME_LENGTH:
        cause = say("the name {name!r}... is too long; shorten it", name=name[:40])
        raise _fault(closed.start, cause)
    return name


def _fault(event: Any, cause: str) -> FormatError:
    return FormatError(say("line {line}: {cause}", line=event.start_mark.line + 1, cause=cause))
