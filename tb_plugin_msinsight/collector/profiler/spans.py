"""The user's own spans and marks. They do nothing while no profiler records."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tb_plugin_msinsight.collector.profiler.window import End, Window


@dataclass
class _Range:
    name: str
    domain: str
    end: End | None = None


class _Ranges:
    """Those under way, so that a window which opens inside one still shows it."""

    LIMIT = 10_000

    def __init__(self) -> None:
        self.window: Window | None = None
        self._open: dict[int, _Range] = {}
        self._ids = itertools.count(1)

    def direct_to(self, window: Window | None) -> None:
        self.window = window
        for each in list(self._open.values()):
            self._show(each)

    def begin(self, name: Any, domain: str) -> int:
        if len(self._open) >= self.LIMIT:
            # A script that never ends its ranges must not grow without bound.
            self.end(next(iter(self._open)))
        key = next(self._ids)
        self._open[key] = opened = _Range(str(name), domain)
        self._show(opened)
        return key

    def end(self, key: int) -> None:
        if (opened := self._open.pop(key, None)) and opened.end:
            opened.end()

    def _show(self, opened: _Range) -> None:
        window, opened.end = self.window, None
        if window and window.options.wants_domain(opened.domain):
            opened.end = window.begin(opened.name)


RANGES = _Ranges()


@contextmanager
def span(name: str, domain: str = "default") -> Iterator[None]:
    """Names a stretch of the timeline: `with span("augment"):`, or `@span("augment")`."""
    key = RANGES.begin(name, domain)
    try:
        yield
    finally:
        RANGES.end(key)


class Mstx:
    """MindSpore's marks and ranges, on any device. They time the host, whatever the `stream`."""

    @staticmethod
    def mark(message: str, stream: Any = None, domain: str = "default") -> None:
        RANGES.end(RANGES.begin(message, domain))

    @staticmethod
    def range_start(message: str, stream: Any = None, domain: str = "default") -> int:
        return RANGES.begin(message, domain)

    @staticmethod
    def range_end(range_id: int, domain: str = "default") -> None:
        RANGES.end(range_id)
