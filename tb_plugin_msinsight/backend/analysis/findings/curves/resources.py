"""A run that slows down, or takes ever more memory."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tb_plugin_msinsight.backend.analysis.findings.curves.case import Case
from tb_plugin_msinsight.backend.analysis.findings.curves.levels import (
    Floats,
    median,
    noise,
    smoothed,
    split,
    usable,
)
from tb_plugin_msinsight.backend.analysis.findings.curves.track import Track
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.units import spell_us

FEWEST_POINTS = 12
SLOWER = 0.75
"""The share of its earlier speed below which a run has slowed down."""
GROWTH = 0.05
_MOST_TAGS = 8


@dataclass(frozen=True)
class _Fall:
    index: int
    before: float
    now: float


def _process_start(case: Case, track: Track) -> int:
    """After a restart the process is new, and the machine may be."""
    restarts = case.lead.attempts.restarts if case.lead else ()
    return track.position(restarts[-1].step) if restarts else 0


def _fall(speeds: Floats, share: float) -> _Fall | None:
    if len(speeds) < FEWEST_POINTS:
        return None
    early, late = speeds[: len(speeds) // 3], speeds[-max(len(speeds) // 6, 5) :]
    before, now = median(early), median(late)
    apart = np.sort(late)[len(late) * 4 // 5] < np.sort(early)[len(early) // 4]
    if not (apart and 0 <= now < share * before):
        return None
    # Clipped, so that a slow first step or a pause for a checkpoint cannot move the change.
    return _Fall(split(np.clip(speeds, now, before)), before, now)


def falling_throughput(case: Case) -> Iterator[Finding]:
    tracks = [(track, False) for track in case.having("throughput")[:_MOST_TAGS]]
    tracks += [(track, True) for track in case.having("step_time")[:_MOST_TAGS]]
    for track, is_time in tracks:
        outline = track.outline(_process_start(case, track))
        fall = _fall(_speeds(outline.values, is_time), SLOWER)
        if fall is None:
            continue
        at = int(outline.positions[fall.index])
        while outline.width > 1:
            outline = track.outline(at - 2 * outline.width, at + 2 * outline.width)
            if len(outline) < 2:
                break
            speeds = np.clip(_speeds(outline.values, is_time), fall.now, fall.before)
            at = int(outline.positions[split(speeds)])
        before, now = (1 / fall.before, 1 / fall.now) if is_time else (fall.before, fall.now)
        message = say(
            "Training has lost {share:.0%} of its speed since about step {step}: {tag} went from "
            "{before:.4g} to {now:.4g}.",
            share=1 - fall.now / fall.before,
            step=track.step(at),
            tag=track.tag,
            before=before,
            now=now,
        )
        yield Finding(
            kind="falling_throughput",
            severity="warning",
            message=message,
            remedy=_slowdown_remedy(),
            evidence={"before": before, "now": now, "speed_share": fall.now / fall.before},
            tag=track.tag,
            step=track.step(at),
            end_step=track.last_step,
        )
        return
    if not tracks and case.losses:
        yield from _slower_by_the_clock(case, case.losses[0])


def _speeds(values: Floats, is_time: bool) -> Floats:
    return 1 / np.maximum(values, 1e-12) if is_time else values


def _slower_by_the_clock(case: Case, loss: Track) -> Iterator[Finding]:
    """Only a note: the time between records includes whatever else the job does."""
    start = _process_start(case, loss)
    if len(loss) - start <= FEWEST_POINTS:
        return
    records = loss.records(np.arange(start, len(loss), (len(loss) - start) // 128 + 1))
    steps = loss.series.steps[records]
    done, seconds = np.diff(steps.astype(float)), np.diff(usable(loss.series.wall_times[records]))
    timed = (done > 0) & (seconds > 1e-9)
    if seconds[timed].sum() < 60 or not (fall := _fall(done[timed] / seconds[timed], 0.5)):
        return
    step, before, now = int(steps[:-1][timed][fall.index]), 1e6 / fall.before, 1e6 / fall.now
    yield Finding(
        kind="falling_throughput",
        severity="note",
        message=say(
            "By the times of the records, a step took {before} at first, and takes {now} since "
            "about step {step}.",
            before=spell_us(before),
            now=spell_us(now),
            step=step,
        ),
        remedy=_slowdown_remedy(),
        evidence={"before_us": before, "now_us": now, "speed_share": before / now},
        tag=loss.tag,
        step=step,
        end_step=loss.last_step,
    )


def _slowdown_remedy() -> str:
    return say(
        "Profile a few steps now and compare them with early ones. Look for a slower data source, "
        "another job on the machine, a hot device, or work that grows with every step."
    )


def growing_memory(case: Case) -> Iterator[Finding]:
    for track in case.having("memory")[:_MOST_TAGS]:
        outline = track.outline(_process_start(case, track))
        if len(outline) < FEWEST_POINTS:
            continue
        values = outline.values
        steps = track.series.steps[track.records(outline.positions)].astype(float)
        if not any(_keeps_growing(steps, values, share) for share in (0.8, 0.5, 0.25)):
            continue
        levels = smoothed(values, 1)
        # Memory grows in any run's first steps, so the base is taken after them.
        base, now = float(levels[len(values) // 10 :].min()), float(values[-1])
        calm = np.flatnonzero(levels <= base + max(2 * noise(values), 0.01 * (now - base)))
        since = int(calm[-1])
        if steps[-1] <= steps[since] or now <= base:
            continue
        step, rate = (
            track.step(int(outline.positions[since])),
            (now - base) / (steps[-1] - steps[since]),
        )
        yield Finding(
            kind="growing_memory",
            severity="warning",
            message=say(
                "{tag} has grown from {base:.4g} to {now:.4g} since step {step}, by {rate:.3g} "
                "every 1,000 steps, and has not levelled off.",
                tag=track.tag,
                base=base,
                now=now,
                step=step,
                rate=1000 * float(rate),
            ),
            remedy=say(
                "Look for a list or cache that grows with every step, such as losses or outputs "
                "that are kept without being detached."
            ),
            evidence={"before": base, "now": now, "growth_per_step": float(rate)},
            tag=track.tag,
            step=step,
            end_step=track.last_step,
        )
        return


def _keeps_growing(steps: Floats, values: Floats, share: float) -> bool:
    """Whether each fifth of the last `share` of the steps lies above the one before."""
    edges = steps[-1] - (steps[-1] - steps[0]) * share * np.linspace(0.8, 0.2, 4)
    start = np.searchsorted(steps, steps[-1] - (steps[-1] - steps[0]) * share)
    parts = np.split(values[start:], np.searchsorted(steps[start:], edges))
    if min(map(len, parts)) < (1 if share > 0.5 else 3):
        return False
    levels = np.array([median(part) for part in parts])
    rises, total = np.diff(levels), levels[-1] - levels[0]
    # A saw-tooth, as between garbage collections, comes back down: earlier peaks were as high.
    record = levels[-1] > np.sort(values[: len(values) * 3 // 4])[-2] if start else True
    large = total > max(GROWTH * abs(levels[0]), 4 * noise(values[start:]))
    return bool(large and record and rises.min() > 0.08 * total)
