"""PyTorch tensors' statistics, computed on their device and fetched together."""

import ctypes
import math
import weakref
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from tb_plugin_msinsight.collector import identity
from tb_plugin_msinsight.collector.precision.hostbatch import MAX_SIZE, HostBatch
from tb_plugin_msinsight.formats.precision import encode
from tb_plugin_msinsight.formats.precision.encode import BLOCK, Described
from tb_plugin_msinsight.model.dump import MASKED, has_masked

kernels: Any = torch._C._VariableFunctions
"""The functions of `torch`, where no patch is in their way."""
_Base: Any = torch._C.TensorBase
_norm: Any = torch._C._linalg.linalg_vector_norm
_DIRECT = 4 * BLOCK
"""Up to this size a tensor is weighed in one product. Above it, sums by block keep precision."""
_Probe = ctypes.c_char * 256


@dataclass(slots=True)
class _Measured:
    dtype: torch.dtype
    size: int
    parts: tuple[torch.Tensor, ...]
    """The minimum, the maximum, the norm, and the sum with the fingerprint. In a large tensor, the
    last two are by block."""
    numbers: dict[str, Any]
    """A mask's fingerprint is there from the start."""


def local_part(tensor: torch.Tensor) -> torch.Tensor:
    """This rank's shard of a distributed tensor; gathering it would make the ranks wait."""
    return getattr(tensor, "_local_tensor", tensor)


def _is_readable(tensor: torch.Tensor) -> bool:
    """Not so for meta, nested and traced tensors, nor for weights whose memory was released."""
    if tensor.is_meta or tensor.is_nested or tensor.is_quantized or tensor.is_mkldnn:
        return False
    if tensor.layout is not torch.strided:
        return True
    try:
        return bool(tensor.data_ptr() and tensor.untyped_storage().nbytes())
    except RuntimeError:
        return False


class Statistics:
    def __init__(self) -> None:
        self._waiting: list[tuple[Described, dict[str, Any]]] = []
        self._unfetched: dict[tuple[Any, ...], list[_Measured]] = {}
        self._known: dict[tuple[Any, ...], tuple[weakref.ref[Any], dict[str, Any]]] = {}
        self._batch = HostBatch()
        self._has_peers = False

    def forget(self) -> None:
        """Whatever may have changed unseen is measured anew."""
        self._known.clear()
        self._has_peers = (identity.world_size() or 1) > 1

    def describe(self, tensor: torch.Tensor) -> Described:
        with torch._C.DisableTorchFunction():
            part = tensor if type(tensor) is torch.Tensor else local_part(tensor)
            shape = () if part.is_nested else part.shape
            record = encode.tensor_record("torch.Tensor", str(part.dtype), shape)
            record["requires_grad"] = tensor.requires_grad
            if (size := part.numel()) and _is_readable(part):
                self._waiting.append((record, self._numbers_of(part, size)))
        return record

    def settle(self) -> None:
        waiting, self._waiting = self._waiting, []
        groups, self._unfetched = self._unfetched, {}
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            self._batch.flush()
            for group in groups.values():
                _fetch(group)
        for record, numbers in waiting:
            record.update(numbers)

    def _numbers_of(self, tensor: torch.Tensor, size: int) -> dict[str, Any]:
        """One module's output is the next one's input, so many tensors are met again."""
        if tensor.layout is not torch.strided or tensor.is_neg():
            return self._begin(tensor, size)
        address, dtype = tensor.data_ptr(), tensor.dtype
        whole, on_host = tensor.is_contiguous(), tensor.is_cpu
        batched = whole and on_host and dtype is torch.float32 and size <= MAX_SIZE
        # Collectives overwrite a tensor without counting a version.
        if size <= BLOCK or self._has_peers or tensor.is_inference():
            return self._batch.add(address, size) if batched else self._begin(tensor, size)
        # So do `.data` and NumPy. Where it costs nothing, some bytes are compared too.
        probe = _Probe.from_address(address).raw if whole and on_host else None
        layout = size if whole else (tensor.shape, tensor.stride())
        key, storage = (address, layout, dtype, tensor._version, probe), tensor.untyped_storage()
        known = self._known.get(key)
        if known is None or known[0]() is not storage:
            numbers = self._batch.add(address, size) if batched else self._begin(tensor, size)
            known = self._known[key] = weakref.ref(storage), numbers
        return known[1]

    def _begin(self, tensor: torch.Tensor, size: int) -> dict[str, Any]:
        each = _measure(tensor, size)
        kind = (tensor.device, each.dtype, each.parts[2].shape)
        self._unfetched.setdefault(kind, []).append(each)
        return each.numbers


def _measure(tensor: torch.Tensor, size: int) -> _Measured:
    """Does the least that needs the elements. `_fetch` does the rest, for many tensors at once."""
    dtype = tensor.dtype
    # Neither autograd, autocast nor a mode, such as selective checkpointing's, may see this.
    with (
        torch._C._DisableTorchDispatch(),
        torch._C._DisableAutocast(),
        torch._C._AutoDispatchBelowAutograd(),
    ):
        exact = values = tensor
        if dtype is not torch.float32 or tensor.layout is not torch.strided:
            exact, values = _real(tensor)
            size = values.numel()
        low, high = kernels.aminmax(exact)
        numbers = {}
        # On a device, asking would make the host wait.
        if values.is_cpu and _Base.item(low) <= MASKED < -_Base.item(high):
            masked = _Base.numpy(kernels.le(values, MASKED))
            numbers["Fingerprint"] = encode.mask_fingerprint(masked)
        if size <= _DIRECT:
            weights = _first_weights(size, values.dtype, values.device)
            sums = kernels.mv(weights, kernels.reshape(values, (size,)))
            return _Measured(dtype, size, (low, high, _norm(values), sums), numbers)
        rows, rest = divmod(size, BLOCK)
        columns = _first_weights(BLOCK, values.dtype, values.device)
        if rest:
            values, tail = kernels.split_with_sizes(kernels.flatten(values), (size - rest, rest))
        body = kernels.reshape(values, (rows, BLOCK))
        norms = _norm(body, 2, 1)
        # Unlike a product of matrices, one with a vector is never done in TF32.
        sums = kernels.stack([kernels.mv(body, each) for each in kernels.unbind(columns)])
        if rest:
            norms = kernels.cat((norms, _norm(tail)[None]))
            sums = kernels.cat((sums, kernels.mv(columns[:, :rest], tail)[:, None]), 1)
    return _Measured(dtype, size, (low, high, norms, sums), numbers)


def _real(tensor: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Dense values to take the extremes from, and the same in at least 32 floating bits."""
    values = tensor if tensor.layout is torch.strided else _Base.to_dense(tensor)
    if values.dtype.is_complex:
        values = kernels.view_as_real(kernels.resolve_conj(values))
    wide = values if values.dtype is torch.float64 else _Base.to(values, torch.float32)
    return values if values.dtype in (torch.int64, torch.int32) else wide, wide


def _fetch(alike: Collection[_Measured]) -> None:
    """They share a device, a dtype and a number of blocks."""
    parts = zip(*(each.parts for each in alike), strict=True)
    low, high, norms, sums = map(kernels.stack, parts)
    if norms.ndim > 1:
        weights = _row_weights(norms.shape[1], sums.dtype, sums.device)
        norms, sums = _norm(norms, 2, 1), kernels.sum(kernels.mul(sums, weights), 2)
    for each, *row in zip(alike, *(x.tolist() for x in (low, high, norms, sums)), strict=True):
        each.numbers.update(_numbers(each, *row))


@lru_cache(maxsize=1024)
def _first_weights(size: int, dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    if size < _DIRECT:
        return _first_weights(_DIRECT, dtype, device)[:, :size]
    return _with_ones(encode.fingerprint_weights(size), dtype, device)


@lru_cache(maxsize=128)
def _row_weights(rows: int, dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    return _with_ones(encode.row_weights(rows), dtype, device)


def _with_ones(weights: Any, dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """The first row gives the plain sum."""
    table = np.vstack([np.ones_like(weights[:1]), weights])
    return _Base.to(kernels.tensor(table, device="cpu"), device, dtype)


def _numbers(of: _Measured, low: Any, high: Any, norm: float, sums: list[float]) -> dict[str, Any]:
    total, *fingerprint = sums
    if of.dtype.is_floating_point or of.dtype.is_complex:
        numbers = {"Max": high, "Min": low, "Mean": total / of.size, "Norm": norm}
    else:
        kind = bool if of.dtype is torch.bool else int
        numbers = {"Max": kind(high), "Min": kind(low)}
    if all(map(math.isfinite, fingerprint)) and not has_masked(high, low):
        numbers["Fingerprint"] = fingerprint
    return numbers
