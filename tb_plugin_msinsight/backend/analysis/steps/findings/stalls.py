"""Rules about what goes wrong only now and then: slow steps, and memory's peak."""

import numpy as np

from tb_plugin_msinsight.backend.analysis.steps.findings import remedies
from tb_plugin_msinsight.backend.analysis.steps.findings.case import (
    Case,
    TimedRank,
)
from tb_plugin_msinsight.backend.analysis.steps.statistics import step_statistics
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import paragraph, say
from tb_plugin_msinsight.model.units import spell_numbers, spell_us

_GIB = 1 << 30
_SECOND_US = 1e6


def first_step_outlier(case: Case) -> Finding | None:
    def extra(each: TimedRank) -> float:
        statistics = step_statistics(each.steps)
        slow = each.steps.columns["duration_us"][statistics.warmup]
        return float((slow - statistics.typical_us).sum())

    each = max(case.timed.values(), key=extra, default=None)
    if each is None or not extra(each):
        return None
    statistics = step_statistics(each.steps)
    row, count = int(statistics.warmup.argmax()), int(statistics.warmup.sum())
    first = float(each.steps.columns["duration_us"][row])
    message = say(
        "The first step takes {first}, against {typical} later.",
        first=spell_us(first),
        typical=spell_us(statistics.typical_us),
    )
    slow = [rank for rank, other in case.timed.items() if extra(other)]
    some = say("Ranks affected: {ranks}.", ranks=spell_numbers(slow))
    left_out = say(
        "Left out of the figures as warm-up: step {steps}.",
        steps=spell_numbers(each.steps.numbers[statistics.warmup].tolist()),
    )
    return case.finding(
        "first_step_outlier",
        "note",
        paragraph(message, some if len(slow) < len(case.timed) else "", left_out),
        say("Compiling and first allocations make this normal. Start profiling a few steps later."),
        {"first_us": first, "step_us": statistics.typical_us, "warmup_steps": count},
        shown_rank=each.rank,
        step=int(each.steps.numbers[row]),
    )


def outlier_steps(case: Case) -> Finding | None:
    each = max(case.timed.values(), key=_lost_to_outliers, default=None)
    if each is None:
        return None
    statistics, lost = step_statistics(each.steps), _lost_to_outliers(each)
    steady = int(statistics.steady.sum())
    share = lost / (statistics.mean_us * steady)
    stalled = statistics.longest_us >= 10 * statistics.typical_us + _SECOND_US
    if not lost or not (stalled or (share >= 0.02 and lost >= _SECOND_US / 100)):
        return None
    rows = np.flatnonzero(statistics.outliers)
    worst = int(each.steps.numbers[rows[each.steps.columns["duration_us"][rows].argmax()]])
    message = say(
        "Unusually slow steps ({count} of {steps}) cost {lost}, {share} of the time. The slowest, "
        "step {worst}, takes {longest} against a typical {typical}.",
        count=f"{len(rows):,}",
        steps=f"{steady:,}",
        lost=spell_us(lost),
        share=f"{share:.1%}",
        worst=worst,
        longest=spell_us(statistics.longest_us),
        typical=spell_us(statistics.typical_us),
    )
    period = _period(np.unique(each.steps.numbers[rows]).tolist())
    # In a short capture one hiccup of the machine is a large share.
    costly = share >= 0.1 and lost >= _SECOND_US and len(rows) >= 3
    return case.finding(
        "outlier_steps",
        "warning" if costly else "note",
        paragraph(message, say("They come every {n} steps.", n=period) if period else ""),
        _against_outliers(each, lost),
        {
            "saving_us": lost / steady,
            "outliers": len(rows),
            "lost_us": lost,
            "share": share,
            "longest_us": statistics.longest_us,
            "step_us": statistics.typical_us,
            "period_steps": period,
        },
        shown_rank=each.rank,
        step=worst,
    )


def _lost_to_outliers(each: TimedRank, column: str = "duration_us") -> float:
    statistics, values = step_statistics(each.steps), each.steps.columns[column]
    known = np.isfinite(values)
    if not (statistics.outliers & known).any():
        return 0.0
    typical = np.median(values[statistics.steady & known])
    return float((values[statistics.outliers & known] - typical).sum())


def _period(numbers: list[int]) -> int | None:
    if len(numbers) < 4:
        return None
    gaps, counts = np.unique(np.diff(numbers), return_counts=True)
    gap = int(gaps[counts.argmax()])
    return gap if gap > 1 and counts.max() >= 0.7 * counts.sum() else None


def _against_outliers(each: TimedRank, lost_us: float) -> str:
    if "data_us" in each.steps.columns and _lost_to_outliers(each, "data_us") >= lost_us / 2:
        cause = say("Most of it is waiting for data.")
        return paragraph(cause, remedies.for_input(each.profile))
    return say(
        "Look at what else runs in these steps: saving, evaluation, garbage collection, or "
        "compiling again for a new input shape."
    )


def memory_near_limit(case: Case) -> Finding | None:
    """Judges what tensors hold. An allocator reserves whatever it can, which is no danger."""
    peaks = [
        (float(held.max()), memory.capacity, rank, memory)
        for rank, profile in case.job.ranks.items()
        for memory in profile.memory
        if memory.capacity and len(held := memory.allocated[np.isfinite(memory.allocated)])
    ]
    if not peaks:
        return None
    peak, capacity, rank, memory = max(peaks, key=lambda entry: entry[0] / entry[1])
    if peak < 0.9 * capacity:
        return None
    message = say(
        "Memory on {device} peaks at {peak} GiB, {share} of its {capacity} GiB.",
        device=memory.device,
        peak=f"{peak / _GIB:.3g}",
        share=f"{peak / capacity:.0%}",
        capacity=f"{capacity / _GIB:.3g}",
    )
    return case.finding(
        "memory_near_limit",
        "warning",
        message,
        remedies.for_memory(case.job.ranks[rank]),
        {"peak_bytes": peak, "capacity_bytes": capacity, "share": peak / capacity},
        view="memory",
        shown_rank=rank,
    )
