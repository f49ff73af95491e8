"""Memory over time, from the allocations and releases in a Kineto trace."""

from array import array
from collections import Counter
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.profiles.chrome.events import decode_leniently
from tb_plugin_msinsight.formats.profiles.chrome.reader import ChromeTrace
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Memory, MemoryUser
from tb_plugin_msinsight.model.trace import Role, Trace

_USERS = 20
_CPU, _GPUS = 0, (1, 6)
"""PyTorch's device types: the host's, CUDA and HIP."""
_ALLOCATORS = ("aten::empty", "aten::resize_", "aten::new_empty")
"""These allocate for the operator that called them."""


class _Change(msgspec.Struct, gc=False):
    size: float = msgspec.field(name="Bytes")
    kind: int = msgspec.field(name="Device Type", default=_CPU)
    index: int = msgspec.field(name="Device Id", default=-1)
    address: int = msgspec.field(name="Addr", default=0)
    allocated: float = msgspec.field(name="Total Allocated", default=np.nan)
    reserved: float = msgspec.field(name="Total Reserved", default=np.nan)


_CHANGE = msgspec.json.Decoder(_Change)


class MemoryLog:
    def __init__(self) -> None:
        self._devices: dict[tuple[int, int], int] = {}
        self._device_ids = array("i")
        self._times_ns = array("q")
        self._addresses = array("q")
        self._amounts = array("d")
        self._ran_out = False

    def add(self, name: str, time_ns: int, args: msgspec.Raw) -> bool:
        self._ran_out |= name == "[OutOfMemory]"
        change = decode_leniently(_CHANGE, args) if name == "[memory]" else None
        if change is None:
            return False
        device = (change.kind, change.index)
        self._device_ids.append(self._devices.setdefault(device, len(self._devices)))
        self._times_ns.append(time_ns)
        self._addresses.append(hash(change.address))
        self._amounts.extend((change.size, change.allocated, change.reserved))
        return True

    def notes(self) -> list[str]:
        notes: list[str] = []
        if self._ran_out:
            notes.append(say("An allocation failed for lack of memory during the capture."))
        if np.isnan(np.asarray(self._amounts)[1::3]).any():
            notes.append(
                say(
                    "This version of PyTorch records only changes in memory, so the figures "
                    "leave out what stayed allocated from before the capture."
                )
            )
        return notes

    def memories(self, read: ChromeTrace) -> list[Memory]:
        """Accelerators first."""
        if not self._devices:
            return []
        trace = read.trace
        allocating = [
            label.role == Role.OPERATOR and not label.name.startswith(_ALLOCATORS)
            for label in trace.labels
        ]
        owners = read.around_marks(np.array(allocating, np.bool_)[trace.label_ids])
        times, amounts = np.asarray(self._times_ns), np.asarray(self._amounts).reshape(-1, 3)
        memories = []
        for kind, index in sorted(self._devices, key=lambda device: (device[0] == _CPU, device)):
            rows = np.flatnonzero(np.asarray(self._device_ids) == self._devices[kind, index])
            rows = rows[np.argsort(times[rows], kind="stable")]
            sizes, allocated, reserved = (amounts[rows, column] for column in range(3))
            if np.isnan(allocated).any():
                allocated = np.cumsum(sizes)
                allocated -= min(allocated.min(), 0)
            if kind == _CPU and not reserved.any():
                reserved[:] = np.nan
            addresses = np.asarray(self._addresses)[rows]
            name = "CPU" if kind == _CPU else "GPU" if kind in _GPUS else "Device"
            memories.append(
                Memory(
                    device=name if index < 0 else f"{name} {index}",
                    times_us=(times[rows] - trace.origin_ns) / 1000,
                    allocated=allocated,
                    reserved=reserved,
                    capacity=_capacity(read.header, index) if kind != _CPU else None,
                    users=_users(trace, owners[rows], sizes, addresses, int(allocated.argmax())),
                )
            )
        return memories


def _capacity(header: Mapping[str, Any], index: int) -> float | None:
    devices = header.get("deviceProperties")
    for device in devices if isinstance(devices, list) else ():
        if isinstance(device, dict) and device.get("id") == index:
            size = device.get("totalGlobalMem")
            return float(size) if isinstance(size, int | float) and 0 < size < 1 << 63 else None
    return None


def _users(
    trace: Trace,
    owners: NDArray[np.intp],
    sizes: NDArray[np.float64],
    addresses: NDArray[np.int64],
    peak: int,
) -> list[MemoryUser]:
    """Without addresses nothing tells what is held, and each one's largest allocation stands in."""
    traceable = addresses.any()
    rows = peak - np.unique(addresses[peak::-1], return_index=True)[1]
    rows = rows[sizes[rows] > 0] if traceable else np.flatnonzero(sizes > 0)
    held: dict[str, float] = {}
    counts: Counter[str] = Counter()
    outside = say("Outside any operator")
    for owner, size in zip(owners[rows].tolist(), sizes[rows].tolist(), strict=True):
        name = outside if owner < 0 else trace.labels[trace.label_ids[owner]].name
        held[name] = held.get(name, 0) + size if traceable else max(held.get(name, 0), size)
        counts[name] += 1
    largest = sorted(held, key=lambda name: (-held[name], name))[:_USERS]
    return [MemoryUser(name=name, bytes=held[name], allocations=counts[name]) for name in largest]
