"""Names modules as they are called, without being told which is the model."""

import weakref
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, NamedTuple

Parts = Callable[[Any], Iterable[tuple[str, Any]]]
"""A module's descendants with their dotted paths."""


class _Place(NamedTuple):
    module: "weakref.ref[Any]"
    root: "weakref.ref[Any]"
    path: str


class ModulePaths:
    """A module that lies in no known one goes by its class, and its parts by their paths in it.

    Where two models would share names, the later one's carry its class, numbered if need be.
    """

    def __init__(self) -> None:
        # By identity, since a module may define equality. No module is kept alive.
        self._places: dict[int, _Place] = {}
        self._owners: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()

    def of(self, module: Any, parts: Parts) -> str:
        if self._root_of(module) is None:
            self._adopt(module, {path: part for path, part in parts(module) if path})
        return self._places[id(module)].path

    def _root_of(self, module: Any) -> Any:
        place = self._places.get(id(module))
        return place.root() if place and place.module() is module else None

    def _adopt(self, root: Any, parts: dict[str, Any]) -> None:
        # A slice such as `layers[:3]` is a new container, but its parts belong to their model.
        free = {id(None), *map(id, parts.values())}
        parts = {path: part for path, part in parts.items() if id(self._root_of(part)) in free}
        name = kind = type(root).__name__
        numbers = count(2)
        while parts and name in self._owners:
            name = f"{kind}_{next(numbers)}"
        clash = any(self._owners.get(path, part) is not part for path, part in parts.items())
        named = {(f"{name}.{path}" if clash else path): part for path, part in parts.items()}
        for path, module in (named | {name: root}).items():
            self._places[id(module)] = _Place(weakref.ref(module), weakref.ref(root), path)
            if parts:
                self._owners[path] = module
