"""Reads a tensor's memory without a call to its framework."""

import ctypes
import sys
from typing import Any

import numpy as np

_Memory: Any = ctypes.c_char * sys.maxsize
_FLOAT32 = np.dtype(np.float32)


def floats_at(address: int, size: int) -> Any:
    """A view that owns nothing: use it while the tensor is held, and do not keep it.

    `Tensor.numpy` takes longer, and forbids resizing the tensor's storage ever after.
    """
    return np.frombuffer(_Memory.from_address(address), _FLOAT32, size)
