"""Adds to a profile what follows from its events: steps and their split, operators, collectives."""

from dataclasses import replace

import numpy as np

from tb_plugin_msinsight.backend.analysis.steps.boundaries import (
    estimated_steps,
    marked_steps,
    whole_capture,
)
from tb_plugin_msinsight.backend.analysis.steps.intervals import Cover, Times, holding
from tb_plugin_msinsight.backend.analysis.steps.nesting import Mask, having, launches
from tb_plugin_msinsight.backend.analysis.steps.operators import totals
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Collective, Part, Profile, Steps
from tb_plugin_msinsight.model.trace import Role, Trace


def complete(profile: Profile) -> Profile:
    """What the reader stated is kept."""
    if trace := profile.trace:
        if not profile.steps:
            profile = _with_steps(profile, trace)
        profile = replace(
            profile,
            events=len(trace),
            operators=profile.operators or totals(trace),
            collectives=profile.collectives or _collectives(trace, profile.steps),
        )
    return replace(profile, missing={**_absences(profile), **profile.missing})


def _with_steps(profile: Profile, trace: Trace) -> Profile:
    steps = marked_steps(trace)
    notes, missing = list(profile.notes), dict(profile.missing)
    if steps:
        missing.pop("steps", None)
    else:
        missing.setdefault("steps", _why_no_steps(profile))
        if estimate := estimated_steps(trace):
            steps, marker = estimate
            notes.append(
                say(
                    "The capture marks no steps. These are estimates, "
                    "each from one start of {name} to the next.",
                    name=marker,
                )
            )
        elif steps := whole_capture(trace):
            notes.append(say("The capture marks no steps, so its one row covers all of it."))
    if steps:
        steps = replace(steps, columns={**steps.columns, **_split(trace, steps)})
    return replace(profile, steps=steps, notes=notes, missing=missing)


def _windows(steps: Steps) -> tuple[Times, Times]:
    starts = steps.columns["start_us"]
    return starts, starts + steps.columns["duration_us"]


def _split(trace: Trace, steps: Steps) -> dict[str, Times]:
    starts, ends = _windows(steps)
    columns = {}
    loading = having(trace, Role.LOADER)
    # A loader on a thread that runs no steps is prefetching, and nobody need be waiting for it.
    stepping = np.unique(trace.track_ids[having(trace, Role.STEP)])
    waiting = loading & np.isin(trace.track_ids, stepping) if len(stepping) else loading
    if waiting.any():
        columns["data_us"] = Cover.of(trace, waiting).within(starts, ends)

    computing = having(trace, Role.KERNEL)
    if not computing.any():
        computing = having(trace, Role.OPERATOR)
        computing &= np.array([label.computes for label in trace.labels])[trace.label_ids]
        _leave_out_loading(trace, computing, loading)
    elif (launched := _launched(trace, computing, starts, ends)) is not None:
        columns["launched_compute_us"] = launched
    communicating = having(trace, Role.COMMUNICATION)
    if not (computing.any() or communicating.any()):
        return columns
    compute = Cover.of(trace, computing).within(starts, ends)
    busy = Cover.of(trace, computing | communicating).within(starts, ends)
    exposed = np.maximum(busy - compute, 0)
    if communicating.any():
        communication = Cover.of(trace, communicating).within(starts, ends)
        columns["overlapped_us"] = np.maximum(communication - exposed, 0)
    free = np.maximum(steps.columns["duration_us"] - compute - exposed, 0)
    return {"compute_us": compute, "communication_us": exposed, "free_us": free, **columns}


def _leave_out_loading(trace: Trace, operators: Mask, loading: Mask) -> None:
    """The operators that assemble a batch are part of the wait for it."""
    for track in np.unique(trace.track_ids[loading]):
        here = trace.track_ids == track
        loads = Cover.of(trace, loading & here)
        firsts, stops = np.searchsorted(trace.starts, [loads.starts, loads.ends]).tolist()
        for first, stop in zip(firsts, stops, strict=True):
            operators[first:stop] &= ~here[first:stop]


def _launched(trace: Trace, kernels: Mask, starts: Times, ends: Times) -> Times | None:
    """The device's time on what each step launched, whenever that ran."""
    calls = launches(trace)
    rows = np.flatnonzero(kernels & (calls >= 0))
    if not len(rows):
        return None
    steps = holding(starts, ends, trace.starts[calls[rows]])
    rows = rows[np.argsort(steps, kind="stable")]
    groups = np.split(rows, np.cumsum(np.bincount(steps + 1, minlength=len(starts) + 1)))[1:-1]
    return np.array(
        [
            Cover.merged(trace.starts[g], trace.starts[g] + trace.durations[g]).length()
            for g in groups
        ]
    )


def _collectives(trace: Trace, steps: Steps | None) -> list[Collective]:
    rows = np.flatnonzero(having(trace, Role.COMMUNICATION))
    numbers: list[int | None] = [None] * len(rows)
    if len(rows) and steps and "start_us" in steps.columns:
        # The device lags, so a collective belongs to the step that launched it.
        calls = launches(trace)[rows]
        places = holding(*_windows(steps), trace.starts[np.where(calls < 0, rows, calls)])
        numbers = [None if place < 0 else int(steps.numbers[place]) for place in places]
    labels = [trace.labels[index] for index in trace.label_ids[rows]]
    times = zip(trace.starts[rows].tolist(), trace.durations[rows].tolist(), strict=True)
    return [
        Collective(name=label.type, step=step, elapsed_us=length, group=label.scope, start_us=start)
        for label, step, (start, length) in zip(labels, numbers, times, strict=True)
    ]


def _why_no_steps(profile: Profile) -> str:
    if profile.framework == "pytorch":
        return say(
            "The trace has no ProfilerStep markers. Give the profiler a schedule, "
            "and call its step() after every training step."
        )
    return say(
        "The capture marks no steps. Profile with tb_plugin_msinsight.collector.profiler, "
        "and call its step() after every training step."
    )


def _absences(profile: Profile) -> dict[Part, str]:
    absent: dict[Part, str] = {}
    if not profile.steps:
        absent["steps"] = _why_no_steps(profile)
    if not profile.operators:
        absent["operators"] = say(
            "The capture holds no operators. Profile a few steps with "
            "tb_plugin_msinsight.collector.profiler to see them."
        )
    if not profile.events:
        absent["timeline"] = say(
            "The capture holds no timed events. Profile a few steps with "
            "tb_plugin_msinsight.collector.profiler to get a timeline."
        )
    if not profile.collectives:
        absent["communication"] = say(
            "The capture holds no collectives. A job with one process has none."
        )
    if not profile.pipeline:
        absent["pipeline"] = say("The capture does not time the input pipeline's operations.")
    if not profile.memory:
        absent["memory"] = say(
            "The capture holds no memory records. Profile with profile_memory=True to get them."
        )
    return absent
