"""Any number of steps as a few hundred stacked bars, in which no slow step is averaged away."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.steps.statistics import (
    has_column,
    stack_of,
    step_statistics,
)
from tb_plugin_msinsight.model.profile import Steps

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

_BESIDE = ("data_us", "launched_compute_us")


@dataclass(frozen=True, eq=False)
class Layer:
    key: str
    values: Floats | list[float | None]


@dataclass(frozen=True, eq=False, kw_only=True)
class Bars:
    """A bar is one step, or the mean of a run of steps. Its layers add up to its duration."""

    total: int
    range: tuple[int, int]
    """The positions, among the `total` steps, from and up to which the bars reach."""
    counts: Integers
    first: Integers
    last: Integers
    duration_us: Floats
    slowest: Integers
    longest_us: Floats
    layers: list[Layer]
    beside: list[Layer]
    """Times that are no layer, but lie within or beside the stack."""
    warm_up: Integers
    """How many of each bar's steps are such; likewise `outliers` and `stubs`."""
    outliers: Integers
    stubs: Integers
    estimated: bool
    whole_capture: bool


def step_bars(
    steps: Steps, most: int, start: int = 0, stop: int | None = None, only: str | None = None
) -> Bars:
    """Of the steps at positions `start` to `stop`. With `only`, that column is the whole bar."""
    stop = len(steps) if stop is None else max(1, min(stop, len(steps)))
    start = min(start, stop - 1)
    rows = slice(start, stop)
    starts = run_starts(stop - start, most)
    counts = np.diff(starts, append=stop - start)
    numbers = steps.numbers[rows]
    durations = steps.columns[only or "duration_us"][rows]
    timed = np.isfinite(durations)
    durations = np.where(timed, durations, 0.0)

    def mean(values: Floats) -> Floats:
        known = np.where(timed & np.isfinite(values), values, 0.0)
        means: Floats = np.add.reduceat(known, starts) / np.maximum(count(timed), 1)
        return means

    def count(mask: NDArray[np.bool_]) -> Integers:
        counted: Integers = np.add.reduceat(mask, starts, dtype=np.int64)
        return counted

    def beside(key: str) -> Layer:
        values = np.where(timed, steps.columns[key][rows], np.nan)
        known = count(np.isfinite(values))
        means = mean(values) * count(timed) / np.maximum(known, 1)
        return Layer(key, with_nulls(np.where(known, means, np.nan)))

    stack = (only,) if only else stack_of(steps)
    parts = {key: steps.columns[key][rows] for key in stack}
    layers = [Layer(key, mean(values)) for key, values in parts.items()]
    unsplit = timed & ~np.isfinite(sum(parts.values()) if parts else np.nan)
    if unsplit.any():
        told = sum(np.where(np.isfinite(values), values, 0.0) for values in parts.values())
        rest = np.where(unsplit, np.maximum(durations - told, 0), 0.0)
        layers.append(Layer("unsplit_us", mean(rest)))
    slowest = largest_in_runs(durations, starts)
    statistics = step_statistics(steps)
    return Bars(
        total=len(steps),
        range=(start, stop),
        counts=counts,
        first=numbers[starts],
        last=numbers[starts + counts - 1],
        duration_us=mean(durations),
        slowest=numbers[slowest],
        longest_us=durations[slowest],
        layers=layers,
        beside=[beside(k) for k in _BESIDE if not only and k not in stack and has_column(steps, k)],
        warm_up=count(statistics.warmup[rows]),
        outliers=count(statistics.outliers[rows]),
        stubs=count(statistics.stubs[rows]),
        estimated=steps.estimated,
        whole_capture=steps.whole_capture,
    )


def run_starts(count: int, most: int) -> Integers:
    """Splits `count` items into at most `most` runs, of which only the last may be shorter."""
    return np.arange(0, count, -(-count // most))


def largest_in_runs(values: Floats, starts: Integers) -> Integers:
    """The position of the largest finite value in each of `run_starts`, or else of its first."""
    size = int(starts[1]) if len(starts) > 1 else len(values)
    padded = np.full(len(starts) * size, -np.inf)
    np.copyto(padded[: len(values)], values, where=np.isfinite(values))
    positions: Integers = starts + padded.reshape(-1, size).argmax(axis=1)
    return positions


def with_nulls(values: Floats) -> list[float | None]:
    """None for what is unknown. Three decimals keep a reply short."""
    return [value if math.isfinite(value) else None for value in values.round(3).tolist()]
