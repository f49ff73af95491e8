"""What ran when, in one process: a profiler's events as columns."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Role(IntEnum):
    """What an event is, whatever its producer calls it."""

    OTHER = 0
    """Shown on the timeline and counted nowhere."""
    OPERATOR = 1
    """An operator on the host. They nest."""
    KERNEL = 2
    """Computing on a device."""
    COMMUNICATION = 3
    """A collective or transfer under way, on a device or a host thread; not its enqueueing."""
    COPY = 4
    LAUNCH = 5
    """The host's call that queued the device's event with the same `correlation`."""
    STEP = 6
    """The host's marker of one step. Its name ends in `#` and the step's number."""
    LOADER = 7
    """The host waiting for a batch."""
    MODULE = 8
    """A module's call, named by its dotted path or else its class."""
    SPAN = 9
    """An annotation by the user or the framework."""


@dataclass(frozen=True)
class Track:
    """A thread or a stream."""

    process: str
    name: str
    on_device: bool = False


@dataclass(frozen=True)
class Label:
    """What many events share."""

    name: str
    role: Role
    type: str
    """What operators are grouped by, such as `MatMul`. The name, where no more is known."""
    shapes: str = ""
    """Of the inputs, as text."""
    scope: str = ""
    """The module or scope that the producer names for it, such as `Default/network/conv1`."""
    core: str = ""
    """Ascend's `AI_CORE`, `AI_CPU` and so on."""
    computes: bool = True
    """False for an operator that only enqueues a collective."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Trace:
    """One row for each event, ordered by start; of two that start together, the longer first."""

    origin_ns: int
    """The producer's clock at time 0, since the Unix epoch where it tells."""
    starts: NDArray[np.float64]
    """In microseconds, like `durations`."""
    durations: NDArray[np.float64]
    label_ids: NDArray[np.int32]
    track_ids: NDArray[np.int32]
    correlations: NDArray[np.int64]
    """Equal for a launch and what it launched; -1 for none."""
    labels: list[Label] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.starts)

    def roles(self) -> NDArray[np.uint8]:
        """Each event's role."""
        return np.array([label.role for label in self.labels], np.uint8)[self.label_ids]
