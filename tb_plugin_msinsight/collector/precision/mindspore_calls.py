"""Follows the calls of cells, functions and primitives from `start` to `stop`."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import mindspore as ms

from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.precision.mindspore_api import PRIMITIVE, ApiPatches
from tb_plugin_msinsight.collector.precision.mindspore_gradients import Before, GradientTaps
from tb_plugin_msinsight.collector.precision.recording import Call, Recording

Function = Callable[..., Any]
Args = tuple[Any, ...]
Keywords = dict[str, Any]


class CallWatcher:
    def __init__(self, models: Sequence[tuple[str, Any]], recording: Recording) -> None:
        self._recording = recording
        self._has_model = bool(models)
        self._cells: dict[int, tuple[Any, str]] = {}
        """By id, with the path. A root's is empty: it has no entry."""
        for prefix, model in models:
            for path, cell in model.cells_and_names():
                self._cells.setdefault(id(cell), (cell, path and prefix + path))
        self._primitives: dict[int, tuple[Any, str]] = {}
        self._taps = GradientTaps(recording, self._in_backward)
        self._patches: ApiPatches | None = None
        self._within_api = False
        self._active = True
        self._owner = (os.getpid(), threading.get_ident())

    def install(self, undo: ExitStack) -> None:
        # Where these live depends on the version.
        runtime = sys.modules[type(ms.nn.cell._pynative_executor).__module__]
        undo.callback(self._close)
        intercept(ms.nn.Cell, self._is_ours, self._call_cell, undo)
        intercept(runtime._JitExecutor, self._is_ours, self._call_compiled, undo)
        if self._recording.gradients:
            intercept(runtime._PyNativeExecutor, self._is_ours, self._run_backward, undo, "grad")
        if self._recording.apis:
            cells = [cell for cell, _ in self._cells.values()]
            for cell in cells:
                self._name_primitives(cell)
            self._patches = ApiPatches(self._call_api, _user_namespaces(cells))
            undo.callback(self._patches.take_out)
            self._patches.put_in()

    def _close(self) -> None:
        self._quietly(self._taps.finish)
        self._active = False
        self._taps.remove()

    def _is_ours(self, _: object = None) -> bool:
        """Data loaders' threads and processes run operators too, in an order of their own."""
        return not self._recording.busy and self._owner == (os.getpid(), threading.get_ident())

    def _quietly(self, action: Callable[[], Any]) -> Any:
        if not self._active:
            return None
        was_busy, self._recording.busy = self._recording.busy, True
        try:
            return action()
        except Exception:
            with self._recording.notices.guard("some of the calls"):
                raise
            return None
        finally:
            self._recording.busy = was_busy

    def _wait(self) -> None:
        """An operator's error reaches whoever first waits for it. It is the training's own, so it
        must not come up in the recorder, which would make a warning of it."""
        ms.nn.cell._pynative_executor.sync()

    def _in_backward(self, action: Callable[[], None]) -> None:
        if self._active and self._is_ours():
            self._wait()
        self._quietly(action)

    def _call_cell(self, proceed: Function, cell: Any, args: Args, kwargs: Keywords) -> Any:
        if not self._has_model and id(cell) not in self._cells:
            self._cells[id(cell)] = (cell, "")
            self._name_primitives(cell)
        _, path = self._cells.get(id(cell), (None, ""))
        if not path or not self._recording.modules:
            return proceed(*args, **kwargs)
        enter = partial(self._recording.enter_module, path, type(cell).__name__)
        return self._record(enter, proceed, args, kwargs, cell)

    def _call_api(self, name: str, function: Function, args: Args, kwargs: Keywords) -> Any:
        if self._within_api or not self._is_ours():
            return function(*args, **kwargs)
        self._within_api = True
        try:
            if name == PRIMITIVE:
                name = self._name_of(args[0], sys._getframe(2).f_globals)
                function, args = partial(function, args[0]), args[1:]
                if not name:
                    return function(*args, **kwargs)
            return self._record(partial(self._recording.enter_api, name), function, args, kwargs)
        finally:
            self._within_api = False

    def _record(
        self, enter: Function, function: Function, args: Args, kwargs: Keywords, cell: Any = None
    ) -> Any:
        self._wait()
        entered = self._quietly(partial(self._enter, enter, args, kwargs))
        if entered is None:
            return function(*args, **kwargs)
        call, before = entered
        try:
            output = function(*args, **kwargs)
            self._wait()
        except BaseException:
            self._recording.abandon(call)
            raise
        self._quietly(partial(self._leave, call, before, output, cell))
        return output

    def _enter(self, enter: Function, args: Args, kwargs: Keywords) -> tuple[Call, Before | None]:
        wanted = self._recording.gradients
        before = self._taps.before(list(_tensors_in((args, kwargs)))) if wanted else None
        return enter(args, kwargs), before

    def _leave(self, call: Call, before: Before | None, output: Any, cell: Any) -> None:
        parameters = None
        if cell is not None:
            parameters = {name: each for name, each in cell._params.items() if each is not None}
        self._recording.leave(call, output, parameters)
        if before is not None and self._recording.wants_backward(call):
            self._taps.follow(call, before, list(_tensors_in(output)))
        if before is not None and parameters:
            self._taps.follow_parameters(call, parameters)

    def _run_backward(self, proceed: Function, _: Any, args: Args, kwargs: Keywords) -> Any:
        undo = ExitStack()
        try:
            self._quietly(partial(self._taps.begin_backward, undo))
            return proceed(*args, **kwargs)
        finally:
            self._quietly(undo.close)

    def _call_compiled(self, proceed: Function, executor: Any, args: Args, kwargs: Keywords) -> Any:
        """The compiler reads the source of what a function calls, so it must meet the real ones."""
        function = executor.fn
        if _is_users(getattr(function, "__module__", None)):
            name = getattr(function, "__qualname__", "a function")
            self._recording.notices.warn(
                f"jit {name}",
                f"{name} is compiled with mindspore.jit, so PrecisionDebugger cannot see the calls "
                "inside it. To record them, set the environment variable MS_JIT=0.",
            )
        if self._patches is not None:
            self._patches.take_out()
        self._recording.busy = True
        try:
            return proceed(*args, **kwargs)
        finally:
            self._recording.busy = False
            if self._patches is not None:
                self._patches.put_in()

    def _name_primitives(self, cell: Any) -> None:
        for attribute, value in vars(cell).items():
            if isinstance(value, ms.ops.Primitive):
                name = f"Primitive.{attribute}.{type(value).__name__}"
                self._primitives.setdefault(id(value), (value, name))

    def _name_of(self, primitive: Any, caller: Mapping[str, Any]) -> str:
        """Empty for those that MindSpore's layers use behind the scenes, as in msprobe."""
        if held := self._primitives.get(id(primitive)):
            return held[1]
        module = str(caller.get("__name__"))
        if _is_users(module) or module.startswith(("mindspore.ops.f", "mindspore.ops.auto")):
            kind = type(primitive).__name__
            return f"Primitive.{kind.lower()}.{kind}"
        return ""


def _tensors_in(value: Any, depth: int = 4) -> Iterator[Any]:
    if isinstance(value, ms.Tensor):
        yield value
    elif depth and isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _tensors_in(each, depth - 1)


def _is_users(module: object) -> bool:
    return str(module).partition(".")[0] not in ("mindspore", "tb_plugin_msinsight")


def _user_namespaces(cells: list[Any]) -> list[dict[str, Any]]:
    """The cells' attributes, and the globals of their modules and of whoever called `start`."""
    names = {base.__module__ for kind in set(map(type, cells)) for base in kind.__mro__}
    found = [vars(sys.modules[name]) for name in {*names, "__main__"} if name in sys.modules]
    frame: Any = sys._getframe()
    while frame is not None:
        found.append(frame.f_globals)
        frame = frame.f_back
    modules = {id(each): each for each in found if _is_users(each.get("__name__"))}
    return [*modules.values(), *(vars(cell) for cell in cells if _is_users(type(cell).__module__))]
