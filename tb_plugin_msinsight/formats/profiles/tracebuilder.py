"""Gathers events in any order into a Trace."""

from array import array
from collections.abc import Hashable
from decimal import Decimal
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model.trace import Label, Trace, Track

K = TypeVar("K", bound=Hashable)

NO_TIME = np.iinfo(np.int64).min


def nanoseconds(microseconds: str) -> int:
    """Exactly, from decimal text; NO_TIME if that is no time."""
    try:
        value = Decimal(microseconds) * 1000
        return round(value) if abs(value) < 1 << 62 else NO_TIME
    except ArithmeticError:
        return NO_TIME


def number_of(key: K, numbers: dict[K, int]) -> int:
    """Numbers keys in the order in which they first come."""
    return numbers.setdefault(key, len(numbers))


class TraceBuilder:
    def __init__(self) -> None:
        self._labels: dict[Label, int] = {}
        self._tracks: dict[Track, int] = {}
        self._starts = array("q")
        self._durations = array("d")
        self._label_ids = array("i")
        self._track_ids = array("i")
        self._correlations = array("q")

    def __len__(self) -> int:
        return len(self._starts)

    def add(
        self, label: Label, track: Track, start_ns: int, duration_us: float, correlation: int = -1
    ) -> None:
        self._starts.append(start_ns)
        self._durations.append(duration_us)
        self._label_ids.append(number_of(label, self._labels))
        self._track_ids.append(number_of(track, self._tracks))
        self._correlations.append(correlation)

    def build(self) -> Trace:
        columns: dict[str, NDArray[Any]] = {
            "starts": np.array(self._starts, np.int64),
            "durations": np.array(self._durations, np.float64),
            "label_ids": np.array(self._label_ids, np.int32),
            "track_ids": np.array(self._track_ids, np.int32),
            "correlations": np.array(self._correlations, np.int64),
        }
        return sorted_trace(columns, list(self._labels), list(self._tracks))


def sorted_trace(
    columns: dict[str, NDArray[Any]], labels: list[Label], tracks: list[Track]
) -> Trace:
    """From Trace's columns, with `starts` in whole nanoseconds. Time 0 is the first start.

    The columns are replaced one by one, so that no more than one exists twice.
    """
    order = np.lexsort((-columns["durations"], columns["starts"]))
    for name in columns:
        columns[name] = columns[name][order]
    del order
    origin = int(columns["starts"][0]) if len(columns["starts"]) else 0
    columns["starts"] -= origin
    columns["starts"] = columns["starts"] / 1000
    return Trace(origin_ns=origin, labels=labels, tracks=tracks, **columns)
