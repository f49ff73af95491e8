"""Rules about a layer of the step that is too thick."""

from tb_plugin_msinsight.backend.analysis.steps.findings import remedies
from tb_plugin_msinsight.backend.analysis.steps.findings.case import (
    Case,
    TimedRank,
    accelerated,
    middle,
)
from tb_plugin_msinsight.backend.analysis.steps.findings.kernels import DATA_QUEUE_TYPE, per_step
from tb_plugin_msinsight.backend.analysis.steps.ranks import Peers
from tb_plugin_msinsight.backend.analysis.steps.statistics import NOISE_US, TIME_SLICE_US
from tb_plugin_msinsight.model.finding import Finding, Severity
from tb_plugin_msinsight.model.phrases import paragraph, say
from tb_plugin_msinsight.model.units import spell_numbers

_WORTH_A_LOOK_US = 10 * NOISE_US
"""Python's own overhead makes any layer of a shorter step look thick."""


def input_bound(case: Case) -> Finding | None:
    starved = [
        (lost, whole, each)
        for each in case.timed.values()
        for lost, whole in [_input_wait(each)]
        if lost >= max((0.1 if accelerated(each.profile) else 0.15) * whole, NOISE_US)
    ]
    if not starved:
        return None
    lost, whole, worst = max(starved, key=lambda entry: entry[0])
    message: str = say("Waiting for data takes {portion}.", portion=worst.portion(lost, whole))
    if len(starved) < len(case.timed):
        ranks = spell_numbers(each.rank for *_, each in starved)
        message = paragraph(message, say("Ranks affected: {ranks}.", ranks=ranks))
    # The step cannot become shorter than that of a rank that is fed, less its wait for this one.
    straggler = case.straggler
    saving = min(lost, straggler.saving_us) if straggler and len(starved) == 1 else lost
    return case.finding(
        "input_bound",
        "warning",
        message,
        remedies.for_input(worst.profile),
        {"saving_us": saving, "data_us": lost, "step_us": whole, "share": lost / whole},
        view="pipeline" if worst.profile.pipeline else "summary",
        shown_rank=worst.rank,
    )


def _input_wait(each: TimedRank) -> tuple[float, float]:
    """The loader's time that the device's work does not hide, and the step that it is part of."""
    whole = max(each.step_us, each.mean("host_step_us") or 0)
    data, free = each.mean("data_us"), each.mean("free_us")
    if data is None:
        queue = sum(op.self_us for op in each.profile.operators if op.type == DATA_QUEUE_TYPE)
        return min(per_step(each.profile, queue) or 0, whole), whole
    # Ascend's step begins at the first device task, and the loader may run before that.
    return data if free is None else min(data, free + whole - each.step_us), whole


def exposed_communication(case: Case) -> Finding | None:
    known = _ascending(case, "communication_us")
    chosen = middle(known)
    if chosen is None:
        return None
    spent, each = chosen
    # What a rank spends beyond the least of all is waiting, which no faster network would cure.
    least = known[0][0]
    peers = Peers(case.job, (entry[1].rank for entry in known))
    if peers.comparable:
        least = min(least, float(peers.table("communication_us").min(axis=0).mean()))
    if case.straggler or not accelerated(each.profile):
        spent, each = least, known[0][1]
    share, floor = (0.1, NOISE_US) if accelerated(each.profile) else (0.2, TIME_SLICE_US)
    if spent < max(share * each.step_us, floor):
        return None
    bubbles = say("A pipeline's stages also wait for each other less with more micro-batches.")
    return case.finding(
        "exposed_communication",
        "warning",
        say("Communication that no computing hides takes {portion}.", portion=each.portion(spent)),
        paragraph(remedies.for_communication(each.profile), bubbles if case.pipelined else ""),
        {
            "saving_us": least,
            "communication_us": spent,
            "overlapped_us": each.mean("overlapped_us"),
            "step_us": each.step_us,
            "share": spent / each.step_us,
        },
        shown_rank=each.rank,
    )


def host_bound(case: Case) -> Finding | None:
    idle_ranks = [
        (max(free - (each.mean("data_us") or 0), 0), each)
        for each in case.timed.values()
        if (free := each.mean("free_us")) is not None
    ]
    chosen = middle(sorted(idle_ranks, key=lambda entry: entry[0]))
    if chosen is None:
        return None
    idle, each = chosen
    share, on_device = idle / each.step_us, accelerated(each.profile)
    if share < (0.2 if on_device else 0.5) or idle < (NOISE_US if on_device else _WORTH_A_LOOK_US):
        return None
    message: str
    if on_device:
        message = say("The device waits for the host for {portion}.", portion=each.portion(idle))
    else:
        message = say("No operator runs for {portion}.", portion=each.portion(idle))
    doubt = ""
    if each.profile.with_stacks:
        doubt = say("Recording call stacks slows the host, so profile without them to be sure.")
    elif each.steps.whole_capture:
        doubt = say("The capture marks no steps, so this may include time outside the training.")
    severity: Severity = "warning" if on_device and (share >= 0.6 or not doubt) else "note"
    unseen = ""
    if each.profile.framework == "pytorch" and each.profile.events and each.mean("data_us") is None:
        unseen = say("No DataLoader is in the trace, so time your own loading of data too.")
    return case.finding(
        "host_bound",
        severity,
        paragraph(message, doubt),
        paragraph(remedies.for_host(each.profile), unseen),
        {"saving_us": idle, "idle_us": idle, "step_us": each.step_us, "share": share},
        view="timeline" if each.profile.events else "summary",
        shown_rank=each.rank,
    )


def slow_update(case: Case) -> Finding | None:
    if not (thick := _thick(case, "tail_us", 0.35) or _thick(case, "optimizer_us", 0.35)):
        return None
    spent, each = thick
    return case.finding(
        "slow_update",
        "note",
        say("The update after the backward pass takes {portion}.", portion=each.portion(spent)),
        remedies.for_update(each.profile),
        {"update_us": spent, "step_us": each.step_us, "share": spent / each.step_us},
        shown_rank=each.rank,
    )


def loop_overhead(case: Case) -> Finding | None:
    if not (thick := _thick(case, "other_us", 0.3)) or not thick[1].model_us:
        return None
    spent, each = thick
    remedy: str = say(
        "It is shown as Other: whatever else the loop does, such as logging, saving and the "
        "collector's own recording. Do those less often, or record a trace to see what runs there."
    )
    if each.mean("data_us") is None:
        loader = say("This may be the wait for data: loop over run.batches(source) to tell.")
        remedy = paragraph(loader, remedy)
    return case.finding(
        "loop_overhead",
        "note",
        say("Work outside the model and its optimizer takes {part}.", part=each.portion(spent)),
        remedy,
        {"saving_us": spent, "other_us": spent, "step_us": each.step_us},
        shown_rank=each.rank,
    )


def _thick(case: Case, column: str, share: float) -> tuple[float, TimedRank] | None:
    """Judges the rank that spends least, as on the others a phase may hide a wait."""
    least = next(iter(_ascending(case, column)), None)
    return least if least and least[0] >= max(share * least[1].step_us, _WORTH_A_LOOK_US) else None


def _ascending(case: Case, column: str) -> list[tuple[float, TimedRank]]:
    known = [(t, each) for each in case.timed.values() if (t := each.mean(column)) is not None]
    return sorted(known, key=lambda entry: entry[0])
