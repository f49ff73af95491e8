"""What `steps --json` prints."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.steps.findings import job_findings
from tb_plugin_msinsight.backend.analysis.steps.ranks import rank_waits
from tb_plugin_msinsight.backend.analysis.steps.stages import pipeline_stages
from tb_plugin_msinsight.backend.analysis.steps.statistics import step_statistics
from tb_plugin_msinsight.backend.analysis.steps.verdict import job_verdict
from tb_plugin_msinsight.cli import steps_text
from tb_plugin_msinsight.model.profile import Job, OperatorTotal, Profile, Steps

_ALWAYS_LISTED = ("duration_us", "compute_us", "communication_us", "free_us", "data_us")


def job_report(
    job: Job,
    shown: Mapping[int, Profile],
    operators: Mapping[int, list[OperatorTotal]],
    step: int | None,
) -> dict[str, Any]:
    """Of the `shown` ranks; with `step`, of that step alone."""
    verdict, waits, stages = job_verdict(job), rank_waits(job), pipeline_stages(job)
    ranks = {
        str(rank): {
            **_steps_report(job, profile.steps, step),
            "top_ops": [
                {"name": each.name, "total_us": each.total_us, "calls": _whole(each.calls)}
                for each in operators[rank]
            ],
            "top_ops_per_step": profile.operators_per_step,
            "framework": profile.framework or None,
            "device": profile.device or None,
            "stage": stages.of_rank[rank],
            "waiting": waits.get(rank),
            "pipeline": profile.pipeline,
            "memory": [steps_text.memory_peaks(memory) for memory in profile.memory],
            "missing": profile.missing,
            "notes": profile.notes,
        }
        for rank, profile in shown.items()
    }
    return {
        "version": 1,
        "job": job.id,
        "format": job.format,
        "verdict": {k: getattr(verdict, k) for k in ("kind", "message", "saving_us", "step_us")},
        "ranks": ranks,
        "findings": job_findings(job),
        "notes": job.notes,
    }


def _steps_report(job: Job, steps: Steps | None, only: int | None) -> dict[str, Any]:
    """Only what was measured as a step is listed as one."""
    report: dict[str, Any] = {"steps": [], "estimated_steps": [], "whole_capture": None}
    if not steps:
        return report | {"statistics": None}
    chosen = np.arange(len(steps)) if only is None else np.flatnonzero(steps.numbers == only)
    rows = _rows(steps, chosen)
    if steps.whole_capture:
        report["whole_capture"] = rows[0] | {"step": None}
        # Ascend's own table lists that row as a step without a number.
        report["steps"] = [report["whole_capture"]] if job.id.startswith("ascend") else []
    else:
        report["estimated_steps" if steps.estimated else "steps"] = rows
    found = step_statistics(steps)
    figures = ("typical_us", "spread_us", "mean_us", "p10_us", "p90_us")
    statistics = dict(zip(figures, _or_null([getattr(found, k) for k in figures]), strict=True))
    for mask in ("warmup", "stubs", "outliers"):
        statistics[mask] = steps.numbers[getattr(found, mask)]
    return report | {"statistics": statistics}


def _rows(steps: Steps, rows: NDArray[np.intp]) -> list[dict[str, Any]]:
    columns: dict[str, list[Any]] = {"step": steps.numbers[rows].tolist()}
    for name in dict.fromkeys([*_ALWAYS_LISTED, *steps.columns]):
        known = steps.columns.get(name)
        columns[name] = [None] * len(rows) if known is None else _or_null(known[rows].tolist())
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _or_null(values: Sequence[float]) -> list[Any]:
    return [round(value, 3) if math.isfinite(value) else None for value in values]


def _whole(calls: float) -> float:
    return int(calls) if float(calls).is_integer() else calls
