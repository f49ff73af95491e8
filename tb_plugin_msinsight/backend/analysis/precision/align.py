"""Which entry of one dump is which of the other."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from tb_plugin_msinsight.backend.analysis.precision.callers import recomputed
from tb_plugin_msinsight.backend.analysis.precision.names import (
    common_paths,
    operation_name,
    takes_weights,
)
from tb_plugin_msinsight.backend.analysis.precision.sequences import line_up
from tb_plugin_msinsight.model.dump import Dump, Entry

Couple = tuple[Entry | None, Entry | None]

_LEAST_SHARED = 0.25
"""Of the smaller dump's entries, for the two to be of one model."""
_RESEMBLING = 0.75
"""Any two transformers share up to about this much of their functions' calls."""


@dataclass(frozen=True)
class Alignment:
    couples: list[Couple]
    """In b's order. A kind of entry that only one side recorded is left out."""
    loose: set[str]
    """The keys in b of function calls whose counterparts may play another part."""
    foreign: bool
    """Different frameworks or recorders, which each have their own conventions."""
    unrelated: bool

    def is_sure(self, entry: Entry) -> bool:
        """Whether an entry of b and its counterpart certainly do the same work."""
        return entry.is_module or not (self.foreign or entry.key in self.loose)


def align(a: Dump, b: Dump, mapping: Mapping[str, str]) -> Alignment:
    foreign = a.framework != b.framework or has_fingerprints(a) != has_fingerprints(b)
    left, right = _comparable(a, b), _comparable(b, a)
    if not mapping and [each.key for each in left] == [each.key for each in right]:
        return Alignment(list(zip(left, right, strict=True)), set(), foreign, False)
    matcher = _Matcher(left, right, mapping, foreign)
    again_a, again_b = recomputed(a), recomputed(b)
    if again_a or again_b:
        matcher.pass_over(again_a, again_b)
    matcher.match_modules()
    modules = bool(matcher.paths_a and matcher.paths_b)
    unrelated = modules and matcher.unrelated(modules=True)
    if not unrelated:
        matcher.match_renamed()
        matcher.match_calls(nested=modules)
        if not modules and left and right:
            unrelated = matcher.unrelated(modules=False) or matcher.only_resemble(a, b)
    return Alignment(matcher.couples(), matcher.loose, foreign, unrelated)


def has_fingerprints(dump: Dump) -> bool:
    return bool(np.isfinite(dump.fingerprints[:, 0]).any())


def module_key_parts(key: str) -> tuple[str, str, str]:
    """The path, phase and call number in a parent's key, for it may have no entry."""
    path, _, phase, call = ["", "", "", *key.partition(".")[2].rsplit(".", 3)][-4:]
    return path, phase, call


def _comparable(dump: Dump, other: Dump) -> list[Entry]:
    kinds = {"L0": True, "L1": False}
    if dump.level == "mix" and other.level in kinds:
        return [entry for entry in dump.entries if entry.is_module == kinds[other.level]]
    return dump.entries


def _result_shape(entry: Entry) -> tuple[int, ...] | None:
    return next((slot.shape for slot in entry.slots if slot.role == "output" and slot.dtype), None)


def _result(dump: Dump, entry: Entry) -> list[float]:
    """The extremes of its first output."""
    rows = (row for row, slot in enumerate(entry.slots, entry.row) if slot.role == "output")
    return next((dump.statistics[row, :2].tolist() for row in rows), [0.0, 0.0])


def _shapes(entry: Entry) -> Hashable:
    return tuple((slot.role, slot.shape) for slot in entry.slots if slot.dtype)


def _sizes(entry: Entry) -> list[int]:
    return sorted(max(slot.shape, default=1) for slot in entry.slots if slot.role == "parameter")


class _Matcher:
    def __init__(
        self, a: list[Entry], b: list[Entry], mapping: Mapping[str, str], foreign: bool
    ) -> None:
        self.a, self.b, self.mapping, self.foreign = a, b, mapping, foreign
        in_a, in_b = ({e.name: None for e in side if e.is_module} for side in (a, b))
        self.paths_a, self.paths_b = common_paths(in_a, in_b, mapping)
        self.found: dict[int, int] = {}
        """Positions in a by those in b."""
        self.taken: set[int] = set()
        self.loose: set[str] = set()
        self.passed_over: tuple[set[str], set[str]] = set(), set()
        self.calls: tuple[dict[str, int], dict[str, int]] = {}, {}
        """By side and key, the numbers of modules' calls where their keys' do not hold."""

    def pass_over(self, in_a: set[str], in_b: set[str]) -> None:
        """Checkpointing's repeated calls, unless both make them, shift the others' numbers."""
        if in_a == in_b:
            return
        self.passed_over = in_a, in_b
        for side, entries in enumerate((self.a, self.b)):
            counts: Counter[tuple[str, str]] = Counter()
            for entry in entries:
                if entry.is_module and entry.key not in self.passed_over[side]:
                    self.calls[side][entry.key] = counts[entry.name, entry.phase]
                    counts[entry.name, entry.phase] += 1

    def _pair(self, i: int | None, j: int) -> None:
        if i is not None and i not in self.taken and j not in self.found:
            self.found[j] = i
            self.taken.add(i)

    def _left_over(self, modules: bool) -> tuple[list[int], list[int]]:
        in_a, in_b = (
            [
                at
                for at, entry in enumerate(entries)
                if entry.is_module == modules and at not in paired and entry.key not in passed_over
            ]
            for entries, paired, passed_over in zip(
                (self.a, self.b), (self.taken, self.found), self.passed_over, strict=True
            )
        )
        return in_a, in_b

    def _operation(self, entry: Entry, in_b: bool) -> str:
        if in_b and self.mapping:
            mapped = self.mapping.get(entry.name) if not entry.is_module else None
            return operation_name(mapped or self.mapping.get(entry.type, entry.type))
        return operation_name(entry.type)

    def match_modules(self) -> None:
        # A wrapper shares its path with the module inside it, which ends first and so wins.
        in_a, in_b = self._left_over(modules=True)
        places: dict[Hashable, int] = {}
        for i in in_a:
            entry = self.a[i]
            call = self.calls[0].get(entry.key, entry.call)
            places.setdefault((self.paths_a[entry.name], entry.phase, call), i)
        for j in in_b:
            entry = self.b[j]
            call = self.calls[1].get(entry.key, entry.call)
            self._pair(places.get((self.paths_b[entry.name], entry.phase, call)), j)

    def match_renamed(self) -> None:
        """Pairs modules of one class and shape that differ in name, after the same neighbour."""
        in_a, in_b = (
            [at for at in left if side[at].phase == "forward"]
            for left, side in zip(self._left_over(modules=True), (self.a, self.b), strict=True)
        )
        if not in_a or not in_b:
            return
        after_a = _latest({i: i for i in self.taken}, len(self.a))
        after_b = _latest(self.found, len(self.b))
        keys_a = [(after_a[i], *self._likeness(self.a[i], False)) for i in in_a]
        keys_b = [(after_b[j], *self._likeness(self.b[j], True)) for j in in_b]
        for i, j in line_up((keys_a, keys_b)):
            self.paths_b[self.b[in_b[j]].name] = self.paths_a[self.a[in_a[i]].name]
        self.match_modules()

    def _likeness(self, entry: Entry, in_b: bool) -> tuple[Hashable, ...]:
        return self._operation(entry, in_b), _result_shape(entry)

    def match_calls(self, nested: bool) -> None:
        """Forward calls in order within their module; backward ones follow their forward call."""
        self._match_within_parents("forward", nested)
        in_a, in_b = self._left_over(modules=False)
        backward = {self.a[i][2:6]: i for i in in_a if self.a[i].phase == "backward"}
        forward = {e[2:6]: j for j, e in enumerate(self.b) if not e.is_module}
        for j in in_b:
            entry = self.b[j]
            call = forward.get((entry.name, entry.type, "forward", entry.call), -1)
            if entry.phase == "backward" and call in self.found:
                other = self.a[self.found[call]]
                self._pair(backward.get((other.name, other.type, "backward", other.call)), j)
                if self.b[call].key in self.loose:
                    self.loose.add(entry.key)
        if not forward.keys() - {self.b[j][2:6] for j in in_b if self.b[j].phase == "backward"}:
            self._match_within_parents("backward", nested)

    def _match_within_parents(self, phase: str, nested: bool) -> None:
        groups: defaultdict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))

        @cache
        def group(side: int, parent: str | None) -> Hashable:
            if not parent or not nested:
                return None
            path, phase, call = module_key_parts(parent)
            paths = self.paths_b if side else self.paths_a
            return paths.get(path, path), phase, str(self.calls[side].get(parent, call))

        for side, left in enumerate(self._left_over(modules=False)):
            entries = self.b if side else self.a
            for at in left:
                if entries[at].phase == phase:
                    groups[group(side, entries[at].parent)][side].append(at)
        for in_a, in_b in groups.values():
            self._match_sequence(in_a, in_b)

    def _match_sequence(self, in_a: list[int], in_b: list[int]) -> None:
        names_a = [self._operation(self.a[i], False) for i in in_a]
        names_b = [self._operation(self.b[j], True) for j in in_b]
        if names_a == names_b:
            for i, j in zip(in_a, in_b, strict=True):
                self._pair(i, j)
            return
        a, b = [self.a[i] for i in in_a], [self.b[j] for j in in_b]
        self.loose.update(entry.key for entry in b)
        shapes_a, shapes_b = list(map(_result_shape, a)), list(map(_result_shape, b))
        keys: list[tuple[list[Hashable], list[Hashable]]] = [
            ([*zip(names_a, shapes_a, strict=True)], [*zip(names_b, shapes_b, strict=True)])
        ]
        if not self.foreign:
            exact_a = [hash((entry.type, entry.slots)) for entry in a]
            exact_b = [hash((entry.type, entry.slots)) for entry in b]
            keys = [([*exact_a], [*exact_b]), *keys, ([*names_a], [*names_b])]
            keys.append(([*map(_shapes, a)], [*map(_shapes, b)]))
        for i, j in line_up(*keys):
            self._pair(in_a[i], in_b[j])
            # Additions and products abound, but calls with weights stand in the same order.
            if takes_weights(b[j].type) and (a[i].type, a[i].slots) == (b[j].type, b[j].slots):
                self.loose.discard(b[j].key)

    def unrelated(self, modules: bool) -> bool:
        """Too few entries match, or only by chance, as `fc1` and `0` do in any two models."""
        counts = [sum(entry.is_module == modules for entry in side) for side in (self.a, self.b)]
        if len(self.found) < _LEAST_SHARED * min(counts):
            return True
        sample = [(self.a[i], self.b[j]) for j, i in list(self.found.items())[:1000]]
        same_kind = [self._operation(a, False) == self._operation(b, True) for a, b in sample]
        if all(same_kind) and len(self.found) >= 0.8 * max(counts):
            return False
        alike = sum(
            _result_shape(a) == _result_shape(b)
            or (kind and modules and bool(_sizes(a)) and _sizes(a) == _sizes(b))
            for kind, (a, b) in zip(same_kind, sample, strict=True)
        )
        return alike < _LEAST_SHARED * len(sample)

    def only_resemble(self, a: Dump, b: Dump) -> bool:
        """Many calls are on one side only, and the first with weights yields other numbers."""
        if self.foreign or len(self.found) >= _RESEMBLING * min(len(self.a), len(self.b)):
            return False
        j = min((j for j in self.found if takes_weights(self.b[j].type)), default=None)
        if j is None:
            return False
        x, y = _result(a, self.a[self.found[j]]), _result(b, self.b[j])
        return not np.allclose(x, y, rtol=0.02, atol=0, equal_nan=True)

    def couples(self) -> list[Couple]:
        before: defaultdict[int, list[Couple]] = defaultdict(list)
        waiting: list[Couple] = []
        for i, entry in enumerate(self.a):
            if i not in self.taken:
                waiting.append((entry, None))
            elif waiting:
                before[i], waiting = waiting, []
        couples: list[Couple] = []
        for j, entry in enumerate(self.b):
            at = self.found.get(j, -1)
            if at in before:
                couples += before[at]
            couples.append((self.a[at] if at >= 0 else None, entry))
        return couples + waiting


def _latest(values: Mapping[int, int], length: int) -> list[int]:
    """For each position, the value at the nearest one up to it that has any."""
    latest = -1
    return [latest := values.get(at, latest) for at in range(length)]
