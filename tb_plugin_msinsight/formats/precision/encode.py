"""Writes a dump in msprobe's layout, and defines the fingerprint that ours add to it."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.drafts import drafted
from tb_plugin_msinsight.model.dump import FINGERPRINT_SIZE, Frame, Phase

VERSION = 1
TENSOR_FOLDER = "dump_tensor_data"
BLOCK = 1024
"""The weight of flat index i is `column_weights()[:, i % BLOCK] * row_weights(n)[:, i // BLOCK]`,
so a tensor of any size is weighed with two small tables."""

_encode = json.JSONEncoder(check_circular=False, default=lambda _: None).encode


class Described(dict[str, Any]):
    """A value as dump.json holds it."""

    __slots__ = ()


def tensor_record(kind: str, dtype: str, shape: Iterable[int]) -> Described:
    """Its numbers are null until they are set."""
    return Described(
        type=kind, dtype=dtype, shape=list(shape), Max=None, Min=None, Mean=None, Norm=None
    )


def module_key(prefix: str, path: str, kind: str, phase: Phase, number: int) -> str:
    return f"{prefix}.{path}.{kind}.{phase}.{number}"


def api_key(name: str, phase: Phase, number: int) -> str:
    return f"{name}.{number}.{phase}"


def step_folder(dump_path: str, step: int, rank: int | None) -> str:
    process = f"proc{os.getpid()}" if rank is None else f"rank{rank}"
    return os.path.join(dump_path, f"step{step}", process)


def frame_text(frame: Frame) -> str:
    return f"File {frame.file}, line {frame.line}, in {frame.function}, \n {frame.text}"


@cache
def column_weights() -> NDArray[np.float32]:
    """Of shape (FINGERPRINT_SIZE, BLOCK)."""
    return _weights(BLOCK, 0)


def row_weights(rows: int) -> NDArray[np.float32]:
    """Of shape (FINGERPRINT_SIZE, rows). A longer table begins with the shorter ones."""
    weights = _weights(rows, 1)
    weights[:, :1] = 1
    return weights


def fingerprint_weights(size: int) -> NDArray[np.float32]:
    """Of shape (FINGERPRINT_SIZE, size): the fingerprint is this times the flattened tensor."""
    table = row_weights(-(-size // BLOCK))[:, :, None] * column_weights()[:, None, :]
    return np.ascontiguousarray(table.reshape(FINGERPRINT_SIZE, -1)[:, :size])


def mask_fingerprint(masked: NDArray[np.bool_]) -> list[float]:
    """No sum of a mask's own numbers is finite, so its fingerprint is of the masked places."""
    table = np.zeros((-(-masked.size // BLOCK), BLOCK), np.float32)
    table.reshape(-1)[: masked.size] = masked.reshape(-1)
    sums = (table @ column_weights().T).T * row_weights(len(table))
    return [float(each) for each in sums.sum(axis=1, dtype=np.float64)]


def _weights(count: int, stream: int) -> NDArray[np.float32]:
    """By SplitMix64, since NumPy's generators may change between versions.

    Sizes lie between 0.48 and 1.44, so that no element goes unseen, and signs are random.
    """
    bits = np.arange(1, count * FINGERPRINT_SIZE + 1, dtype=np.uint64) + np.uint64(stream << 48)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    sizes = (0.5 + (bits >> np.uint64(11)) / 2.0**53) / np.sqrt(13 / 12)
    weights = np.where(bits & np.uint64(1), sizes, -sizes).reshape(count, FINGERPRINT_SIZE)
    return np.ascontiguousarray(weights.T, dtype=np.float32)


def entry_line(key: str, entry: Mapping[str, Any]) -> str:
    """Non-finite numbers are bare words, as msprobe writes and expects them."""
    # msgspec is several times faster, but writes them as null.
    with suppress(TypeError, ValueError, OverflowError):
        text = msgspec.json.encode(entry).decode()
        if "null" not in text and text.isascii():
            return f"{_encode(key)}: {text}"
    return f"{_encode(key)}: {_encode(entry)}"


def write_dump(
    folder: str,
    *,
    task: str,
    level: str,
    framework: str,
    has_tensors: bool,
    lines: Sequence[str],
    parents: Mapping[str, str | None],
    stacks: Iterable[tuple[Sequence[str], Sequence[str]]],
) -> None:
    """Each of `stacks` is some keys and the frames that they share.

    Every file appears whole or not at all, and dump.json last.
    """
    head = {
        "task": task,
        "level": level,
        "framework": framework,
        "dump_data_dir": os.path.join(folder, TENSOR_FOLDER) if has_tensors else None,
        "insight": {"version": VERSION},
    }
    data = ",\n".join(lines)
    texts = {
        "construct.json": _encode(parents),
        "stack.json": _encode(dict(enumerate(stacks))),
        "dump.json": f'{_encode(head)[:-1]}, "data": {{\n{data}\n}}}}',
    }
    os.makedirs(folder, exist_ok=True)
    for name, text in texts.items():
        with drafted(Path(folder, name)) as draft:
            draft.write_text(text + "\n", encoding="ascii")
