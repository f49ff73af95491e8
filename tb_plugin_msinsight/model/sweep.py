"""Runs as the trials of a hyperparameter search."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Value = bool | int | float | str | list["Value"] | None
"""A hyperparameter. None is a recorded null; one that was not recorded is absent."""

Status = Literal["ok", "diverged", "unfinished"]
Goal = Literal["min", "max"]
Summary = Literal["last", "best", "mean"]


@dataclass(frozen=True, eq=False)
class Trial:
    name: str
    """The run's."""
    hparams: Mapping[str, Value]
    """The data pipeline's arguments too, under `pipeline.`."""
    status: Status


@dataclass(frozen=True, eq=False)
class Parameter:
    """One hyperparameter over all the trials."""

    name: str
    kind: Literal["number", "category"]
    """`number` if every value that is present is one, finite or not."""
    values: list[int | float | str | bool | None]
    """None where it is missing. In a category, lists and nulls are spelt as JSON text."""
    log: bool = False
    """Whether its numbers are positive and spread over orders of magnitude."""
    seed: bool = False
    """Whether its name says that it is a random seed."""


@dataclass(frozen=True)
class Metric:
    """How to get one number from each run."""

    name: str
    goal: Goal
    summary: Summary = "last"
    last: int = 10
    """How many of the last values `mean` takes."""


@dataclass(frozen=True, eq=False)
class Study:
    """Trials and what they scored. The lists and the array are parallel."""

    trials: list[Trial]
    parameters: list[Parameter]
    metric: Metric
    scores: NDArray[np.float64]
    """NaN where the trial lacks the metric. Diverged and unfinished trials keep what they had."""
