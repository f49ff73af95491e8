"""What users tell Insight about their tags."""

from dataclasses import dataclass
from typing import Literal

from tb_plugin_msinsight.model.finding import Severity

TagRole = Literal[
    "loss",
    "validation_loss",
    "validation_score",
    "learning_rate",
    "gradient_norm",
    "weight_norm",
    "throughput",
    "step_time",
    "memory",
    "ignore",
]


@dataclass(frozen=True, kw_only=True)
class Threshold:
    """A scalar crosses it by lying above `above` or below `below`."""

    tag: str
    above: float | None = None
    below: float | None = None
    run: str | None = None
    """None for every run."""
    severity: Severity = "warning"


@dataclass(frozen=True)
class Rules:
    roles: tuple[tuple[str, TagRole], ...] = ()
    """Tags, or shell-style patterns, and what they mean. The first that matches counts."""
    thresholds: tuple[Threshold, ...] = ()
