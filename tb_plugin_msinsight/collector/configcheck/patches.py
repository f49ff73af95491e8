"""Watches seeds, random calls and argument parsing until the training's first step."""

import argparse
import functools
import os
import pkgutil
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from tb_plugin_msinsight.collector.configcheck.facts import plain
from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.notices import Notices

SEEDS = {"random": "seed", "numpy.random": "seed default_rng"}
DRAWS = {
    "random": "random randint randrange uniform choice choices sample shuffle gauss normalvariate",
    "numpy.random": "rand randn randint random uniform normal choice shuffle permutation",
}
_MAX_DRAWS = 20_000
"""Watching ends here, so that a script that never calls its model is not slowed for good."""
_MAX_SITES = 50
_MAX_SEEDS = 20
_OURS = os.path.dirname(os.path.dirname(__file__))
_SEED_ARGUMENTS = ("seed", "a")


class Spy:
    """Stands in for a function. Like a built-in one, it does not bind as a method."""

    def __init__(self, home: str, name: str, real: Any, heard: Callable[..., Any]) -> None:
        functools.update_wrapper(self, real, updated=())
        self.real, self._place, self._heard = real, f"{home}:{name}", heard

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._heard(self.real, args, kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._place,)


class Patches:
    def __init__(self, framework: Any, notices: Notices) -> None:
        """`framework` is the module `pytorch` or `mindspore` beside this one."""
        self.seeds: dict[str, list[Any]] = {}
        self.calls: dict[str, dict[tuple[str, ...], int]] = {}
        self.namespaces: list[argparse.Namespace] = []
        self.on_seed: Callable[[], None] = lambda: None
        self.active = True
        self._framework, self._notices = framework, notices
        self._undo, self._undo_draws = ExitStack(), ExitStack()
        self._draws = 0
        self._thread = threading.local()

    def apply(self) -> None:
        framework = self._framework
        self._undo.callback(self._undo_draws.close)
        for name in ("parse_known_args", "parse_known_intermixed_args"):
            intercept(argparse.ArgumentParser, lambda _: True, self._parsed, self._undo, name)
        framework.prepare(self._undo_draws.close, self._undo)
        for is_seed, homes in ((True, SEEDS | framework.SEEDS), (False, DRAWS | framework.DRAWS)):
            for home, names in homes.items():
                for name in names.split():
                    with suppress(ImportError, AttributeError):
                        self._replace(home, name, is_seed=is_seed)

    def remove(self) -> None:
        self.active = False
        self._undo.close()

    def _replace(self, home: str, name: str, *, is_seed: bool) -> None:
        owner = pkgutil.resolve_name(home)
        label = f"{home.replace('numpy', 'np')}.{name}"
        spy = Spy(home, name, getattr(owner, name), functools.partial(self._call, label, is_seed))
        self._framework.introduce(spy)

        def restore() -> None:
            # Where someone has wrapped it in turn, it stays, and passes calls through.
            if getattr(owner, name) is spy:
                setattr(owner, name, spy.real)

        setattr(owner, name, spy)
        (self._undo if is_seed else self._undo_draws).callback(restore)

    def _parsed(self, proceed: Any, _: Any, args: Any, kwargs: Any) -> Any:
        result = proceed(*args, **kwargs)
        self.namespaces.append(result[0])
        return result

    def _call(self, label: str, is_seed: bool, real: Any, args: Any, kwargs: Any) -> Any:
        if self._framework.compiling() or not self.active or getattr(self._thread, "busy", False):
            return real(*args, **kwargs)
        self._thread.busy = True
        try:
            result = real(*args, **kwargs)
            with self._notices.guard("random calls"):
                self._count(label)
                if is_seed:
                    self._note_seed(label, args, kwargs)
            return result
        finally:
            self._thread.busy = False

    def _count(self, label: str) -> None:
        if self._draws >= _MAX_DRAWS:
            self._undo_draws.close()
            return
        self._draws += 1
        sites = self.calls.setdefault(label, {})
        stack = _stack() if len(sites) < _MAX_SITES else ()
        sites[stack] = sites.get(stack, 0) + 1

    def _note_seed(self, label: str, args: Any, kwargs: Any) -> None:
        given = next(iter([*args, *(kwargs[k] for k in _SEED_ARGUMENTS if k in kwargs)]), None)
        seeds = self.seeds.setdefault(label, [])
        if len(seeds) < _MAX_SEEDS:
            seeds.append(plain(given))
            self.on_seed()


def _stack() -> tuple[str, ...]:
    frames = traceback.extract_stack(sys._getframe(1))
    return tuple(
        f"File {frame.filename}, line {frame.lineno}, in {frame.name}, {frame.line}"
        for frame in frames
        if not frame.filename.startswith((_OURS, "<frozen"))
    )
