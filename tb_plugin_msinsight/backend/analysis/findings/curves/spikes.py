"""Sudden rises of a loss, and whether it came back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tb_plugin_msinsight.backend.analysis.attempts import Index
from tb_plugin_msinsight.backend.analysis.findings.curves.case import Case
from tb_plugin_msinsight.backend.analysis.findings.curves.jumps import (
    FAR,
    LAG,
    NEAR,
    with_early_jumps,
)
from tb_plugin_msinsight.backend.analysis.findings.curves.levels import median, opening, smoothed
from tb_plugin_msinsight.backend.analysis.findings.curves.track import BLOCKS, Track
from tb_plugin_msinsight.backend.analysis.findings.curves.triggers import triggers_at
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import paragraph, say

SWINGS = 4.0
"""A spike is so many times a large ordinary change: about nine deviations of normal noise."""
CROWD = 5
"""A rise that so many others come near is the tail of the noise."""
MOST_EXAMINED, MOST_SHOWN = 16, 5


@dataclass(frozen=True)
class Spike:
    loss: Track
    start: int
    end: int | None
    """The first position back at the level. None while there is none."""
    level: float
    peak: float
    share: float
    """The rise, as a share of the descent before it."""
    grave: bool


def spikes_of(loss: Track) -> list[Spike]:
    """In step order."""
    jumps = with_early_jumps(loss.jumps().highest, loss.values(0, min(len(loss), 24)))
    if not len(jumps) or not len(first := loss.outline(0, 32)):
        return []
    begun = opening(first.values)
    scales = np.maximum(begun - jumps["level"], 0.25 * np.abs(jumps["level"]))
    clear = jumps["rise"] > SWINGS * jumps["swing"]
    chosen = np.flatnonzero(clear & (jumps["rise"] > 0.1 * scales))[: MOST_EXAMINED * (LAG + 1)]
    spikes: list[Spike] = []
    covered = -1
    for index in chosen[np.argsort(jumps["position"][chosen])]:
        position, rise, level, swing = jumps[index].item()
        if position <= covered:
            continue
        crowded = _occasions(jumps["position"][jumps["rise"] > 0.4 * rise]) > CROWD
        tailed = _occasions(jumps["position"][clear]) > CROWD
        spike = _examine(loss, position, level, swing, float(scales[index]), crowded, tailed)
        if spike is not None:
            spikes.append(spike)
            covered = position + FAR if spike.end is None else spike.end + LAG
    return spikes


def _occasions(positions: Index) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(positions)) > NEAR))


def _examine(
    loss: Track,
    position: int,
    level: float,
    swing: float,
    scale: float,
    crowded: bool,
    tailed: bool,
) -> Spike | None:
    rise = loss.values(position, position + 1)[0] - level
    start, flank = position, level + max(1.5 * swing, min(0.1 * rise, 0.05 * scale))
    while start > max(position - 2 * LAG, 1) and loss.value(start - 1) > flank:
        start -= 1
    # However noisy, a loss that has given up half of its descent is not back.
    margin = max(min(swing, 0.5 * scale), min(0.2 * rise, 0.1 * scale))
    end = _recovery(loss, position, level + margin)
    during = loss.outline(position, min(end or len(loss), position + BLOCKS)).values
    peak = float(during.max(initial=level + rise))
    share = (peak - level) / scale if scale else np.inf
    lasting = len(during) >= 4 and median(during[:5]) > level + max(3 * swing, 0.15 * rise)
    # Near zero, one hard batch costs many times the usual loss, and means nothing.
    wild = 0 <= level < max(1.2 * swing, 0.02 * scale)
    if not lasting and wild and share < (10 if crowded else 1.5 if swing > 0.02 * scale else 1):
        return None
    if crowded and not lasting and rise < 4 * SWINGS * swing:
        return None
    stark = rise > 2 * SWINGS * swing and rise > 0.25 * abs(level) > 0.04 * scale
    hard_batch = tailed and not lasting and peak - level < 1.5 * (scale + abs(level))
    grave = (share >= 0.4 or stark) and not hard_batch
    return Spike(loss, start, end, level, peak, float(share), bool(grave))


def _recovery(loss: Track, position: int, limit: float) -> int | None:
    for end in (position + BLOCKS, len(loss)):
        after = loss.outline(position + 1, end)
        if len(after):
            back = (after.values <= limit) & (smoothed(after.values, 1) <= limit)
            if back.any():
                return int(after.positions[back.argmax()])
    return None


def loss_spikes(case: Case) -> Iterator[Finding]:
    doom = case.doom
    found: list[tuple[float, Finding]] = []
    for loss in case.losses:
        spikes = spikes_of(loss)
        if not case.should_fall(loss):
            usual = abs(loss.level(0, len(loss)))
            spikes = [s for s in spikes if s.share > 100 and s.peak > 100 * usual]
        regular = _is_regular(spikes)
        for spike in spikes:
            finding = _finding(case, spike, regular)
            if doom is not None and _leads_to(spike, doom):
                continue
            if not any(_overlap(finding, other) for _, other in found):
                found.append((spike.share, finding))
    found.sort(key=lambda pair: (pair[1].severity == "note", -pair[0]))
    warnings = sum(finding.severity == "warning" for _, finding in found)
    shown = [finding for _, finding in found[: min(warnings, MOST_SHOWN) or 1]]
    shown.sort(key=lambda finding: finding.step or 0)
    if others := len(found) - len(shown):
        last, more = shown[-1], say("Lesser spikes not listed: {count}.", count=others)
        evidence = {**last.evidence, "other_spikes": others}
        shown[-1] = replace(last, message=paragraph(last.message, more), evidence=evidence)
    yield from shown


def _leads_to(spike: Spike, doom: Finding) -> bool:
    began = doom.evidence.get("rising_since_step", doom.step)
    if spike.end is None or not isinstance(began, int):
        return True
    return spike.loss.step(min(spike.end + NEAR, len(spike.loss) - 1)) >= began


def _overlap(one: Finding, other: Finding) -> bool:
    starts, ends = (one.step or 0, other.step or 0), (one.end_step or 0, other.end_step or 0)
    return max(starts) <= min(ends)


def _is_regular(spikes: list[Spike]) -> bool:
    """Rises that keep time come from the epochs or the schedule, whose periods may double."""
    gaps = np.diff([spike.loss.step(spike.start) for spike in spikes])
    if len(gaps) < 2 or gaps.min() <= 0:
        return False
    periods = gaps / gaps.min()
    return bool((np.abs(periods - periods.round()) < 0.06).all())


def _finding(case: Case, spike: Spike, regular: bool) -> Finding:
    loss = spike.loss
    step = loss.step(spike.start)
    end_step = loss.last_step if spike.end is None else loss.step(spike.end)
    triggers = triggers_at(case, loss, spike.start)
    rise = say(
        "{tag} spiked from {level:.3g} to {peak:.3g} at step {step}.",
        tag=loss.tag,
        level=spike.level,
        peak=spike.peak,
        step=step,
    )
    if spike.end is None:
        outcome = say("It has not recovered by step {step}.", step=end_step)
    else:
        outcome = say("It recovered by step {step}.", step=end_step)
    expected = (triggers.scheduled and spike.share < 3) or (regular and spike.share < 1)
    if expected:
        remedy = say("Rises that follow the schedule or the epochs are usually harmless.")
    elif triggers.rate_rose:
        remedy = say("Check the schedule at this step: raise the rate gradually, or less far.")
    else:
        remedy = say(
            "Look at the batches around this step, and clip the gradients. If the loss stays up, "
            "resume from an earlier checkpoint with a lower learning rate."
        )
    return Finding(
        kind="loss_spike",
        severity="warning" if spike.grave and not expected else "note",
        message=paragraph(rise, outcome, *triggers.sentences),
        remedy=remedy,
        evidence={
            "loss_before": spike.level,
            "loss_peak": spike.peak,
            "recovered_step": None if spike.end is None else end_step,
            **triggers.evidence,
        },
        tag=loss.tag,
        step=step,
        end_step=end_step,
    )
