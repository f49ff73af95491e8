"""The NaN guard: looks at each tensor between modules, and at the gradients."""

import dataclasses
import math
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.nanguard import blame
from tb_plugin_msinsight.collector.nanguard.blame import Blame, Call, Line, NonFinite, Value
from tb_plugin_msinsight.collector.nanguard.probe import Probe
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.values import framework_of

_COLLECTOR = os.path.dirname(os.path.dirname(__file__))
_MOST_OVERFLOWS = 200
"""Backward passes in a row. A scaler that starts at 2**16 gets to 1 in 16 updates."""
_MOST_HELD = 32 << 20
"""Bytes of gradients that wait unread for the end of a backward pass. The rest are read at once."""


class _Pass(threading.local):
    def __init__(self) -> None:
        self.call: Call | None = None
        self.values: list[tuple[Value, Any]] = []
        self.seen: dict[int, tuple[weakref.ref[Any], object, Value]] = {}
        self.last: Any = None
        """The latest tensor whose gradient is watched."""


class NanGuard:
    """Guards a PyTorch module or MindSpore cell from now until `close`, or the end of a `with`.

    `action` is "raise" (a `NonFiniteError`) or "warn". `ignore` holds patterns of the paths of
    modules that may return anything. `loss_scaling` says that gradients may overflow for a while,
    where the scaler is not the framework's own.
    """

    def __init__(
        self,
        model: Any,
        action: str = "raise",
        *,
        ignore: str | Iterable[str] = (),
        loss_scaling: bool = False,
    ) -> None:
        if action not in ("raise", "warn"):
            raise ValueError(f'The NaN guard\'s action must be "raise" or "warn", not {action!r}.')
        self.first: NonFinite | None = None
        """The first that was found."""
        self.overflows = 0
        """Backward passes whose overflow was left to the loss scaler."""
        self._probe = _probe_for(model)
        self._action, self._loss_scaling = action, loss_scaling
        self._ignore = [ignore] if isinstance(ignore, str) else list(ignore)
        paths = [path for path, _ in self._probe.modules()]
        for pattern in self._ignore:
            if not any(fnmatchcase(path, pattern) for path in paths):
                raise ValueError(f"ignore: no module's path matches {pattern!r}.")
        self._libraries = (self._probe.home + os.sep, _COLLECTOR + os.sep)
        self._notices, self._undo, self._pass = Notices(), ExitStack(), _Pass()
        self._modules: dict[int, tuple[str, bool, Any]] = {}
        self._classes: set[type] = set()
        self._hooked: dict[int, tuple[Any, Any]] = {}
        self._latest: dict[str, Call] = {}
        self._gradients: dict[Value | str, Any] = {}
        """By owner, in the order of arrival: the gradient, or its measure in a list."""
        self._held: float = 0
        self._calls = self._streak = 0
        self._open = True
        self._probe.attach(self._backward_ended, self._undo)
        self._survey()

    def __enter__(self) -> "NanGuard":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Removes every hook."""
        self._open = False
        self._undo.close()
        for _, handle in self._hooked.values():
            handle.remove()
        for held in (self._hooked, self._modules, self._latest, self._gradients):
            held.clear()

    def _survey(self) -> None:
        """Before each pass: layers get swapped and thawed during a training."""
        self._modules = {
            id(module): (path, any(fnmatchcase(path, each) for each in self._ignore), module)
            for path, module in self._probe.modules()
        }
        for cls in {type(module) for *_, module in self._modules.values()} - self._classes:
            self._classes.add(cls)
            intercept(cls, self._wanted, self._around, self._undo)
        if self._probe.hooks_parameters:
            self._hook_parameters()

    def _hook_parameters(self) -> None:
        stale, self._hooked = self._hooked, {}
        for name, parameter in self._probe.parameters(self._probe.model):
            if known := stale.pop(id(parameter), None):
                self._hooked[id(parameter)] = known
            elif handle := self._probe.on_gradient(parameter, self._holder(name)):
                self._hooked[id(parameter)] = parameter, handle
        for _, handle in stale.values():
            handle.remove()

    def _wanted(self, module: Any) -> bool:
        if self._probe.suspended() or id(module) not in self._modules:
            return False
        # A class and its base may both be intercepted.
        return self._pass.call is None or self._pass.call.module is not module

    def _around(self, proceed: Any, module: Any, args: Any, kwargs: Any) -> Any:
        state = self._pass
        path, ignored, _ = self._modules[id(module)]
        parent = state.call
        if parent is None:
            self._backward_ended()
            state.values, state.seen = [], {}
            if not path or not self._calls:
                self._calls += 1
                with self._notices.guard("the NaN guard's list of modules"):
                    if self._probe.may_have_changed():
                        self._survey()
        ignored = ignored or (parent is not None and parent.ignored)
        call = self._latest[path] = Call(path, module, parent, self._line(), self._calls, ignored)
        call.inputs = self._see(call, enumerate(args), given=True)
        if kwargs:
            call.inputs += self._see(call, kwargs.items(), given=True)
        state.call = call
        try:
            result = proceed(*args, **kwargs)
        except Exception:
            # A NaN often shows first as another error, such as a distribution's check.
            if parent is None:
                self._forward_ended(call)
            raise
        finally:
            state.call = parent
        doubtful = len(state.values)
        call.outputs = self._see(call, (("", result),), given=False)
        if len(state.values) > doubtful:
            self._measure_inputs(call, (args, kwargs))
        if parent is None:
            with self._notices.guard("a model's output for the NaN guard"):
                ends = self._tensors(enumerate((result, state.last)))
                self._probe.expect_backward([tensor for _, tensor in ends])
            self._forward_ended(call)
        return result

    def _line(self) -> Line | None:
        frame: Any = sys._getframe(2)
        while frame and frame.f_code.co_filename.startswith(self._libraries):
            frame = frame.f_back
        return (frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name) if frame else None

    def _see(self, call: Call, things: Iterable[tuple[Any, Any]], given: bool) -> list[Value]:
        """It runs twice for each module, with cold caches: every call in here counts."""
        found, probe, state = [], self._probe, self._pass
        try:
            for name, thing in things:
                known = state.seen.get(id(thing))
                if known and known[0]() is thing and known[1] == probe.version(thing):
                    value = known[2]
                elif probe.holds_floats(thing):
                    value = Value(call, str(name) if given else None)
                    state.seen[id(thing)] = weakref.ref(thing), probe.version(thing), value
                    if not probe.is_sound(thing):
                        self._measure(value, thing)
                    if probe.is_computed(thing):
                        state.last = thing
                        self._held += probe.size(thing)
                        hook = self._holder if self._held <= _MOST_HELD else self._reader
                        probe.on_gradient(thing, hook(value))
                else:
                    if thing is not None and (parts := _parts(thing)):
                        found += self._see(call, [(f"{name}.{k}", v) for k, v in parts], given)
                    continue
                if given:
                    value.takers.append(call)
                found.append(value)
        except Exception:
            with self._notices.guard("a tensor for the NaN guard"):
                raise
        return found

    def _measure(self, value: Value, tensor: Any) -> None:
        value.scalar = not tensor.ndim
        self._pass.values.append((value, self._probe.measure(tensor)))

    def _measure_inputs(self, call: Call, arguments: Any) -> None:
        """A report gives their size, which a quick look does not tell."""
        with self._notices.guard("a tensor for the NaN guard"):
            for _, tensor in self._tensors(enumerate(arguments)):
                _, version, value = self._pass.seen.get(id(tensor), (None, None, None))
                unchanged = value in call.inputs and version == self._probe.version(tensor)
                if value and unchanged and self._probe.is_sound(tensor):
                    self._measure(value, tensor)

    def _tensors(self, things: Iterable[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
        """Those among the named things and inside them."""
        found = []
        for name, thing in things:
            if self._probe.holds_floats(thing):
                found.append((name, thing))
            elif thing is not None:
                found += self._tensors([(f"{name}.{key}", part) for key, part in _parts(thing)])
        return found

    def _holder(self, owner: Value | str) -> Callable[[Any], None]:
        """A hook that runs no Python."""
        return partial(self._gradients.__setitem__, owner)

    def _reader(self, owner: Value | str) -> Callable[[Any], None]:
        def read(gradient: Any) -> None:
            probe = self._probe
            if self._open and probe.holds_floats(gradient):
                with self._notices.guard("a gradient for the NaN guard"):
                    sound = probe.is_sound(gradient)
                    self._gradients[owner] = [(0.0, 0.0) if sound else probe.measure(gradient)]

        return read

    def _forward_ended(self, root: Call) -> None:
        pending, self._pass.values, self._pass.seen = self._pass.values, [], {}
        found = self._pass.last = None
        with self._notices.guard("a forward pass for the NaN guard"):
            ranges = self._probe.fetch([measured for _, measured in pending])
            for (value, _), ends in zip(pending, ranges, strict=True):
                value.low, value.high = ends
            found = blame.in_forward([value for value, _ in pending], root)
            if found and found.phase == "forward":
                found = self._parameter_behind(found) or found
        self._tell(found)

    def _parameter_behind(self, found: Blame) -> Blame | None:
        """Parameters are read only now, so they cost nothing while all is well."""
        named = list(self._probe.parameters(found.call.module))
        ranges = self._probe.fetch([self._probe.measure(each) for _, each in named])
        for (name, _), (low, high) in zip(named, ranges, strict=True):
            path = ".".join(filter(None, (found.call.path, name)))
            owner = self._latest.get(path.rpartition(".")[0], found.call)
            what, mask = blame.spelled(low, high), (low, high) == (-math.inf, 0)
            # A child that is called answers for its own.
            if what and not mask and owner is found.call:
                detail = f"{path} held it already. Look at the last update or the checkpoint."
                return Blame(found.call, "parameter", what, detail, found.call.line)
        return None

    def _backward_ended(self) -> None:
        pending, self._held = list(self._gradients.items()), 0
        self._gradients.clear()
        if not pending or not self._open:
            return
        found = None
        with self._notices.guard("a backward pass for the NaN guard"):
            # What is not finite flows on to a parameter or to the earliest tensor, or does no harm.
            stored = list(self._probe.stored_gradients())
            ends = [each for each in pending[:-1] if isinstance(each[0], str)] + stored
            if self._first_bad([*ends, pending[-1]] if ends else pending):
                bad = self._first_bad([*pending, *reversed(stored)])
                found = bad and self._blame_gradient(*bad)
            self._streak = self._streak + 1 if found else 0
            scale = self._probe.loss_scale
            scaled = scale() > 1 if found and scale else self._loss_scaling
            if found and scaled and self._streak < _MOST_OVERFLOWS:
                self.overflows += 1
                found = None
        self._tell(found)

    def _first_bad(self, gradients: Iterable[tuple[Any, Any]]) -> tuple[Any, str] | None:
        probe = self._probe
        doubtful = [
            (owner, gradient[0] if type(gradient) is list else probe.measure(gradient))
            for owner, gradient in gradients
            if type(gradient) is list
            or (
                gradient is not None
                and not probe.is_sound(gradient)
                and probe.holds_floats(gradient)
            )
        ]
        ranges = probe.fetch([measured for _, measured in doubtful])
        for (owner, _), ends in zip(doubtful, ranges, strict=True):
            if what := blame.spelled(*ends):
                return owner, what
        return None

    def _blame_gradient(self, owner: Any, what: str) -> Blame:
        """`owner` is a value, a parameter or a parameter's name."""
        if isinstance(owner, Value):
            return blame.in_backward(owner, what)
        if not isinstance(owner, str):
            named = self._probe.parameters(self._probe.model)
            owner = next((name for name, each in named if each is owner), "a parameter")
        path = owner
        while path and path not in self._latest:
            path = path.rpartition(".")[0]
        call = self._latest.get(path) or Call("", self._probe.model, None, None, self._calls, False)
        return Blame(call, "backward", what, f"the gradient of {owner} is not finite.", call.line)

    def _tell(self, found: Blame | None) -> None:
        if found is None or (found.phase == "backward" and found.call.ignored):
            return
        report = found.report()
        self.first = self.first or report
        if self._action == "raise":
            self._probe.abandon_pass()
            raise blame.NonFiniteError(report)
        self._notices.warn(f"{report.module} {report.phase}", str(report))


def _parts(thing: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(thing, list | tuple):
        return enumerate(thing)
    if isinstance(thing, Mapping):
        return thing.items()
    if dataclasses.is_dataclass(thing):
        return ((f.name, getattr(thing, f.name, None)) for f in dataclasses.fields(thing))
    return ()


def _probe_for(model: Any) -> Probe:
    framework = framework_of(model)
    if framework == "torch":
        from tb_plugin_msinsight.collector.nanguard.pytorch import TorchProbe

        return TorchProbe(model)
    if framework == "mindspore":
        from tb_plugin_msinsight.collector.nanguard.mindspore import MindSporeProbe

        return MindSporeProbe(model)
    raise TypeError(
        f"model must be a torch.nn.Module or a mindspore.nn.Cell, not a {type(model).__name__}."
    )
