"""Where one rank's time went. Times are microseconds; NaN or None is what a capture cannot tell."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model.trace import Trace

Framework = Literal["mindspore", "pytorch", ""]
Device = Literal["cpu", "gpu", "npu", ""]
Part = Literal["steps", "operators", "timeline", "communication", "pipeline", "memory"]

STACKS = (
    ("compute_us", "communication_us", "free_us"),
    ("data_us", "forward_us", "backward_us", "optimizer_us", "other_us"),
    ("data_us", "fp_and_bp_us", "optimizer_us", "other_us"),
    ("data_us", "fp_and_bp_us", "tail_us"),
    ("data_us", "train_us", "other_us"),
    # Where the collector saw no loader or no optimizer, their time lies in `other_us`.
    ("data_us", "forward_us", "backward_us", "other_us"),
    ("forward_us", "backward_us", "optimizer_us", "other_us"),
    ("forward_us", "backward_us", "other_us"),
    ("fp_and_bp_us", "optimizer_us", "other_us"),
    ("train_us", "other_us"),
    ("data_us", "other_us"),
)
"""Sets of columns that add up to `duration_us` where all of a set are known.

`communication_us` is the part that compute does not hide. `fp_and_bp_us` is forward and backward
together, `tail_us` what follows them, and `train_us` those two with the update. In the first set
`data_us` is no layer: it lies within or beside the others.
"""


@dataclass(frozen=True, eq=False)
class Steps:
    numbers: NDArray[np.int64]
    """In the order in which they ran."""
    columns: dict[str, NDArray[np.float64]]
    """`duration_us`, those of STACKS that are known, and perhaps `start_us` (on the trace's clock),
    `host_step_us`, `preparing_us`, `overlapped_us`, `launched_compute_us`, `stage_us`, and the
    collectives' `wait_us` and `transfer_us`."""
    estimated: bool = False
    """The capture marks no steps, and these were guessed from its operators."""
    whole_capture: bool = False
    """The capture marks no steps, and the one row covers all of it."""

    def __len__(self) -> int:
        return len(self.numbers)


@dataclass(frozen=True, kw_only=True, slots=True)
class OperatorTotal:
    """The calls of one operator or kernel. Collectives are not among them."""

    name: str
    type: str
    calls: float
    total_us: float
    self_us: float
    """Without the operators that it called."""
    longest_us: float | None = None
    on_device: bool = False
    core: str = ""
    shapes: str = ""
    scope: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Collective:
    """One rank's part in one collective. The nth of a name and group is the same on each rank."""

    name: str
    step: int | None
    elapsed_us: float
    group: str = ""
    start_us: float | None = None
    wait_us: float | None = None
    transfer_us: float | None = None


@dataclass(frozen=True)
class Link:
    """Traffic from one member of a communication group to another, by their places in it."""

    group: str
    source: int
    target: int
    transport: str
    bytes: float
    time_us: float


@dataclass(frozen=True)
class Flops:
    """A rank's floating-point operations, as its profiler counted them."""

    count: float
    per_second: float | None
    utilization: float | None
    """The share of the device's peak speed, from 0 to 1."""


@dataclass(frozen=True, kw_only=True)
class PipelineStage:
    """One operation of the input pipeline."""

    name: str
    stage: str = ""
    calls: int | None = None
    mean_us: float | None = None
    queue_fill: float | None = None
    """How full its output queue was, from 0 to 1."""
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class MemoryUser:
    name: str
    bytes: float
    """What it held at the peak, or else its largest allocation."""
    allocations: int = 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Memory:
    """One device's memory over time, in bytes."""

    device: str
    times_us: NDArray[np.float64]
    """Ascending, on the trace's clock."""
    allocated: NDArray[np.float64]
    reserved: NDArray[np.float64]
    capacity: float | None = None
    users: list[MemoryUser] = field(default_factory=list)
    """The largest first."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Profile:
    """One rank. A reader gives what its files state, and analysis adds what follows from events."""

    rank: int | None = None
    worker: str = ""
    """Tells processes apart where the files state no rank. Windows of one process share it."""
    world_size: int | None = None
    pipeline_stage: int | None = None
    framework: Framework = ""
    device: Device = ""
    steps: Steps | None = None
    operators: list[OperatorTotal] = field(default_factory=list)
    operators_per_step: bool = False
    """The operators' figures are those of a mean step, not of the capture."""
    collectives: list[Collective] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    """A link may recur, as once for each step."""
    flops: Flops | None = None
    pipeline: list[PipelineStage] = field(default_factory=list)
    memory: list[Memory] = field(default_factory=list)
    trace: Trace | None = None
    """A summary leaves it out."""
    events: int = 0
    """How many the trace holds, also where it is left out."""
    single_process_loader: bool = False
    with_stacks: bool = False
    """Call stacks were recorded, which slows the host."""
    missing: dict[Part, str] = field(default_factory=dict)
    """Why a part is absent, and how to get it."""
    notes: list[str] = field(default_factory=list)
    """What else a reader of the figures should know, as that the trace was cut off."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """The ranks of one training job, as one tool recorded them."""

    id: str
    """The format's key, a colon and the name."""
    name: str
    """The run that holds it, or the directory above its ranks' runs."""
    format: str
    ranks: dict[int, Profile]
    """Summaries, in rank order."""
    notes: list[str] = field(default_factory=list)
