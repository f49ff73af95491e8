"""Reads a pickle as a description: what it would call is recorded, and nothing is imported."""

import pickletools
from dataclasses import dataclass
from typing import Any

from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say

_VALUES = {"BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "BINSTRING", "SHORT_BINSTRING"}
_VALUES |= {"BINUNICODE", "SHORT_BINUNICODE", "BINBYTES", "SHORT_BINBYTES"}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_TUPLES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


@dataclass(frozen=True, eq=False, repr=False)
class Named:
    """A class or function."""

    name: str


@dataclass(frozen=True, eq=False, repr=False)
class Call:
    function: Any
    arguments: Any


@dataclass(frozen=True, eq=False, repr=False)
class Reference:
    """To something that is kept outside the pickle."""

    identity: Any


def describe(pickled: bytes) -> Any:
    """Dictionaries keep only their text keys, and objects lose their state."""
    machine = _Machine()
    try:
        for opcode, argument, _ in pickletools.genops(pickled):
            machine.apply(opcode.name, argument)
        return machine.stack.pop()
    except (ValueError, LookupError, TypeError, AttributeError):
        raise FormatError(say("its pickle is damaged; copy it again")) from None


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self._marks: list[int] = []
        self._memo: dict[int, Any] = {}

    def apply(self, code: str, argument: Any) -> None:
        stack = self.stack
        if code == "MARK":
            self._marks.append(len(stack))
        elif code in ("BINPUT", "LONG_BINPUT", "MEMOIZE"):
            self._memo[len(self._memo) if argument is None else argument] = stack[-1]
        elif code in ("SETITEM", "SETITEMS"):
            items = self._take(2 if code == "SETITEM" else None)
            if isinstance(stack[-1], dict):
                pairs = zip(items[::2], items[1::2], strict=True)
                stack[-1].update(pair for pair in pairs if isinstance(pair[0], str))
        elif code in ("APPEND", "APPENDS"):
            items = self._take(1 if code == "APPEND" else None)
            stack[-1].extend(items)
        elif code == "BUILD":
            stack.pop()
        elif code not in ("PROTO", "FRAME", "STOP"):
            stack.append(self._make(code, argument))

    def _make(self, code: str, argument: Any) -> Any:
        if code in _VALUES or code in _CONSTANTS:
            return _CONSTANTS.get(code, argument)
        if code == "TUPLE" or code in _TUPLES:
            return self._take(_TUPLES.get(code))
        if code in ("EMPTY_DICT", "EMPTY_LIST"):
            return {} if code == "EMPTY_DICT" else []
        if code in ("BINGET", "LONG_BINGET"):
            return self._memo[argument]
        if code in ("GLOBAL", "STACK_GLOBAL"):
            return Named(".".join(argument.split(" ") if argument else self._take(2)))
        if code in ("REDUCE", "NEWOBJ"):
            return Call(*self._take(2))
        if code == "BINPERSID":
            return Reference(self.stack.pop())
        raise FormatError(
            say("its pickle uses {code}, which no tensor needs; save a plain tensor", code=code)
        )

    def _take(self, count: int | None) -> tuple[Any, ...]:
        """The topmost values, or else all since the last mark."""
        start = self._marks.pop() if count is None else len(self.stack) - count
        if start < 0:
            raise IndexError(start)
        taken = tuple(self.stack[start:])
        del self.stack[start:]
        return taken
