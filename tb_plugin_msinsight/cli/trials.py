"""The trials of `mindoptimizer`. All that it knows of them is on disk, so it can always resume."""

import contextlib
import json
import math
import os
import subprocess
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tb_plugin_msinsight.backend.store import open_logdir
from tb_plugin_msinsight.backend.store.sweep import read_study
from tb_plugin_msinsight.cli import arguments
from tb_plugin_msinsight.formats import hyperconfig
from tb_plugin_msinsight.formats.configs import read_config
from tb_plugin_msinsight.formats.hyperconfig import FAILED_FILE
from tb_plugin_msinsight.formats.tuning import Tuning
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.sweep import Metric

_VALUES = "trial.json"
"""What a trial was given. Its records may differ: of a schedule, lineage holds one rate."""
_SHOWN = "config.json"
"""The same, so that the trial shows with its values even if the script records none."""
_VALUES_VERSION = 1


class Outcome(NamedTuple):
    run: str
    values: dict[str, Any]
    score: float
    """NaN if the trial failed."""
    failure: str = ""


class Trials:
    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self.directory = arguments.local_path(tuning.summary_base_dir)
        self.directory.mkdir(parents=True, exist_ok=True)
        self._logs = open_logdir(self.directory)

    def outcomes(self) -> list[Outcome]:
        """Of every run that has a value for each tuned parameter, whoever started it."""
        self._logs.refresh()
        names = [parameter.name for parameter in self._tuning.parameters]
        study = read_study(self._logs, Metric(self._tuning.target, self._tuning.goal))
        known: dict[str, tuple[Mapping[str, Any], str, float]] = {
            trial.name: (trial.hparams, trial.status, score)
            for trial, score in zip(study.trials, study.scores.tolist(), strict=True)
        }
        for run, values in self._given().items():
            # Its script may have recorded nothing, or in sub-directories: `rank_0`, `version_0`.
            inside = [run] * (run in known) + [n for n in known if n.startswith(f"{run}/")]
            results = [known.pop(name)[1:] for name in inside]
            status, score = min(results, key=_telling_first, default=("ok", math.nan))
            known[run] = values, status, score
        found = []
        for run, (hparams, status, score) in sorted(known.items()):
            if all(hparams.get(name) is not None for name in names):
                failure = self._failure(run, status, score)
                values = {name: hparams[name] for name in names}
                found.append(Outcome(run, values, math.nan if failure else score, failure))
        return found

    def run(self, values: dict[str, Any]) -> Outcome:
        trial = self.directory / f"train_{uuid.uuid4()}"
        trial.mkdir()
        (trial / FAILED_FILE).write_text("it was interrupted\n")
        kept = {_VALUES: {"version": _VALUES_VERSION, "values": values}, _SHOWN: values}
        for name, content in kept.items():
            (trial / name).write_text(json.dumps(content, indent=2) + "\n")
        custom = {p.name: values[p.name] for p in self._tuning.parameters if p.user_defined}
        config = {hyperconfig.VARIABLE: hyperconfig.encode(values, str(trial), custom)}
        sys.stdout.flush()
        try:
            status = subprocess.call(self._tuning.command, env=os.environ | config)
            failure = f"its command ended with status {status}" if status else ""
        except OSError as error:
            failure = f"its command could not be started ({error.strerror})"
        if not failure:
            (trial / FAILED_FILE).unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                os.utime(trial / _SHOWN)  # A viewer watches this file, and so looks again.
        elif trial.is_dir():
            (trial / FAILED_FILE).write_text(f"{failure}\n")
        return self._outcome_in(trial, values, failure)

    def _given(self) -> dict[str, dict[str, Any]]:
        given = {}
        for path in self.directory.glob(f"train_*/{_VALUES}"):
            with contextlib.suppress(InsightError, OSError):
                match read_config(path):
                    case {"version": version, "values": dict(values)} if version == _VALUES_VERSION:
                        given[path.parent.name] = values
        return given

    def _outcome_in(self, trial: Path, values: dict[str, Any], failure: str) -> Outcome:
        lost = Outcome(trial.name, values, math.nan, failure or "it left no run with its values")
        return next((each for each in self.outcomes() if each.run == trial.name), lost)

    def _failure(self, run: str, status: str, score: float) -> str:
        marker = self.directory / run / FAILED_FILE
        if marker.is_file():
            return marker.read_text(errors="replace").strip() or "it was interrupted"
        # A trial of ours that ended well is finished, however few steps it took.
        if status == "diverged" or (status == "unfinished" and not run.startswith("train_")):
            return f"it is {status}" if status == "unfinished" else "it diverged"
        if not math.isfinite(score):
            return f"it recorded no finite {self._tuning.target!r} in HyperConfig().summary_dir"
        return ""


def _telling_first(result: tuple[str, float]) -> tuple[bool, bool]:
    """Of a trial's runs, one that diverged speaks for it, or else one that has the target."""
    status, score = result
    return status != "diverged", math.isnan(score)
