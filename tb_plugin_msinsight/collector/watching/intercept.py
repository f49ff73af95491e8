"""Sees calls to a model or optimizer without leaving anything on it.

The frameworks' own forward hooks are stored in the object, so they would be pickled and copied
with it, and compiled into its graph. A class's `__call__` is neither saved nor parsed.
"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

Around = Callable[[Callable[..., Any], Any, tuple[Any, ...], dict[str, Any]], Any]
"""Takes the real call, the object, and the arguments. It must make the call."""


def intercept(cls: Any, wanted: Callable[[Any], bool], around: Around, undo: ExitStack) -> None:
    """Until `undo` closes, calls to the `wanted` instances of `cls` go through `around`."""
    own = cls.__dict__.get("__call__")
    active = True

    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        proceed = super(cls, self).__call__ if own is None else own.__get__(self)
        if wanted(self) and active:
            return around(proceed, self, args, kwargs)
        return proceed(*args, **kwargs)

    def restore() -> None:
        nonlocal active
        active = False
        call.__dict__["retired_over"] = own
        # Runs may close in any order: one that is not on top waits for those above it.
        while "retired_over" in getattr(top := cls.__dict__.get("__call__"), "__dict__", ()):
            if top.retired_over is None:
                del cls.__call__
            else:
                cls.__call__ = top.retired_over

    cls.__call__ = call
    undo.callback(restore)
