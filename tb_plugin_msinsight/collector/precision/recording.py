"""One step's dump while it is being made. Adapters report to it."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.precision.adapter import Adapter
from tb_plugin_msinsight.collector.precision.config import Config
from tb_plugin_msinsight.collector.precision.records import Records
from tb_plugin_msinsight.collector.precision.selection import Selection
from tb_plugin_msinsight.collector.precision.stacks import Stacks
from tb_plugin_msinsight.formats.precision import encode

_SETTLE_EVERY = 2000
"""Entries. It bounds the memory that waiting statistics take on a device."""


@dataclass(slots=True, eq=False)
class Call:
    """One forward call. It holds no tensor."""

    key: str
    backward_key: str
    module: tuple[str, str] | None
    """Its path and class. None for a function."""
    parent: "Call | None"
    listed: bool
    """Whether it lies in a module that `list` names, and is kept for that."""
    entry: dict[str, Any] | None = None
    stack: int = 0


class Recording:
    """While `busy` is set the recorder itself is computing, and no call is to be reported."""

    def __init__(
        self, config: Config, adapter: Adapter, folder: str, stacks: Stacks, notices: Notices
    ) -> None:
        self.modules = config.level != "L1"
        self.apis = config.level != "L0"
        self.every_api = config.every_api
        self.gradients = "backward" in config.phases
        """Whether backward passes are wanted at all."""
        self.busy = False
        self.notices = notices
        self.selection = Selection(config)
        self._config = config
        self._adapter = adapter
        self._folder = folder
        self._stacks = stacks
        self._records = Records(adapter, folder, config.checksums, notices)
        self._counts: Counter[object] = Counter()
        self._open: list[Call] = []
        self._open_backward: list[Call] = []
        self.moment = itertools.count().__next__
        """The place in the dump that an entry would have if it were complete now."""
        self._waiting: list[tuple[int, str, dict[str, Any]]] = []
        self._lines: list[tuple[int, str]] = []
        self._passed_back: set[str] = set()
        self._parents: dict[str, str | None] = {}
        self._keys_by_stack: dict[int, list[str]] = {}

    def enter_module(
        self, path: str, kind: str, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> Call:
        """Before the call, which may overwrite its inputs. `leave` or `abandon` must follow."""
        prefix, number = self._adapter.module_prefix, self._count((path, kind))
        key = encode.module_key(prefix, path, kind, "forward", number)
        backward_key = encode.module_key(prefix, path, kind, "backward", number)
        call = self._enter(key, backward_key, (path, kind), args, kwargs)
        self._open.append(call)
        return call

    def enter_api(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call:
        """Likewise for a function, named with its prefix: `Functional.linear`."""
        number = self._count(name)
        key = encode.api_key(name, "forward", number)
        return self._enter(key, encode.api_key(name, "backward", number), None, args, kwargs)

    def leave(self, call: Call, output: Any, parameters: Mapping[str, Any] | None = None) -> None:
        """`parameters` are a module's own, without those of its children."""
        if (entry := call.entry) is not None:
            if "output" in self._config.roles:
                outputs = output if isinstance(output, list | tuple) else (output,)
                entry["output"] = self.describe(tuple(outputs), call.key, "output")
            if parameters is not None and "input" in self._config.roles:
                entry["parameters"] = self.describe(parameters, call.key, "parameters")
            self._keys_by_stack.setdefault(call.stack, []).append(call.key)
            self._add(call.key, entry)
        self.abandon(call)

    def abandon(self, call: Call) -> None:
        """The call raised, and gets no entry."""
        call.entry = None
        if call in self._open:
            self._open.remove(call)
        self.selection.end(call.key)

    def wants_backward(self, call: Call) -> bool:
        """False if the call's gradients need not be watched."""
        return self.gradients and self.selection.may_keep(call.backward_key, call.listed)

    def enter_backward(self, call: Call) -> bool:
        """Optional, as its first gradient arrives. Returns whether the entry is kept."""
        if call.module is not None and call not in self._open_backward:
            self._open_backward.append(call)
        return self.selection.begin(call.backward_key, call.listed)

    def backward(
        self, call: Call, inputs: Sequence[Any], outputs: Sequence[Any], at: int | None = None
    ) -> None:
        """The gradients that arrived and those passed on: tensors, None, or from `describe`.

        Of several passes through one call, the first is kept. `at` is an earlier `moment`.
        """
        key = call.backward_key
        if call in self._open_backward:
            self._open_backward.remove(call)
        kept = self.gradients and self.selection.begin(key, call.listed)
        if kept and key not in self._passed_back:
            self._passed_back.add(key)
            if self.modules:
                self._parents[key] = call.parent.backward_key if call.parent else None
            sides = {"input": inputs, "output": outputs}
            roles = self._config.roles
            self._add(
                key, {role: self.describe(tuple(sides[role]), key, role) for role in roles}, at
            )
        self.selection.end(key)

    def gradients_key(self, call: Call) -> str | None:
        """The key of the module's next `parameters_grad` entry. None if that is not kept."""
        if call.module is None or not self.gradients:
            return None
        number = self._counts[call.module, "gradients"]
        prefix = self._adapter.module_prefix
        key = encode.module_key(prefix, *call.module, "parameters_grad", number)
        return key if self.selection.keeps_gradients(key, call.backward_key, call.listed) else None

    def parameter_gradients(self, call: Call, gradients: Mapping[str, Any]) -> None:
        """Once for each module and backward pass. Values are tensors, or from `describe`."""
        key = self.gradients_key(call)
        self._count((call.module, "gradients"))
        if key is not None:
            self._add(key, {name: [self.describe(g, key, name)] for name, g in gradients.items()})

    def describe(self, value: Any, key: str, slot: str) -> Any:
        """Records a value now, for a later entry. `slot` is `input.0`, say, or `weight`."""
        was_busy, self.busy = self.busy, True
        try:
            return self._records.of(value, f"{key}.{slot}" if self.selection.saves(key) else None)
        finally:
            self.busy = was_busy

    def write(self) -> int:
        """Writes all that the step has so far, and returns the number of entries."""
        self._open.clear()
        self._open_backward.clear()
        self._settle()
        encode.write_dump(
            self._folder,
            task=self._config.task,
            level=self._config.level,
            framework=self._adapter.framework,
            has_tensors=self._config.task == "tensor" or bool(self._config.tensor_list),
            lines=[line for _, line in sorted(self._lines)],
            parents=self._parents,
            stacks=[(keys, self._stacks.frames[n]) for n, keys in self._keys_by_stack.items()],
        )
        return len(self._lines)

    def _count(self, what: object) -> int:
        number = self._counts.get(what, 0)
        self._counts[what] = number + 1
        return number

    def _enter(
        self,
        key: str,
        backward_key: str,
        module: tuple[str, str] | None,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
    ) -> Call:
        parent = self._open[-1] if self._open else None
        listed = parent is not None and (parent.listed or self.selection.opens(parent.key))
        call = Call(key, backward_key, module, parent, listed)
        if self.modules:
            self._parents[key] = parent.key if parent else self._innermost_backward()
        if self.selection.begin(key, listed) and "forward" in self._config.phases:
            call.stack = self._stacks.current()
            call.entry = {}
            if "input" in self._config.roles:
                call.entry["input_args"] = self.describe(tuple(args), key, "input")
                call.entry["input_kwargs"] = self.describe(kwargs, key, "kwargs") if kwargs else {}
        return call

    def _innermost_backward(self) -> str | None:
        """A module that returns its child's result gets the gradient after that child does."""
        within = None
        for call in reversed(self._open_backward):
            if within is None or call.parent is within:
                within = call
        return within.backward_key if within else None

    def _add(self, key: str, entry: dict[str, Any], at: int | None = None) -> None:
        self._waiting.append((self.moment() if at is None else at, key, entry))
        if len(self._waiting) >= _SETTLE_EVERY:
            self._settle()

    def _settle(self) -> None:
        was_busy, self.busy = self.busy, True
        with self.notices.guard("the tensors' statistics"):
            self._adapter.settle()
        self.busy = was_busy
        waiting, self._waiting = self._waiting, []
        self._lines += [(at, encode.entry_line(key, entry)) for at, key, entry in waiting]
