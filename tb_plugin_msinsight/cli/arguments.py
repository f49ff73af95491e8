"""Arguments that several commands take."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path


def local_path(text: str) -> Path:
    """An absolute path. Shells leave the `~` of `--flag=~/logs` to the program."""
    return Path(os.path.realpath(os.path.expanduser(text)))


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"{text!r} is no whole number from {low} to {high}")
        return int(text)

    return parse


def add_logdir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logdir", metavar="DIR", help="a run, a directory of runs, or one log file")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def add_port(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=whole_number(1, 65535), default=8080, help="the server's (default: 8080)"
    )
