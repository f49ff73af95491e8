"""Lists each run's hyperparameters and result, the best first, and which of them matter."""

import argparse
import math
import os
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import NamedTuple, get_args

from tb_plugin_msinsight.backend.analysis.sweep.columns import spell
from tb_plugin_msinsight.backend.analysis.sweep.importance import rank
from tb_plugin_msinsight.backend.analysis.sweep.metrics import best_first
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.sweep import default_metric, read_study, read_sweep
from tb_plugin_msinsight.cli import arguments, terminal
from tb_plugin_msinsight.cli.output import whole_file
from tb_plugin_msinsight.cli.reading import open_logs, report_problems
from tb_plugin_msinsight.formats import registry
from tb_plugin_msinsight.formats.configs import CONFIG_NAMES
from tb_plugin_msinsight.formats.csvtext import number_cell, text_cell
from tb_plugin_msinsight.formats.jsontext import encode_json
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.sweep import Goal, Metric, Study, Summary, Trial, Value

_CELL_WIDTH = 32
_BAR_WIDTH = 30


class _Row(NamedTuple):
    trial: Trial
    score: float | None
    metrics: dict[str, Value]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_logdir(parser)
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--format", choices=list(_FORMATS), help="default: table")
    for name in ("json", "csv"):
        forms.add_argument(
            f"--{name}", dest="format", action="store_const", const=name, help=f"--format {name}"
        )
    parser.add_argument("--metric", metavar="M", help="the target (default: the most likely one)")
    parser.add_argument("--goal", choices=get_args(Goal), help="default: guessed from the name")
    parser.add_argument(
        "--summary", choices=get_args(Summary), default="last", help="of a curve (default: last)"
    )
    parser.add_argument(
        "--last",
        metavar="N",
        type=arguments.whole_number(1, 10**9),
        default=Metric.last,
        help=f"how many values `mean` takes (default: {Metric.last})",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=os.path.expanduser,
        default="-",
        help="default: stdout",
    )


def run(args: argparse.Namespace) -> int:
    name = os.path.basename(os.path.realpath(args.output))
    if registry.log_format(name) or registry.document_format(name) or name.lower() in CONFIG_NAMES:
        raise InsightError(f"{args.output} is named like a run's file. Choose another --output.")
    logs = open_logs(args.logdir)
    sweep = read_sweep(logs)
    report_problems(logs.problems)
    metric = Metric("", "max")
    if sweep.metrics or args.metric is not None:
        metric = default_metric(logs, args.metric)
    metric = replace(metric, goal=args.goal or metric.goal, summary=args.summary, last=args.last)
    study = read_study(logs, metric)
    write, rows = _FORMATS[args.format or "table"], _rows(logs, study)
    if not rows:
        terminal.note(f"note: no run in {args.logdir} has hyperparameters or metrics.")
    if args.output == "-":
        write(study, rows)
        return 0
    with redirect_stdout(StringIO()) as text:
        write(study, rows)
    with whole_file(Path(args.output)) as stream:
        stream.write(text.getvalue().encode(errors="backslashreplace"))
    return 0


def _rows(logs: LogDir, study: Study) -> list[_Row]:
    sweep = read_sweep(logs)
    scores = sweep.scores(study.metric)
    order = best_first(study.scores, [t.status == "ok" for t in study.trials], study.metric.goal)
    trials = [study.trials[position] for position in order]
    return [_Row(t, scores.get(t.name), sweep.last_values(t.name)) for t in trials]


def _importance(study: Study) -> tuple[dict[str, float], str | None]:
    """The shares, the largest first, or why there are none."""
    if not study.metric.name:
        return {}, "No run has a metric."
    importance = rank(study)
    shares = dict(sorted(importance.shares.items(), key=lambda item: -item[1]))
    return shares, None if shares else importance.reason


def _print_json(study: Study, rows: list[_Row]) -> None:
    shares, reason = _importance(study)
    runs = [
        {"name": t.name, "hparams": t.hparams, "metrics": metrics, "status": t.status, "score": s}
        for t, s, metrics in rows
    ]
    metric = study.metric if study.metric.name else None
    body = {"runs": runs, "metric": metric, "importance": shares, "reason": reason}
    print(encode_json(body, indent=2))


def _print_csv(study: Study, rows: list[_Row]) -> None:
    """A name that is taken gets `hparams.` or `metrics.` before it."""
    names = [parameter.name for parameter in study.parameters]
    metrics = sorted({name for row in rows for name in row.metrics})
    header = dict.fromkeys(["run", "status", "score"])
    for prefix, group in (("hparams.", names), ("metrics.", metrics)):
        for name in group:
            title = name
            while title in header:
                title = prefix + title
            header[title] = None
    lines = [list(map(text_cell, header))]
    for trial, score, results in rows:
        cells = [text_cell(trial.name), trial.status, "" if score is None else number_cell(score)]
        cells += [_csv_cell(trial.hparams[n]) if n in trial.hparams else "" for n in names]
        lines.append(cells + [_csv_cell(results[n]) if n in results else "" for n in metrics])
    text = "".join(",".join(cells) + "\n" for cells in lines)
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    else:
        sys.stdout.write(text)


def _csv_cell(value: Value) -> str:
    return spell(value) if isinstance(value, int | float) else text_cell(spell(value))


def _print_table(study: Study, rows: list[_Row]) -> None:
    if not rows:
        return
    shown = [p for p in study.parameters if len(set(map(repr, p.values))) > 1]
    shown = shown or [p for p in study.parameters if not p.name.startswith("pipeline.")]
    header = ["Run", "Status", study.metric.name or "Metric", *(p.name for p in shown)]
    lines = [
        [trial.name, trial.status, "-" if score is None else _short(score)]
        + [_short(trial.hparams[p.name]) if p.name in trial.hparams else "-" for p in shown]
        for trial, score, _ in rows
    ]
    words = [column for column, p in enumerate(shown, 3) if p.kind == "category"]
    terminal.print_table(header, lines, left={0, 1, *words})
    if hidden := len(study.parameters) - len(shown):
        terminal.say(f"Left out, since they never vary: {terminal.counted(hidden, 'column')}.")
    print()
    _print_importance(study)


def _print_importance(study: Study) -> None:
    shares, reason = _importance(study)
    if not shares:
        terminal.say(f"Importance: nothing is ranked. {reason}")
        return
    metric = study.metric
    summary = f"mean of the last {metric.last}" if metric.summary == "mean" else metric.summary
    better = "lower" if metric.goal == "min" else "higher"
    terminal.say(f"Importance for {metric.name} ({summary}; {better} is better)")
    lines = [[name, f"{s:.0%}", "#" * round(s * _BAR_WIDTH)] for name, s in shares.items()]
    terminal.print_table(["Parameter", "Share", ""], lines, left=(0, 2))


def _short(value: Value) -> str:
    text = f"{value:.5g}" if isinstance(value, float) and math.isfinite(value) else spell(value)
    return text if len(text) <= _CELL_WIDTH else text[: _CELL_WIDTH - 3] + "..."


_FORMATS = {"table": _print_table, "csv": _print_csv, "json": _print_json}
