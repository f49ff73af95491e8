"""Finds the rank that holds up the others: the one that waits least, within its pipeline stage.

Step times cannot tell, as collectives make them equal on all ranks.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tb_plugin_msinsight.backend.analysis.steps.ranks import Peers, Table, peer_groups
from tb_plugin_msinsight.backend.analysis.steps.stages import world_size
from tb_plugin_msinsight.backend.analysis.steps.statistics import NOISE_US, TIME_SLICE_US, stack_of
from tb_plugin_msinsight.model.profile import Job

_ENOUGH_STEPS = 5
_ENOUGH_STEPS_ON_CPU = 30
_ENOUGH_RANKS = 4
_SHARE_OF_STEPS = 0.7


@dataclass(frozen=True, kw_only=True)
class Straggler:
    rank: int
    peers: list[int]
    """The other ranks of its stage."""
    lag_us: float
    """How much longer they wait in a typical step."""
    saving_us: float
    """How far it is behind the next slowest."""
    step_us: float
    late_steps: int
    steps: int
    cause: str
    """The column in which it spends the extra time, such as `data_us`. Empty if none stands out."""
    from_step: int | None = None
    """Where it fell behind only late in the run, the first of the steps that were judged."""


def find_straggler(job: Job) -> Straggler | None:
    if len(job.ranks) < min(_ENOUGH_RANKS, world_size(job) / 2):
        return None  # The rank that these few wait for is most likely not among them.
    found = [straggler for peers in peer_groups(job) if (straggler := _always_or_lately(peers))]
    return max(found, key=lambda straggler: straggler.lag_us, default=None)


def least_difference_us(peers: Peers) -> float:
    """Ranks that differ by less are alike. Few steps, and ranks that share a CPU, are noisier."""
    count, step_us = len(peers.numbers), float(np.median(peers.table("duration_us")))
    if peers.profiles[0].device in ("gpu", "npu"):
        firm = count >= _ENOUGH_STEPS or len(peers.ranks) >= _ENOUGH_RANKS
        return max((0.05 if firm else 0.1) * step_us, NOISE_US)
    share = 0.1 if count >= _ENOUGH_STEPS_ON_CPU else 0.15 if count >= _ENOUGH_STEPS else 0.25
    return max(share * step_us, TIME_SLICE_US)


def _always_or_lately(peers: Peers) -> Straggler | None:
    """A device that began to throttle yesterday does not show in the median of a week."""
    if len(peers.numbers) < min(_ENOUGH_STEPS, max(map(len, peers.steps.values())) / 3):
        return None  # A rank's record is cut short, and the few steps that all have may mislead.
    if straggler := _among(peers):
        return straggler
    count = len(peers.numbers) // 10
    if count >= _ENOUGH_STEPS_ON_CPU and (straggler := _among(latest := peers.latest(count))):
        return replace(straggler, from_step=int(latest.numbers[0]))
    return None


def _among(peers: Peers) -> Straggler | None:
    least = least_difference_us(peers)
    step_us = float(np.median(peers.table("duration_us")))
    for waits in _measures_of_waiting(peers):
        row = int(np.median(waits, axis=1).argmin())
        others = np.delete(waits, row, axis=0)
        lags = np.median(others, axis=0) - waits[row]
        lag = min(float(np.median(lags)), step_us)
        lead = float(np.median(others - waits[row], axis=1).min())
        late = int((lags > least / 2).sum())
        if lag >= least and lead >= max(least / 2, lag / 4) and late >= _SHARE_OF_STEPS * len(lags):
            return Straggler(
                rank=peers.ranks[row],
                peers=peers.ranks[:row] + peers.ranks[row + 1 :],
                lag_us=lag,
                saving_us=min(lead, lag),
                step_us=step_us,
                late_steps=late,
                steps=len(lags),
                cause=_cause(peers, row, lag),
            )
    return None


def _measures_of_waiting(peers: Peers) -> Iterator[Table]:
    """The most trustworthy first. Only their differences between ranks mean anything."""
    exposed = peers.has("communication_us")
    if exposed:
        yield peers.table("communication_us")
    # On a CPU, a wait within an operator counts as compute. On a device it costs nothing.
    if (not exposed or peers.profiles[0].device == "cpu") and (times := peers.collective_times()):
        yield times[0]
    if exposed:
        return
    if peers.has("wait_us"):
        yield peers.table("wait_us")
    durations = peers.table("duration_us")
    phases = peers.waiting_phases()
    if not phases or np.ptp(np.median(durations, axis=1)) >= least_difference_us(peers):
        return  # Ranks that do not keep step do not wait for each other.
    yield peers.table(*phases)
    # A wait can hide elsewhere, as in DDP's broadcast of buffers, but never in the loader.
    yield -peers.table("data_us")
    if len(peers.ranks) > 2:
        # Then the odd one out is the slow one, wherever the others wait.
        stack = stack_of(peers.steps[peers.ranks[0]])
        yield from (peers.table(name) for name in stack if name != "data_us")


def _cause(peers: Peers, row: int, lag_us: float) -> str:
    def excess(column: str) -> float:
        table = peers.table(column)
        return float(np.median(table[row] - np.median(np.delete(table, row, axis=0), axis=0)))

    # The loader's time is also free time, so it is asked first.
    if peers.has("data_us") and excess("data_us") >= lag_us / 2:
        return "data_us"
    columns = stack_of(peers.steps[peers.ranks[row]])
    if peers.has("compute_us"):
        columns = ("compute_us", "free_us")
    column = max(columns, key=excess, default="")
    return column if column and excess(column) >= lag_us / 3 else ""
