"""Lists the runs in a directory with their numbers of tags, and what could not be read."""

import argparse
from datetime import datetime

from tb_plugin_msinsight.backend.store import Run
from tb_plugin_msinsight.backend.store.listing import describe
from tb_plugin_msinsight.cli import arguments, terminal
from tb_plugin_msinsight.cli.reading import open_logs, report_problems
from tb_plugin_msinsight.formats.jsontext import encode_json
from tb_plugin_msinsight.model import Kind
from tb_plugin_msinsight.model.building import gc_paused

_COUNTED = (Kind.SCALAR, Kind.HISTOGRAM, Kind.IMAGE, Kind.TENSOR, Kind.TEXT)
_HEADER = ["Run", *(kind.value.title() for kind in _COUNTED), "Last step", "Last update", "Also"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_logdir(parser)
    arguments.add_json(parser)


@gc_paused()
def run(args: argparse.Namespace) -> int:
    logs = open_logs(args.logdir)
    if args.json:
        print(encode_json(describe(logs), indent=2))
    elif logs.runs:
        terminal.print_table(_HEADER, [_row(run) for run in logs.runs.values()], left=(0, 7, 8))
    else:
        terminal.say(f"No runs in {args.logdir}: it holds no log, model, profile or dump.")
    report_problems(logs.problems)
    return 0


def _row(run: Run) -> list[str]:
    tags = [run.scalars, run.histograms, run.images, run.tensors, run.texts]
    step = run.last_step
    others = ", ".join(sorted(kind.value for kind in run.kinds.difference(_COUNTED)))
    return [
        run.name,
        *(str(len(kind)) for kind in tags),
        "-" if step is None else str(step),
        _local_time(run.last_update),
        others,
    ]


def _local_time(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    try:
        return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M:%S}"
    except (OverflowError, OSError, ValueError):  # Writers can put any number there.
        return f"{seconds:g}"
