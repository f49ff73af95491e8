"""Finds nodes and scopes by name, type, shape or regular expression.

Every word of a query must match, whatever its case. A query between slashes is a regular
expression, and so is one that looks like it and matches nothing as it stands.
"""

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.graph.details import mention
from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing, Item
from tb_plugin_msinsight.backend.analysis.graph.nesting import Group
from tb_plugin_msinsight.backend.analysis.graph.patterns import Pattern
from tb_plugin_msinsight.backend.analysis.graph.trace import per_drawing
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.graph import Module, Phase, Role, TensorType
from tb_plugin_msinsight.model.phrases import say

MAX_HITS = 200
MAX_QUERY = 2000
_MAX_WORDS = 8

_EXACT, _EXACT_TYPE, _START, _PART, _IN_PATH, _MISS = range(6)
_SIZE = r"(?:\d+|\?|-1|none)"
_SHAPE = re.compile(rf"[\[(]?({_SIZE}(?:[x×,*]{_SIZE})*)[x×,]?[\])]?")
_SPACE_IN_SHAPE = re.compile(r"(?<=[\d?e]) ?([x×,*]) ?(?=[\d?-]|none)|(?<=[\[(]) | (?=[\])])")
_SPECIAL = frozenset("\\^$.|?*+([{")

K = TypeVar("K", bound=Hashable)
Ranks = NDArray[np.int8]


@dataclass(frozen=True)
class Found:
    total: int
    hits: list[dict[str, Any]]
    """The best, first."""
    regex: bool = False
    """Whether the query was read as a regular expression."""


class _Column:
    """A text for each item. Many items share one, so each distinct text is tested once."""

    def __init__(self, keys: Iterable[K], spell: Callable[[K], str]) -> None:
        codes: dict[K, int] = {}
        self._codes = np.array([codes.setdefault(key, len(codes)) for key in keys], np.intp)
        self._texts = [spell(key).lower() for key in codes]

    def holding(self, word: str, exact: int, start: int, part: int) -> Ranks:
        return self._spread(
            [
                _MISS
                if word not in t
                else exact
                if t == word
                else start
                if t.startswith(word)
                else part
                for t in self._texts
            ]
        )

    def passing(self, test: Callable[[str], object], rank: int) -> Ranks:
        return self._spread([rank if text and test(text) else _MISS for text in self._texts])

    def matching(self, pattern: Pattern, rank: int) -> Ranks:
        return np.where(pattern.matches(self._texts), rank, _MISS).astype(np.int8)[self._codes]

    def _spread(self, ranks: list[int]) -> Ranks:
        return np.array(ranks, np.int8)[self._codes]


class _Index:
    def __init__(self, drawing: Drawing) -> None:
        nodes = drawing.graph.nodes
        paths: dict[Group | None, tuple[Module, ...]] = {None: (), drawing.root: ()}
        for group in drawing.groups[1:]:
            own = (Module(group.label),) if group.kind == "scope" else ()
            paths[group] = paths[group.parent] + own
        scopes = [group for group in drawing.groups[1:] if group.kind == "scope"]
        self.items: list[Item] = [*scopes, *range(len(nodes))]
        titles = [drawing.title(item) for item in self.items]
        names = ["/".join(level.name for level in paths[scope]) for scope in scopes]
        outputs = [*(() for _ in scopes), *(node.outputs for node in nodes)]
        self.labels = _Column((title.name for title in titles), str)
        self.names = _Column([*names, *(node.name for node in nodes)], str)
        self.modules = _Column(
            [*map(paths.__getitem__, scopes), *(n.module for n in nodes)], _dotted
        )
        self.classes = _Column((title.kind for title in titles), str)
        self.ops = _Column([*("" for _ in scopes), *(node.op for node in nodes)], str)
        self.shapes = _Column(outputs, _shapes)
        self.dtypes = _Column((tensors[0].dtype if tensors else "" for tensors in outputs), str)
        self.order = _preference(drawing, scopes)

    def rank_word(self, word: str) -> Ranks:
        ranks = [
            self.labels.holding(word, _EXACT, _START, _PART),
            self.names.holding(word, _EXACT, _IN_PATH, _IN_PATH),
            self.modules.holding(word.replace("/", "."), _EXACT_TYPE, _IN_PATH, _IN_PATH),
            self.classes.holding(word, _EXACT_TYPE, _START, _PART),
            self.ops.holding(word, _EXACT_TYPE, _START, _PART),
            self.dtypes.passing(word.__eq__, _EXACT_TYPE),
        ]
        if shape := _SHAPE.fullmatch(word):
            sizes = re.sub(r"-1|none", "?", re.sub(r"[x,*]", "×", shape[1]))
            ranks.append(self.shapes.passing(lambda text: f"[×{sizes}×]" in text, _EXACT))
            if "×" in sizes:
                ranks.append(self.shapes.passing(lambda text: f"×{sizes}×" in text, _PART))
        return _best(ranks)

    def rank_pattern(self, pattern: str) -> Ranks:
        compiled = Pattern(pattern)
        ranks = [column.matching(compiled, _PART) for column in (self.classes, self.ops)]
        ranks += [column.matching(compiled, _IN_PATH) for column in (self.names, self.modules)]
        # A label is part of a name or of a module path, so only an anchor can find more in it.
        if "^" in pattern or "\\A" in pattern:
            ranks.append(self.labels.matching(compiled, _START))
        return _best(ranks)


_index = per_drawing(_Index)


def search(drawing: Drawing, query: str) -> Found:
    query = query.strip()
    if len(query) > MAX_QUERY:
        raise InsightError(
            say("The search is too long; keep it to {limit:,} characters.", limit=MAX_QUERY)
        )
    index = _index(drawing)
    if not query:
        return Found(0, [])
    is_pattern = len(query) > 2 and query[0] == query[-1] == "/"
    if is_pattern:
        ranks = index.rank_pattern(query[1:-1])
    else:
        words = _words(query)
        ranks = np.maximum.reduce([index.rank_word(word) for word in words])
        is_shape = any(map(_SHAPE.fullmatch, words))
        if not (is_shape or _SPECIAL.isdisjoint(query) or (ranks < _MISS).any()):
            ranks, is_pattern = index.rank_pattern(query), True
    found = index.order[ranks[index.order] < _MISS]
    best = found[ranks[found].argsort(kind="stable")[:MAX_HITS]]
    return Found(len(found), [_hit(drawing, index.items[i]) for i in best.tolist()], is_pattern)


def _words(query: str) -> list[str]:
    """A shape is one word, however it is spaced. So is a very long query: a pasted name."""
    words = _SPACE_IN_SHAPE.sub(r"\1", query.lower()).split()
    is_text = not any(map(_SHAPE.fullmatch, words))
    words = query.lower().split() if is_text else words
    return words if len(words) <= _MAX_WORDS else [query.lower()]


def _best(ranks: list[Ranks]) -> Ranks:
    best: Ranks = np.minimum.reduce(ranks)
    return best


def _dotted(path: tuple[Module, ...]) -> str:
    return ".".join(level.name for level in path).replace("/", ".")


def _shapes(tensors: tuple[TensorType, ...]) -> str:
    return "".join(f"[×{tensor.shape_text}×]" for tensor in tensors)


def _preference(drawing: Drawing, scopes: list[Group]) -> NDArray[np.intp]:
    """The items in the order that settles ties: the forward pass as drawn, a scope before its
    nodes; then other phases; then constants; then what is hidden."""
    nodes = drawing.graph.nodes
    starts = np.array([scope.start for scope in scopes], np.intp)
    tiers = np.array(
        [2 if n.role is Role.CONSTANT else n.phase is not Phase.FORWARD for n in nodes], np.intp
    )
    tiers[drawing.places < 0] = 3
    is_attached = np.zeros(len(scopes) + len(nodes), np.bool_)
    is_attached[len(scopes) :][list(drawing.wiring.owners)] = True
    places = np.concatenate([starts, drawing.places])
    return np.lexsort((is_attached, places, np.concatenate([tiers[drawing.leaves[starts]], tiers])))


def _hit(drawing: Drawing, item: Item) -> dict[str, Any]:
    shape = "" if isinstance(item, Group) else drawing.graph.nodes[item].output().shape_text
    return {**mention(drawing, item), "shape": shape}
