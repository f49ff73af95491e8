"""Pairs the operators of two graphs by structure, in a fixed number of linear passes.

An operator is known by a label, and by a digest of the labels of all that is upstream or
downstream of it. Above one changed layer the first digest agrees, and below it the second.
What is left is tried again with labels that say less, and pairs spread to their neighbours.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator

from tb_plugin_msinsight.backend.analysis.graph.compare_sides import Part

_Key = Callable[[Part], Hashable]
_Links = Callable[[Part], list[tuple[Part, int]]]
_ROUNDS_IN_CYCLES = 4


def _settings(part: Part) -> Hashable:
    return frozenset(part.settings.items()), part.weights


def _path(part: Part) -> Hashable:
    """Without the outermost module, since the model's class may have been renamed."""
    return part.node.module[1:] or part.node.module


_LABELS: tuple[_Key, ...] = (
    lambda part: (part.name, _settings(part), part.node.outputs),
    lambda part: (part.name, _settings(part)),
    lambda part: (_settings(part), part.node.outputs),
    lambda part: (part.name, part.node.outputs),
    lambda part: part.name,
    lambda _: None,
)
"""What must agree besides phase and type, strictest first."""


def match(first: list[Part], second: list[Part]) -> None:
    """Sets `twin` and `pair` on the parts that have a match."""
    matcher = _Matcher(first, second)
    if len(first) == len(second):
        matcher.by_wiring()
    for _ in range(2):
        for label in _LABELS:
            matcher.by_surroundings(label)
        for label in _LABELS[:-1]:
            matcher.by_label(label)
        if not matcher.replacements():
            break


class _Matcher:
    def __init__(self, first: list[Part], second: list[Part]) -> None:
        self._left, self._right = first, second
        self._pairs = 0

    def by_wiring(self) -> None:
        """Where all types upstream and downstream agree, no setting can mislead."""
        if not (labels := self._labels(lambda _: None)):
            return
        above, below = _digests(labels, _sources), _digests(labels, _users_in_phase)
        self._unique(lambda part: (above[part], below[part]))

    def by_surroundings(self, label: _Key) -> None:
        if not (labels := self._labels(label)):
            return
        above, below = _digests(labels, _sources), _digests(labels, _users_in_phase)
        both = {part: hash((above[part], below[part])) for part in labels}
        self._spread(self._unique(both.get), both.get)
        self._break_ties(both.get)
        self._unique(above.get)
        self._unique(below.get)
        self._spread(self._frontier(), labels.get)

    def by_label(self, label: _Key) -> None:
        """Finds what has moved, or lies between two changes."""
        if not (labels := self._labels(label)):
            return
        self._spread(self._unique(lambda part: (labels[part], _path(part))), labels.get)
        self._spread(self._unique(labels.get), labels.get)

    def replacements(self) -> bool:
        """Pairs operators of different types that stand in the same place."""
        before = self._pairs
        self._spread(self._frontier(), _place)
        return self._pairs > before

    def _labels(self, label: _Key) -> dict[Part, int]:
        """Of the parts that are still single; none if the graphs have no label in common."""
        self._left, self._right = _single(self._left), _single(self._right)
        left, right = (
            {p: hash((p.node.phase, p.node.role, p.node.op, label(p))) for p in parts}
            for parts in (self._left, self._right)
        )
        return {} if set(left.values()).isdisjoint(right.values()) else left | right

    def _link(self, left: Part, right: Part) -> Part:
        self._pairs += 1
        left.twin, right.twin = right, left
        left.pair = right.pair = self._pairs
        return left

    def _unique(self, key: _Key) -> list[Part]:
        found = _alike(self._left, self._right, key)
        return [self._link(a[0], b[0]) for a, b in found if len(a) == len(b) == 1]

    def _frontier(self) -> list[Part]:
        """The paired parts of the first graph that have a single neighbour."""
        near = (other for part in _single(self._left) for other, _ in part.sources + part.users)
        return [part for part in dict.fromkeys(near) if part.twin]

    def _spread(self, paired: list[Part], key: _Key) -> None:
        while paired:
            left = paired.pop()
            right = left.twin or left
            for (a, _), (b, _) in zip(left.sources, right.sources, strict=False):
                if not a.twin and not b.twin and key(a) == key(b):
                    paired.append(self._link(a, b))
            mine, theirs = _single_users(left, key), _single_users(right, key)
            for place, users in mine.items():
                others = theirs.get(place, [])
                if len(users) == len(others) == 1 and not users[0].twin and not others[0].twin:
                    paired.append(self._link(users[0], others[0]))

    def _break_ties(self, key: _Key) -> None:
        """Among parallel twins any choice will do, if each is followed through before the next."""
        for group in _alike(self._left, self._right, key):
            for hint in (lambda part: (_neighbours(part), _path(part)), _neighbours):
                for left, right in _alike(*group, hint):
                    others = (part for part in right if not part.twin)
                    for part in left:
                        if not part.twin and (other := next(others, None)):
                            self._spread([self._link(part, other)], key)


def _single(parts: Iterable[Part]) -> list[Part]:
    return [part for part in parts if not part.twin]


def _single_users(part: Part, key: _Key) -> dict[Hashable, list[Part]]:
    found: dict[Hashable, list[Part]] = {}
    for user, place in part.users:
        if not user.twin:
            found.setdefault((key(user), place, user.sources[place][1]), []).append(user)
    return found


def _alike(
    left: list[Part], right: list[Part], key: _Key
) -> Iterator[tuple[list[Part], list[Part]]]:
    """The single parts of both graphs, for each key that both have."""
    groups: dict[Hashable, tuple[list[Part], list[Part]]] = {}
    for side, parts in enumerate((left, right)):
        for part in _single(parts):
            groups.setdefault(key(part), ([], []))[side].append(part)
    return (group for group in groups.values() if all(group))


def _neighbours(part: Part) -> Hashable:
    users = frozenset((user.pair, place) for user, place in part.users)
    return tuple(source.pair for source, _ in part.sources), users


def _place(part: Part) -> Hashable:
    before = frozenset(source.node.op for source, _ in part.sources)
    after = frozenset(user.node.op for user, _ in _users_in_phase(part))
    return part.node.phase, part.node.role, before, after


def _sources(part: Part) -> list[tuple[Part, int]]:
    return part.sources


def _users_in_phase(part: Part) -> list[tuple[Part, int]]:
    """Through the gradients, one change would lie downstream of the whole forward pass."""
    return [link for link in part.users if link[0].node.phase is part.node.phase]


def _digests(labels: dict[Part, int], links: _Links) -> dict[Part, int]:
    """Hashes each label with those that `links` leads to, as far as the parts already paired."""
    leads = {part: links(part) for part in labels}
    digests = dict(labels)

    def digest(part: Part) -> int:
        # Sources have an order and users have none, but each user's link tells its place.
        near = [(other.pair or digests[other], number) for other, number in leads[part]]
        return hash((labels[part], *(near if links is _sources else sorted(near))))

    waiting = dict.fromkeys(labels, 0)
    dependants: dict[Part, list[Part]] = {}
    for part, near in leads.items():
        for other, _ in near:
            if not other.twin:
                waiting[part] += 1
                dependants.setdefault(other, []).append(part)
    ready = [part for part, count in waiting.items() if not count]
    while ready:
        part = ready.pop()
        digests[part] = digest(part)
        for other in dependants.get(part, ()):
            waiting[other] -= 1
            if not waiting[other]:
                ready.append(other)
    cyclic = [part for part, count in waiting.items() if count]
    for _ in range(_ROUNDS_IN_CYCLES):
        digests.update({part: digest(part) for part in cyclic})
    return digests
