"""What each rank carries: its memory, its arithmetic and the traffic on its links."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tb_plugin_msinsight.model.profile import Flops, Job, Link, Profile


@dataclass(frozen=True)
class RankLoad:
    rank: int
    allocated: float | None
    """The peak on its fullest device. Likewise `reserved`."""
    reserved: float | None
    flops: Flops | None


def rank_loads(job: Job) -> list[RankLoad]:
    """Of the ranks whose captures tell any."""
    loads = (_load(rank, profile) for rank, profile in job.ranks.items())
    return [load for load in loads if load.allocated or load.reserved or load.flops]


def _load(rank: int, profile: Profile) -> RankLoad:
    # The host's memory counts only where there is no accelerator's.
    devices = [each for each in profile.memory if each.device.lower() != "cpu"] or profile.memory
    allocated, reserved = (
        max((float(np.fmax.reduce(getattr(each, curve), initial=0)) for each in devices), default=0)
        for curve in ("allocated", "reserved")
    )
    return RankLoad(rank, allocated or None, reserved or None, profile.flops)


def link_totals(profile: Profile) -> list[Link]:
    """Each link once, over the whole capture; the one that took longest first."""
    parts: dict[tuple[str, int, int, str], list[Link]] = defaultdict(list)
    for link in profile.links:
        parts[link.group, link.source, link.target, link.transport].append(link)
    totals = (
        Link(*key, sum(each.bytes for each in same), sum(each.time_us for each in same))
        for key, same in parts.items()
    )
    return sorted(totals, key=lambda link: -link.time_us)
