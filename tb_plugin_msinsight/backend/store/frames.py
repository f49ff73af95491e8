"""Scalars and hyperparameters as pandas frames, for notebooks."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tb_plugin_msinsight.backend.analysis.attempts import split_attempts
from tb_plugin_msinsight.backend.analysis.sweep.columns import parameters_of
from tb_plugin_msinsight.backend.store.logdir import LogDir
from tb_plugin_msinsight.backend.store.run import Run
from tb_plugin_msinsight.backend.store.sweep import read_sweep
from tb_plugin_msinsight.model import NotFoundError, Series
from tb_plugin_msinsight.model.frames import data_frame
from tb_plugin_msinsight.model.sweep import Metric, Value

if TYPE_CHECKING:
    from pandas import DataFrame

Names = str | Iterable[str] | None
"""One name, several, or None for all."""


def scalars_frame(runs: Mapping[str, Run], names: Names, tags: Names) -> DataFrame:
    chosen = [runs[name] for name in _chosen("run", names, runs)]
    wanted = _chosen("scalar tag", tags, {tag for run in chosen for tag in run.scalars})
    found = [(r.name, tag, r.scalars[tag]) for r in chosen for tag in wanted if tag in r.scalars]
    series = [each for _, _, each in found]
    heads = data_frame({"run": [row[0] for row in found], "tag": [row[1] for row in found]})
    owners = np.repeat(np.arange(len(found)), np.array([len(each) for each in series], np.intp))
    return data_frame(
        {
            **{name: heads[name].astype("category").array.take(owners) for name in ("run", "tag")},
            "step": _joined([each.steps for each in series], np.int64),
            "value": _joined([each.values for each in series], np.float64),
            "wall_time": _joined([each.wall_times for each in series], np.float64),
            "replaced": _joined([_replaced(each) for each in series], np.bool_),
        }
    )


def hparams_frame(logs: LogDir, results: bool) -> DataFrame:
    sweep = read_sweep(logs)
    trials = sweep.trials
    columns: dict[str, list[Any]] = {
        each.name: [trial.hparams.get(each.name) for trial in trials]
        for each in parameters_of(trials)
    }
    if results:
        columns["result.status"] = [trial.status for trial in trials]
        for name, goal, _ in sweep.metrics:
            scores = sweep.scores(Metric(name, goal))
            columns[f"metric.{name}"] = [scores.get(trial.name, np.nan) for trial in trials]
    return _by_run([trial.name for trial in trials], columns)


def run_hparams_frame(name: str, hparams: Mapping[str, Value]) -> DataFrame:
    return _by_run([name], {key: [value] for key, value in hparams.items()})


def _by_run(names: list[str], columns: Mapping[str, list[Any]]) -> DataFrame:
    # Numbered at first, since a hyperparameter may be called `run` or `wall_time`.
    numbered = {str(number): values for number, values in enumerate(columns.values())}
    frame = data_frame({"run": names, **numbered}).set_index("run")
    return frame.set_axis(list(columns), axis="columns")


def _chosen(noun: str, wanted: Names, known: Collection[str]) -> list[str]:
    if wanted is None:
        return sorted(known)
    names = [wanted] if isinstance(wanted, str) else list(dict.fromkeys(wanted))
    for name in names:
        if name not in known:
            some = ", ".join(map(repr, sorted(known)[:10])) or "none"
            raise NotFoundError(f"There is no {noun} {name!r}. The first that exist: {some}.")
    return names


def _joined(parts: Sequence[Any], dtype: type[np.generic]) -> Any:
    with np.errstate(invalid="ignore"):
        return np.concatenate([np.empty(0, dtype), *parts], dtype=dtype)


def _replaced(series: Series) -> Any:
    replaced = np.zeros(len(series), np.bool_)
    replaced[split_attempts(series).replaced_records] = True
    return replaced
