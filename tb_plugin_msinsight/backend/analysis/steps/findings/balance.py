"""Rules about ranks that hold up the others."""

import numpy as np

from tb_plugin_msinsight.backend.analysis.steps.findings import remedies
from tb_plugin_msinsight.backend.analysis.steps.findings.case import Case
from tb_plugin_msinsight.backend.analysis.steps.ranks import Peers, Table, peer_groups
from tb_plugin_msinsight.backend.analysis.steps.stages import pipeline_stages
from tb_plugin_msinsight.backend.analysis.steps.straggler import least_difference_us
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import paragraph, say
from tb_plugin_msinsight.model.units import spell_numbers, spell_us

_STAGE_SHARE = 0.1


def slow_rank(case: Case) -> Finding | None:
    straggler = case.straggler
    if straggler is None:
        return None
    message: str = say(
        "Rank {rank} holds up the others: they wait for it for {portion}.",
        rank=straggler.rank,
        portion=case.timed[straggler.rank].portion(straggler.lag_us, straggler.step_us),
    )
    if straggler.from_step is not None:
        lately = say(
            "It fell behind late: these figures are from step {n} on.", n=straggler.from_step
        )
        message = paragraph(message, lately)
    return case.finding(
        "slow_rank",
        "warning",
        paragraph(message, _where(straggler.cause)),
        remedies.for_slow_rank(case.job.ranks[straggler.rank], straggler.cause),
        {
            "saving_us": straggler.saving_us,
            "wait_us": straggler.lag_us,
            "step_us": straggler.step_us,
            "late_steps": straggler.late_steps,
            "steps": straggler.steps,
            "from_step": straggler.from_step,
            "cause": straggler.cause or None,
        },
        view="ranks",
        rank=straggler.rank,
    )


def _where(cause: str) -> str:
    if cause == "data_us":
        return say("It spends the extra time waiting for data.")
    if cause in ("free_us", "other_us"):
        return say("It spends the extra time on the host, outside the model's operators.")
    return say("It spends the extra time computing.") if cause else ""


def rank_imbalance(case: Case) -> Finding | None:
    if between := _between_stages(case):
        return between
    named = case.straggler.rank if case.straggler else None
    groups = (peers for peers in peer_groups(case.job) if named not in peers.ranks)
    return next((found for peers in groups if (found := _within_stage(case, peers))), None)


def _between_stages(case: Case) -> Finding | None:
    groups = pipeline_stages(case.job).groups()
    compute = {}
    for stage, ranks in groups.items():
        known = [t for r in ranks if r in case.timed and (t := case.timed[r].mean("compute_us"))]
        if known:
            compute[stage] = min(known)  # Not the mean, which one slow rank would raise.
    if len(compute) < 2:
        return None
    light, *_, heavy = sorted(compute, key=compute.__getitem__)
    each = next(case.timed[rank] for rank in groups[heavy] if rank in case.timed)
    if compute[heavy] - compute[light] < _STAGE_SHARE * each.step_us:
        return None
    message = say(
        "The pipeline's stages are unbalanced: stage {heavy} (ranks {heavy_ranks}) computes for "
        "{portion}, and stage {light} (ranks {light_ranks}) for {time}.",
        heavy=heavy,
        heavy_ranks=spell_numbers(groups[heavy]),
        portion=each.portion(compute[heavy]),
        light=light,
        light_ranks=spell_numbers(groups[light]),
        time=spell_us(compute[light]),
    )
    evidence = {
        "saving_us": compute[heavy] - sum(compute.values()) / len(compute),
        "most_us": compute[heavy],
        "least_us": compute[light],
        "step_us": each.step_us,
    }
    remedy = remedies.for_stages(each.profile)
    return case.finding("rank_imbalance", "warning", message, remedy, evidence, view="ranks")


def _within_stage(case: Case, peers: Peers) -> Finding | None:
    """Several ranks are slow, or too few are here to blame one."""
    work = _own_work(peers)
    usual = np.median(work, axis=1)
    gaps = work[usual.argmax()] - work[usual.argmin()]
    gap, least = float(np.median(gaps)), least_difference_us(peers)
    # The extremes of many ranks lie further apart by chance than one rank from the rest.
    if gap < 2 * least or np.percentile(gaps, 25) < least:
        return None
    slow = [
        rank for rank, own in zip(peers.ranks, usual, strict=True) if own > usual.max() - gap / 2
    ]
    step_us = float(np.median(peers.table("duration_us"), axis=1).max())
    message = say(
        "The work is uneven: the busiest ranks ({ranks}) need {gap} more of a {step} step than "
        "rank {idlest}.",
        ranks=spell_numbers(slow),
        gap=spell_us(gap),
        step=spell_us(step_us),
        idlest=peers.ranks[int(usual.argmin())],
    )
    remedy = say(
        "Give all ranks batches of equal size and length. If the busy ones share a machine, "
        "check that machine."
    )
    evidence = {
        "saving_us": float(usual.max() - usual.mean()),
        "most_us": float(usual.max()),
        "least_us": float(usual.min()),
        "step_us": step_us,
    }
    return case.finding("rank_imbalance", "warning", message, remedy, evidence, view="ranks")


def _own_work(peers: Peers) -> Table:
    """A step's time without what may be waiting for other ranks."""
    durations = peers.table("duration_us")
    if peers.has("communication_us"):
        return durations - peers.table("communication_us")
    in_step = np.ptp(np.median(durations, axis=1)) < least_difference_us(peers)
    return durations - peers.table(*peers.waiting_phases()) if in_step else durations
