"""Measures modest tensors in the host's memory, for which a framework's kernels are slow to call.

Each is read while the processor's cache still holds it. The sums of its rows are kept, and are
added up for many tensors at once.
"""

import math
from typing import Any

import numpy as np

from tb_plugin_msinsight.collector.hostmemory import floats_at
from tb_plugin_msinsight.formats.precision import encode
from tb_plugin_msinsight.formats.precision.encode import BLOCK
from tb_plugin_msinsight.model.dump import MASKED, has_masked

MAX_SIZE = 128 * BLOCK
_ROWS = 1 << 14


class HostBatch:
    """Of contiguous float32 tensors, in rows of `BLOCK`. Zeros fill a tensor's last row."""

    def __init__(self) -> None:
        columns = np.vstack((np.ones(BLOCK, np.float32), encode.column_weights()))
        self._columns = columns[:, :, None]
        most = MAX_SIZE // BLOCK
        self._by_row: Any = np.vstack((np.ones(most), encode.row_weights(most)))
        self._padded = np.zeros(MAX_SIZE, np.float32)
        self._sums = np.zeros((_ROWS, len(columns), 1, 1), np.float32)
        self._squares = np.zeros((_ROWS, 1, 1, 1), np.float32)
        self._rows = 0
        self._places: list[tuple[int, int]] = []
        self._results: list[dict[str, Any]] = []

    def add(self, address: int, size: int) -> dict[str, Any]:
        """Returns what `flush` will complete with the tensor's numbers."""
        rows = -(-size // BLOCK)
        if self._rows + rows > _ROWS:
            self.flush()
        first, end = self._rows, self._rows + rows
        whole = values = floats_at(address, size)
        if size % BLOCK:
            whole = self._padded[: rows * BLOCK]
            whole[:size], whole[size:] = values, 0
        body = whole.reshape(rows, 1, 1, BLOCK)
        # Faster than `max` and `min`, and a NaN wins here too.
        high, low = values.item(values.argmax()), values.item(values.argmin())
        # Row by row: a matrix product would round by the number of rows.
        with np.errstate(all="ignore"):
            if has_masked(high, low):
                masked = (body <= MASKED).astype(np.float32)
                np.matmul(body, self._columns[:1], self._sums[first:end, :1])
                np.matmul(masked, self._columns[1:], self._sums[first:end, 1:])
            else:
                np.matmul(body, self._columns, self._sums[first:end])
            np.matmul(body, body.swapaxes(2, 3), self._squares[first:end])
        result = {"Max": high, "Min": low}
        self._rows = end
        self._places.append((first, size))
        self._results.append(result)
        return result

    def flush(self) -> None:
        rows, places, results = self._rows, self._places, self._results
        self._rows, self._places, self._results = 0, [], []
        if not results:
            return
        firsts, sizes = np.array(places).T
        within = np.arange(rows) - np.repeat(firsts, np.diff(firsts, append=rows))
        with np.errstate(all="ignore"):
            products = np.hstack((self._sums[:rows], self._squares[:rows]))
            table = products[:, :, 0, 0].T.astype(np.float64)
            table[:-1] *= self._by_row[:, within]
            table = np.add.reduceat(table, firsts, axis=1)
            table[0] /= sizes
            table[-1] **= 0.5
            found = table.astype(np.float32).T.tolist()
        for result, (mean, *fingerprint, norm) in zip(results, found, strict=True):
            result.update(Mean=mean, Norm=norm)
            if math.isfinite(sum(fingerprint)):
                result["Fingerprint"] = fingerprint
