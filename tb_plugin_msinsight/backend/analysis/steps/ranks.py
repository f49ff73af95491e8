"""A job's ranks side by side: any figure by rank and step, and who waits for whom."""

from collections import Counter
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.steps.stages import pipeline_stages
from tb_plugin_msinsight.backend.analysis.steps.statistics import (
    has_column,
    stack_of,
    step_statistics,
    usual_mean,
)
from tb_plugin_msinsight.model.profile import Collective, Job, Profile, Steps

Table = NDArray[np.float64]
"""A row for each rank and a column for each step."""
WaitSource = Literal["stated", "collectives", "communication", "phases"]

_MOST_STEPS_COMPARED = 10_000


@dataclass(frozen=True)
class RankWait:
    """One rank's communication in a mean step."""

    wait_us: float
    """For other ranks to arrive."""
    transfer_us: float | None
    source: WaitSource
    """All but `stated` are inferred, by taking the rank that spent least as not having waited."""


def stepped_ranks(job: Job) -> dict[int, Steps]:
    return {rank: profile.steps for rank, profile in job.ranks.items() if profile.steps}


def judged_steps(profile: Profile) -> Steps | None:
    """Estimates serve only in PyTorch's traces, which also tell what fills a pause."""
    steps = profile.steps
    return steps if steps and (not steps.estimated or profile.framework == "pytorch") else None


def table_of(ranks: Iterable[Steps], numbers: NDArray[np.int64], column: str) -> Table:
    """Of a step that ran twice, as after a restart, the later run counts."""
    rows = []
    for steps in ranks:
        row = np.full(len(numbers), np.nan)
        if column in steps.columns:
            order = np.argsort(steps.numbers, kind="stable")
            found = order[np.searchsorted(steps.numbers[order], numbers, "right") - 1]
            row = np.where(steps.numbers[found] == numbers, steps.columns[column][found], np.nan)
        rows.append(row)
    return np.array(rows).reshape(len(rows), len(numbers))


class Peers:
    """Ranks that do the same work, over the steady steps that all of them have."""

    def __init__(self, job: Job, ranks: Iterable[int]) -> None:
        self.steps = {r: s for r in ranks if (s := judged_steps(job.ranks[r]))}
        self.ranks = list(self.steps)
        self.profiles = [job.ranks[rank] for rank in self.ranks]
        common: NDArray[np.int64] | None = None
        for steps in self.steps.values():
            steady = steps.numbers[step_statistics(steps).steady]
            common = np.sort(steady) if common is None else common[np.isin(common, steady)]
        common = np.empty(0, np.int64) if common is None else common
        if len(common) > _MOST_STEPS_COMPARED:
            # Not every nth, which could fall in step with something periodic.
            common = np.random.default_rng(0).choice(common, _MOST_STEPS_COMPARED, replace=False)
        self.numbers = np.unique(common)
        self._tables: dict[str, Table] = {}

    @property
    def comparable(self) -> bool:
        return len(self.ranks) > 1 and len(self.numbers) > 0

    def latest(self, count: int) -> "Peers":
        peers = copy(self)
        peers.numbers, peers._tables = self.numbers[-count:], {}
        return peers

    def has(self, column: str) -> bool:
        return all(has_column(steps, column) for steps in self.steps.values())

    def table(self, *columns: str) -> Table:
        """The columns' sum, counting what is unknown as nothing."""
        total = np.zeros((len(self.ranks), len(self.numbers)))
        for column in columns:
            if column not in self._tables:
                found = table_of(self.steps.values(), self.numbers, column)
                self._tables[column] = np.where(np.isfinite(found), found, 0.0)
            total += self._tables[column]
        return total

    def collective_times(self) -> tuple[Table, Table] | None:
        """Waiting and transfer. The last rank to reach a collective spends only its transfer."""
        columns = {number: column for column, number in enumerate(self.numbers.tolist())}
        keys = [key for key in _numbered(self.profiles[0]) if key[0] in columns]
        elapsed, starts = np.empty((2, len(self.ranks), len(keys)))
        for row, own in enumerate(map(_numbered, self.profiles)):
            calls = [own.get(key) for key in keys]
            elapsed[row] = np.array([call and call.elapsed_us for call in calls], np.float64)
            starts[row] = np.array([call and call.start_us for call in calls], np.float64)
        shared = np.isfinite(elapsed).all(axis=0)
        if not shared.any():
            return None
        elapsed, starts = elapsed[:, shared], starts[:, shared]
        where = np.array([columns[key[0]] for key in keys])[shared]
        least = elapsed.min(axis=0)
        alone = map(_without_overlaps, starts, elapsed - least)
        waits = np.array([np.bincount(where, row, len(columns)) for row in alone], np.float64)
        return waits, np.zeros_like(waits) + np.bincount(where, least, len(columns))

    def waiting_phases(self) -> tuple[str, ...]:
        """The phases in which gradients are reduced, and so where a wait for other ranks hides."""
        stacks = {stack_of(steps) for steps in self.steps.values()}
        stack = stacks.pop() if len(stacks) == 1 else ()
        if "backward_us" in stack and not self._reduces_after_backward():
            return ("backward_us",)
        if "train_us" in stack:
            return ("train_us",)
        return tuple(name for name in stack if name in ("optimizer_us", "other_us", "tail_us"))

    def _reduces_after_backward(self) -> bool:
        """Under DDP a rank that computes slowly has a longer forward but a shorter backward."""
        forward, backward = (
            np.median(self.table(n), axis=1) for n in ("forward_us", "backward_us")
        )
        slow, fast = backward.argmax(), backward.argmin()
        lag = backward[slow] - backward[fast]
        return bool(forward[slow] - forward[fast] > max(lag, forward[fast]) / 5)


def peer_groups(job: Job) -> list[Peers]:
    """One for each pipeline stage whose ranks can be compared."""
    groups = (Peers(job, ranks) for ranks in pipeline_stages(job).groups().values())
    return [peers for peers in groups if peers.comparable]


def rank_waits(job: Job) -> dict[int, RankWait]:
    """Waiting against transfer, for the ranks where the capture states it or lets it be told."""
    stated = {rank: wait for rank, p in job.ranks.items() if (wait := _stated(p))}
    if len(stated) == len(job.ranks):
        return stated
    waits = {rank: wait for peers in peer_groups(job) for rank, wait in _inferred(peers).items()}
    return dict(sorted((waits | stated).items()))


def _stated(profile: Profile) -> RankWait | None:
    steps = profile.steps
    if steps and (wait := usual_mean(steps, "wait_us")) is not None:
        return RankWait(wait, usual_mean(steps, "transfer_us"), "stated")
    calls = [call for call in profile.collectives if call.wait_us is not None]
    if steps and not steps.whole_capture:
        unusual = set(steps.numbers[~step_statistics(steps).usual].tolist())
        calls = [call for call in calls if call.step not in unusual]
    if not calls:
        return None
    count = len({call.step for call in calls})
    starts, waits = np.array([(call.start_us, call.wait_us) for call in calls], np.float64).T
    wait = float(np.nansum(_without_overlaps(starts, waits))) / count
    if steps and (exposed := usual_mean(steps, "communication_us")) is not None:
        # Without start times, waits on several streams at once add up to more than passed.
        wait = min(wait, exposed + (usual_mean(steps, "overlapped_us") or 0))
    return RankWait(wait, sum(call.transfer_us or 0 for call in calls) / count, "stated")


def _inferred(peers: Peers) -> dict[int, RankWait]:
    source: WaitSource
    transfer: float | None = None
    if times := peers.collective_times():
        source, waits, transfer = "collectives", times[0], float(times[1].mean())
    elif peers.has("communication_us"):
        spent = peers.table("communication_us")
        source, waits = "communication", spent - spent.min(axis=0)
        transfer = float(spent.min(axis=0).mean())
    elif phases := peers.waiting_phases():
        spent = peers.table(*phases)
        source, waits = "phases", spent - spent.min(axis=0)
    else:
        return {}
    means = zip(peers.ranks, waits.mean(axis=1).tolist(), strict=True)
    return {rank: RankWait(wait, transfer, source) for rank, wait in means}


def _without_overlaps(
    starts: NDArray[np.float64], lengths: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Several collectives can wait at once, and that time passes only once."""
    if not np.isfinite(starts).all():
        return lengths
    order = np.argsort(starts)
    ends = (starts + lengths)[order]
    covered = np.maximum.accumulate(np.concatenate([[-np.inf], ends[:-1]]))
    alone = np.empty_like(lengths)
    alone[order] = np.maximum(ends - np.maximum(starts[order], covered), 0)
    return alone


def _numbered(profile: Profile) -> dict[tuple[int, str, str, int], Collective]:
    """Counting anew in each step keeps one lost event from shifting all later pairs."""
    seen: Counter[tuple[int, str, str]] = Counter()
    numbered = {}
    for call in profile.collectives:
        if call.step is not None and np.isfinite(call.elapsed_us):
            key = (call.step, call.name, call.group)
            numbered[(*key, seen[key])] = call
            seen[key] += 1
    return numbered
