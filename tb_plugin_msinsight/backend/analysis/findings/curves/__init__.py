"""Findings from one run's scalars."""

from collections.abc import Callable, Iterable, Mapping

from tb_plugin_msinsight.backend.analysis.findings.curves.case import Case
from tb_plugin_msinsight.backend.analysis.findings.curves.divergence import divergence
from tb_plugin_msinsight.backend.analysis.findings.curves.nonfinite import nonfinite
from tb_plugin_msinsight.backend.analysis.findings.curves.progress import overfitting, plateau
from tb_plugin_msinsight.backend.analysis.findings.curves.resources import (
    falling_throughput,
    growing_memory,
)
from tb_plugin_msinsight.backend.analysis.findings.curves.restarts import restarts
from tb_plugin_msinsight.backend.analysis.findings.curves.spikes import loss_spikes
from tb_plugin_msinsight.backend.analysis.findings.curves.track import Track
from tb_plugin_msinsight.backend.analysis.findings.roles import role_of
from tb_plugin_msinsight.model import Series
from tb_plugin_msinsight.model.finding import Finding, by_severity
from tb_plugin_msinsight.model.rules import Rules

DETECTORS: tuple[Callable[[Case], Iterable[Finding]], ...] = (
    nonfinite,
    divergence,
    loss_spikes,
    plateau,
    overfitting,
    restarts,
    falling_throughput,
    growing_memory,
)
"""Each sees what those before it found, and leaves out what that explains."""


class CurveWatcher:
    """Follows one run. It reads each point once, unless a restart changes which ones count."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._tracks: dict[str, Track] = {}
        self._judged: list[tuple[Track, int]] = []
        self._findings: list[Finding] = []

    def update(self, scalars: Mapping[str, Series]) -> list[Finding]:
        """All of the run's present findings, the gravest first."""
        self._tracks = {
            tag: self._track(tag, series)
            for tag, series in scalars.items()
            if len(series) and role_of(tag, self._rules) != "ignore"
        }
        state = [(track, len(track)) for track in self._tracks.values()]
        if state != self._judged:
            case = Case(self._tracks.values(), self._rules)
            for detector in DETECTORS:
                case.found += list(detector(case))
            self._judged, self._findings = state, by_severity(case.found)
        return list(self._findings)

    def _track(self, tag: str, series: Series) -> Track:
        known = self._tracks.get(tag)
        return known if known is not None and known.follow(series) else Track(tag, series)
