"""Finds the job, rank and step that a request names."""

import math

import numpy as np
from werkzeug import Request

from tb_plugin_msinsight.backend.routes.http import number_arg, text_arg
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.profiles import StoredJob, find_stored_job
from tb_plugin_msinsight.model import NotFoundError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Profile


def find_job(logs: LogDir, request: Request, argument: str = "job") -> StoredJob:
    job_id = text_arg(request, argument)
    stored = find_stored_job(logs, job_id)
    if stored is None:
        raise NotFoundError(
            say("There is no job {job_id!r}; api/steps/jobs lists the jobs.", job_id=job_id)
        )
    return stored


def find_profile(stored: StoredJob, request: Request, argument: str = "rank") -> Profile:
    """The rank that is asked for, or else the first. Its `rank` is set."""
    ranks = stored.job().ranks
    rank = number_arg(request, argument, int)
    profile = next(iter(ranks.values())) if rank is None else ranks.get(rank)
    if profile is None:
        raise NotFoundError(
            say("The job has no rank {rank}; api/steps/job lists its ranks.", rank=rank)
        )
    return profile


def step_window(profile: Profile, request: Request) -> tuple[float, float] | None:
    """When the step that is asked for ran. None for all steps, or if the capture cannot tell."""
    step, steps = number_arg(request, "step", int), profile.steps
    if step is None or steps is None or "start_us" not in steps.columns:
        return None
    rows = np.flatnonzero(steps.numbers == step)
    if not len(rows):
        raise NotFoundError(
            say(
                "Rank {rank} has no step {step}; choose another, or none.",
                rank=profile.rank,
                step=step,
            )
        )
    start, duration = (float(steps.columns[name][rows[-1]]) for name in ("start_us", "duration_us"))
    return (start, start + duration) if math.isfinite(start + duration) else None
