"""The runs of a log directory as the trials of a search."""

import math
import os
import threading
from collections import Counter
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from functools import cached_property, lru_cache
from itertools import zip_longest
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.sweep.columns import parameters_of
from tb_plugin_msinsight.backend.analysis.sweep.metrics import guess_goal, likely_targets, summarise
from tb_plugin_msinsight.backend.analysis.sweep.status import (
    Evidence,
    evidence_of,
    has_diverged,
    statuses,
)
from tb_plugin_msinsight.backend.store.discovery import LOG_FOLDER
from tb_plugin_msinsight.backend.store.logdir import LogDir
from tb_plugin_msinsight.backend.store.run import Run
from tb_plugin_msinsight.backend.store.settings import PLACEHOLDER_TAG, Settings, final_values
from tb_plugin_msinsight.formats.files import exists
from tb_plugin_msinsight.formats.hyperconfig import FAILED_FILE, TRIAL_DIRECTORY
from tb_plugin_msinsight.model import NotFoundError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.sweep import Goal, Metric, Parameter, Status, Study, Trial, Value
from tb_plugin_msinsight.model.tags import loss_tag

_AUTO = "/auto"
"""MindSpore's collector appends it to the tags that it makes."""


class MetricInfo(NamedTuple):
    name: str
    goal: Goal
    curve: bool
    """Whether it is a scalar tag in some run."""


class _Digest:
    """One run as a trial, at one version. It names runs but holds none, so it dies with them."""

    def __init__(self, run: Run, settings: Settings) -> None:
        said = settings.said
        self.said = said
        parts = [child for child in run.children if said.hparams and _is_part(child)]
        self.absorbed = [child.name for child in (*settings.joined, *parts)]
        self.hparams = said.hparams
        if said.facts or said.pipeline:
            self.hparams = said.facts | said.pipeline | said.hparams
        self.results = {k: float(v) for k, v in said.metrics.items() if isinstance(v, int | float)}
        self.curves = {tag: (run.name, tag) for tag in _tags(run)}
        """The run and tag that hold each curve."""
        for part in parts:
            folder = os.path.basename(part.path)
            self.curves |= {f"{folder}/{tag}": (part.name, tag) for tag in _tags(part)}
        # A directory whose trials lie below it may hold their common configuration.
        has_settings = settings.recorded or (self.hparams and not run.children)
        self.is_trial = bool(has_settings or said.metrics or self.curves)
        self.evidence = self._evidence({each.name: each for each in (run, *parts)}, run)
        self._scores: dict[Metric, float | None] = {}

    def score(self, metric: Metric, runs: dict[str, Run]) -> float | None:
        """None if the trial lacks the metric. A recorded result is its curve's last value."""
        if metric not in self._scores:
            if len(self._scores) > len(self.curves) + 16:
                self._scores = {}
            score = self.results.get(metric.name)
            place = self.curves.get(metric.name) or self.curves.get(metric.name + _AUTO)
            if place and (score is None or metric.summary != "last"):
                values = final_values(runs[place[0]], place[1])
                score = summarise(values, metric) if len(values) else score
            self._scores[metric] = score
            return score
        return self._scores.get(metric)

    def _evidence(self, runs: dict[str, Run], run: Run) -> Evidence:
        final = self.results.get(_loss_among(tuple(self.results)) or "", 0.0)
        diverged, last_step = not math.isfinite(final), 0
        if name := _loss_among(tuple(self.curves)):
            holder, tag = self.curves[name]
            diverged = diverged or has_diverged(final_values(runs[holder], tag))
        if self.curves:
            last_step = max(each.last_step or 0 for each in runs.values())
        folder = os.path.dirname(run.path)
        return evidence_of(self.hparams, folder, last_step, self.said.ending, diverged)


_loss_among = lru_cache(maxsize=256)(loss_tag)


def _tags(run: Run) -> list[str]:
    return [tag for tag in run.scalars if tag != PLACEHOLDER_TAG or len(final_values(run, tag))]


def _is_part(child: Run) -> bool:
    """Keras' `train` and `validation`, and what `add_scalars` makes, hold their parent's curves."""
    if child.has_own_config or child.children:
        return False
    if any(file.has_statements for file in child.files):
        return False
    folder, tags = os.path.basename(child.path), list(child.scalars)
    from_add_scalars = len(tags) == 1 and folder.startswith(tags[0].replace("/", "_") + "_")
    return from_add_scalars or bool(LOG_FOLDER.fullmatch(folder))


_digests: WeakKeyDictionary[Run, _Digest] = WeakKeyDictionary()
_reading = threading.Lock()


def _digest(run: Run) -> _Digest:
    settings, known = run.settings, _digests.get(run)
    if known is None or known.said is not settings.said:
        known = _digests[run] = _Digest(run, settings)
    return known


class _SameSettings:
    """A key under which columns are kept while only the trials' curves grow."""

    def __init__(self, trials: list[Trial]) -> None:
        self.trials = trials
        self._settings = [trial.hparams for trial in trials]

    def __hash__(self) -> int:
        return len(self.trials)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _SameSettings) and all(
            a is b or repr(a) == repr(b) for a, b in zip_longest(self._settings, other._settings)
        )


@lru_cache(maxsize=1)
def _columns(settings: _SameSettings) -> list[Parameter]:
    return parameters_of(settings.trials)


def _with_verdict(run: Run, status: Status) -> Status:
    """A trial of `mindoptimizer` is unfinished until its command has succeeded."""
    trial = TRIAL_DIRECTORY.match(run.path) if "train_" in run.path else None
    failed = trial and exists(os.path.join(trial[0], FAILED_FILE))
    return "unfinished" if failed and status == "ok" else status


class Sweep:
    """All the trials, at one version of the log directory."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self._runs = {run.name: run for run in runs}
        digests = {name: _digest(run) for name, run in self._runs.items()}
        # A sub-directory's first record may have come since the runs were listed.
        self._runs |= {child.name: child for run in self._runs.values() for child in run.children}
        absorbed = {name for digest in digests.values() for name in digest.absorbed}
        self._digests = {
            name: digest
            for name, digest in digests.items()
            if name not in absorbed and digest.is_trial
        }
        judged = statuses([digest.evidence for digest in self._digests.values()])
        self.trials = [
            Trial(name, digest.hparams, _with_verdict(self._runs[name], status))
            for (name, digest), status in zip(self._digests.items(), judged, strict=True)
        ]

    @cached_property
    def parameters(self) -> list[Parameter]:
        return _columns(_SameSettings(self.trials))

    @cached_property
    def metrics(self) -> list[MetricInfo]:
        counts: Counter[str] = Counter()
        curves: set[str] = set()
        for digest in self._digests.values():
            counts.update(digest.results.keys() | digest.curves.keys())
            curves.update(digest.curves)
        return [
            MetricInfo(name, guess_goal(name), name in curves or name + _AUTO in curves)
            for name in likely_targets(counts)
        ]

    def scores(self, metric: Metric) -> dict[str, float]:
        """Of the trials that have the metric."""
        found = ((name, each.score(metric, self._runs)) for name, each in self._digests.items())
        return {name: score for name, score in found if score is not None}

    def last_values(self, trial: str) -> dict[str, Value]:
        """The last value of each curve, and the recorded results."""
        digest = self._digests[trial]
        ends = {name: digest.score(Metric(name, "min"), self._runs) for name in digest.curves}
        return {**ends, **digest.said.metrics}


@lru_cache(maxsize=1)
def _sweep_at(logs: LogDir, _version: int) -> Sweep:
    return Sweep(logs.runs.values())


def read_sweep(logs: LogDir) -> Sweep:
    """Reads only the runs that have changed. Requests that come together share the work."""
    with _reading:
        return _sweep_at(logs, logs.version)


def read_ahead(logs: LogDir) -> None:
    """Does the work of the page's first requests."""
    sweep = read_sweep(logs)
    if sweep.parameters and sweep.metrics:
        sweep.scores(default_metric(logs))


def read_trials(logs: LogDir) -> list[Trial]:
    """Every run with a hyperparameter, a result or a scalar, in name order."""
    return read_sweep(logs).trials


def list_metrics(logs: LogDir) -> list[MetricInfo]:
    """The most likely targets first."""
    return read_sweep(logs).metrics


def default_metric(logs: LogDir, name: str | None = None) -> Metric:
    """The named metric, or else the most likely target, with the goal that its name suggests."""
    names = [info.name for info in list_metrics(logs)]
    if not names:
        raise NotFoundError(say("No run has a metric; record a scalar or an evaluation."))
    if name is not None and name not in names and name + _AUTO not in names:
        nearest = ", ".join(map(repr, get_close_matches(name, names, n=5, cutoff=0)))
        raise NotFoundError(
            say("There is no metric {name!r}. The nearest: {nearest}.", name=name, nearest=nearest)
        )
    chosen = names[0] if name is None else name
    return Metric(chosen, guess_goal(chosen))


def read_study(logs: LogDir, metric: Metric, runs: Collection[str] | None = None) -> Study:
    """Of all trials, or of those among `runs`."""
    sweep = read_sweep(logs)
    wanted = None if runs is None else set(runs)
    trials = [trial for trial in sweep.trials if wanted is None or trial.name in wanted]
    parameters = sweep.parameters if len(trials) == len(sweep.trials) else parameters_of(trials)
    known = sweep.scores(metric)
    scores: NDArray[np.float64] = np.array([known.get(t.name, math.nan) for t in trials], float)
    return Study(trials, parameters, metric, scores)
