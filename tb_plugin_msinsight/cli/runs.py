"""Lists the runs in a directory with their numbers of tags, and what could not be read."""

import argparse
from datetime import datetime

from tb_plugin_msinsight.backend.store import Run
from tb_plugin_msinsight.backend.store.listing import describe
from tb_plugin_msinsight.cli import arguments, terminal
from tb_plugin_msinsight.cli.reading import open_logs, report_problems
from tb_plugin_msinsight.formats.jsontext import encode_json

_HEADER = ["Run", "Scalars", "Histograms", "Images", "Tensors", "Texts", "Last step", "Last update"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_logdir(parser)
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> int:
    logs = open_logs(args.logdir)
    if args.json:
        print(encode_json(describe(logs), indent=2))
    elif logs.runs:
        terminal.print_table(_HEADER, [_row(run) for run in logs.runs.values()], left=(0, 7))
    else:
        terminal.say(f"No runs in {args.logdir}: it holds no MindSpore summary or tfevents file.")
    report_problems(logs.problems)
    return 0


def _row(run: Run) -> list[str]:
    tags = [run.scalars, run.histograms, run.images, run.tensors, run.texts]
    step = "-" if run.last_step is None else str(run.last_step)
    return [run.name, *(str(len(kind)) for kind in tags), step, _local_time(run.last_update)]


def _local_time(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    try:
        return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M:%S}"
    except (OverflowError, OSError, ValueError):  # Writers can put any number there.
        return f"{seconds:g}"
