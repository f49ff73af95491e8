"""What the learning rate and the gradients did where a loss went wrong."""

from dataclasses import dataclass, field

import numpy as np

from tb_plugin_msinsight.backend.analysis.findings.curves.case import Case
from tb_plugin_msinsight.backend.analysis.findings.curves.track import Track
from tb_plugin_msinsight.model.phrases import say

RATE_JUMP = 1.5
GRADIENT_JUMP = 4.0


@dataclass
class Triggers:
    sentences: list[str] = field(default_factory=list)
    evidence: dict[str, float | str | None] = field(default_factory=dict)
    rate_rose: bool = False
    scheduled: bool = False
    """The rate went back to where it had been for a time, as in a warm restart."""


def triggers_at(case: Case, loss: Track, position: int, *, slow: bool = False) -> Triggers:
    """With `slow`, a rate that has crept up to its highest counts too."""
    since, until = loss.step(max(position - 4, 0)), loss.step(min(position + 1, len(loss) - 1))
    found = Triggers()
    rates = case.having("learning_rate")[:8]
    jumped = any(_rate_jump(rate, since, until, found) for rate in rates)
    if slow and rates and not jumped:
        _rate_climb(rates[0], until, found)
    if gradients := case.first("gradient_norm"):
        _gradient_jump(gradients, since, until, found)
    return found


def _rate_jump(rate: Track, since: int, until: int, found: Triggers) -> bool:
    start = max(rate.position(since + 1) - 1, 0)
    near = rate.outline(start, rate.position(until) + 1)
    if len(near) < 2:
        return False
    before, after = near.values[:-1], near.values[1:]
    jumps = np.flatnonzero((after >= RATE_JUMP * before) & (after > 0))
    if not len(jumps):
        return False
    old, new, at = float(before[jumps[0]]), float(after.max()), int(near.positions[jumps[0] + 1])
    found.scheduled = new <= 1.1 * rate.outline(0, at).values.max(initial=0)
    found.rate_rose = True
    found.evidence.update(
        learning_rate_before=old, learning_rate_after=new, learning_rate_step=rate.step(at)
    )
    found.sentences.append(
        say(
            "The learning rate jumped from {old:.3g} to {new:.3g} at step {step}.",
            old=old,
            new=new,
            step=rate.step(at),
        )
    )
    return True


def _rate_climb(rate: Track, until: int, found: Triggers) -> None:
    values = rate.outline(0, rate.position(until + 1)).values
    if len(values) < 3 or values[-1] < values.max():
        return
    old, new = float(values[len(values) // 2]), float(values[-1])
    if new > 1.2 * old:
        found.rate_rose = True
        found.evidence.update(learning_rate_before=old, learning_rate_after=new)
        found.sentences.append(
            say("The learning rate was rising, and had reached {new:.3g}.", new=new)
        )


def _gradient_jump(norm: Track, since: int, until: int, found: Triggers) -> None:
    start = norm.position(since + 1)
    usual, near = norm.level(start - 16, start), norm.outline(start, norm.position(until + 1))
    if not len(near) or not 0 < GRADIENT_JUMP * usual <= near.values.max():
        return
    peak, step = float(near.values.max()), norm.step(int(near.positions[near.values.argmax()]))
    found.evidence.update(gradient_norm_before=usual, gradient_norm_peak=peak, gradient_step=step)
    found.sentences.append(
        say(
            "The gradient norm jumped from {usual:.3g} to {peak:.3g} at step {step}.",
            usual=usual,
            peak=peak,
            step=step,
        )
    )
