"""What every rule starts from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from tb_plugin_msinsight.backend.analysis.steps.ranks import judged_steps
from tb_plugin_msinsight.backend.analysis.steps.stages import pipeline_stages
from tb_plugin_msinsight.backend.analysis.steps.statistics import step_statistics, usual_mean
from tb_plugin_msinsight.backend.analysis.steps.straggler import Straggler, find_straggler
from tb_plugin_msinsight.model.finding import Finding, Severity
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Job, Profile, Steps
from tb_plugin_msinsight.model.units import spell_us

T = TypeVar("T")

_MODEL = ("forward_us", "backward_us", "fp_and_bp_us", "train_us", "optimizer_us", "tail_us")


@dataclass(frozen=True)
class TimedRank:
    """A rank whose steps can be judged."""

    rank: int
    profile: Profile
    steps: Steps

    def mean(self, column: str) -> float | None:
        return usual_mean(self.steps, column)

    @property
    def step_us(self) -> float:
        return self.mean("duration_us") or 0.0

    @property
    def model_us(self) -> float:
        """The phases of the model and its optimizer; 0 where none was told apart."""
        return sum(self.mean(name) or 0 for name in _MODEL)

    def portion(self, part_us: float, whole_us: float | None = None) -> str:
        """Such as `40 ms (25%) of a 160 ms step`."""
        whole_us = whole_us or self.step_us
        values = {"part": spell_us(part_us), "whole": spell_us(whole_us)}
        values["share"] = f"{part_us / whole_us:.0%}"
        if self.steps.whole_capture:
            return say("{part} ({share}) of the {whole} capture", **values)
        return say("{part} ({share}) of a {whole} step", **values)


class Case:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.timed = {
            rank: TimedRank(rank, profile, steps)
            for rank, profile in job.ranks.items()
            if (steps := judged_steps(profile)) and step_statistics(steps).typical_us > 0
        }

    @cached_property
    def pipelined(self) -> bool:
        return len(pipeline_stages(self.job).groups()) > 1

    @cached_property
    def straggler(self) -> Straggler | None:
        return find_straggler(self.job)

    def finding(
        self,
        kind: str,
        severity: Severity,
        message: str,
        remedy: str,
        evidence: Mapping[str, float | str | None],
        *,
        view: str = "summary",
        shown_rank: int | None = None,
        rank: int | None = None,
        step: int | None = None,
    ) -> Finding:
        """`rank` blames a rank, while `shown_rank` only opens the view there."""
        shown = rank if shown_rank is None else shown_rank
        link = {"tab": "steps", "job": self.job.id, "stepsView": view}
        link["rank"] = "" if shown is None else str(shown)
        link["step"] = "" if step is None else str(step)
        return Finding(
            kind=kind,
            severity=severity,
            message=message,
            remedy=remedy,
            evidence=evidence,
            run=self.job.name,
            step=step,
            rank=rank,
            link=link,
        )


def accelerated(profile: Profile) -> bool:
    return profile.device in ("gpu", "npu")


def middle(ordered: Iterable[T]) -> T | None:
    """The median of what is sorted; the lower of two."""
    items = list(ordered)
    return items[(len(items) - 1) // 2] if items else None
