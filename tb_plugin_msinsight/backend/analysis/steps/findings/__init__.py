"""Why a job is slow. Each rule looks for one cause and reports it once, however many ranks have it.

A finding's `saving_us` is the most that removing its cause could take off a step.
"""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from tb_plugin_msinsight.backend.analysis.steps.findings import balance, kernels, layers, stalls
from tb_plugin_msinsight.backend.analysis.steps.findings.case import Case
from tb_plugin_msinsight.model.finding import Finding, by_severity
from tb_plugin_msinsight.model.profile import Job

RULES: tuple[Callable[[Case], Finding | None], ...] = (
    balance.slow_rank,
    balance.rank_imbalance,
    layers.input_bound,
    layers.exposed_communication,
    layers.host_bound,
    layers.slow_update,
    layers.loop_overhead,
    kernels.ai_cpu_ops,
    kernels.conversions,
    kernels.dominant_kernels,
    stalls.memory_near_limit,
    stalls.outlier_steps,
    stalls.first_step_outlier,
)

_known: WeakKeyDictionary[Job, list[Finding]] = WeakKeyDictionary()


def job_findings(job: Job) -> list[Finding]:
    """The gravest first, and among those the one that would save most."""
    if (known := _known.get(job)) is None:
        case = Case(job)
        found = [finding for rule in RULES if (finding := rule(case))]
        known = _known[job] = by_severity(sorted(found, key=lambda each: -saving_us(each)))
    return list(known)


def saving_us(finding: Finding) -> float:
    return float(finding.evidence.get("saving_us") or 0)
