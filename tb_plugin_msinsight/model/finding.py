"""Something wrong with the training, as opposed to a problem with reading its logs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True, kw_only=True)
class Finding:
    kind: str
    """Such as `input_bound`. Scripts rely on it."""
    severity: Severity
    message: str
    """What happened, with the figures that show it."""
    remedy: str = ""
    """What to try."""
    evidence: Mapping[str, float | str | None] = field(default_factory=dict)
    """The figures again, for scripts. A name ends in its unit, as `saving_us` does."""
    run: str | None = None
    step: int | None = None
    end_step: int | None = None
    """Where the stretch that begins at `step` ends."""
    tag: str | None = None
    """The scalar or histogram that shows it."""
    rank: int | None = None
    link: Mapping[str, str] = field(default_factory=dict)
    """The page's state that shows the evidence, as in its URL: `{"tab": "steps", ...}`."""


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    """The gravest first, and otherwise in the order given."""
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
