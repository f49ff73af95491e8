"""The last few tensors that were decoded, so that scrolling a table does not decode them again."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import cached_property

from tb_plugin_msinsight.backend.analysis.tensors import Statistics, statistics
from tb_plugin_msinsight.model import Tensor


class DecodedTensor:
    def __init__(self, record: Tensor) -> None:
        self.record = record
        strings = record.array.flat if record.array.dtype.kind == "O" else ()
        self.size = record.array.nbytes + sum(map(len, strings))

    @cached_property
    def statistics(self) -> Statistics:
        return statistics(self.record.array)


class TensorCache:
    """Drops the least recently used first. The newest stays, however large it is."""

    def __init__(self, max_bytes: int = 256 << 20, max_entries: int = 16) -> None:
        self._max_bytes = max_bytes
        self._max_entries = max_entries
        self._entries: OrderedDict[Hashable, DecodedTensor] = OrderedDict()
        # Held while decoding: a card asks for one tensor through several routes at once.
        self._lock = threading.Lock()

    def get(self, key: Hashable, decode: Callable[[], Tensor]) -> DecodedTensor:
        with self._lock:
            entry = self._entries.pop(key, None) or DecodedTensor(decode())
            self._entries[key] = entry
            while len(self._entries) > 1 and self._is_full():
                self._entries.popitem(last=False)
            return entry

    def _is_full(self) -> bool:
        size = sum(entry.size for entry in self._entries.values())
        return len(self._entries) > self._max_entries or size > self._max_bytes
