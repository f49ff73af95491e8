"""Restarts, the steps that they cost, and what the replaced attempt died of."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from tb_plugin_msinsight.backend.analysis.findings.curves.case import Case
from tb_plugin_msinsight.backend.analysis.findings.curves.divergence import diverged
from tb_plugin_msinsight.backend.analysis.findings.curves.spikes import spikes_of
from tb_plugin_msinsight.backend.analysis.findings.curves.track import Track
from tb_plugin_msinsight.formats.jsontext import nonfinite_name
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import paragraph, say

_KNOWN: WeakKeyDictionary[Track, Finding] = WeakKeyDictionary()
"""A further restart makes a new track, so what was found for one stays true."""


def restarts(case: Case) -> Iterator[Finding]:
    lead = case.lead
    if lead is None or not len(lead.attempts.replaced_records):
        return
    if lead not in _KNOWN:
        _KNOWN[lead] = _finding(lead, lead in case.losses)
    yield _KNOWN[lead]


def _finding(lead: Track, is_loss: bool) -> Finding:
    attempts = lead.attempts
    lines = attempts.replaced_lines
    ends = np.append(np.flatnonzero(np.diff(lines)), len(lines) - 1)
    reached = lead.series.steps[attempts.replaced_records[ends]].tolist()
    resumed = [attempts.restarts[line - 1].step for line in lines[ends].tolist()]
    lost = sum(max(end - start + 1, 0) for start, end in zip(resumed, reached, strict=True))
    count, step = len(resumed), resumed[-1]
    message: str
    if count == 1:
        message = say(
            "Training restarted at step {step} after reaching step {reached}. Steps lost: {lost}.",
            step=step,
            reached=reached[-1],
            lost=lost,
        )
    else:
        message = say(
            "Training restarted {count} times, last at step {step} after reaching step {reached}. "
            "Steps lost: {lost}.",
            count=count,
            step=step,
            reached=reached[-1],
            lost=lost,
        )
    evidence: dict[str, float | str | None] = {"restarts": count, "lost_steps": lost}
    if is_loss:
        kept = lead.records(np.arange(lead.position(step)))
        records = np.concatenate((kept, attempts.replaced_records[lines == lines[-1]]))
        if death := _death(Track(lead.tag, lead.series, records)):
            evidence["died_of"], sentence = death
            message = paragraph(message, sentence)
    if count > 1 and len(set(resumed)) == 1 and step <= lead.series.steps[0]:
        remedy = say(
            "Every attempt begins at the same step. Give separate runs a directory each, and log "
            "with a step that counts on across epochs."
        )
    else:
        remedy = say("Save checkpoints more often to lose less. Only the last attempt is judged.")
    return Finding(
        kind="restart",
        severity="note",
        message=message,
        remedy=remedy,
        evidence=evidence,
        tag=lead.tag,
        step=step,
        end_step=reached[-1],
    )


def _death(loss: Track) -> tuple[str, str] | None:
    if loss.ends_badly:
        return "nonfinite", say(
            "In the replaced attempt, the loss became {value} at step {step}.",
            value=nonfinite_name(loss.value(loss.bad_since)),
            step=loss.step(loss.bad_since),
        )
    if verdict := diverged(loss):
        step = loss.step(verdict[0].start)
        return "divergence", say("The replaced attempt diverged from step {step}.", step=step)
    for spike in spikes_of(loss):
        if spike.end is None:
            return "loss_spike", say(
                "The replaced attempt never recovered from a spike at step {step}.",
                step=loss.step(spike.start),
            )
    return None
