"""The ranks of one job: what they have in common is said once, and one that falls silent shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tb_plugin_msinsight.backend.analysis.findings.links import beside, linked
from tb_plugin_msinsight.model import Timeline
from tb_plugin_msinsight.model.finding import SEVERITIES, Finding
from tb_plugin_msinsight.model.phrases import paragraph, say
from tb_plugin_msinsight.model.units import spell_numbers

_FLUSH_S = 150
"""Writers may hold their records back for two minutes."""
_MISSED_RECORDS = 10
_SAME_MOMENT_RECORDS = 3


class Pulse(NamedTuple):
    """Where a run's main curve ends, and how often it was written before."""

    run: str
    tag: str
    step: int
    wall_time: float
    stride: int
    interval_s: float


def stride_of(timeline: Timeline) -> int:
    """The usual number of steps between its latest records."""
    gaps = np.diff(timeline.steps[-20:])
    return int(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 1


def pulse_of(run: str, tag: str, timeline: Timeline) -> Pulse | None:
    """None for a rank that only wrote a record or two on starting."""
    times = timeline.wall_times[-20:]
    if len(times) < 3 or not np.isfinite(times).all():
        return None
    step, interval = int(timeline.steps[-1]), float(np.median(np.diff(times)))
    return Pulse(run, tag, step, float(times[-1]), stride_of(timeline), interval)


def stalled_ranks(pulses: Mapping[int, Pulse], now: float) -> Iterator[Finding]:
    leaders = {pulse.tag: pulse for pulse in sorted(pulses.values(), key=lambda p: p.wall_time)}
    for rank, pulse in pulses.items():
        leader = leaders[pulse.tag]
        silence = leader.wall_time - pulse.wall_time
        if (
            leader.step - pulse.step >= _MISSED_RECORDS * pulse.stride
            and silence > _MISSED_RECORDS * pulse.interval_s
            and max(now, leader.wall_time) - pulse.wall_time > _FLUSH_S
            and (silence > _FLUSH_S or now - leader.wall_time > _FLUSH_S)
        ):
            finding = Finding(
                kind="stalled_rank",
                severity="warning",
                message=say(
                    "Rank {rank} stopped writing at step {step}, while {other} went on to step "
                    "{reached}.",
                    rank=rank,
                    step=pulse.step,
                    other=leader.run,
                    reached=leader.step,
                ),
                remedy=say(
                    "Read that rank's own output for a crash, a hang or a full disk, and check "
                    "that its files still reach this directory."
                ),
                evidence={"behind_steps": leader.step - pulse.step, "silence_s": silence},
                step=pulse.step,
                end_step=leader.step,
                tag=pulse.tag,
                rank=rank,
            )
            yield beside(linked(finding, pulse.run, pulse.stride, leader.step), leader.run)


def said_once(by_rank: Mapping[int, Sequence[Finding]], stride: int) -> list[Finding]:
    """The rank on which a finding is gravest, and then earliest, speaks for the others."""
    groups: dict[tuple[str, str | None], list[dict[int, Finding]]] = {}
    found = [(rank, each) for rank, findings in sorted(by_rank.items()) for each in findings]
    for rank, finding in sorted(found, key=lambda pair: pair[1].step or 0):
        subject = None if "layer" in finding.evidence else finding.tag
        alike = groups.setdefault((finding.kind, subject), [])
        fitting = (g for g in alike if rank not in g and _together(g, finding, stride))
        if (group := next(fitting, None)) is None:
            alike.append(group := {})
        group[rank] = finding
    return [_for_all(group) for alike in groups.values() for group in alike]


def _together(group: Mapping[int, Finding], later: Finding, stride: int) -> bool:
    first = next(iter(group.values()))
    end = first.step if first.kind == "stalled_rank" else first.end_step or first.step
    return (later.step or 0) <= (end or 0) + _SAME_MOMENT_RECORDS * stride


def _for_all(group: Mapping[int, Finding]) -> Finding:
    rank = min(group, key=lambda each: SEVERITIES.index(group[each].severity))
    first = group[rank]
    if len(group) == 1:
        return replace(first, rank=rank)
    ranks = spell_numbers(group)
    message = paragraph(first.message, say("Ranks {ranks} all show this.", ranks=ranks))
    return replace(first, message=message, evidence={**first.evidence, "ranks": ranks})
