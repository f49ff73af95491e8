"""A profiler for the demo's NumPy code. It writes what it measures as PyTorch's profiler would."""

import json
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from tb_plugin_msinsight.demo.clock import now_ns

_IDLE = nullcontext()


class Tracer:
    def __init__(self) -> None:
        self.active = False
        self._events: list[dict[str, Any]] = []

    def span(self, name: str) -> AbstractContextManager[None]:
        return self._timed(name, "user_annotation", {}) if self.active else _IDLE

    def operator(self, name: str, *inputs: Any) -> AbstractContextManager[None]:
        if not self.active:
            return _IDLE
        return self._timed(name, "cpu_op", {"Input Dims": [np.shape(each) for each in inputs]})

    def save(self, directory: Path) -> None:
        names = [
            {"ph": "M", "name": f"{what}_name", "pid": 1, "tid": 1, "args": {"name": name}}
            for what, name in (("process", "python"), ("thread", "training"))
        ]
        trace = {"schemaVersion": 1, "insight": {"version": 1}, "traceEvents": names + self._events}
        path = directory / f"demo.{time.time_ns()}.pt.trace.json"
        path.write_text(json.dumps(trace), encoding="utf-8")
        self._events = []

    @contextmanager
    def _timed(self, name: str, category: str, args: dict[str, Any]) -> Iterator[None]:
        event: dict[str, Any] = {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1}
        self._events.append(event)
        start = now_ns()
        yield
        event.update(ts=start / 1000, dur=(now_ns() - start) / 1000, args=args)
