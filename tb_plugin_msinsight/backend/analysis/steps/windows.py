"""Sorts one directory's captures into jobs and ranks, and joins a rank's captures into one."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from tb_plugin_msinsight.model.profile import Memory, OperatorTotal, Profile, Steps
from tb_plugin_msinsight.model.trace import Trace

T = TypeVar("T")

_RANKS_APART_NS = 2e9
"""Processes that state no rank belong to one job only if their captures lie this close."""


@dataclass(frozen=True, eq=False)
class Window:
    """The summary of one capture, and when it was made."""

    profile: Profile
    origin_ns: int | None = None
    """That of its trace."""
    length_us: float = 0.0

    @classmethod
    def of(cls, profile: Profile) -> "Window":
        trace, summary = profile.trace, replace(profile, trace=None)
        if not trace:
            return cls(summary)
        return cls(summary, trace.origin_ns, float((trace.starts + trace.durations).max()))


Ranks = dict[int, list[Window]]


def sort_into_jobs(windows: Sequence[Window]) -> list[Ranks]:
    """The latest job first. A script that ran twice into one directory made two jobs."""
    if all(window.origin_ns is not None for window in windows):
        windows = sorted(windows, key=lambda window: window.origin_ns or 0)
    jobs: list[dict[int | str, list[Window]]] = []
    end_ns = -math.inf
    for window in windows:
        profile = window.profile
        who = profile.worker if profile.rank is None else profile.rank
        # Without a clock, all of one rank's captures may come before the next rank's.
        candidates = jobs if window.origin_ns is None else jobs[-1:]
        home = next((job for job in candidates if _belongs(window, who, job, end_ns)), None)
        if home is None:
            jobs.append(home := {})
            end_ns = -math.inf
        home.setdefault(who, []).append(window)
        if home is jobs[-1]:
            end_ns = max(end_ns, (window.origin_ns or 0) + window.length_us * 1e3)
    return [_numbered(job) for job in reversed(jobs)]


def _belongs(
    window: Window, who: int | str, job: dict[int | str, list[Window]], end_ns: float
) -> bool:
    """`end_ns` is when the latest job's captures end."""
    if who in job:
        return _continues(job[who][-1].profile, window.profile)
    if isinstance(who, int) or window.origin_ns is None:
        return True
    return window.origin_ns < end_ns + _RANKS_APART_NS


def _continues(earlier: Profile, later: Profile) -> bool:
    if not (later.operators or later.events):
        return True  # A record of every step goes on across restarts.
    before, after = earlier.steps, later.steps
    if before and after and not (_unmarked(before) or _unmarked(after)):
        return bool(after.numbers[0] > before.numbers[-1])
    return earlier.worker == later.worker


def _unmarked(steps: Steps) -> bool:
    return steps.estimated or steps.whole_capture


def _numbered(job: dict[int | str, list[Window]]) -> Ranks:
    ranks = {who: windows for who, windows in job.items() if isinstance(who, int)}
    free = (rank for rank in itertools.count() if rank not in ranks)
    workers = sorted((who for who in job if isinstance(who, str)), key=lambda w: (len(w), w))
    for worker in workers:
        ranks[next(free)] = job[worker]
    return dict(sorted(ranks.items()))


def join_windows(rank: int, windows: Sequence[Window]) -> Profile:
    """One profile, on the clock of the first window that has a trace."""
    profiles = [window.profile for window in windows]
    if len(profiles) == 1:
        return replace(profiles[0], rank=rank)
    origin = next((w.origin_ns for w in windows if w.origin_ns is not None), 0)
    shifted = [
        (w.profile, 0.0 if w.origin_ns is None else (w.origin_ns - origin) / 1e3) for w in windows
    ]
    last = profiles[-1]
    return replace(
        last,
        rank=rank,
        steps=_join_steps([(p.steps, shift) for p, shift in shifted if p.steps]),
        operators=last.operators if last.operators_per_step else _add_operators(profiles),
        collectives=[
            each if each.start_us is None else replace(each, start_us=each.start_us + shift)
            for profile, shift in shifted
            for each in profile.collectives
        ],
        links=[link for profile in profiles for link in profile.links],
        memory=_join_memory([(each, shift) for p, shift in shifted for each in p.memory]),
        pipeline=next((p.pipeline for p in reversed(profiles) if p.pipeline), []),
        events=sum(profile.events for profile in profiles),
        missing={
            part: why
            for part, why in last.missing.items()
            if all(part in profile.missing for profile in profiles)
        },
        notes=list(dict.fromkeys(note for profile in profiles for note in profile.notes)),
    )


def _join_steps(parts: list[tuple[Steps, float]]) -> Steps | None:
    """Where a restart repeats steps, the last attempt counts."""
    if not parts:
        return None
    columns = {}
    for name in dict.fromkeys(name for steps, _ in parts for name in steps.columns):
        columns[name] = np.concatenate(
            [
                steps.columns.get(name, np.full(len(steps), np.nan))
                + (shift if name == "start_us" else 0)
                for steps, shift in parts
            ]
        )
    numbers = np.concatenate([steps.numbers for steps, _ in parts])
    last = parts[-1][0]
    if _unmarked(last):
        return replace(last, numbers=numbers[0] + np.arange(len(numbers)), columns=columns)
    kept = np.append(numbers[:-1] < np.minimum.accumulate(numbers[:0:-1])[::-1], True)
    return replace(last, numbers=numbers[kept], columns={n: c[kept] for n, c in columns.items()})


def _add_operators(profiles: Sequence[Profile]) -> list[OperatorTotal]:
    sums: dict[tuple[object, ...], OperatorTotal] = {}
    for each in (operator for profile in profiles for operator in profile.operators):
        key = each.name, each.type, each.on_device, each.core, each.shapes, each.scope
        known = sums.get(key)
        sums[key] = (
            replace(
                known,
                calls=known.calls + each.calls,
                total_us=known.total_us + each.total_us,
                self_us=known.self_us + each.self_us,
                longest_us=max(known.longest_us or 0, each.longest_us or 0) or None,
            )
            if known
            else each
        )
    return list(sums.values())


def _join_memory(parts: list[tuple[Memory, float]]) -> list[Memory]:
    joined = []
    for device in dict.fromkeys(memory.device for memory, _ in parts):
        own = [(memory, shift) for memory, shift in parts if memory.device == device]
        fullest = max((m for m, _ in own), key=lambda m: np.fmax.reduce(m.allocated, initial=0))
        times = np.concatenate([memory.times_us + shift for memory, shift in own])
        order = np.argsort(times, kind="stable")
        joined.append(
            replace(
                fullest,
                times_us=times[order],
                allocated=np.concatenate([memory.allocated for memory, _ in own])[order],
                reserved=np.concatenate([memory.reserved for memory, _ in own])[order],
            )
        )
    return joined


def join_traces(traces: Sequence[Trace]) -> Trace:
    """One trace, on the clock of the first."""
    if len(traces) == 1:
        return traces[0]
    origin = traces[0].origin_ns
    labels = _numbering([trace.labels for trace in traces])
    tracks = _numbering([trace.tracks for trace in traces])
    starts = np.concatenate([t.starts + (t.origin_ns - origin) / 1e3 for t in traces])
    durations = np.concatenate([trace.durations for trace in traces])
    order = np.lexsort((-durations, starts))
    label_ids = [np.array([labels[x] for x in t.labels], np.int32)[t.label_ids] for t in traces]
    track_ids = [np.array([tracks[x] for x in t.tracks], np.int32)[t.track_ids] for t in traces]
    # Each capture may count its launches from the start again.
    correlations, used = [], 0
    for trace in traces:
        distinct, ids = np.unique(trace.correlations, return_inverse=True)
        correlations.append(np.where(trace.correlations < 0, -1, ids + used))
        used += len(distinct)
    return Trace(
        origin_ns=origin,
        starts=starts[order],
        durations=durations[order],
        label_ids=np.concatenate(label_ids)[order],
        track_ids=np.concatenate(track_ids)[order],
        correlations=np.concatenate(correlations)[order],
        labels=list(labels),
        tracks=list(tracks),
    )


def _numbering(lists: Sequence[Sequence[T]]) -> dict[T, int]:
    distinct = dict.fromkeys(item for items in lists for item in items)
    return {item: number for number, item in enumerate(distinct)}
