"""The precision dumps and configuration packs of a log directory, read when they are needed."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from tb_plugin_msinsight.backend.store.bundles import StoredBundle
from tb_plugin_msinsight.backend.store.run import Run
from tb_plugin_msinsight.formats.precision.claims import position_of
from tb_plugin_msinsight.model import Kind
from tb_plugin_msinsight.model.dump import Dump

_KEPT_ENTRIES = 400_000
"""Dumps are kept up to this many entries in all; the latest two whatever their size."""

_kept: OrderedDict[StoredBundle[Dump], Dump] = OrderedDict()
_reading: WeakKeyDictionary[StoredBundle[Dump], threading.Lock] = WeakKeyDictionary()
"""Those who want one dump wait for one reading of it, and nobody else does."""
_keeping = threading.Lock()
"""Guards both tables, and is never held during a reading."""


class Dumps(Mapping[tuple[int, int], Dump]):
    """A run's dumps by step and rank, ascending. A process outside a group counts as rank 0.

    Looking one up reads it, and raises InsightError if it cannot be read.
    """

    def __init__(self, run: Run) -> None:
        found = [each for each in run.bundles if each.format.kind is Kind.DUMP]
        found.sort(key=lambda each: max(stamp.modified_ns for stamp in each.stamps.values()))
        self.bundles: dict[tuple[int, int], StoredBundle[Dump]] = dict(
            sorted({position_of(each.bundle): each for each in found}.items())
        )
        self.superseded = len(found) - len(self.bundles)
        """How many were left out because another process wrote the same step later."""

    def __getitem__(self, position: tuple[int, int]) -> Dump:
        bundle = self.bundles[position]
        with _keeping:
            reading = _reading.setdefault(bundle, threading.Lock())
        with reading:
            with _keeping:
                dump = _kept.get(bundle)
            dump = dump or bundle.read()
            _keep(bundle, dump)
        return dump

    def __contains__(self, position: object) -> bool:
        return position in self.bundles

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return iter(self.bundles)

    def __len__(self) -> int:
        return len(self.bundles)


def _keep(bundle: StoredBundle[Dump], dump: Dump) -> None:
    with _keeping:
        _kept[bundle] = dump
        _kept.move_to_end(bundle)
        while len(_kept) > 2 and sum(len(each.entries) for each in _kept.values()) > _KEPT_ENTRIES:
            _kept.popitem(last=False)


def packs_of(run: Run) -> dict[str, StoredBundle[Any]]:
    """A run's configuration packs, by file name."""
    packs = (each for each in run.bundles if each.format.kind is Kind.PACK)
    return {os.path.basename(each.bundle.files[0]): each for each in packs}
