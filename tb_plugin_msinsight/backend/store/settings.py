"""What a run was set to and what it achieved, from its records and its configuration files."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.attempts import split_attempts
from tb_plugin_msinsight.backend.store.discovery import TIMESTAMP
from tb_plugin_msinsight.backend.store.documents import Document
from tb_plugin_msinsight.backend.store.places import Stamp
from tb_plugin_msinsight.formats.configs import config_format
from tb_plugin_msinsight.formats.plainvalues import Statement
from tb_plugin_msinsight.formats.tfevents.hparams import END_TAG, EXPERIMENT_TAG, START_TAG
from tb_plugin_msinsight.formats.tfevents.trainer import ARGUMENTS_TAG, MODEL_TAG, trainer_hparams
from tb_plugin_msinsight.model import InsightError, Kind, Series

if TYPE_CHECKING:
    from tb_plugin_msinsight.backend.store.run import Run
    from tb_plugin_msinsight.model.sweep import Value

PLACEHOLDER_TAG = "hp_metric"
"""Lightning logs -1 under it at step 0, only so that TensorBoard shows the run."""


class ConfigFile(Document):
    def __init__(self, path: str, stamp: Stamp, run: str) -> None:
        super().__init__(path, config_format(path), stamp, run)
        self.values: dict[str, Value] = {}
        with suppress(InsightError):  # It is in `problem`.
            self.values = cast("dict[str, Value]", self.read())


class Settings(NamedTuple):
    said: Statement
    """Of the run's records, those of `joined`, and its configuration files."""
    recorded: dict[str, Value]
    """The hyperparameters without those of files."""
    joined: list[Run]
    """The sub-directories that `add_hparams` made for this run."""


class SettingsReader:
    """Keeps a run's settings until it or one of its sub-directories changes."""

    def __init__(self, run: Run, on_problem: Callable[[], None]) -> None:
        self._run, self._on_problem = run, on_problem
        self._known: tuple[list[int], Settings] | None = None
        self._trainer: tuple[list[list[float]], dict[str, Value]] = [], {}
        """With the wall times of the texts that they were read from."""

    def read(self) -> Settings:
        run, known = self._run, self._known
        versions = [run.version, *(child.version for child in run.children)]
        if known is None or known[0] != versions:
            known = self._known = versions, self._read()
        return known[1]

    def _read(self) -> Settings:
        run, said = self._run, Statement()
        for file in run.files:
            said.update(file.statement(self._on_problem))
        for tag in said.metric_tags:
            if len(values := final_values(run, tag)):
                said.metrics[tag] = values.item(-1)
        joined = _joined(run, said)
        for child in joined:
            theirs = child.settings.said
            said.hparams |= _recorded(child)
            said.metrics |= theirs.metrics
            if theirs.metrics:
                said.ending = "finished"
        recorded = said.hparams = self._trainer_hparams() | said.hparams
        if run.configs:
            said.hparams = _over_files(recorded, run.configs)
        return Settings(said, recorded, joined)

    def _trainer_hparams(self) -> dict[str, Value]:
        texts = self._run.texts
        if ARGUMENTS_TAG not in texts:
            return {}
        # A text that cannot be read says so on its own card.
        with suppress(InsightError, KeyError):
            logged = {tag: texts[tag] for tag in (ARGUMENTS_TAG, MODEL_TAG) if tag in texts}
            times = [records.wall_times.tolist() for records in logged.values()]
            if times != self._trainer[0]:
                latest = {tag: records[-1].text for tag, records in logged.items()}
                self._trainer = times, trainer_hparams(latest)
        return self._trainer[1]


def final_values(run: Run, tag: str) -> NDArray[np.floating]:
    """A scalar's last attempt, in step order. Empty if the run lacks it."""
    series = run.scalars.get(tag)
    if series is None:
        return np.empty(0)
    if tag == PLACEHOLDER_TAG:
        series = _without_placeholders(series)
    return series.values if len(series) < 2 else series.values[split_attempts(series).current]


def _without_placeholders(series: Series) -> Series:
    """Left in, the one that a resumed job writes would pass for a restart from step 0."""
    kept = (series.values != -1) | (series.steps != 0)
    before = np.concatenate(([0], kept.cumsum())).tolist()
    return Series(
        steps=series.steps[kept],
        wall_times=series.wall_times[kept],
        values=series.values[kept],
        file_starts=tuple(before[start] for start in series.file_starts),
        markers=tuple(replace(each, position=before[each.position]) for each in series.markers),
    )


def _joined(run: Run, own: Statement) -> list[Run]:
    """Sub-directories that disagree are trials of their own.

    One that was given a name is only joined to a run that has curves and nothing to contradict it.
    """
    children = [child for child in run.children if _is_from_add_hparams(child)]
    stamped = [child for child in children if TIMESTAMP.fullmatch(os.path.basename(child.path))]
    if stamped:
        return stamped if _agree([_recorded(child) for child in stamped]) else []
    if len(children) == 1 and run.scalars and _agree([own.hparams, _recorded(children[0])]):
        return children
    return []


def _recorded(run: Run) -> dict[str, Value]:
    return run.settings.recorded


def _is_from_add_hparams(run: Run) -> bool:
    """Each call writes three records, and one value of each metric."""
    if run.children or run.has_own_config or not run.files:
        return False
    for file in run.files:
        columns = file.contents.columns
        records = columns[Kind.HPARAMS]
        if not all(tag in records for tag in (EXPERIMENT_TAG, START_TAG, END_TAG)):
            return False
        calls = len(records[START_TAG])
        if any(len(values) > calls for values in list(columns[Kind.SCALAR].values())):
            return False
    return True


def _agree(settings: Sequence[dict[str, Value]]) -> bool:
    """Whether any two are the same or have no name in common."""
    owners: dict[str, str] = {}
    for values in settings:
        spelling = repr(sorted(values.items()))
        if any(owners.setdefault(name, spelling) != spelling for name in values):
            return False
    return True


def _over_files(recorded: dict[str, Value], configs: Sequence[ConfigFile]) -> dict[str, Value]:
    """Records win, but where both say the same the file's form is kept.

    Writers record lists and None as text and booleans as numbers, and Lightning nests with `/`.
    """
    values = {name: value for config in configs for name, value in config.values.items()}
    for name, value in recorded.items():
        dotted = name.replace("/", ".")
        key = dotted if dotted in values and name not in values else name
        if key not in values or value not in _recorded_forms(values[key]):
            values[key] = value
    return values


def _recorded_forms(value: Value) -> tuple[Value, ...]:
    if isinstance(value, list):
        return value, str(value), str(tuple(value))
    return value, str(value)
