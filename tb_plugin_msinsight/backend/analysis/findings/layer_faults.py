"""What can go wrong in a layer. Each function looks for one fault."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import median

from tb_plugin_msinsight.backend.analysis.findings.tracks import RECENT, Track
from tb_plugin_msinsight.model.finding import Finding, Severity
from tb_plugin_msinsight.model.phrases import paragraph, say

_EXPLODED = 100
"""A gradient has grown this many times, and is this many times the layers' usual first one."""
_HUGE = 1e8
"""Too large for a gradient even under a loss scale."""
_VANISHED = 1e-4
"""A gradient is below this, and below this share of the largest layer's."""
_RUNAWAY = 30
"""A weight has grown this many times, and is this many times the layers' usual first one."""
_MOVING = 1e-4
"""A smaller relative change may get lost in the rounding of another layer's norm."""
_MOST_PLACED = 50
_NUMBER = re.compile(r"\d{1,9}")


@dataclass(frozen=True)
class Layers:
    gradients: Mapping[str, Track]
    weights: Mapping[str, Track]
    totals: Sequence[Track]
    """Norms of the whole gradient, where no layer has its own."""

    @cached_property
    def flowing(self) -> list[Track]:
        """The gradients that are still written, and often enough to judge."""
        return _current(self.gradients.values())

    @cached_property
    def dead(self) -> list[Track]:
        return [t for t in self.flowing if not t.is_offset and not any(_sizes(t))]

    @cached_property
    def vanished(self) -> list[Track]:
        largest = max((track.end for track in self.flowing), default=0)
        limit = _VANISHED * min(1, largest)
        return [t for t in self.flowing if not t.is_offset and 0 < max(_sizes(t)) < limit]


def exploding_gradients(layers: Layers) -> Finding | None:
    tracks = [*layers.gradients.values(), *layers.totals]
    grown = _grown(tracks, _EXPLODED, least=10)
    remedy = say(
        "Clip the gradients, lower the learning rate or warm it up, and check the "
        "initialisation and normalisation around this layer."
    )
    if grown:
        track = grown[0]
        message = say(
            "The gradient of {layer} explodes: its {measure} goes from {first:.3g} to {last:.3g}.",
            **_figures(track),
        )
        if layers.totals:
            message = say(
                "The gradient explodes: {layer} goes from {first:.3g} to {last:.3g}.",
                **_figures(track),
            )
        onset = track.onset(lambda reading: reading.size > 10 * track.start)
        return _finding("exploding_gradients", "warning", grown, onset, message, remedy)
    huge = sorted((t for t in tracks if min(t.start, t.end) > _HUGE), key=lambda t: -t.end)
    if not huge:
        return None
    message = say(
        "The gradient of {layer} is huge from the start: its {measure} is {last:.3g}.",
        **_figures(huge[0]),
    )
    return _finding("exploding_gradients", "warning", huge, 0, message, remedy)


def runaway_weights(layers: Layers) -> Finding | None:
    grown = _grown([t for t in layers.weights.values() if not t.is_offset], _RUNAWAY, least=10)
    if not grown:
        return None
    track = grown[0]
    message = say(
        "The weight {layer} runs away: its {measure} goes from {first:.3g} to {last:.3g}.",
        **_figures(track),
    )
    remedy = say("Lower the learning rate, and check the sign and the size of the weight decay.")
    onset = track.onset(lambda reading: reading.size > 3 * track.start)
    return _finding("runaway_weights", "warning", grown, onset, message, remedy)


def dead_layer(layers: Layers) -> Finding | None:
    if not layers.dead:
        return None
    onsets = {track: track.onset(lambda reading: reading.size == 0) for track in layers.dead}
    dead = sorted(layers.dead, key=lambda track: (not onsets[track], track.step(onsets[track])))
    track = dead[0]
    alive = [each for each in layers.flowing if any(_sizes(each))]
    # Zero from the start under a head that learns is a frozen backbone, and zero everywhere is
    # what a loss with a margin gives once it is met.
    meant = not onsets[track] and any(not each.is_offset for each in alive)
    meant = meant and not _lies_between(track, alive)
    met = not alive and onsets[track]
    message = say(
        "{layer} gets no gradient: it has been exactly zero since step {step}.",
        layer=track.name,
        step=track.step(onsets[track]),
    )
    remedy = say(
        "Unless that is meant, look for ReLUs that never fire (lower the learning rate, or use "
        "LeakyReLU or GELU) and for an output that is detached or multiplied by zero."
    )
    severity: Severity = "note" if meant or met else "warning"
    return _finding("dead_layer", severity, dead, onsets[track], message, remedy)


def vanishing_gradients(layers: Layers) -> Finding | None:
    faint = sorted(layers.vanished, key=lambda track: track.end)
    if not faint:
        return None
    track, strongest = faint[0], max(layers.flowing, key=lambda each: each.end)
    message = say(
        "The gradient of {layer} vanishes: its {measure} is {last:.3g}, against {largest:.3g} "
        "in {other}.",
        **_figures(track),
        largest=strongest.end,
        other=strongest.name,
    )
    remedy = say(
        "Replace saturating activations such as sigmoid, add normalisation or residual "
        "connections, and check the initialisation."
    )
    limit = _VANISHED * min(1, strongest.end)
    onset = track.onset(lambda reading: reading.size < limit)
    return _finding("vanishing_gradients", "warning", faint, onset, message, remedy)


def frozen_layer(layers: Layers) -> Finding | None:
    weights = [track for track in _current(layers.weights.values()) if not track.is_offset]
    starved = {track.name for track in (*layers.dead, *layers.vanished)}
    onsets = {
        t: at for t in weights if t.name not in starved and (at := _still_from(t)) is not None
    }
    # Late in a decaying schedule every weight comes to rest.
    if not any(map(_moves, weights)):
        onsets = {track: onset for track, onset in onsets.items() if not onset}
    if not onsets:
        return None
    pushed = {track.name for track in layers.flowing if any(_sizes(track))}
    learning = [track for track in weights if track not in onsets and track.name not in starved]
    odd = {t for t in list(onsets)[:_MOST_PLACED] if _lies_between(t, learning)}
    frozen = sorted(onsets, key=lambda track: (track.name not in pushed, track not in odd))
    track = frozen[0]
    onset = onsets[track]
    if track.name in pushed:
        message = say(
            "{layer} gets gradients, yet has not changed since step {step}.",
            layer=track.name,
            step=track.step(onset),
        )
    elif track in odd:
        message = say(
            "{layer} has not changed since step {step}, while the layers around it learn.",
            layer=track.name,
            step=track.step(onset),
        )
    else:
        message = say(
            "{layer} has not changed since step {step}.", layer=track.name, step=track.step(onset)
        )
    remedy = say(
        "Unless it is frozen on purpose, check that the optimizer was given this parameter and "
        "that its learning rate is above zero."
    )
    nothing_learns = len(frozen) == len(weights) > 1
    suspect = track.name in pushed or track in odd or nothing_learns
    severity: Severity = "warning" if suspect else "note"
    return _finding("frozen_layer", severity, frozen, onset, message, remedy)


FAULTS: tuple[Callable[[Layers], Finding | None], ...] = (
    exploding_gradients,
    runaway_weights,
    dead_layer,
    vanishing_gradients,
    frozen_layer,
)


def _current(tracks: Iterable[Track]) -> list[Track]:
    """A step's records arrive one by one, so a track may be a record behind the others."""
    long = [track for track in tracks if track.count >= RECENT and not track.broken]
    reached = max((track.step(track.count - 2) for track in long), default=0)
    return [track for track in long if track.last_step >= reached]


def _sizes(track: Track) -> list[float]:
    return [reading.size for reading in track.recent()]


def _grown(tracks: Sequence[Track], factor: float, least: float) -> list[Track]:
    """The most grown first. A layer that starts near zero may catch up with the others."""
    started = [track for track in tracks if track.start > 0]
    usual = median(track.start for track in started) if started else 0
    grown = [t for t in started if t.end > max(least, factor * max(t.start, usual))]
    grown = [t for t in grown if t.broken or t.count >= RECENT]
    return sorted(grown, key=lambda track: (track.is_offset, -track.end / max(track.start, usual)))


def _still_from(track: Track) -> int | None:
    """None unless it has stood still for a quarter of its records."""
    recent = track.recent()
    last = recent[-1].fingerprint
    if any(reading.fingerprint != last for reading in recent):
        return None
    onset = track.onset(lambda reading: reading.fingerprint == last)
    return onset if 4 * (track.count - onset) >= track.count else None


def _lies_between(track: Track, others: Iterable[Track]) -> bool:
    """Whether `fc1` and `fc3` are among the others, for `fc2`. A frozen backbone has no gaps."""
    family, place = _numbered(track.name)
    places = [at for kin, at in (_numbered(each.name) for each in others) if kin == family]
    return bool(places) and min(places) < place < max(places)


@lru_cache(maxsize=1 << 13)
def _numbered(name: str) -> tuple[str, tuple[int, ...]]:
    return _NUMBER.sub("#", name), tuple(map(int, _NUMBER.findall(name)))


def _moves(track: Track) -> bool:
    sizes = _sizes(track)
    return max(sizes) - min(sizes) > _MOVING * max(sizes)


def _figures(track: Track) -> dict[str, float | str]:
    measure = say("norm") if track.is_norm else say("largest value")
    return {"layer": track.name, "measure": measure, "first": track.start, "last": track.end}


def _finding(
    kind: str, severity: Severity, tracks: Sequence[Track], onset: int, message: str, remedy: str
) -> Finding:
    track, others = tracks[0], [each.name for each in tracks[1:]]
    if others:
        names = ", ".join(others[:3] + ["…"] * (len(others) > 3))
        more = say("Likewise {names} ({count:,} in all).", names=names, count=len(tracks))
        message = paragraph(message, more)
    return Finding(
        kind=kind,
        severity=severity,
        message=message,
        remedy=remedy,
        evidence={
            "layer": track.name,
            "layers": len(tracks),
            "first": track.start,
            "last": track.end,
            "last_sound_step": track.step(onset - 1) if onset else None,
            "source": "scalars" if track.is_norm else "histograms",
        },
        step=track.step(onset),
        end_step=track.last_step,
        tag=track.tag,
    )
