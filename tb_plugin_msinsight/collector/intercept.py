"""Sees calls to a model or optimizer without leaving anything on it.

The frameworks' own forward hooks are stored in the object, so they would be pickled and copied
with it, and compiled into its graph. A class's `__call__` is neither saved nor parsed.
"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

Around = Callable[[Callable[..., Any], Any, tuple[Any, ...], dict[str, Any]], Any]
"""Takes the real call, the object, and the arguments. It must make the call."""


def intercept(
    cls: Any,
    wanted: Callable[[Any], bool],
    around: Around,
    undo: ExitStack,
    name: str = "__call__",
    wrap: Callable[[Any], Any] = lambda method: method,
) -> None:
    """Until `undo` closes, calls to the `wanted` instances of `cls` go through `around`.

    `name` chooses another method than the call itself, and `wrap` decorates its stand-in.
    """
    own = cls.__dict__.get(name)
    active = True

    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        proceed = getattr(super(cls, self), name) if own is None else own.__get__(self)
        if wanted(self) and active:
            return around(proceed, self, args, kwargs)
        return proceed(*args, **kwargs)

    def restore() -> None:
        nonlocal active
        active = False
        installed.__dict__["retired_over"] = own
        # Runs may close in any order: one that is not on top waits for those above it.
        while "retired_over" in getattr(top := cls.__dict__.get(name), "__dict__", ()):
            if top.retired_over is None:
                delattr(cls, name)
            else:
                setattr(cls, name, top.retired_over)

    if name != "__call__":
        # Tensor subclasses and function modes tell methods apart by their names.
        call.__name__ = name
    installed = wrap(call)
    setattr(cls, name, installed)
    undo.callback(restore)
