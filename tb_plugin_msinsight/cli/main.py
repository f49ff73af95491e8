"""Chooses the command and turns every way of failing into a message and an exit status.

A command is the module of its name in this package, with `add_arguments(parser)` and
`run(args) -> int`. Only the chosen one is imported.
"""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from tb_plugin_msinsight import __version__
from tb_plugin_msinsight.cli import terminal
from tb_plugin_msinsight.formats.urls import without_login

COMMANDS = {
    "demo": "train and record a few small networks, and serve the result",
    "start": "serve a directory of logs in the background",
    "stop": "end a server that `start` began",
    "runs": "list the runs in a directory, and what could not be read",
    "index": "fill the cache ahead of time, so that large logs and profiles open at once",
    "check": "say what went wrong in the runs, or follow a job until something does",
    "report": "write the findings, curves, hyperparameters and step timing as one HTML file",
    "export": "write every scalar as CSV, or whole runs as tfevents",
    "graph": "print a model's layers, or how two models differ",
    "steps": "say where each training step's time goes, and what to do about it",
    "diff": "say where two precision dumps, configuration packs or runs part",
    "hparams": "list the runs' hyperparameters and results, and which of them matter",
    "optimize": "tune hyperparameters by running a training command; also `mindoptimizer`",
    "parse_summary": "write the newest MindSpore summary file's scalars and images",
}

BAD_INPUT = 2
# As shells report a death by SIGINT and by SIGPIPE.
INTERRUPTED = 130
BROKEN_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    terminal.tolerate_any_encoding()
    if argv is None:
        # Taking thousands of runs apart would delay the program's end by seconds.
        atexit.register(gc.freeze)
    try:
        status = _run([without_login(each) for each in (sys.argv[1:] if argv is None else argv)])
        sys.stdout.flush()
    except KeyboardInterrupt:
        terminal.note("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        _abandon_stdout()
        return BROKEN_PIPE
    except OSError as error:
        terminal.error(f"{error.filename or 'standard output'}: {error.strerror or error}.")
        if error.filename is None:
            _abandon_stdout()
        return BAD_INPUT
    return status


def mindoptimizer() -> int:
    return main(["optimize", *sys.argv[1:]])


def _run(argv: Sequence[str]) -> int:
    parser = _parser(chosen=argv[0] if argv else "")
    if not argv:
        parser.print_help(sys.stderr)
        return BAD_INPUT
    args = parser.parse_args(argv)
    # Not at the top: the model imports NumPy, which --help and --version do without.
    from tb_plugin_msinsight.model import InsightError

    try:
        status: int = args.run_command(args)
    except InsightError as error:
        terminal.error(str(error))
        return BAD_INPUT
    return status


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(terminal.printable(message))


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = _Parser(
        prog=terminal.program_name(),
        description="Insight reads the logs, profiles and dumps of MindSpore and PyTorch runs.",
        epilog="Begin with `%(prog)s demo`. `%(prog)s COMMAND --help` lists a command's flags.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name == chosen:
            module = import_module(f"{__package__}.{name}")
            command.description = module.__doc__
            command.set_defaults(run_command=module.run)
            module.add_arguments(command)
    return parser


def _abandon_stdout() -> None:
    """Keeps the interpreter's last flush from failing in the same way, with a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
