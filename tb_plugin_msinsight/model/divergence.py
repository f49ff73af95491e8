"""Where two dumps part."""

from dataclasses import dataclass, field
from typing import Literal

from tb_plugin_msinsight.model.dump import Frame

Cause = Literal["parameter", "argument", "operation", "backward", "between", "data"]


@dataclass(frozen=True, kw_only=True)
class Place:
    """An entry of a dump."""

    step: int
    name: str
    """Its key in b, or in a if b lacks it."""
    module: str | None
    """The dotted path; for a function's call that of the enclosing module, if it is known."""
    phase: Literal["forward", "backward"]
    rank: int | None = None
    name_in_a: str | None = None
    source: Frame | None = None
    """The line of the model's code that made the call."""
    in_root: bool = False
    """It lies in the own code of the root module, which has neither a path nor an entry."""


@dataclass(frozen=True, kw_only=True)
class Divergence(Place):
    cause: Cause
    slot: str = ""
    """The value in which it shows first, such as `parameter weight`."""
    error: float | None = None
    """Relative. None for a difference in shape, dtype or structure."""
    tolerance: float | None = None
    message: str = ""
    """What differs, in a sentence."""


@dataclass(frozen=True)
class Noise:
    """The rounding noise that earlier steps leave to the next."""

    level: float = 0.0
    """The largest error that passed as rounding."""
    usual: float = 0.0
    """The limits of the coarsest dtype so far, whose noise finer tensors inherit."""
    ceiling: float = 0.0

    def joined(self, other: "Noise") -> "Noise":
        return Noise(
            max(self.level, other.level),
            max(self.usual, other.usual),
            max(self.ceiling, other.ceiling),
        )


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What comparing two dumps comes to, over all their steps and ranks."""

    verdict: str
    """A sentence or two."""
    first_divergence: Divergence | None = None
    first_nonfinite: Place | None = None
    """The first entry of b, or else of a, with an output that is not finite and not meant so."""
    nonfinite_in_a: bool = False
    unrelated: bool = False
    """Too little matches for a comparison to mean anything."""
    compared: int = 0
    """Pairs of entries."""
    only_in_a: list[Place] = field(default_factory=list)
    """Each name once, at its first step."""
    only_in_b: list[Place] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the dumps are too coarse or too short to tell."""
    noise_before: dict[int, Noise] = field(default_factory=dict)
    """By step, so that one step compared again is judged as it was here."""

    @property
    def differs(self) -> bool:
        return bool(self.first_divergence or self.unrelated)
