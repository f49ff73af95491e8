"""One cause gives one finding: what belongs to another finding of the run is told within it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from tb_plugin_msinsight.model.finding import SEVERITIES, Finding, by_severity
from tb_plugin_msinsight.model.phrases import paragraph

_GROWING = ("exploding_gradients", "runaway_weights")
_STARVED = ("dead_layer", "vanishing_gradients", "frozen_layer")


def _part_of_blow_up(main: Finding, other: Finding) -> bool:
    """What grew led to it, and what starved from then on follows from it."""
    if other.kind in _STARVED:
        was_sound = other.evidence.get("last_sound_step") is not None
        return was_sound and (other.step or 0) >= (main.step or 0)
    return other.kind in _GROWING


def _part_of_growth(main: Finding, other: Finding) -> bool:
    """A spike that came once the layer had grown. One that came with it leads instead."""
    if other.kind == "loss_spike":
        return other.severity != "error" and (other.step or 0) > (main.step or 0)
    return _part_of_blow_up(main, other)


def _part_of_spike(main: Finding, other: Finding) -> bool:
    """A layer's fault that set in with the spike, or while it lasted."""
    sound = other.evidence.get("last_sound_step")
    if not isinstance(sound, int) or (other.step or 0) < (main.step or 0):
        return False
    return sound <= (main.step or 0) or sound < (main.end_step or 0)


def _part_of_starving(main: Finding, other: Finding) -> bool:
    if other.kind == "plateau":
        return (other.end_step or other.step or 0) >= (main.step or 0)
    return other.kind in _STARVED and other.severity != "note"


_FOLDS: tuple[tuple[tuple[str, ...], Callable[[Finding, Finding], bool]], ...] = (
    (("nonfinite", "divergence"), _part_of_blow_up),
    (_GROWING, _part_of_growth),
    (("loss_spike",), _part_of_spike),
    (_STARVED, _part_of_starving),
)
"""The kinds that take others in, the strongest claim first, and which others they take."""


def fold_causes(findings: Sequence[Finding]) -> list[Finding]:
    """Of one run. `evidence["includes"]` lists the kinds that a finding has taken in."""
    left = list(findings)
    for kinds, belongs in _FOLDS:
        mains = (f for kind in kinds for f in left if f.kind == kind and f.severity != "note")
        if main := next(iter(by_severity(mains)), None):
            parts = [each for each in left if each is not main and belongs(main, each)]
            left = [_told(main, parts) if f is main else f for f in left if f not in parts]
    return left


def across_captures(captures: Iterable[Sequence[Finding]]) -> list[Finding]:
    """A run's trace and its step log may show the same cause. The graver speaks, else the first."""
    placed = [(place, each) for place, found in enumerate(captures) for each in found]
    speakers: dict[object, int] = {}
    return [
        each
        for place, each in sorted(placed, key=lambda pair: SEVERITIES.index(pair[1].severity))
        if speakers.setdefault((each.run, each.kind, each.step), place) == place
    ]


def with_overflows(findings: Sequence[Finding]) -> list[Finding]:
    """Where a run's dump shows the layer that overflowed, its curves' NaN tells of that."""
    overflows = {each.run: each for each in findings if each.kind == "overflow"}
    told = {each.run for each in findings if each.kind == "nonfinite"} & overflows.keys()
    return [
        _told(each, [overflows[each.run]])
        if each.kind == "nonfinite" and each.run in told
        else each
        for each in findings
        if not (each.kind == "overflow" and each.run in told)
    ]


def _told(main: Finding, parts: Sequence[Finding]) -> Finding:
    if not parts:
        return main
    kinds = [main.evidence.get("includes")]
    kinds += [kind for part in parts for kind in (part.kind, part.evidence.get("includes"))]
    evidence = {**main.evidence, "includes": ",".join(str(kind) for kind in kinds if kind)}
    if layer := parts[0].evidence.get("layer"):
        evidence.setdefault("layer", layer)
    starved = parts[0].kind in _STARVED and main.kind not in _STARVED
    remedy = paragraph(main.remedy, parts[0].remedy) if starved else main.remedy
    message = paragraph(main.message, parts[0].message)
    return replace(main, message=message, remedy=remedy, evidence=evidence)
