"""How a run was set up: what a configuration pack holds, and how two differ."""

from dataclasses import dataclass, field
from typing import Literal

Area = Literal["env", "pip", "hyperparameter", "seed", "random", "weights", "data"]
Source = Literal["script", "megatron", "argparse", "argv", "optimizer", "runtime"]
"""Where a hyperparameter was seen."""

MASK = "********"


@dataclass(frozen=True)
class Setting:
    text: str
    """Fit to be shown: whatever is secret in it is masked."""
    secret: bool = False
    seal: tuple[str, str] | None = field(default=None, repr=False)
    """A method and the secret's digest by it. Only one method's compare. Never to be shown."""


@dataclass(frozen=True)
class TensorSketch:
    statistics: tuple[float, ...]
    """Maximum, minimum, mean and L2 norm; none for an empty tensor."""
    layout: str = ""
    """Such as `float32[6, 4]`. Like the checksum, it is missing from msprobe's packs."""
    checksum: str = ""


Sketches = dict[int, dict[str, TensorSketch]]
"""By step and name."""


@dataclass
class RankSetup:
    env: dict[str, Setting] | None = None
    """None, here and below, for what was not recorded or cannot be read."""
    pip: dict[str, Setting] | None = None
    hyperparameters: dict[Source, dict[str, Setting]] = field(default_factory=dict)
    seeds: dict[str, Setting] | None = None
    random_calls: dict[str, int] | None = None
    """How often each function was called before the first step."""
    random_sites: dict[str, str] = field(default_factory=dict)
    """Where each was first called."""
    weights: Sketches = field(default_factory=dict)
    data: Sketches = field(default_factory=dict)


@dataclass
class Pack:
    path: str
    writer: Literal["insight", "msprobe"] = "msprobe"
    ranks: dict[int, RankSetup] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What could not be read."""


@dataclass(frozen=True, kw_only=True)
class SetupDifference:
    area: Area
    key: str
    a: str | None
    """None where that side lacks it. A secret's value is a mask."""
    b: str | None
    affects_numbers: bool = False
    secret: bool = False
    noise: bool = False
    """It differs between any two launches, as a job's number or an output folder does."""
    step: int | None = None
    rank: int | None = None
    note: str = ""
