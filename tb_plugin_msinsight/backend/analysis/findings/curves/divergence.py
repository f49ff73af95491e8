"""A loss that has gone up and stays there."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tb_plugin_msinsight.backend.analysis.findings.curves.case import Case
from tb_plugin_msinsight.backend.analysis.findings.curves.levels import (
    Floats,
    median,
    noise,
    opening,
    smoothed,
)
from tb_plugin_msinsight.backend.analysis.findings.curves.spikes import spikes_of
from tb_plugin_msinsight.backend.analysis.findings.curves.track import Track
from tb_plugin_msinsight.backend.analysis.findings.curves.triggers import triggers_at
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import paragraph, say

EXPLODED = 100
"""So many times the size that the loss began with leaves no doubt, even after a few points."""
PATIENCE = 12
"""For fewer points than this, a loss that is up may yet be a spike."""


@dataclass(frozen=True)
class Climb:
    start: int
    begun: float
    best: float
    noise: float
    sudden: bool = False

    @property
    def size(self) -> float:
        return max(abs(self.begun), abs(self.best), self.begun - self.best, 3 * self.noise)


def climb_to(loss: Track, end: int) -> Climb | None:
    """The rise, if any, that the points before `end` finish in."""
    outline = loss.outline() if end == len(loss) else loss.outline(0, end)
    values = outline.values
    if len(values) < 2:
        return None
    levels = smoothed(values, min(len(values) // 16, 8))
    low = int(levels.argmin())
    best, spread = (
        float(levels[low]),
        noise(values[max(low - 24, 0) : low + 4] if low else values[:0]),
    )
    first = loss.outline(0, 32).values if outline.width > 1 else values
    # A loss that rises from the start has no level to begin with but its first value.
    begun = max(min(opening(first), float(first[0]) + 2 * spread), best) if len(first) else best
    limit = best + max(3 * spread, 0.1 * max(begun - best, abs(best)))
    start, stop = 0, end
    while True:
        calm = np.flatnonzero(np.maximum(outline.values, smoothed(outline.values, 1)) <= limit)
        start = int(outline.positions[calm[-1]]) if len(calm) else start
        if outline.width == 1:
            break
        stop = min(start + 2 * outline.width, stop)
        if not len(outline := loss.outline(start, stop)):
            break
    if not np.nanmax(loss.values(end - 2, end), initial=-np.inf) > limit or start + 1 >= end:
        return None
    lasting = [s.start for s in spikes_of(loss) if s.start < end <= (s.end or end) and s.grave]
    # A spike places the onset better, unless the loss was far up already.
    if lasting and loss.level(lasting[0] - 4, lasting[0]) < best + 0.5 * max(
        begun - best, abs(best)
    ):
        return Climb(lasting[0], begun, best, spread, sudden=True)
    return Climb(start + 1, begun, best, spread)


def diverged(loss: Track, *, should_fall: bool = True) -> tuple[Climb, float] | None:
    """The climb, and the level that it has reached."""
    end = len(loss)
    climb = climb_to(loss, end) if end >= 5 else None
    if climb is None or not climb.size:
        return None
    since = loss.outline(climb.start).values
    last = loss.outline(max(climb.start, end - 3)).values
    if len(last) < 3:
        return None
    if last.min() - climb.best > EXPLODED * climb.size * (1 if should_fall else 10):
        still_rising = last[-1] >= since.max() and (np.diff(last) > 0).all()
        if still_rising:
            return climb, float(last[-1])
    elif not should_fall:
        return None
    if should_fall and _climbs_on(since, climb, end):
        return climb, median(last)
    third = max(len(since) // 3, 2)
    now, earlier = median(since[-third:]), median(since[-2 * third : -third])
    rise, descent = min(now, median(since[-5:])) - climb.best, climb.begun - climb.best
    above_start = rise > descent + 0.5 * climb.size
    steady = len(since) >= 5 and (np.diff(since[-6:]) > 0).all() and rise > 3 * climb.size
    if not steady and end - climb.start < PATIENCE:
        return None
    lasted = end - climb.start
    stranded = rise > descent and lasted >= max(4 * PATIENCE, min(0.25 * end, 1000))
    returning = earlier - now > 0.15 * rise and rise < descent + 10 * climb.size and not stranded
    # A spike can throw a model back to its start, from where it may well learn again.
    grace = min(end, 4000) * (0.25 if climb.sudden else 0.05)
    undone = rise > 0.7 * descent and descent > 0.25 * climb.size and lasted >= max(PATIENCE, grace)
    if (above_start or undone) and not returning and rise > 4 * climb.noise:
        return climb, median(last)
    return None


def _climbs_on(since: Floats, climb: Climb, end: int) -> bool:
    """In a sparse log, a few points are much of the run: too long a rise for a spike's flank."""
    if not 6 <= len(since) <= 2 * PATIENCE or end - climb.start < 0.2 * end:
        return False
    rising = (since[2:] > since[:-2])[-6:].all()
    return bool(rising and median(since[-3:]) > climb.begun + max(climb.size / 4, 4 * climb.noise))


def divergence(case: Case) -> Iterator[Finding]:
    if case.doom is not None:
        return
    for loss in case.losses or case.having("validation_loss")[:1]:
        verdict = diverged(loss, should_fall=bool(case.losses) and case.should_fall(loss))
        if verdict is None:
            continue
        climb, now = verdict
        step = loss.step(climb.start)
        triggers = triggers_at(case, loss, climb.start, slow=True)
        if triggers.scheduled and now < climb.begun:
            continue
        rise = say(
            "{tag} has diverged since step {step}: it rose from {best:.3g} to {now:.3g} and is "
            "not coming back.",
            tag=loss.tag,
            step=step,
            best=climb.best,
            now=now,
        )
        yield Finding(
            kind="divergence",
            severity="error",
            message=paragraph(rise, *triggers.sentences),
            remedy=resume_before(step),
            evidence={"loss_best": climb.best, "loss_now": now, **triggers.evidence},
            tag=loss.tag,
            step=step,
            end_step=loss.last_step,
        )
        return


def resume_before(step: int) -> str:
    return say(
        "Resume from a checkpoint before step {step} with a lower learning rate, a longer warm-up "
        "or gradient clipping.",
        step=step,
    )
