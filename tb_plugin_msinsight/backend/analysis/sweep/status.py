"""Which trials diverged, and which stopped before their end."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from statistics import median, median_high
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.plainvalues import Ending
from tb_plugin_msinsight.model.sweep import Status, Value

_SHORT = 0.75
"""A trial that took less than this share of its steps is clearly short."""
_PLANNED_STOP = 3
"""So many trials ending on one step were meant to, as at a rung of successive halving."""

_SECTION = r"(?:(?:train|trainer|training|args|run|solver)[./])?"
_TOTAL = r"(?:(?:max|total|num|n|train|training)_)*"
_STEPS = re.compile(rf"{_SECTION}{_TOTAL}(?:steps|iters?|iterations|updates)")
_EPOCHS = re.compile(rf"{_SECTION}{_TOTAL}epochs?")
_STOPS_EARLY = re.compile(r"early_?stop|(?:^|[./])patience|prun")
_SETS_LENGTH = re.compile(
    r"epoch|steps|iter|updates|batch|(?<![a-z])bs(?![a-z])|accum|device|gpus|nodes|world|budget|"
    r"dataset|samples|fraction|(?:train|data)_size|episodes|rounds|tokens"
)


class Evidence(NamedTuple):
    """What one trial shows without its peers."""

    diverged: bool
    ending: Ending | None
    last_step: int
    """0 if it logged no curve, or is allowed to stop early."""
    promised: float
    """The fewest steps that its configuration stands for; 0 if it does not say."""
    plan: Hashable
    """Equal for trials that should be equally long; None if nothing is known."""


def has_diverged(loss: NDArray[np.floating]) -> bool:
    """Whether it ends non-finite or far above its start. A spike that passed does not count."""
    if not len(loss):
        return False
    first, tail = loss.item(0), loss[-3:].tolist()
    if not math.isfinite(tail[-1]):
        return True
    start = max(abs(first), 0.2)
    return bool(tail[-1] > 100 * start or (len(loss) > 3 and median(tail) > 5 * start))


def evidence_of(
    hparams: Mapping[str, Value], folder: str, last_step: int, ending: Ending | None, diverged: bool
) -> Evidence:
    steps, epochs, stoppers, lengths = _roles(tuple(sorted(hparams)))
    if any(hparams[name] not in (None, False, "None", "False") for name in stoppers):
        last_step = 0
    # With both, a step on the chart may be either; with epochs alone, it is an epoch or less.
    counts = [hparams[name] for name in (*steps, *epochs)]
    promised = min((c for c in counts if isinstance(c, int | float) and c > 0), default=0)
    plan = (folder, lengths, repr([hparams[name] for name in lengths])) if hparams else None
    return Evidence(diverged, ending, last_step, promised, plan)


@lru_cache(maxsize=256)
def _roles(names: tuple[str, ...]) -> list[tuple[str, ...]]:
    tests = _STEPS.fullmatch, _EPOCHS.fullmatch, _STOPS_EARLY.search, _SETS_LENGTH.search
    return [tuple(name for name in names if test(name.lower())) for test in tests]


def statuses(trials: Sequence[Evidence]) -> list[Status]:
    measured = [trial for trial in trials if trial.last_step > 0 and not trial.diverged]
    usual, stops = _usual_lengths(measured), Counter(trial.last_step for trial in measured)
    ends_are_reported = any(trial.ending == "closed" for trial in trials)

    def judge(trial: Evidence) -> Status:
        if trial.diverged:
            return "diverged"
        if trial.ending == "failed" or (trial.ending == "open" and ends_are_reported):
            return "unfinished"
        if trial.ending in ("finished", "closed") or trial.last_step <= 0:
            return "ok"
        # What most trials of one plan did outranks our reading of their configuration.
        expected = usual.get(trial.plan, trial.promised)
        is_short = trial.last_step + 1 < _SHORT * expected
        return "unfinished" if is_short and stops[trial.last_step] < _PLANNED_STOP else "ok"

    return list(map(judge, trials))


def _usual_lengths(trials: Sequence[Evidence]) -> dict[Hashable, float]:
    """For each plan of which most trials, and at least two, are about equally long."""
    lengths = defaultdict(list)
    for trial in trials:
        if trial.plan is not None:
            lengths[trial.plan].append(trial.last_step)
    usual: dict[Hashable, float] = {}
    for plan, steps in lengths.items():
        middle = median_high(steps)
        alike = sum(abs(step - middle) <= 0.02 * middle for step in steps)
        if alike >= max(2, 0.6 * len(steps)):
            usual[plan] = middle
    return usual
