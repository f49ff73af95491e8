"""Trains a few small networks with NumPy, records them and serves the result until Ctrl-C."""

import argparse
import contextlib
import shlex
import shutil
import socket
import sys
import tempfile
from pathlib import Path

from tb_plugin_msinsight.cli import arguments, servers, terminal
from tb_plugin_msinsight.cli.output import fresh_directory
from tb_plugin_msinsight.demo.runs import record_runs
from tb_plugin_msinsight.model import InsightError

_MARK = "INSIGHT_DEMO.txt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "directory",
        metavar="DIR",
        nargs="?",
        type=arguments.local_path,
        help="a new or empty directory, or an earlier demo's (default: a temporary one)",
    )
    parser.add_argument("--no-serve", action="store_true", help="only record the runs")
    arguments.add_port(parser)


def run(args: argparse.Namespace) -> int:
    with contextlib.ExitStack() as cleanup:
        directory: Path = args.directory or Path(tempfile.mkdtemp(prefix="insight-demo-"))
        if args.directory is None and not args.no_serve:
            cleanup.callback(shutil.rmtree, directory, ignore_errors=True)
        _record(directory)
        if args.no_serve:
            terminal.say(f"To see them: tensorboard --logdir {shlex.quote(str(directory))}")
        else:
            _serve(directory, args.port)
    return 0


def _record(directory: Path) -> None:
    if (directory / _MARK).is_file():
        terminal.say(f"The demo's runs are already in {directory}")
        return
    with fresh_directory(directory, "DIR"), terminal.progress("Training") as show:
        record_runs(directory, show)
        (directory / _MARK).write_text("Recorded by `msinsight demo`. Safe to delete.\n")
    terminal.say(f"Recorded the demo's runs in {directory}")


def _serve(directory: Path, port: int) -> None:
    from tensorboard.program import TensorBoardServerException

    from tb_plugin_msinsight.cli import serving

    try:
        socket.create_server((servers.HOST, port)).close()
    except OSError:
        terminal.note(f"note: port {port} is not available, so another is used.")
        port = 0
    try:
        listener = serving.bind(str(directory), port, path_prefix="", reload_interval=3)
    except TensorBoardServerException as error:
        raise InsightError(f"{error.msg}. Choose another --port.") from error
    terminal.say(f"Open http://{servers.HOST}:{listener.server_port}/#insight (Ctrl-C ends it)")
    sys.stdout.flush()
    with contextlib.suppress(KeyboardInterrupt):
        listener.serve_forever()
