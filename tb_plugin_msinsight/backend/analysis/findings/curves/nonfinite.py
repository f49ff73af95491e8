"""The first NaN or infinity, and what led up to it."""

from collections.abc import Iterator

from tb_plugin_msinsight.backend.analysis.findings.curves.case import Case
from tb_plugin_msinsight.backend.analysis.findings.curves.divergence import climb_to, resume_before
from tb_plugin_msinsight.backend.analysis.findings.curves.track import RECOVERED, Track
from tb_plugin_msinsight.backend.analysis.findings.curves.triggers import triggers_at
from tb_plugin_msinsight.formats.jsontext import nonfinite_name
from tb_plugin_msinsight.model.finding import Finding, Severity
from tb_plugin_msinsight.model.phrases import paragraph, say


def nonfinite(case: Case) -> Iterator[Finding]:
    affected = [track for track in case.tracks if track.bad_count]
    if not affected:
        return
    if fatal := _fatal(case):
        yield _doomed(case, min(fatal, key=_lasting_since), affected)
    elif hidden := _hidden(case, affected):
        yield hidden
    else:
        yield _survived(case, affected)


def _lasting_since(track: Track) -> int:
    return track.step(track.bad_since)


def _fatal(case: Case) -> list[Track]:
    if losses := [loss for loss in case.losses if loss.ends_badly]:
        return losses
    witnesses = case.having("weight_norm")
    if not case.losses:
        witnesses = witnesses + case.having("validation_loss")[:1]
    return [
        track
        for track in witnesses
        if track.ends_badly
        and all(
            len(loss) - loss.position(_lasting_since(track)) <= RECOVERED for loss in case.losses
        )
    ]


def _hidden(case: Case, affected: list[Track]) -> Finding | None:
    """Hugging Face's Trainer leaves non-finite losses out of its mean, which then reads zero."""
    witnesses = case.having("gradient_norm") + case.having("validation_loss")
    witness = min((t for t in witnesses if t.ends_badly), key=_lasting_since, default=None)
    if witness is None or witness.last_bad < len(witness) - 1 or not case.losses:
        return None
    loss, step = case.losses[0], _lasting_since(witness)
    last = loss.values(len(loss) - 2, len(loss))
    if len(loss) < 3 or last.any() or not loss.value(0) or loss.last_step < step:
        return None
    value = nonfinite_name(witness.value(witness.bad_since))
    message = say(
        "{tag} became {value} at step {step}, and {loss} now reads exactly 0: that is how Hugging "
        "Face's Trainer logs a loss that is not finite.",
        tag=witness.tag,
        value=value,
        step=step,
        loss=loss.tag,
    )
    return Finding(
        kind="nonfinite",
        severity="error",
        message=paragraph(message, *_others(affected)),
        remedy=resume_before(step),
        evidence={"value": value, "affected_tags": len(affected), "hidden_in": loss.tag},
        tag=witness.tag,
        step=step,
    )


def _doomed(case: Case, track: Track, affected: list[Track]) -> Finding:
    at, step = track.bad_since, _lasting_since(track)
    value = nonfinite_name(track.value(at))
    evidence: dict[str, float | str | None] = {"value": value, "affected_tags": len(affected)}
    sentences: list[str] = [
        say("{tag} became {value} at step {step}.", tag=track.tag, value=value, step=step)
    ]
    remedy: str = say(
        "Look at this step's batch, and for a logarithm, root or division that meets zero or an "
        "overflow in half precision. The NaN guard names the first operation at fault."
    )
    climb, last = climb_to(track, at), track.value(max(at - 1, 0))
    if climb is not None and last - climb.best > max(0.5 * climb.size, 6 * climb.noise):
        at, since = climb.start, track.step(climb.start)
        evidence.update(rising_since_step=since, last_finite=last)
        remedy = resume_before(since)
        sentences.append(
            say(
                "It had been rising since step {step}, from {best:.3g} to {last:.3g}.",
                step=since,
                best=climb.best,
                last=last,
            )
        )
    elif at:
        evidence["last_finite"] = last
        sentences.append(say("The value before it was an ordinary {last:.3g}.", last=last))
    triggers = triggers_at(case, track, at, slow=True)
    sentences += triggers.sentences
    vital = case.having("gradient_norm") + case.having("weight_norm") + case.having("loss")
    earliest = min((t for t in vital if t.ends_badly), key=_lasting_since, default=track)
    if (earlier := _lasting_since(earliest)) < step:
        evidence.update(first_tag=earliest.tag, first_step=earlier)
        sentences.append(say("{tag} went first, at step {step}.", tag=earliest.tag, step=earlier))
    if track.first_bad < track.bad_since:
        once = track.step(track.first_bad)
        sentences.append(say("The run had survived a non-finite value at step {step}.", step=once))
    return Finding(
        kind="nonfinite",
        severity="error",
        message=paragraph(*sentences, *_others(affected)),
        remedy=remedy,
        evidence={**evidence, **triggers.evidence},
        tag=track.tag,
        step=step,
    )


def _survived(case: Case, affected: list[Track]) -> Finding:
    gradients = set(case.having("gradient_norm"))
    vital = {*gradients, *case.having("weight_norm"), *case.having("loss")}
    held_out = set(case.having("validation_loss"))

    def matters(track: Track) -> bool:
        stuck = track.ends_badly and (track in held_out or track.last_bad - track.bad_since >= 9)
        return track in case.losses or (stuck and (track in vital or track in held_out))

    track = min(affected, key=lambda t: (t not in case.losses, not matters(t), t.step(t.first_bad)))
    severity: Severity = "warning" if matters(track) else "note"
    step, value = track.step(track.first_bad), nonfinite_name(track.value(track.first_bad))
    first = say(
        "{tag} was {value} at step {step}, and is not finite at {count} of its {total} points.",
        tag=track.tag,
        value=value,
        step=step,
        count=track.bad_count,
        total=len(track),
    )
    if track in case.losses:
        remedy = say(
            "The loss recovered. Look at the batches at these steps, and at the loss scale."
        )
    elif track in gradients:
        remedy = say(
            "Under loss scaling, an overflow now and then only skips an update. If it goes on, "
            "lower the loss scale or use bfloat16."
        )
    else:
        remedy = say("Check how this value is computed: an empty batch or class divides by zero.")
    return Finding(
        kind="nonfinite",
        severity=severity,
        message=paragraph(first, *_others(affected)),
        remedy=remedy,
        evidence={"value": value, "points": track.bad_count, "affected_tags": len(affected)},
        tag=track.tag,
        step=step,
    )


def _others(affected: list[Track]) -> list[str]:
    if len(affected) == 1:
        return []
    return [say("In all, {count} tags have non-finite values.", count=len(affected))]
