"""Serves a directory of logs in the background, on 127.0.0.1, and returns once it answers."""

import argparse
import http.client
import os
import re
import secrets
import socket
import subprocess
import sys
import time
from pathlib import Path

from tb_plugin_msinsight.cli import arguments, servers, terminal
from tb_plugin_msinsight.formats.files import is_missing, isfile
from tb_plugin_msinsight.model import InsightError

# MindInsight's exit statuses.
_FAILED = 1
_ALREADY_SERVING = 2

_PATIENCE_S = 120
_IGNORED_FLAGS = (
    "--config",
    "--enable-debugger",
    "--debugger-port",
    "--offline-debugger-mem-limit",
    "--max-offline-debugger-session-num",
    "--max-graph-node-size",
)


class _StartError(Exception):
    pass


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--summary-base-dir",
        metavar="DIR",
        type=arguments.location,
        default=".",
        help="where the logs are, or a URL (default: the current directory)",
    )
    arguments.add_port(parser)
    parser.add_argument(
        "--workspace",
        metavar="DIR",
        type=arguments.local_path,
        default="~/mindinsight",
        help="where the server's own log goes (default: ~/mindinsight)",
    )
    parser.add_argument(
        "--url-path-prefix",
        metavar="PREFIX",
        type=_path_prefix,
        default="",
        help="serve under this path, as behind a proxy",
    )
    parser.add_argument(
        "--reload-interval",
        metavar="SECONDS",
        type=arguments.whole_number(0, 300),
        default=3,
        help="how often to look for new records; 0 reads once (default: 3)",
    )
    ignored = parser.add_argument_group("MindInsight's flags, accepted and ignored")
    for flag in _IGNORED_FLAGS:
        ignored.add_argument(flag, dest=flag, metavar="VALUE")


def _path_prefix(text: str) -> str:
    path = text.removeprefix("/").removesuffix("/")
    if not path:
        return ""
    if any(not re.fullmatch(r"(?!\.\.?$)[A-Za-z0-9_.-]+", part) for part in path.split("/")):
        raise argparse.ArgumentTypeError(
            f"{text!r} is no path like /team/insight: use letters, digits, '_', '-' and '.'"
        )
    return f"/{path}"


def run(args: argparse.Namespace) -> int:
    for flag in _IGNORED_FLAGS:
        if getattr(args, flag) is not None:
            terminal.note(f"note: {flag} is ignored: Insight has no debugger and no settings file.")
    _check_logdir(args.summary_base_dir)
    running = servers.find_server(args.port)
    if running:
        terminal.error(
            f"Port {args.port} is in use: Insight already serves {running.logdir} at "
            f"{running.address}. End it with `{terminal.program_name()} stop --port {args.port}`, "
            "or choose another --port."
        )
        return _ALREADY_SERVING if running.logdir == args.summary_base_dir else _FAILED
    try:
        _check_port(args.port)
        server = _launch(args)
    except _StartError as error:
        terminal.error(str(error))
        terminal.say("service start state: failed")
        return _FAILED
    terminal.say(f"Workspace: {args.workspace}")
    terminal.say(f"Summary base dir: {args.summary_base_dir}")
    terminal.say(f"Web address: {server.address}")
    terminal.say("service start state: success")
    return 0


def _check_logdir(path: str) -> None:
    if is_missing(path):
        terminal.note(f"note: {path} does not exist yet. Its runs will show once it does.")
    elif isfile(path):
        raise InsightError(f"{path} is a file. Give --summary-base-dir the directory it is in.")


def _check_port(port: int) -> None:
    try:
        socket.create_server((servers.HOST, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise _StartError(
            f"Port {port} is not available ({cause}). Choose another with --port."
        ) from error


def _launch(args: argparse.Namespace) -> servers.Server:
    log = args.workspace / "log" / f"insight.{args.port}.log"
    token = secrets.token_hex(8)
    child = _spawn(args, token, log)
    try:
        return _await_answer(child, args.port, token, log)
    except BaseException:
        child.kill()
        child.wait()
        raise


def _spawn(args: argparse.Namespace, token: str, log: Path) -> "subprocess.Popen[bytes]":
    command = [
        *(sys.executable, "-m", f"{__package__}.serving"),
        f"--token={token}",
        f"--logdir={args.summary_base_dir}",
        f"--port={args.port}",
        f"--path-prefix={args.url_path_prefix}",
        f"--reload-interval={args.reload_interval}",
        f"--state-file={servers.state_file(args.port)}",
    ]
    try:
        servers.state_directory().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _StartError(
            f"Cannot make {servers.state_directory()}, where `stop` finds the server: "
            f"{error.strerror}. Set MSINSIGHT_DATA_DIR to a writable directory."
        ) from error
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as stream:
            # Not in the user's directory, where `python -m` would import a stray random.py.
            return subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
                cwd=log.parent,
                start_new_session=True,
            )
    except OSError as error:
        raise _StartError(
            f"Cannot write {log}: {error.strerror}. Choose another --workspace."
        ) from error


def _await_answer(
    child: "subprocess.Popen[bytes]", port: int, token: str, log: Path
) -> servers.Server:
    deadline = time.monotonic() + _PATIENCE_S
    while child.poll() is None:
        server = servers.find_server(port)
        if server and server.token == token:
            if _answers(server):
                return server
            raise _StartError(f"The server started without a working Insight tab. See {log}.")
        if time.monotonic() > deadline:
            raise _StartError(f"The server did not start within {_PATIENCE_S} s. See {log}.")
        time.sleep(0.02)
    last_words = log.read_text(errors="replace").strip().rpartition("\n")[2]
    raise _StartError(f"The server ended as it started: {last_words} (see {log}).")


def _answers(server: servers.Server) -> bool:
    # Not urllib, which would ask the proxy that the environment names.
    connection = http.client.HTTPConnection(servers.HOST, server.port, timeout=_PATIENCE_S)
    try:
        connection.request("GET", f"{server.path_prefix}/data/plugin/insight/api/status")
        return connection.getresponse().status == http.client.OK
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
