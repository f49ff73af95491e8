"""The layout of the collector's step times: framed records, a JSON header and then rows."""

import json
import struct
from enum import IntEnum
from typing import Any

import numpy as np

NAME = "insight.steptimes"
VERSION = 1
SUFFIX = ".steptimes"


class Phase(IntEnum):
    """A phase that was never seen is 0 in every row, and its time lies in another."""

    DATA = 0
    FORWARD = 1
    """It lasts until the next phase that is seen, so it may hold backward and the update."""
    BACKWARD = 2
    OPTIMIZER = 3
    OTHER = 4
    EVALUATION = 5
    """Since the step before. It is no part of this one."""


ROW = np.dtype(
    [("step", "<i8"), ("steps", "<u4"), ("on_device", "u1"), ("microseconds", "<f4", len(Phase))]
)
"""A row covers the `steps` steps that end with `step`."""
encode_row = struct.Struct(f"<qIB{len(Phase)}f").pack


def file_name(second: int, rank: int, process: str) -> str:
    return f"insight.{second:010d}.rank{rank}.{process}{SUFFIX}"


def encode_header(**facts: Any) -> bytes:
    return json.dumps({"format": NAME, "version": VERSION, **facts}).encode()
