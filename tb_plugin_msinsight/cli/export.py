"""Writes every scalar record as CSV, or runs as tfevents for TensorBoard's tabs and other tools."""

import argparse
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from tb_plugin_msinsight.backend.store import LogDir, Run
from tb_plugin_msinsight.cli import arguments, terminal
from tb_plugin_msinsight.cli.conversion import convert_runs, convertible_tags
from tb_plugin_msinsight.cli.output import fresh_directory, whole_file
from tb_plugin_msinsight.cli.reading import choose, open_logs, report_problems
from tb_plugin_msinsight.formats.csvtext import scalar_csv
from tb_plugin_msinsight.formats.registry import log_format
from tb_plugin_msinsight.model import InsightError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_logdir(parser)
    parser.add_argument("--format", choices=["csv", "tfevents"], default="csv", help="default: csv")
    parser.add_argument("--run", action="append", help="only this run; can be repeated")
    parser.add_argument("--tag", action="append", help="only this tag; can be repeated")
    parser.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        type=os.path.expanduser,
        default="-",
        help="a file for csv (default: standard output), a new directory for tfevents",
    )


def run(args: argparse.Namespace) -> int:
    if args.format == "tfevents" and args.output == "-":
        raise InsightError("--format tfevents writes a directory. Name it with --output.")
    logs = open_logs(args.logdir)
    report_problems(logs.problems)
    runs = [logs.runs[name] for name in choose("run", args.run, logs.runs)]
    if not runs:
        terminal.note(f"note: there are no runs in {args.logdir}.")
    if args.format == "csv":
        _export_csv(runs, args.tag, args.output)
    else:
        _export_tfevents(logs, runs, args.tag, arguments.local_path(args.output))
    return 0


def _export_csv(runs: Sequence[Run], wanted: Sequence[str] | None, output: str) -> None:
    tags = choose("scalar tag", wanted, {tag for run in runs for tag in run.scalars})
    blocks = scalar_csv(
        (run.name, tag, run.scalars[tag]) for run in runs for tag in tags if tag in run.scalars
    )
    if output == "-":
        _print_csv(blocks)
        return
    path = Path(output)
    if _is_log(path):
        raise InsightError(f"{path} is a log, which would be lost. Choose another --output.")
    with whole_file(path) as stream:
        stream.writelines(block.encode() for block in blocks)


def _print_csv(blocks: Iterable[str]) -> None:
    """A terminal gets what is safe to show; a pipe or file gets the exact text, as UTF-8."""
    for block in blocks:
        if sys.stdout.isatty():
            for line in block.removesuffix("\n").split("\n"):
                terminal.say(line)
        else:
            sys.stdout.buffer.write(block.encode())


def _is_log(path: Path) -> bool:
    names = {path.name, Path(os.path.realpath(path)).name}
    return path.is_file() and any(map(log_format, names))


def _export_tfevents(
    logs: LogDir, runs: Sequence[Run], wanted: Sequence[str] | None, output: Path
) -> None:
    tags = set(choose("tag", wanted, {tag for run in runs for tag in convertible_tags(run)}))
    # A run's own path counts too: a link can lead out of the log directory.
    for source in [
        *(root.location for root in logs.roots),
        *(run.path for run in logs.runs.values()),
    ]:
        if output.is_relative_to(os.path.realpath(source)):
            raise InsightError(
                f"{output} is inside the logs in {source}, where each run would then show twice. "
                "Choose an --output outside them."
            )
    with fresh_directory(output), terminal.progress("Writing") as show:
        outcome = convert_runs(runs, tags, output, show)
    report_problems(outcome.problems)
    records, written = terminal.counted(outcome.records, "record"), len(outcome.runs)
    terminal.note(f"Wrote {records} of {terminal.counted(written, 'run')} to {output}")
