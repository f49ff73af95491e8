"""The values of the summary operators inside a network.

MindSpore has no public way to them. Compiled graphs fill a dict, in which the newest value of a
tag wins, and PyNative mode a list that grows until it is emptied. Taking a value removes it, so
whoever takes one hands it to every recorder that listens.
"""

import sys
import threading
import time
from typing import Any
from weakref import WeakSet

from tb_plugin_msinsight.collector.notices import Notices

Values = dict[tuple[str, str], Any]
"""Tensors by plugin (`scalar`, `image`, `histogram` or `tensor`) and tag."""

_WHAT = "the summary operators' values"
_COMPILED = "mindspore.train.summary.summary_record"
_EAGER = "mindspore.ops.operations.debug_ops"
_TIME_TO_COMPILE = 0.005
"""Sooner than this after a look that found nothing, no new graph can have been compiled and run."""

_listeners: WeakSet["OperatorTap"] = WeakSet()
_lock = threading.RLock()


class OperatorTap:
    """One recorder's share of the values. It holds the newest of each tag."""

    def __init__(self, notices: Notices) -> None:
        self._notices = notices
        self._held: Values = {}
        self._available = True
        self._compiled_seen = False
        self._next_wait = 0.0

    def listen(self) -> None:
        """From now on: what the operators gave earlier is not for this recorder."""
        self._gather(wait=self._compiled_seen)
        with _lock:
            _listeners.add(self)

    def pause(self) -> None:
        """Keeps what has come so far, and takes no more."""
        self._gather(wait=self._compiled_seen)
        with _lock:
            _listeners.discard(self)

    def close(self) -> None:
        self.pause()
        self._held = {}

    def tidy(self) -> None:
        """Keeps PyNative's list from growing over steps that are not recorded."""
        if getattr(sys.modules.get(_EAGER), "SUMMARY_TENSOR_CACHE", None):
            self._gather(wait=False)

    def take(self) -> Values | None:
        if "mindspore" not in sys.modules:
            return None
        now = time.monotonic()
        wait = self._compiled_seen or now > self._next_wait
        self._next_wait = now + _TIME_TO_COMPILE
        try:
            waiting = sys.modules[_EAGER].SUMMARY_TENSOR_CACHE
            waiting = waiting or sys.modules[_COMPILED].SUMMARY_TENSOR_CACHE
        except (KeyError, AttributeError):
            waiting = True
        if wait or waiting:
            self._gather(wait)
        if not self._held:
            return None
        with _lock:
            held, self._held = self._held, {}
        return held

    def _gather(self, wait: bool) -> None:
        if not self._available or "mindspore" not in sys.modules:
            return
        try:
            eager = sys.modules[_EAGER].SUMMARY_TENSOR_CACHE
            take_compiled = sys.modules[_COMPILED]._get_summary_tensor_data
        except (KeyError, AttributeError):
            self._available = False
            self._notices.warn(
                _WHAT,
                f"this version of MindSpore does not hand out {_WHAT}. The rest is still recorded.",
            )
            return
        if wait:
            self._wait_for_graphs()
        compiled = {}
        with self._notices.guard(_WHAT):
            compiled = take_compiled()
        if compiled or eager:
            self._compiled_seen |= bool(compiled)
            with self._notices.guard(_WHAT):
                _share(compiled, eager)

    def _wait_for_graphs(self) -> None:
        """A compiled graph delivers its values after the call that started it has returned."""
        executor = getattr(sys.modules.get("mindspore.train.model"), "_pynative_executor", None)
        if executor is not None:
            with self._notices.guard(_WHAT):
                executor.sync()


def _share(compiled: dict[str, Any], eager: list[Any]) -> None:
    values: Values = {}
    for name, tensor in compiled.items():
        tag, _, kind = name.removesuffix("]").rpartition("[:")
        values[kind.lower(), tag] = tensor
    with _lock:
        calls = eager[:]
        del eager[: len(calls)]
        for operator, tag, tensor in calls:
            values[operator.removesuffix("Summary").lower(), str(tag)] = tensor
        for listener in _listeners:
            listener._held.update(values)
