"""A MindSpore tensor's numbers, computed by NumPy.

On the CPU an array is a view of the tensor's memory. No operator runs, so none can lack a kernel
for a dtype, enter the backward graph or be recorded itself.
"""

import math
from functools import cache, lru_cache
from typing import Any

import mindspore as ms
import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.precision import encode
from tb_plugin_msinsight.formats.precision.encode import BLOCK, Described
from tb_plugin_msinsight.model.dump import MASKED, has_masked

_CHUNK = 64 * BLOCK
"""Elements. So many stay in the cache between passes, and BLAS starts no threads for them."""


def describe(tensor: Any) -> Described:
    record = encode.tensor_record("mindspore.Tensor", str(tensor.dtype), tensor.shape)
    if 0 in record["shape"]:
        return record
    flat = values_of(tensor).reshape(-1)
    kind = flat.dtype.kind
    if kind not in "biufc":
        return record
    with np.errstate(all="ignore"):
        if kind == "c":
            flat = np.abs(flat)
        measure = _measure_block if flat.size <= BLOCK else _measure_chunks
        largest, smallest, squares, total, *fingerprint = measure(flat)
    if has_masked(largest, smallest):
        fingerprint = encode.mask_fingerprint(flat <= np.float32(MASKED))
    if kind == "b":
        record.update(Max=bool(largest), Min=bool(smallest))
    else:
        record.update(Max=largest, Min=smallest, Mean=total / flat.size, Norm=math.sqrt(squares))
    record["Fingerprint"] = fingerprint
    return record


def values_of(tensor: Any) -> NDArray[Any]:
    """It may share the tensor's memory. bfloat16, which NumPy lacks, is widened exactly."""
    if tensor.dtype == ms.bfloat16:
        bits = np.frombuffer(contents(tensor), np.uint16).astype(np.uint32)
        bits <<= 16
        return bits.view(np.float32).reshape(tensor.shape)
    return np.asarray(tensor.asnumpy())


def contents(tensor: Any) -> Any:
    if 0 in tensor.shape:
        return b""
    return tensor.get_bytes() if tensor.dtype == ms.bfloat16 else tensor.asnumpy().tobytes()


def _measure_block(flat: NDArray[Any]) -> list[float]:
    wide = flat.astype(np.float64)
    ends = [float(np.maximum.reduce(wide)), float(np.minimum.reduce(wide))]
    return [*ends, float(wide.dot(wide)), *wide.dot(_columns(wide.dtype)[: wide.size]).tolist()]


def _measure_chunks(flat: NDArray[Any]) -> list[float]:
    rows = _rows(-(-flat.size // BLOCK))
    sums = np.empty(rows.shape)
    squares = 0.0
    ends = []
    for start in range(0, flat.size, _CHUNK):
        chunk = flat[start : start + _CHUNK]
        if chunk.dtype != np.float32:
            chunk = chunk.astype(np.float32 if chunk.dtype == np.float16 else np.float64)
        largest, smallest = float(np.maximum.reduce(chunk)), float(np.minimum.reduce(chunk))
        ends += [largest, smallest]
        if not 1e-12 < max(largest, -smallest) < 1e12:
            # Their squares would leave float32's range.
            chunk = chunk.astype(np.float64)
        if chunk.size % BLOCK:
            chunk = np.concatenate((chunk, np.zeros(-chunk.size % BLOCK, chunk.dtype)))
        table = chunk.reshape(-1, BLOCK)
        sums[start // BLOCK : start // BLOCK + len(table)] = table @ _columns(chunk.dtype)
        squares += float((table[:, None, :] @ table[:, :, None]).sum(dtype=np.float64))
    return [float(np.max(ends)), float(np.min(ends)), squares, *(sums * rows).sum(axis=0).tolist()]


@cache
def _columns(dtype: np.dtype[Any]) -> NDArray[Any]:
    """Ones for the sum, and then the fingerprint's weights. Likewise `_rows`."""
    return np.ascontiguousarray(np.vstack((np.ones(BLOCK), encode.column_weights())).T, dtype)


@lru_cache(maxsize=64)
def _rows(count: int) -> NDArray[Any]:
    return np.vstack((np.ones(count), encode.row_weights(count))).T
