"""Which layer stopped learning or blew up. Each kind is reported once, for its worst layer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

from tb_plugin_msinsight.backend.analysis.findings.layer_faults import FAULTS, Layers
from tb_plugin_msinsight.backend.analysis.findings.roles import role_of
from tb_plugin_msinsight.backend.analysis.findings.tracks import Quantity, Track, parameter_of
from tb_plugin_msinsight.model import Histogram, Series, Timeline
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.rules import Rules

_MOST_TAGS = 4000
"""Of each kind. Beyond that, evenly spaced ones stand for the model."""


class HistogramSource(Protocol):
    def __call__(self, tag: str, /) -> tuple[Timeline, Sequence[Histogram]]: ...


class LayerWatcher:
    """Follows one run. Tags without new records are not looked at again."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._tracks: dict[tuple[str, bool], Track] = {}
        self._findings: list[Finding] = []

    def update(
        self,
        scalars: Mapping[str, Series],
        histogram_tags: Sequence[str],
        histograms: HistogramSource,
    ) -> list[Finding]:
        tracks: dict[tuple[str, bool], Track] = {}

        def follow(name: str, tag: str, histogram: bool) -> Track:
            timeline, records = histograms(tag) if histogram else (scalars[tag], ())
            track = self._tracks.get((tag, histogram))
            if track is None or not _same(track.timeline, timeline):
                track = Track(name, tag, timeline, records, track)
            tracks[tag, histogram] = track
            return track

        tags = list(scalars)
        # Norms come first: they cost no reading, and are written more often.
        gradients = self._pick("gradient", follow, (tags, False), (histogram_tags, True))
        weights = self._pick("weight", follow, (tags, False), (histogram_tags, True))
        totals = [] if gradients else [follow(tag, tag, False) for tag in self._totals(tags)]
        if tracks != self._tracks:
            layers = Layers(gradients, weights, [each for each in totals if each.count])
            self._findings = [finding for fault in FAULTS if (finding := fault(layers))]
            self._tracks = tracks
        return list(self._findings)

    def _pick(
        self,
        quantity: Quantity,
        follow: Callable[[str, str, bool], Track],
        *sources: tuple[Sequence[str], bool],
    ) -> dict[str, Track]:
        """From the first source that has any, since norms and peaks cannot be compared."""
        for tags, histogram in sources:
            named = [
                (found[1], tag)
                for tag in tags
                if (found := parameter_of(tag, histogram))
                and found[0] == quantity
                and not (self._rules.roles and role_of(tag, self._rules) == "ignore")
            ]
            chosen = named[:: len(named) // _MOST_TAGS + 1]
            tracks = [follow(name, tag, histogram) for name, tag in chosen]
            if any(track.count > 1 for track in tracks):
                return {track.name: track for track in tracks if track.count}
        return {}

    def _totals(self, tags: Sequence[str]) -> Iterator[str]:
        for tag in tags:
            if not parameter_of(tag, False) and role_of(tag, self._rules) == "gradient_norm":
                yield tag


def _same(old: Timeline, new: Timeline) -> bool:
    return (
        len(old) == len(new)
        and old.markers == new.markers
        and old.wall_times[-1:].tobytes() == new.wall_times[-1:].tobytes()
    )
