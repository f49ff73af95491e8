"""Lines up two sequences that are mostly alike, in about linear time."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

_LOOKAHEAD = 256


def line_up(*keys: tuple[Sequence[Hashable], Sequence[Hashable]]) -> Iterator[tuple[int, int]]:
    """Pairs positions by the first kind of key, then within the gaps left by the next kind."""
    (a, b), *looser = keys
    if not a or not b:
        return
    from_a = from_b = 0
    for at_a, at_b in (*_equal_items(a, b), (len(a), len(b))):
        if looser and at_a > from_a and at_b > from_b:
            gaps = [(left[from_a:at_a], right[from_b:at_b]) for left, right in looser]
            yield from ((from_a + i, from_b + j) for i, j in line_up(*gaps))
        if at_a < len(a):
            yield at_a, at_b
        from_a, from_b = at_a + 1, at_b + 1


def _equal_items(a: Sequence[Hashable], b: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """After a mismatch, goes on from the nearest two items that are equal."""
    places: defaultdict[Hashable, list[int]] = defaultdict(list)
    for j, item in enumerate(b):
        places[item].append(j)
    i = j = 0
    while i < len(a) and j < len(b):
        if a[i] != b[j]:
            nearest: tuple[float, int, int] | None = None
            for skipped, item in enumerate(a[i : i + _LOOKAHEAD]):
                if nearest and skipped > nearest[0]:
                    break
                found = places.get(item, ())
                if (at := bisect_left(found, j)) < len(found):
                    # At one distance, a replaced item is likelier than two added ones.
                    cost = skipped + found[at] - j + (found[at] - j != skipped) / 2
                    if nearest is None or cost < nearest[0]:
                        nearest = cost, i + skipped, found[at]
            if nearest is None:
                i += _LOOKAHEAD
                continue
            _, i, j = nearest
        yield i, j
        i, j = i + 1, j + 1
