"""The answer to "why is training slow", in one sentence."""

from dataclasses import dataclass

from tb_plugin_msinsight.backend.analysis.steps.findings import job_findings, saving_us
from tb_plugin_msinsight.backend.analysis.steps.findings.case import Case, TimedRank, middle
from tb_plugin_msinsight.backend.analysis.steps.findings.kernels import short_name
from tb_plugin_msinsight.backend.analysis.steps.operators import top_operators
from tb_plugin_msinsight.backend.analysis.steps.statistics import step_statistics
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Job
from tb_plugin_msinsight.model.units import spell_us

_LARGE_SHARE = 0.25
"""A note that would save this much of a step is the answer, though it is no warning."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    kind: str
    """That of the finding behind it; else `healthy`, or `unknown` where steps cannot be judged."""
    message: str
    saving_us: float | None = None
    """At most, from each step."""
    step_us: float | None = None
    finding: Finding | None = None


def job_verdict(job: Job) -> Verdict:
    case = Case(job)
    each = middle(sorted(case.timed.values(), key=lambda each: each.step_us))
    findings = job_findings(job)
    if each is None:
        return _without_steps(job)
    if case.pipelined and any(finding.kind == "rank_imbalance" for finding in findings):
        # Stages that wait for each other show as communication, which is then only the symptom.
        findings = [finding for finding in findings if finding.kind != "exposed_communication"]
    for finding in findings:
        saving = saving_us(finding)
        # Outliers that are no warning may be the machine's hiccups in a short capture.
        large = saving >= _LARGE_SHARE * each.step_us and finding.kind != "outlier_steps"
        grave = finding.severity != "note" or large
        if grave and saving and (cause := _cause(finding)):
            step_us = float(finding.evidence.get("step_us") or each.step_us)
            if finding.kind == "outlier_steps":
                step_us += saving  # They are no part of the typical step.
            message = say(
                "{cause}: fixing that would save up to {portion}.",
                cause=cause,
                portion=each.portion(min(saving, step_us), step_us),
            )
            return Verdict(
                kind=finding.kind,
                message=message,
                saving_us=saving,
                step_us=step_us,
                finding=finding,
            )
    return _without_saving(each, findings)


def _cause(finding: Finding) -> str | None:
    causes = {
        "input_bound": say("Training waits for its data"),
        "host_bound": say("The host is too slow to keep operators running"),
        "exposed_communication": say("Computing stops for communication"),
        "slow_rank": say("Rank {rank} holds up the others", rank=finding.rank),
        "rank_imbalance": say("The work is spread unevenly over the ranks"),
        "ai_cpu_ops": say("Operators fall back to the slow AI CPU"),
        "conversions": say("Tensors are converted between layouts and data types"),
        "loop_overhead": say("The loop does much besides training"),
        "outlier_steps": say("Some steps stall"),
    }
    return causes.get(finding.kind)


def _without_saving(each: TimedRank, findings: list[Finding]) -> Verdict:
    step_us = step_statistics(each.steps).typical_us
    telling = (f for f in findings if f.severity != "note" or f.kind == "slow_update")
    if finding := next(telling, None):
        return Verdict(kind=finding.kind, message=finding.message, step_us=step_us, finding=finding)
    useful = each.mean("compute_us") or each.model_us
    if not useful:
        message = say(
            "A step takes {step}, but the record does not tell where that time goes.",
            step=spell_us(step_us),
        )
        return Verdict(kind="unknown", message=message, step_us=step_us)
    message = say(
        "No bottleneck stands out: the model's own work takes {portion}.",
        portion=each.portion(useful),
    )
    return Verdict(kind="healthy", message=message, step_us=step_us)


def _without_steps(job: Job) -> Verdict:
    top = next((top_operators(p, 1) for p in job.ranks.values() if p.operators), None)
    if not top:
        return Verdict(kind="unknown", message=say("The capture holds no steps to judge."))
    message = say(
        "The capture marks no steps, so only its operators can be judged: {name} takes longest, "
        "with {time}.",
        name=short_name(top[0].type),
        time=spell_us(top[0].self_us),
    )
    return Verdict(kind="unknown", message=message)
