"""Writes the findings, curves, hyperparameters and step timing as one HTML file.

It opens offline. Secrets among the hyperparameters are masked and absolute paths are cut, so that
it can be attached to a bug report.
"""

import argparse
import os
import sys
from pathlib import Path

from tb_plugin_msinsight.backend.report.contents import gather
from tb_plugin_msinsight.backend.report.page import render
from tb_plugin_msinsight.backend.translation import ENGLISH, LANGUAGES
from tb_plugin_msinsight.cli import arguments, terminal
from tb_plugin_msinsight.cli.output import whole_file
from tb_plugin_msinsight.cli.reading import choose, open_logs, report_problems
from tb_plugin_msinsight.formats import registry
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.units import spell_bytes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_logdir(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=os.path.expanduser,
        default="report.html",
        help="default: report.html; - for standard output",
    )
    parser.add_argument("--run", action="append", help="only this run; can be repeated")
    parser.add_argument("--tag", action="append", help="only this scalar tag; can be repeated")
    parser.add_argument("--lang", choices=LANGUAGES, default=ENGLISH, help="default: en")


def run(args: argparse.Namespace) -> int:
    path = None if args.output == "-" else Path(args.output)
    if path:
        _refuse_to_destroy(path)
    logs = open_logs(args.logdir)
    if not logs.runs and not logs.problems:
        raise InsightError(f"There are no runs in {args.logdir}. Name the directory of the logs.")
    runs = choose("run", args.run, logs.runs)
    known = {tag for name in runs for tag in logs.runs[name].scalars}
    report = gather(logs, runs, args.tag and choose("scalar tag", args.tag, known), args.lang)
    page = render(report, args.lang)
    report_problems(logs.problems)
    if path:
        with whole_file(path) as stream:
            stream.write(page)
    else:
        sys.stdout.buffer.write(page)
    for omission in report.left_out:
        terminal.note(f"note: {omission}")
    counts = {"run": len(runs), "finding": report.findings, "chart": report.charts}
    held = ", ".join(terminal.counted(number, noun) for noun, number in counts.items())
    terminal.note(f"Wrote {path or 'the report'} ({spell_bytes(len(page))}): {held}")
    return 0


def _refuse_to_destroy(path: Path) -> None:
    """Logs, models, dumps and configurations go by too many names to list; none is a web page."""
    target = Path(os.path.realpath(path))
    if any(registry.log_format(name) for name in (path.name, target.name)):
        raise InsightError(f"{path} has the name of a log. Choose another --output.")
    if not target.is_file() or not target.stat().st_size:
        return
    with target.open("rb") as stream:
        is_page = stream.read(14).lower() == b"<!doctype html"
    if not is_page and target.suffix.lower() not in (".html", ".htm"):
        raise InsightError(f"{path} is no web page, and would be lost. Choose another --output.")
