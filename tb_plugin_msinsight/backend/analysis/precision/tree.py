"""The compared entries of a step, nested as the calls were, to be shown a level at a time."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.precision.pairs import Pair, Status, StepComparison
from tb_plugin_msinsight.model import NotFoundError
from tb_plugin_msinsight.model.dump import Entry
from tb_plugin_msinsight.model.phrases import say

STATUSES: tuple[Status, ...] = get_args(Status)
SHOWN: dict[str, tuple[Status, ...]] = {
    "all": STATUSES,
    "differing": ("origin", "inherited"),
    "origins": ("origin",),
    "unmatched": ("only_a", "only_b"),
}
LEVEL_SIZE = 200
"""A level with more entries is split into ranges."""

_PASSES = ("forward", "backward")
_RANGE = re.compile(r"(\w*):(\d{1,9})-(\d{1,9})")


@dataclass(frozen=True, kw_only=True)
class Row:
    id: str
    """An entry's is its index; a range's is `owner:start-end`, counted among the owner's own."""
    kind: Literal["entry", "pass", "range"]
    opens: bool
    below: dict[Status, int]
    """How many entries inside it have each status, other than 0."""
    index: int | None = None
    span: tuple[int, int] | None = None


def entry_of(pair: Pair) -> Entry:
    """That of b, or of a if b lacks it."""
    entry = pair.b or pair.a
    assert entry is not None
    return entry


class CallTree:
    """The root, whose id is empty, holds the two passes; or, given `matches`, those entries."""

    def __init__(self, comparison: StepComparison) -> None:
        self.comparison = comparison
        pairs = comparison.pairs
        self.entries = [entry_of(pair) for pair in pairs]
        codes = {status: code for code, status in enumerate(STATUSES)}
        self.statuses = np.array([codes[pair.status] for pair in pairs], np.int64)
        self.errors = np.array([pair.error for pair in pairs], np.float64)
        """NaN for an entry on one side only."""
        self.backward = np.array([entry.phase != "forward" for entry in self.entries], np.bool_)
        self._in_a = {pair.a.key: index for index, pair in enumerate(pairs) if pair.a}
        self._in_b = {pair.b.key: index for index, pair in enumerate(pairs) if pair.b}

    def find(self, key: str) -> int | None:
        return self._in_b.get(key, self._in_a.get(key))

    def matching(self, text: str, statuses: Sequence[Status]) -> list[int]:
        """The entries whose key, on either side, holds each word of `text` in any letter case."""
        wanted = np.isin(self.statuses, [STATUSES.index(status) for status in statuses])
        found: list[int] = np.flatnonzero(wanted).tolist()
        for word in text.casefold().split():
            found = [index for index in found if word in self._keys[index]]
        return found

    def level(self, node: str, matches: list[int] | None = None) -> list[Row]:
        if not node and matches is None:
            return [
                Row(id=name, kind="pass", opens=True, below=self._count(self._children[name]))
                for name in _PASSES
                if name in self._children
            ]
        part = _RANGE.fullmatch(node)
        owner = part[1] if part else node
        members = self._children.get(owner) if matches is None else None if owner else matches
        if members is None:
            raise NotFoundError(say("The tree has no such level as {node!r}.", node=node))
        start, end = (int(part[2]), min(int(part[3]), len(members))) if part else (0, len(members))
        nested = matches is None
        spans = _spans(start, end)
        if not spans:
            return [self._entry_row(index, nested) for index in members[start:end]]
        return [
            Row(
                id=f"{owner}:{low}-{high}",
                kind="range",
                opens=True,
                below=self._count(members[low:high], nested),
                span=(low, high),
            )
            for low, high in spans
        ]

    def path(self, index: int, matches: list[int] | None = None) -> list[str]:
        """The levels to open to see an entry, the outermost first."""
        if matches is not None:
            return _ranges_to("", matches, index) if index in matches else []
        path: list[str] = []
        while index >= 0:
            owner = self._owner(index)
            path[:0] = [owner, *_ranges_to(owner, self._children[owner], index)]
            index = self.parents[index]
        return path

    @cached_property
    def parents(self) -> list[int]:
        """The index of the entry around each, or -1."""
        backward = {
            entry.name: index
            for index, entry in enumerate(self.entries)
            if entry.is_module and entry.phase == "backward"
        }
        parents = []
        for pair, entry in zip(self.comparison.pairs, self.entries, strict=True):
            parent = (self._in_b if pair.b else self._in_a).get(entry.parent or "", -1)
            # Dumps do not say where parameters' gradients belong.
            name = entry.name if entry.phase == "parameters_grad" else ""
            while parent < 0 and name:
                parent, name = backward.get(name, -1), name.rpartition(".")[0]
            parents.append(parent)
        _cut_loops(parents)
        return parents

    def _owner(self, index: int) -> str:
        parent = self.parents[index]
        return str(parent) if parent >= 0 else _PASSES[self.entries[index].phase != "forward"]

    @cached_property
    def _children(self) -> dict[str, list[int]]:
        children = defaultdict(list)
        for index in range(len(self.entries)):
            children[self._owner(index)].append(index)
        return dict(children)

    @cached_property
    def _below(self) -> NDArray[np.int64]:
        below = np.zeros((len(self.entries), len(STATUSES)), np.int64)
        parents = np.array(self.parents, np.int64)
        above, statuses = parents, self.statuses
        while (inside := above >= 0).any():
            above, statuses = above[inside], statuses[inside]
            np.add.at(below, (above, statuses), 1)
            above = parents[above]
        return below

    @cached_property
    def _keys(self) -> list[str]:
        return [
            f"{pair.a.key if pair.a else ''} {entry.key}".casefold()
            for pair, entry in zip(self.comparison.pairs, self.entries, strict=True)
        ]

    def _count(self, members: list[int], nested: bool = True) -> dict[Status, int]:
        counts = np.bincount(self.statuses[members], minlength=len(STATUSES))
        return named_counts(counts + self._below[members].sum(axis=0) if nested else counts)

    def _entry_row(self, index: int, nested: bool) -> Row:
        below = named_counts(self._below[index]) if nested else {}
        return Row(id=str(index), kind="entry", opens=bool(below), below=below, index=index)


def named_counts(counts: NDArray[np.int64]) -> dict[Status, int]:
    return {status: n for status, n in zip(STATUSES, counts.tolist(), strict=True) if n}


def _spans(start: int, end: int) -> list[tuple[int, int]]:
    """None if the members fit into one level."""
    size = 1
    while end - start > size * LEVEL_SIZE:
        size *= LEVEL_SIZE
    return [(low, min(low + size, end)) for low in range(start, end, size)] if size > 1 else []


def _ranges_to(owner: str, members: list[int], index: int) -> list[str]:
    place, span, ranges = members.index(index), (0, len(members)), []
    while spans := _spans(*span):
        span = next(each for each in spans if place < each[1])
        ranges.append(f"{owner}:{span[0]}-{span[1]}")
    return ranges


def _cut_loops(parents: list[int]) -> None:
    """A damaged dump may put an entry inside itself."""
    reached_from = [-1] * len(parents)
    for start in range(len(parents)):
        last = at = start
        while at >= 0 and reached_from[at] < 0:
            reached_from[at] = start
            last, at = at, parents[at]
        if at >= 0 and reached_from[at] == start:
            parents[last] = -1
