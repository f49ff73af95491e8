"""What `msinsight steps` prints for people."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.steps.compare import Change, Comparison
from tb_plugin_msinsight.backend.analysis.steps.findings import job_findings
from tb_plugin_msinsight.backend.analysis.steps.findings.kernels import short_name
from tb_plugin_msinsight.backend.analysis.steps.ranks import rank_waits
from tb_plugin_msinsight.backend.analysis.steps.stages import pipeline_stages
from tb_plugin_msinsight.backend.analysis.steps.statistics import (
    has_column,
    step_statistics,
    usual_mean,
)
from tb_plugin_msinsight.backend.analysis.steps.straggler import find_straggler
from tb_plugin_msinsight.backend.analysis.steps.verdict import job_verdict
from tb_plugin_msinsight.cli import terminal
from tb_plugin_msinsight.model.profile import Job, Memory, OperatorTotal, Part, Profile, Steps
from tb_plugin_msinsight.model.units import spell_bytes, spell_us

_TITLES = {
    "duration_us": "Time",
    "compute_us": "Compute",
    "communication_us": "Communication",
    "free_us": "Free",
    "data_us": "Data",
    "forward_us": "Forward",
    "backward_us": "Backward",
    "fp_and_bp_us": "Forward+backward",
    "train_us": "Training",
    "optimizer_us": "Optimizer",
    "tail_us": "Tail",
    "other_us": "Other",
    "launched_compute_us": "Launched",
}
_STEPS_SHOWN = 20
_USERS_SHOWN = 5


def print_job(job: Job, rank: int, step: int | None, operators: Sequence[OperatorTotal]) -> None:
    """The verdict, ranks and findings are the whole job's, and the rest is of `rank`."""
    profile = job.ranks[rank]
    terminal.say(f"{job.format}, {terminal.counted(len(job.ranks), 'rank')} (--job {job.id})")
    terminal.paragraph(job_verdict(job).message)
    if profile.steps:
        _print_steps(rank, profile.steps, step)
    if not profile.steps or "steps" in profile.missing:
        _print_missing(profile, "steps", "Steps")
    if operators:
        scope = "in a mean step" if profile.operators_per_step else "by self time"
        print(f"\n{'Kernels' if operators[0].on_device else 'Operators'} of rank {rank}, {scope}")
        rows = [
            [
                short_name(o.name),
                f"{o.calls:,.0f}",
                _us(o.total_us),
                _us(o.total_us / (o.calls or 1)),
            ]
            for o in operators
        ]
        terminal.print_table(["Type", "Calls", "Time", "Mean"], rows)
    else:
        _print_missing(profile, "operators", "Operators")
    if len(job.ranks) > 1:
        _print_ranks(job)
    _print_pipeline(profile)
    _print_memory(profile)
    findings = job_findings(job)
    print("\nFindings" if findings else "\nNo findings.")
    for finding in findings:
        terminal.paragraph(f"{finding.severity} ({finding.kind}): {finding.message}", hanging="  ")
        terminal.paragraph(f"  {finding.remedy}", hanging="  ")


def print_comparison(comparison: Comparison, top: int) -> None:
    terminal.paragraph(comparison.verdict)
    for note in comparison.notes:
        terminal.note(f"note: {note}")
    header = ["Before", "After", "Change", ""]
    if parts := [*filter(None, [comparison.step]), *comparison.parts]:
        print()
        rows = [[_TITLES.get(each.name, each.name), *_changed(each)] for each in parts]
        terminal.print_table(["In a typical step", *header], rows)
    if comparison.operators:
        print()
        rows = [[short_name(each.name), *_changed(each)] for each in comparison.operators[:top]]
        title = "Operators, in a step" if comparison.per_step else "Operators, in the capture"
        terminal.print_table([title, *header], rows, left=(0, 4))


def memory_peaks(memory: Memory) -> dict[str, Any]:
    def peak(values: NDArray[np.float64]) -> float | None:
        return float(np.nanmax(values)) if np.isfinite(values).any() else None

    return {
        "device": memory.device,
        "peak_allocated_bytes": peak(memory.allocated),
        "peak_reserved_bytes": peak(memory.reserved),
        "capacity_bytes": memory.capacity,
        "users": memory.users[:_USERS_SHOWN],
    }


def _print_steps(rank: int, steps: Steps, only: int | None) -> None:
    found = step_statistics(steps)
    if steps.whole_capture:
        print(f"\nThe whole capture of rank {rank}, which marks no steps")
    else:
        spread = f" ± {_us(found.spread_us)}" if found.steady.sum() > 1 else ""
        print(
            f"\n{'Estimated steps' if steps.estimated else 'Steps'} of rank {rank}: "
            f"{len(steps):,}, typically {_us(found.typical_us)}{spread}"
        )
    columns = [name for name in _TITLES if has_column(steps, name)]
    marks = {"warm-up": found.warmup, "outlier": found.outliers, "stub": found.stubs}
    shown = _telling_rows(steps) if only is None else np.flatnonzero(steps.numbers == only)
    rows = [
        [
            "all" if steps.whole_capture else str(steps.numbers[row]),
            *(_us(steps.columns[name][row]) for name in columns),
            next((mark for mark, mask in marks.items() if mask[row]), ""),
        ]
        for row in shown
    ]
    if len(steps) > 1:
        rows.append(["mean", *(_us(usual_mean(steps, name)) for name in columns), ""])
    header = ["Step", *(_TITLES[name] for name in columns), ""]
    terminal.print_table(header, rows, left=(0, len(header) - 1))
    if len(steps) > 1 and not found.usual.all():
        print("The mean leaves out warm-up, stubs and the worst outliers.")
    if only is None and len(shown) < len(steps):
        print("These are the first, the slowest and the last steps; --json lists all.")


def _telling_rows(steps: Steps) -> NDArray[np.intp]:
    rows = np.arange(len(steps))
    if len(rows) <= _STEPS_SHOWN:
        return rows
    slowest = np.argsort(-steps.columns["duration_us"])[:5]
    return np.unique(np.concatenate([rows[:5], slowest, rows[-5:]]))


def _print_ranks(job: Job) -> None:
    stages, waits, straggler = pipeline_stages(job), rank_waits(job), find_straggler(job)
    stepped = [profile.steps for profile in job.ranks.values() if profile.steps]
    names = [name for name in _TITLES if any(has_column(steps, name) for steps in stepped)]
    columns = {"Rank": [str(rank) for rank in job.ranks]}
    if len(stages.groups()) > 1:
        columns["Stage"] = [str(stages.of_rank[rank]) for rank in job.ranks]
    for name in names:
        columns[_TITLES[name]] = [
            _us(usual_mean(p.steps, name) if p.steps else None) for p in job.ranks.values()
        ]
    if waits:
        columns["Waiting"] = [_us(waits[r].wait_us if r in waits else None) for r in job.ranks]
        columns["Transfer"] = [_us(waits[r].transfer_us if r in waits else None) for r in job.ranks]
    columns[""] = ["straggler" if straggler and straggler.rank == r else "" for r in job.ranks]
    print("\nRanks, in a mean step")
    terminal.print_table(list(columns), list(zip(*columns.values(), strict=True)))
    if stages.inferred:
        print("The pipeline stages are inferred.")
    if any(wait.source != "stated" for wait in waits.values()):
        print("Waiting is inferred: what a rank spends beyond the one that spends least.")


def _print_pipeline(profile: Profile) -> None:
    if profile.pipeline:
        print()
        rows = [
            [
                f"{each.name} {each.stage}".strip(),
                "-" if each.calls is None else f"{each.calls:,}",
                _us(each.mean_us),
                "-" if each.queue_fill is None else f"{each.queue_fill:.0%}",
            ]
            for each in profile.pipeline
        ]
        terminal.print_table(["Input pipeline", "Calls", "Mean", "Queue full"], rows)


def _print_memory(profile: Profile) -> None:
    for peaks in map(memory_peaks, profile.memory):
        figures = {
            "allocated at the peak": peaks["peak_allocated_bytes"],
            "reserved": peaks["peak_reserved_bytes"],
            "in all": peaks["capacity_bytes"],
        }
        known = ", ".join(f"{spell_bytes(size)} {what}" for what, size in figures.items() if size)
        print()
        terminal.say(f"Memory on {peaks['device']}: {known or 'none allocated'}")
        if peaks["users"]:
            rows = [[short_name(user.name), spell_bytes(user.bytes)] for user in peaks["users"]]
            terminal.print_table(["Largest users", "Size"], rows)


def _print_missing(profile: Profile, part: Part, title: str) -> None:
    print()
    terminal.paragraph(f"{title}: {profile.missing.get(part, 'none.')}")


def _changed(change: Change) -> list[str]:
    difference = f"{'+' if change.change_us > 0 else ''}{_us(change.change_us)}"
    return [_us(change.before_us), _us(change.after_us), difference, change.status]


def _us(value: float | None) -> str:
    return spell_us(value) if value is not None and math.isfinite(value) else "-"
