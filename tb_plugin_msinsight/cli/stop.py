"""Ends the server that `start` began on a port. Any other program there is left alone."""

import argparse
import time
from contextlib import suppress

import psutil

from tb_plugin_msinsight.cli import arguments, servers, terminal

_FAILED = 1  # MindInsight's exit status.
_PATIENCE_S = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_port(parser)


def run(args: argparse.Namespace) -> int:
    server = servers.find_server(args.port)
    process = server.process() if server else None
    if process is None:
        terminal.error(
            f"No mindinsight service found for port {args.port}. "
            "Give --port the number that `start` was given."
        )
        return _FAILED
    try:
        _end(process)
    except (psutil.AccessDenied, TimeoutError):
        terminal.error(f"Process {process.pid} on port {args.port} could not be ended.")
        return _FAILED
    servers.state_file(args.port).unlink(missing_ok=True)
    terminal.say("Stop mindinsight service successfully")
    return 0


def _end(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for send_signal in (process.terminate, process.kill):
            send_signal()
            deadline = time.monotonic() + _PATIENCE_S
            while time.monotonic() < deadline:
                if _has_ended(process):
                    return
                time.sleep(0.02)
        raise TimeoutError


def _has_ended(process: psutil.Process) -> bool:
    """A zombie counts, since nothing may reap it in a container, once its threads are gone too."""
    return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
