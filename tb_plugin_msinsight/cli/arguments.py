"""Arguments that several commands take."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

from tb_plugin_msinsight.formats.urls import is_remote, settle


def local_path(text: str) -> Path:
    """An absolute path. Shells leave the `~` of `--flag=~/logs` to the program."""
    return Path(os.path.realpath(os.path.expanduser(text)))


def location(text: str) -> str:
    """An absolute path, or a URL."""
    text = settle(text)
    return text if is_remote(text) else str(local_path(text))


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"{text!r} is no whole number from {low} to {high}")
        return int(text)

    return parse


def add_logdir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "logdir", metavar="DIR", help="a run, a directory of runs, or one log file; may be a URL"
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    def address(text: str) -> str:
        if not text.strip():
            raise argparse.ArgumentTypeError("it is empty; give one such as tcp://head:8786")
        return text.strip()

    parser.add_argument(
        "--scheduler",
        type=address,
        metavar="ADDRESS",
        help="read the files on this Dask cluster, such as tcp://head:8786",
    )


def add_port(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        type=whole_number(1, 65535),
        default=8080,
        help="the server's port (default: 8080)",
    )
