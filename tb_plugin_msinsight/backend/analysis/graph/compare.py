"""The differences between two graphs, with their causes set apart from what merely follows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import zip_longest
from typing import Literal, NamedTuple

from tb_plugin_msinsight.backend.analysis.graph.compare_matching import match
from tb_plugin_msinsight.backend.analysis.graph.compare_sides import Part, parts_of
from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.analysis.graph.layers import Names
from tb_plugin_msinsight.model.building import gc_paused
from tb_plugin_msinsight.model.graph import Phase, Role, TensorType

_RELATED_FROM = 0.3
"""The share of the larger forward pass that must be found again, in the same wiring."""
_FEW_CAUSES = 6
"""So short a list is shown however little is shared."""
_NUMBER = re.compile(r"(?<![\d.])\d{1,18}(?![\d.])")
_NEVER_DERIVED = re.compile("kernel|ksize|stride|pad|dilation|axis|dim$|perm")

Status = Literal["added", "removed", "changed"]


@dataclass(frozen=True, slots=True)
class Change:
    kind: Literal["type", "attribute", "weights", "inputs", "shape", "dtype"]
    a: str
    b: str
    key: str = ""
    """Which attribute."""


@dataclass(frozen=True, slots=True)
class Difference:
    """What happened to one operator on the way from graph `a` to graph `b`."""

    status: Status
    name: str
    type: str
    phase: str
    shape: str
    follows: bool
    """Whether it is only a consequence of another difference."""
    a: int | None
    """Its position in that graph, if it is there. Likewise `b`."""
    b: int | None
    near: int | None
    """For a removed operator, the one in `b` after which it stood."""
    changes: tuple[Change, ...] = ()


class Comparison(NamedTuple):
    differences: list[Difference]
    """Causes first, in the order of flow."""
    shared: float
    """The share of the larger forward pass that the other graph has too."""
    related: bool
    """False for different models altogether, whose differences tell nothing."""


@gc_paused()
def compare(a: Drawing, b: Drawing) -> Comparison:
    """Both drawings are simplified ones: bookkeeping is no difference."""
    old, new = parts_of(a), parts_of(b)
    match(old, new)
    names = {**_names(a, old), **_names(b, new)}
    placed = [*_added_or_changed(new, names), *_removed(old, new, names)]
    found = _blame([each for _, each in sorted(placed, key=lambda pair: pair[0])], old, new)
    shared = _shared(old, new)
    causes = sum(not each.follows for each in found)
    related = shared >= _RELATED_FROM or causes <= _FEW_CAUSES
    return Comparison(sorted(found, key=lambda each: each.follows), shared, related)


def _names(drawing: Drawing, parts: list[Part]) -> dict[Part, str]:
    names = Names(drawing)
    return {part: names.of(part.index) for part in parts}


def _describe(status: Status, part: Part, name: str) -> Difference:
    node = part.node
    a, b = (part.index, None) if status == "removed" else (None, part.index)
    shape = node.output().shape_text
    return Difference(status, name, node.op, node.phase.value, shape, False, a, b, None)


def _added_or_changed(new: list[Part], names: dict[Part, str]) -> Iterator[tuple[int, Difference]]:
    unseen: dict[Part, set[Fraction]] = {}
    for place, part in enumerate(new):
        incoming = {ratio for source, _ in part.sources for ratio in unseen.get(source, ())}
        follows = True
        if part.twin is None:
            yield place, _describe("added", part, names[part])
        elif changes := tuple(_changes(part.twin, part, names)):
            found = _describe("changed", part, names[part])
            follows = _follows(part.twin, part, changes, incoming)
            yield place, replace(found, a=part.twin.index, changes=changes, follows=follows)
        if part.node.output().shape is None:
            unseen[part] = _unseen_growth(part, incoming, follows)


def _unseen_growth(part: Part, incoming: set[Fraction], follows: bool) -> set[Fraction]:
    """How an output whose shape is not stored has grown: as the last layer with a matrix did."""
    if all(len(weight.shape or ()) < 2 for weight in part.weights):
        return incoming
    if follows or part.twin is None:
        return set()
    pairs = zip(part.twin.weights, part.weights, strict=False)
    return {ratio for pair in pairs for ratio in _ratios(*pair)} - {Fraction(1)}


def _removed(
    old: list[Part], new: list[Part], names: dict[Part, str]
) -> Iterator[tuple[int, Difference]]:
    places = {part: place for place, part in enumerate(new)}
    anchors: dict[Part, Part] = {}
    for part in old:
        if part.twin:
            anchors[part] = part.twin
            continue
        around = (anchors.get(other) or other.twin for other, _ in part.sources + part.users)
        found = _describe("removed", part, names[part])
        if anchor := next(filter(None, around), None):
            anchors[part] = anchor
            yield places[anchor], replace(found, near=anchor.index)
        else:
            yield 0, found


def _changes(a: Part, b: Part, names: dict[Part, str]) -> Iterator[Change]:
    if a.node.op != b.node.op:
        yield Change("type", a.node.op, b.node.op)
    elif a.settings != b.settings:
        for key in {**a.settings, **b.settings}:
            if a.settings.get(key) != b.settings.get(key):
                yield Change("attribute", a.settings.get(key, ""), b.settings.get(key, ""), key)
    if a.weights != b.weights:
        typed = [w.dtype for w in a.weights] != [w.dtype for w in b.weights]
        yield Change("weights", *(_weights_text(part.weights, typed) for part in (a, b)))
    if _rewired(a, b):
        yield Change("inputs", _sources_text(a, names), _sources_text(b, names))
    if a.node.outputs != b.node.outputs:
        shapes = [", ".join(each.shape_text for each in part.node.outputs) for part in (a, b)]
        dtypes = [", ".join(each.dtype for each in part.node.outputs) for part in (a, b)]
        if shapes[0] != shapes[1]:
            yield Change("shape", shapes[0], shapes[1])
        if dtypes[0] != dtypes[1]:
            yield Change("dtype", dtypes[0], dtypes[1])


def _weights_text(weights: tuple[TensorType, ...], typed: bool) -> str:
    return ", ".join(f"{w.dtype} {w.shape_text}" if typed else w.shape_text for w in weights)


def _sources_text(part: Part, names: dict[Part, str]) -> str:
    return ", ".join(names[source] + (f":{n}" if n else "") for source, n in part.sources)


def _rewired(a: Part, b: Part) -> bool:
    """An input from an added or a removed operator is already told by that operator."""
    if not all(source.twin for source, _ in a.sources + b.sources):
        return False
    return [(s.pair, n) for s, n in a.sources] != [(s.pair, n) for s, n in b.sources]


def _follows(a: Part, b: Part, changes: tuple[Change, ...], unseen: set[Fraction]) -> bool:
    """Whether other shapes or dtypes coming in account for all of an operator's changes."""
    if b.is_weight and b.users:
        return a.weights != b.weights  # Its user answers for the weight.
    disturbed = any(
        source.twin is None or source.data != source.twin.data for source, _ in b.sources
    )
    if disturbed and all(change.kind == "shape" for change in changes):
        return True  # Also where the file lacks the shapes that come in.
    if a.data == b.data and not unseen:
        return False
    ratios = unseen.union(*map(_ratios, a.data, b.data))
    retyped = [each.dtype for each in a.data] != [each.dtype for each in b.data]
    regrouped = any("group" in change.key for change in changes)

    def accounted(change: Change) -> bool:
        if change.kind == "weights":
            return len(a.weights) == len(b.weights) and all(
                _weight_adapts(old, new, ratios) and (retyped or old.dtype == new.dtype)
                for old, new in zip(a.weights, b.weights, strict=True)
            )
        if change.kind != "attribute":
            return change.kind in ("shape", "dtype")
        if change.key in ("T", "dtype", "SrcT"):
            return retyped
        chosen = _NEVER_DERIVED.search(change.key) or (change.key[:4] == "out_" and not regrouped)
        return not chosen and _scaled(change.a, change.b, ratios)

    return all(map(accounted, changes))


def _sizes(a: TensorType, b: TensorType) -> list[tuple[int | None, int | None]]:
    """The sizes that differ, axis by axis."""
    return [(x, y) for x, y in zip_longest(a.shape or (), b.shape or ()) if x != y]


def _ratios(a: TensorType, b: TensorType) -> set[Fraction]:
    return {Fraction(y, x) for x, y in [*_sizes(a, b), (a.size, b.size)] if x and y}


def _weight_adapts(a: TensorType, b: TensorType, ratios: set[Fraction]) -> bool:
    """A weight has one axis for what comes in; another that changes is the author's doing."""
    sizes = _sizes(a, b)
    return len(sizes) <= 1 and all(x and y and Fraction(y, x) in ratios for x, y in sizes)


def _scaled(a: str, b: str, ratios: set[Fraction]) -> bool:
    """Whether two texts differ only in whole numbers, which grew as the input did."""
    if _NUMBER.sub("#", a) != _NUMBER.sub("#", b):
        return False
    pairs = zip(map(int, _NUMBER.findall(a)), map(int, _NUMBER.findall(b)), strict=False)
    return all(x == y or (x and Fraction(y, x) in ratios) for x, y in pairs)


def _blame(found: list[Difference], old: list[Part], new: list[Part]) -> list[Difference]:
    """Gradients and updates follow from a changed forward pass, unless the optimizer is another."""
    if not any(each.phase == Phase.FORWARD and not each.follows for each in found):
        explained = any(not each.follows for each in found)
        return found if explained else [replace(each, follows=False) for each in found]
    before, after = (
        {part.node.op for part in parts if part.node.phase is Phase.OPTIMIZER}
        for parts in (old, new)
    )
    novel = before ^ after

    def is_judged(each: Difference) -> bool:
        return each.phase == Phase.FORWARD or (each.phase == Phase.OPTIMIZER and each.type in novel)

    return [each if is_judged(each) else replace(each, follows=True) for each in found]


def _shared(old: list[Part], new: list[Part]) -> float:
    """Counts the operators that kept their type, and either their settings or their sources."""

    def kept(part: Part) -> bool:
        twin = part.twin
        if twin is None or twin.node.op != part.node.op:
            return False
        same = part.node.outputs == twin.node.outputs and part.settings == twin.settings
        return same or [s.pair for s, _ in part.sources] == [s.pair for s, _ in twin.sources]

    forward = (
        [p for p in parts if p.node.phase is Phase.FORWARD and p.node.role is Role.OPERATOR]
        for parts in (old, new)
    )
    larger = max(forward, key=len)
    return sum(map(kept, larger)) / len(larger) if larger else 1.0
