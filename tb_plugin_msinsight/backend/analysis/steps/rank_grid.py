"""A job's ranks as the Ranks view shows them: a row of figures for each, and a heat map."""

import math
from dataclasses import dataclass

import numpy as np

from tb_plugin_msinsight.backend.analysis.steps.bars import (
    Integers,
    largest_in_runs,
    run_starts,
    with_nulls,
)
from tb_plugin_msinsight.backend.analysis.steps.ranks import rank_waits, stepped_ranks, table_of
from tb_plugin_msinsight.backend.analysis.steps.stages import pipeline_stages
from tb_plugin_msinsight.backend.analysis.steps.statistics import (
    has_column,
    stack_of,
    step_statistics,
    usual_mean,
)
from tb_plugin_msinsight.backend.analysis.steps.straggler import find_straggler
from tb_plugin_msinsight.model.profile import Job, Profile, Steps

_MOST_CELLS = 50_000
_COLUMNS = (20, 300)
"""The fewest and the most to which many steps are reduced."""
_WAITS = ("wait_us", "transfer_us")


@dataclass(frozen=True, kw_only=True)
class RankRow:
    rank: int
    worker: str
    stage: int | None
    """None in a job without a pipeline."""
    steps: int
    straggler: bool
    times: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class RankRows:
    ranks: list[RankRow]
    measures: list[str]
    """What the steps state, and so what the heat map can show."""
    telling: str
    """The measure in which the ranks are most likely to differ."""
    waits_inferred: bool
    stages_inferred: bool
    world_size: int | None


@dataclass(frozen=True, eq=False, kw_only=True)
class RankGrid:
    """Ranks down and steps across, in row-major order. A cell is the largest of its steps."""

    ranks: list[int]
    first: Integers
    last: Integers
    values: list[float | None]
    steps: Integers | None
    """The step of each value, unless every column is one step."""
    low: float
    high: float
    """Warm-up and rare stalls are left out of this range, as they would flatten the colours."""


def rank_measures(job: Job) -> list[str]:
    found = (
        column
        for steps in stepped_ranks(job).values()
        for column in ("duration_us", *_WAITS, *stack_of(steps), "data_us")
        if has_column(steps, column)
    )
    return list(dict.fromkeys(found))


def rank_rows(job: Job, step: int | None = None) -> RankRows:
    """Of a mean step, or of the given one."""
    measures = rank_measures(job)
    stages = pipeline_stages(job)
    staged = len(stages.groups()) > 1 or any(p.pipeline_stage for p in job.ranks.values())
    straggler = find_straggler(job)
    waits = rank_waits(job) if step is None else {}
    rows = []
    for rank, profile in job.ranks.items():
        steps = profile.steps
        times = {column: _time(steps, column, step) for column in measures} if steps else {}
        if wait := waits.get(rank):
            times |= {"wait_us": wait.wait_us, "transfer_us": wait.transfer_us}
        elif step is not None and times.get("wait_us") is None:
            times |= _collective_times(profile, step)
        rows.append(
            RankRow(
                rank=rank,
                worker=profile.worker,
                stage=stages.of_rank[rank] if staged else None,
                steps=len(steps or ()),
                straggler=straggler is not None and straggler.rank == rank,
                times={k: v for k, v in times.items() if v is not None and math.isfinite(v)},
            )
        )
    # Ranks keep step with each other, so their step times are the last to show a difference.
    likely = [straggler.cause if straggler else "", "wait_us", "communication_us"]
    return RankRows(
        ranks=rows,
        measures=measures,
        telling=next((m for m in likely if m in measures and len(rows) > 1), "duration_us"),
        waits_inferred=any(wait.source != "stated" for wait in waits.values()),
        stages_inferred=staged and stages.inferred,
        world_size=max(profile.world_size or 0 for profile in job.ranks.values()) or None,
    )


def _time(steps: Steps, column: str, step: int | None) -> float | None:
    if step is None:
        return usual_mean(steps, column)
    rows = np.flatnonzero(steps.numbers == step)
    return float(steps.columns[column][rows[-1]]) if len(rows) and column in steps.columns else None


def _collective_times(profile: Profile, step: int) -> dict[str, float]:
    calls = [c for c in profile.collectives if c.step == step and c.wait_us is not None]
    return {key: sum(getattr(call, key) or 0 for call in calls) for key in _WAITS if calls}


def rank_grid(job: Job, measure: str) -> RankGrid:
    """`measure` is one of `rank_measures`. A rank at a time, as all at once could be gigabytes."""
    ranks = stepped_ranks(job)
    numbers = np.empty(0, np.int64)
    for steps in ranks.values():
        if not np.array_equal(numbers, steps.numbers):
            # Merging sorted runs is many times faster than np.union1d's hashing.
            both = np.sort(np.concatenate([numbers, steps.numbers]), kind="stable")
            numbers = both[np.append(True, both[1:] != both[:-1])]
    starts = run_starts(len(numbers), int(np.clip(_MOST_CELLS // len(ranks), *_COLUMNS)))
    values, places, usual = [], [], []
    for steps in ranks.values():
        row = table_of([steps], numbers, measure)[0]
        largest = largest_in_runs(row, starts)
        values.append(row[largest])
        places.append(numbers[largest])
        usual.append(~np.isin(places[-1], steps.numbers[~step_statistics(steps).usual]))
    cells = np.concatenate(values)
    known = np.isfinite(cells)
    ordinary = known & np.concatenate(usual)
    scale = cells[ordinary if ordinary.any() else known]
    return RankGrid(
        ranks=list(ranks),
        first=numbers[starts],
        last=numbers[np.append(starts[1:], len(numbers)) - 1],
        values=with_nulls(cells),
        steps=np.concatenate(places) if len(starts) < len(numbers) else None,
        # Colours that began at the least value would make noise look like a difference.
        low=round(float(min(scale.min(), 0.75 * scale.max())), 3),
        high=round(float(scale.max()), 3),
    )
