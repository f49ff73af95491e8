"""A job's verdict, with one rank's step time and top operators, as the page shows them."""

from typing import Any

from tb_plugin_msinsight.backend.analysis.steps.findings.kernels import short_name
from tb_plugin_msinsight.backend.analysis.steps.operators import leading, top_operators
from tb_plugin_msinsight.backend.analysis.steps.statistics import step_statistics
from tb_plugin_msinsight.backend.analysis.steps.verdict import job_verdict
from tb_plugin_msinsight.model.profile import Job, Profile, Steps

TOP_OPERATORS = 8


def headline(job: Job, profile: Profile) -> dict[str, Any]:
    verdict = job_verdict(job)
    return {
        "verdict": {
            "kind": verdict.kind,
            "message": verdict.message,
            "saving_us": verdict.saving_us,
            "severity": verdict.finding and verdict.finding.severity,
        },
        "figures": _figures(profile.steps) if profile.steps else None,
        "operators": _operators(profile),
        "operators_per_step": profile.operators_per_step,
    }


def _figures(steps: Steps) -> dict[str, Any] | None:
    found = step_statistics(steps)
    if not found.steady.any():
        return None
    times = ("typical_us", "spread_us", "mean_us", "p10_us", "p90_us", "shortest_us", "longest_us")
    return {
        "steps": found.steady.sum(),
        "warm_up": found.warmup.sum(),
        "outliers": found.outliers.sum(),
        "estimated": steps.estimated,
        "whole_capture": steps.whole_capture,
        **{name: getattr(found, name) for name in times},
    }


def _operators(profile: Profile) -> list[dict[str, Any]]:
    whole = sum(each.self_us for each in leading(profile.operators)) or 1
    return [
        {
            "name": o.type,
            "short_name": short_name(o.type),
            "calls": o.calls,
            "time_us": o.self_us,
            "share": o.self_us / whole,
        }
        for o in top_operators(profile, TOP_OPERATORS)
    ]
