"""What got slower between two profiles: the step, its parts and each type of operator."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from tb_plugin_msinsight.backend.analysis.steps.operators import (
    by_type,
    leading,
    steps_covered,
)
from tb_plugin_msinsight.backend.analysis.steps.statistics import usual_mean
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import STACKS, Job, Profile
from tb_plugin_msinsight.model.units import spell_us

_SAME_WITHIN = 0.02


@dataclass(frozen=True)
class Change:
    name: str
    """An operator's type, or a column of Steps."""
    before_us: float
    after_us: float
    change_us: float
    status: Literal["new", "vanished", ""] = ""
    calls_before: float | None = None
    calls_after: float | None = None


@dataclass(frozen=True)
class Comparison:
    """Lists start with what got slower by most."""

    verdict: str
    step: Change | None
    parts: list[Change]
    operators: list[Change]
    per_step: bool
    """Otherwise the operators' figures are those of the whole captures."""
    notes: list[str]


def compare_jobs(before: Job, after: Job) -> Comparison:
    return compare_profiles(list(before.ranks.values()), list(after.ranks.values()))


def compare_profiles(before: Sequence[Profile], after: Sequence[Profile]) -> Comparison:
    """Each side is the mean of those of its ranks that hold a figure."""
    notes: list[str] = []
    old, new = _typical_step(before), _typical_step(after)
    shared = {key: Change(key, old[key], new[key], new[key] - old[key]) for key in old.keys() & new}
    stack: tuple[str, ...] = next((keys for keys in STACKS if shared.keys() >= set(keys)), ())
    parts = [shared[key] for key in dict.fromkeys((*stack, "data_us")) if key in shared]
    step = shared.get("duration_us")
    if step and not stack:
        notes.append(say("The two profiles do not split their steps into the same parts."))
    if any(each.steps and each.steps.estimated for each in (*before, *after)):
        notes.append(say("A profile marks no steps, so its step time is an estimate."))
    if {each.with_stacks for each in before} != {each.with_stacks for each in after}:
        notes.append(say("Only one profile recorded call stacks, which slows the host."))

    sides = [[each for each in side if each.operators] for side in (before, after)]
    per_step = all(steps_covered(each) for side in sides for each in side)
    operators = []
    if not all(sides):
        notes.append(say("Operators are not compared, because a profile holds none."))
    elif not per_step and any(each.operators_per_step for side in sides for each in side):
        notes.append(
            say("Operators are not compared: one profile counts per step, the other has no steps.")
        )
    else:
        operators = _operator_changes(*(_operator_means(side, per_step) for side in sides))
        if not per_step:
            notes.append(say("A profile has no steps, so operators are totals of each capture."))
        if len({leading(side[0].operators)[0].on_device for side in sides}) > 1:
            notes.append(say("One profile's times are a device's kernels, the other's the host's."))
    return Comparison(_verdict(step), step, _slower_first(parts), operators, per_step, notes)


def _typical_step(ranks: Sequence[Profile]) -> dict[str, float]:
    found = defaultdict(list)
    for steps in (each.steps for each in ranks):
        if not steps or steps.whole_capture:
            continue
        for key in steps.columns:
            if (mean := usual_mean(steps, key)) is not None:
                found[key].append(mean)
    return {key: fmean(values) for key, values in found.items()}


def _operator_means(ranks: Sequence[Profile], per_step: bool) -> dict[str, tuple[float, float]]:
    means: dict[str, tuple[float, float]] = {}
    for profile in ranks:
        divisor = len(ranks) * (steps_covered(profile) if per_step else 1)
        for each in by_type(leading(profile.operators)):
            time, calls = means.get(each.name, (0, 0))
            means[each.name] = time + each.self_us / divisor, calls + each.calls / divisor
    return means


def _operator_changes(
    old: dict[str, tuple[float, float]], new: dict[str, tuple[float, float]]
) -> list[Change]:
    changes = []
    for name in old | new:
        (before, calls_before), (after, calls_after) = old.get(name, (0, 0)), new.get(name, (0, 0))
        status: Literal["new", "vanished", ""]
        status = "new" if name not in old else "" if name in new else "vanished"
        changes.append(
            Change(name, before, after, after - before, status, calls_before, calls_after)
        )
    return _slower_first(changes)


def _slower_first(changes: list[Change]) -> list[Change]:
    return sorted(changes, key=lambda each: (-each.change_us, each.name))


def _verdict(step: Change | None) -> str:
    if step is None or step.before_us <= 0:
        return say("Step times are not compared, because a profile has no steps.")
    share = step.change_us / step.before_us
    times = {"before": spell_us(step.before_us), "after": spell_us(step.after_us)}
    if abs(share) < _SAME_WITHIN:
        return say("A step takes about as long: {after} against {before}.", **times)
    times |= {"change": spell_us(abs(step.change_us)), "share": f"{abs(share):.0%}"}
    if share > 0:
        return say("A step takes {change} ({share}) longer: {after} against {before}.", **times)
    return say("A step takes {change} ({share}) less: {after} against {before}.", **times)
