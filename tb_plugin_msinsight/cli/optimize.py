"""Tunes hyperparameters: suggests values, runs your training command with them, and repeats.

It begins from the runs that are already in summary_base_dir. `mindoptimizer` is this command.
"""

import argparse
import math
import shutil
from pathlib import Path

from tb_plugin_msinsight import __version__
from tb_plugin_msinsight.backend.analysis.sweep.surrogate import Dimension, propose
from tb_plugin_msinsight.cli import arguments, terminal
from tb_plugin_msinsight.cli.trials import Outcome, Trials
from tb_plugin_msinsight.formats.configs import read_config
from tb_plugin_msinsight.formats.tuning import Tunable, Tuning, parse_tuning
from tb_plugin_msinsight.model import FormatError, InsightError

_ALL_FAILED = 1
_LOG_SCALE_FROM = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", required=True, type=Path, help="MindInsight's YAML file")
    parser.add_argument(
        "--iter",
        metavar="N",
        type=arguments.whole_number(1, 10**6),
        default=1,
        help="how many more trials to run (default: 1)",
    )
    parser.add_argument("--version", action="version", version=f"mindoptimizer {__version__}")


def run(args: argparse.Namespace) -> int:
    tuning = _read_tuning(args.config.expanduser())
    dimensions = list(map(_dimension, tuning.parameters))
    trials = Trials(tuning)
    history = trials.outcomes()
    terminal.say(f"Found {terminal.counted(len(history), 'earlier trial')} in {trials.directory}")
    succeeded = 0
    for number in range(1, args.iter + 1):
        points, scores = [each.values for each in history], [each.score for each in history]
        (suggestion,) = propose(
            dimensions, points, scores, tuning.goal, method=tuning.method, seed=len(history)
        )
        terminal.say(f"Trial {number} of {args.iter}: {_spelled(suggestion.values)}")
        outcome = trials.run(suggestion.values)
        if outcome.failure:
            terminal.note(f"warning: {outcome.run} failed: {outcome.failure}")
        else:
            succeeded += 1
            terminal.say(f"{outcome.run}: {tuning.target} is {outcome.score:.6g}")
        history = [*(each for each in trials.outcomes() if each.run != outcome.run), outcome]
    _report_best(tuning, history)
    return 0 if succeeded else _ALL_FAILED


def _read_tuning(path: Path) -> Tuning:
    try:
        tuning = parse_tuning(read_config(str(path)))
    except FormatError as error:
        raise InsightError(f"{path}: {str(error).rstrip('.')}.") from None
    if shutil.which(tuning.command[0]) is None:
        raise InsightError(
            f"{path}: the command's program, {tuning.command[0]!r}, is not found or not "
            "executable. Give its path, or begin the command with `python` or `bash`."
        )
    return tuning


def _dimension(tunable: Tunable) -> Dimension:
    if tunable.bounds is None:
        return Dimension(tunable.name, choices=tunable.choices)
    low, high = tunable.bounds
    # Far enough inside to stay there when it is rounded to float32.
    last = high - 1 if tunable.integer else high - (high - low) * 1e-5
    wide = low > 0 and high / low >= _LOG_SCALE_FROM
    return Dimension(tunable.name, low, last, log=wide, integer=tunable.integer)


def _report_best(tuning: Tuning, history: list[Outcome]) -> None:
    scored = [outcome for outcome in history if math.isfinite(outcome.score)]
    if scored:
        best = (min if tuning.goal == "min" else max)(scored, key=lambda outcome: outcome.score)
        terminal.say(f"Best: {best.run}, {tuning.target} {best.score:.6g}, {_spelled(best.values)}")


def _spelled(values: dict[str, object]) -> str:
    return " ".join(f"{name}={value}" for name, value in values.items())
