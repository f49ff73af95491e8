"""A run that does not learn, and one that learns only its training set."""

import math
from collections.abc import Iterator

import numpy as np

from tb_plugin_msinsight.backend.analysis.findings.curves.case import Case
from tb_plugin_msinsight.backend.analysis.findings.curves.levels import (
    median,
    noise,
    opening,
    smoothed,
)
from tb_plugin_msinsight.backend.analysis.findings.curves.track import Track
from tb_plugin_msinsight.backend.analysis.findings.roles import is_better_lower
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import paragraph, say

FEWEST_POINTS, FEWEST_STEPS, FEWEST_EPOCHS = 20, 50, 10
STUCK = 0.1
"""A flat loss that has lost less than this share is stuck; one that has lost more, converged."""
_CLASSES = (2, 3, 4, 5, 10, 100, 1000)


def plateau(case: Case) -> Iterator[Finding]:
    if case.doom is not None or not case.losses or not all(map(case.should_fall, case.losses)):
        return
    loss = case.losses[0]
    outline = loss.outline()
    values, first = outline.values, loss.outline(0, 32).values
    if not _has_had_time(case, loss) or not len(first) or loss.step(0) > loss.last_step / 4:
        return  # A run that resumes another may have converged before it began.
    third = len(values) // 3
    begun, middle, now = opening(first), median(values[third:-third]), median(values[-third:])
    error = 1.25 * noise(values[third:]) / math.sqrt(third)
    flat = abs(middle - now) < max(0.02 * abs(now), 2.5 * error) and error < 0.05 * now
    if not flat or _is_warming_up(case):
        return
    levels = smoothed(values, max(len(values) // 20, 2))
    gain = 1 - min(now, float(levels.min()) + 6 * error) / begun if begun > 0 else 1
    guessing = next((k for k in _CLASSES if abs(now / math.log(k) - 1) < 0.015), None)
    stopped = _rate_vanished(case, loss.step(int(outline.positions[third])))
    creeping = gain > 0.03 and middle - now > max(0.15 * (begun - now), 3 * error)
    # A fine-tuning gains little, and its validation shows that better than its noisy batches do.
    learns = _improves(case) or (not guessing and _validation_loss_falls(case))
    if stopped is None and (gain > (0.3 if guessing else STUCK) or creeping or learns):
        return
    settled = np.abs(levels - now) <= max(0.02 * now, 3 * error)
    step = loss.step(int(outline.positions[settled.argmax()]))
    sentences = [
        say(
            "{tag} has been stuck near {now:.3g} since step {step}, having begun at {begun:.3g}.",
            tag=loss.tag,
            now=now,
            step=step,
            begun=begun,
        )
    ]
    if stopped is not None:
        sentences.append(
            say("The learning rate has been next to zero since step {step}.", step=stopped)
        )
    elif guessing:
        sentences.append(
            say("That is the cross-entropy of guessing among {count} classes.", count=guessing)
        )
    yield Finding(
        kind="plateau",
        severity="warning",
        message=paragraph(*sentences),
        remedy=say(
            "Check the learning rate and its schedule, that the optimizer holds the model's "
            "parameters, and that the labels match the inputs. Try to overfit a single batch."
        ),
        evidence={"loss_first": begun, "loss_now": now, "rate_vanished_step": stopped},
        tag=loss.tag,
        step=step,
        end_step=loss.last_step,
    )


def _has_had_time(case: Case, loss: Track) -> bool:
    points = len(loss.outline())
    if case.is_by_epoch(loss):
        return points >= FEWEST_EPOCHS
    return points >= FEWEST_POINTS and loss.last_step - loss.step(0) >= FEWEST_STEPS


def _is_warming_up(case: Case) -> bool:
    rate = case.first("learning_rate")
    if rate is None or len(values := rate.outline().values) < 4:
        return False
    return bool(values[-1] >= values.max() > 1.05 * values[len(values) * 3 // 4 - 1])


def _rate_vanished(case: Case, by_step: int) -> int | None:
    """The step from which every learning rate is next to nothing, if that came early."""
    steps = []
    for rate in case.having("learning_rate"):
        outline = rate.outline()
        alive = np.flatnonzero(outline.values > 1e-4 * outline.values.max(initial=0))
        if not len(alive) or alive[-1] + 1 == len(outline):
            return None
        steps.append(rate.step(int(outline.positions[alive[-1] + 1])))
    return max(steps) if steps and max(steps) <= by_step else None


def _sign(score: Track) -> int:
    """What turns a validation score into something to be lowered."""
    return 1 if is_better_lower(score.tag) else -1


def _improves(case: Case, since: int | None = None) -> bool:
    """Whether a validation score has clearly got better."""
    for score in case.having("validation_score")[:4]:
        start = 0 if since is None else score.position(since)
        values = _sign(score) * score.outline(start).values
        if len(values) >= 3:
            early, late = median(values[:3]), values[-max(len(values) // 3, 2) :]
            if early - median(late) > max(0.03 * abs(early), 3 * noise(values), 0.03):
                return True
    return False


def _validation_loss_falls(case: Case) -> bool:
    track = case.first("validation_loss")
    if track is None or len(values := track.outline().values) < 4:
        return False
    early, late = median(values[:3]), median(values[-max(len(values) // 3, 2) :])
    return early - late > max(0.01 * abs(early), 3 * noise(values))


def overfitting(case: Case) -> Iterator[Finding]:
    if case.doom is not None or not all(map(case.should_fall, case.losses)):
        return
    candidates = [(track, 1) for track in case.having("validation_loss")[:1]]
    candidates += [(track, _sign(track)) for track in case.having("validation_score")[:1]]
    for track, sign in candidates:
        if finding := _overfitted(case, track, sign):
            yield finding
            return


def _overfitted(case: Case, track: Track, sign: int) -> Finding | None:
    outline = track.outline()
    values = sign * outline.values
    if len(values) < 6:
        return None
    reach = min(len(values) // 12, 8)
    levels = smoothed(values, reach)
    low = int(levels.argmin())
    nearby = max(low - reach - 1, 0)
    at = nearby + int(values[nearby : low + reach + 2].argmin())
    after = values[at + 1 :]
    if len(after) < max(3, len(values) // 8):
        return None
    tail = after[-max(len(after) // 4, 3) :]
    floor, now = float(levels[low]), min(median(tail), median(tail[-3:]))
    descent = float(values[0]) - floor
    if case.losses and track in case.having("validation_loss"):
        descent = max(descent, min(case.losses[0].level(0, 1) - floor, 20 * abs(floor)))
    least = max((0.1 if sign > 0 else 0.04) * abs(floor), 0.05 * descent, 3.5 * noise(after))
    if not now - floor > least or tail.min() - floor < 0.3 * least:
        return None
    step = track.step(int(outline.positions[at]))
    best, now = sign * float(values[at]), sign * now
    evidence: dict[str, float | str | None] = {"best_step": step, "best": best, "now": now}
    sentences = [
        say(
            "{tag} was best at step {step}, at {best:.3g}, and has worsened to {now:.3g}.",
            tag=track.tag,
            step=step,
            best=best,
            now=now,
        )
    ]
    if case.losses:
        loss = case.losses[0]
        then_at, span = loss.position(step), max(len(loss) // 20, 1)
        then, latest = (
            loss.level(then_at - span, then_at + span),
            loss.level(len(loss) - 2 * span, len(loss)),
        )
        if not latest < then - 0.02 * abs(then):
            return None
        evidence.update(loss_at_best=then, loss_now=latest)
        sentences.append(
            say(
                "Meanwhile {tag} fell from {then:.3g} to {now:.3g}.",
                tag=loss.tag,
                then=then,
                now=latest,
            )
        )
    harmless = _improves(case, step)
    if harmless:
        sentences.append(say("A validation score has still improved since then."))
    return Finding(
        kind="overfitting",
        severity="note" if harmless else "warning",
        message=paragraph(*sentences),
        remedy=say(
            "Use the checkpoint nearest step {step}. Next time stop early, or add data, "
            "augmentation, weight decay or dropout.",
            step=step,
        ),
        evidence=evidence,
        tag=track.tag,
        step=step,
        end_step=track.last_step,
    )
