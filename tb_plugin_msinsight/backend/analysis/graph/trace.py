"""Follows a drawing's edges, to an item's neighbours or as far as they lead."""

from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import Literal, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing, Item
from tb_plugin_msinsight.backend.analysis.graph.nesting import Group

T = TypeVar("T")
Direction = Literal["upstream", "downstream"]
SOURCE, OUTPUT, CONTROL, TARGET = range(4)


def per_drawing(derive: Callable[[Drawing], T]) -> Callable[[Drawing], T]:
    """Derives once, and keeps the result as long as the drawing, which it must not refer to."""
    known: WeakKeyDictionary[Drawing, T] = WeakKeyDictionary()
    lock = Lock()

    @wraps(derive)
    def cached(drawing: Drawing) -> T:
        with lock:
            if drawing not in known:
                known[drawing] = derive(drawing)
            return known[drawing]

    return cached


@per_drawing
def links(drawing: Drawing) -> NDArray[np.intp]:
    """`Drawing.edges`, and those from hidden parameters and constants, in the order of flow."""
    inputs = drawing.wiring.inputs
    flat = [n for target in drawing.wiring.order for i in inputs[target] for n in (*i, target)]
    return np.array(flat, np.intp).reshape(-1, 4)


def members(drawing: Drawing, item: Item) -> NDArray[np.bool_]:
    """For each node, whether it is the item or is drawn inside it."""
    inside = np.zeros(len(drawing.graph.nodes), np.bool_)
    inside[drawing.leaves[item.start : item.stop] if isinstance(item, Group) else item] = True
    return inside


def trace(drawing: Drawing, item: Item, direction: Direction) -> NDArray[np.bool_]:
    """For each node, whether it is drawn outside the item and a path leads to or from it."""
    near, far = (TARGET, SOURCE) if direction == "upstream" else (SOURCE, TARGET)
    edges, inside = links(drawing), members(drawing, item)
    order = edges[:, near].argsort()
    starts = edges[order, near].searchsorted(np.arange(len(inside) + 1)).tolist()
    ends = edges[order, far].tolist()
    seen, stack = inside.tolist(), np.flatnonzero(inside).tolist()
    while stack:
        index = stack.pop()
        for other in ends[starts[index] : starts[index + 1]]:
            if not seen[other]:
                seen[other] = True
                stack.append(other)
    # A shared parameter would otherwise mark the operator that it happens to be drawn on.
    return np.array(seen, np.bool_) & ~inside & members(drawing, drawing.root)
