"""Each rank's pipeline stage. Stages differ by design, so ranks are compared within one."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from tb_plugin_msinsight.backend.analysis.steps.statistics import usual_mean
from tb_plugin_msinsight.model.profile import Job

_POINT_TO_POINT = re.compile(r"send|recv|receive", re.IGNORECASE)
_ALIKE = 0.05
_UNLIKE = 0.2


@dataclass(frozen=True)
class Stages:
    of_rank: dict[int, int]
    """0 for every rank of a job without a pipeline."""
    inferred: bool = False

    def groups(self) -> dict[int, list[int]]:
        """Each stage's ranks."""
        groups: dict[int, list[int]] = {}
        for rank, stage in self.of_rank.items():
            groups.setdefault(stage, []).append(rank)
        return dict(sorted(groups.items()))


def world_size(job: Job) -> int:
    """How many ranks ran, whether or not their captures are here."""
    return max([len(job.ranks), *(profile.world_size or 0 for profile in job.ranks.values())])


def pipeline_stages(job: Job) -> Stages:
    stated = {r: p.pipeline_stage for r, p in job.ranks.items() if p.pipeline_stage is not None}
    if stated:
        # Frameworks give a stage consecutive ranks, so a silent rank is taken for its neighbour.
        known = sorted(stated)
        nearest = {r: _nearest(known, r) for r in job.ranks}
        return Stages({r: stated[n] for r, n in nearest.items()}, len(stated) < len(job.ranks))
    if len(job.ranks) >= max(world_size(job), 2) and _sends_and_receives(job):
        sizes = _blocks_by_operators(job) or _blocks_by_compute(job)
        if sizes:
            stages = np.repeat(np.arange(len(sizes)), sizes).tolist()
            return Stages(dict(zip(job.ranks, stages, strict=True)), inferred=True)
    return Stages(dict.fromkeys(job.ranks, 0))


def _nearest(ascending: list[int], rank: int) -> int:
    at = bisect_left(ascending, rank)
    return min(ascending[max(at - 1, 0) : at + 1], key=lambda other: abs(other - rank))


def _sends_and_receives(job: Job) -> bool:
    names = {call.name for profile in job.ranks.values() for call in profile.collectives}
    return any(_POINT_TO_POINT.search(name) for name in names)


def _blocks_by_operators(job: Job) -> list[int]:
    """The first stage embeds and the last computes the loss; those between may look the same."""
    kinds = [frozenset(total.type for total in p.operators) for p in job.ranks.values()]
    sizes = [len(list(block)) for _, block in groupby(kinds)]
    if not all(kinds) or len(sizes) < 2 or any(size % sizes[0] for size in sizes):
        return []
    return [sizes[0]] * (len(kinds) // sizes[0]) if sizes[0] == sizes[-1] else []


def _blocks_by_compute(job: Job) -> list[int]:
    """Equal blocks of ranks that compute alike. One rank alone is a straggler, not a stage."""
    known = [usual_mean(p.steps, "compute_us") if p.steps else None for p in job.ranks.values()]
    if not all(known):
        return []
    compute = np.array(known, np.float64)
    for size in range(len(compute) // 2, 1, -1):
        if len(compute) % size == 0:
            blocks = compute.reshape(-1, size)
            means = blocks.mean(axis=1)
            alike = (np.ptp(blocks, axis=1) <= _ALIKE * means).all()
            if alike and np.ptp(means) >= _UNLIKE * means.max():
                return [size] * len(means)
    return []
