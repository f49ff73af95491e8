"""Files of columns. They are written once and never changed, so any process may map them."""

import mmap
import os
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from google_crc32c import extend

from tb_plugin_msinsight.backend.store.columns import Arrays

_MAX_MAPPED = 64
"""Each mapping holds a file descriptor. Further segments are read a column at a time."""
_MAPPED_FROM_BYTES = 1 << 20
_ALIGNMENT = 8
_NETWORK_DISKS = ("nfs", "cifs", "smb", "lustre", "gpfs", "ceph", "beegfs", "fuse", "9p")
_mapped: "weakref.WeakSet[mmap.mmap]" = weakref.WeakSet()


class Piece(NamedTuple):
    """Consecutive rows of one tag: an array for each field, one after the other."""

    segment: str
    offset: int
    rows: int
    dtypes: Sequence[str]
    checksum: int

    def adopt(self, arrays: Arrays) -> Arrays | None:
        """`arrays`, if they are this piece's rows."""
        with np.errstate(all="ignore"):
            cast = tuple(a.astype(t, copy=False) for a, t in zip(arrays, self.dtypes, strict=True))
        return cast if _checksum(cast) == self.checksum else None


class SegmentWriter:
    def __init__(self, file: BinaryIO, name: str) -> None:
        self.size = 0
        self._file, self._name = file, name

    def add(self, arrays: Arrays) -> Piece:
        dtypes = [_spelling(array.dtype) for array in arrays]
        piece = Piece(self._name, self.size, len(arrays[0]), dtypes, _checksum(arrays))
        for array in arrays:
            self.size += self._file.write(array.data)
            if padding := -self.size % _ALIGNMENT:
                self.size += self._file.write(bytes(padding))
        return piece


class Segment:
    def __init__(self, path: Path, size: int) -> None:
        self._path = path
        self._map: mmap.mmap | None = None
        if size >= _MAPPED_FROM_BYTES and len(_mapped) < _MAX_MAPPED and _is_local(path.parents[1]):
            with suppress(OSError, ValueError), path.open("rb") as file:
                self._map = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ)
                _mapped.add(self._map)

    def load(self, piece: Piece) -> Arrays | None:
        """The rows, unless they are damaged or gone."""
        sizes = [piece.rows * np.dtype(dtype).itemsize for dtype in piece.dtypes]
        starts = [0]
        for size in sizes:
            starts.append(starts[-1] + size + -size % _ALIGNMENT)
        try:
            data = self._read(piece.offset, starts[-1])
            arrays = tuple(
                np.frombuffer(data, dtype, piece.rows, start)
                for dtype, start in zip(piece.dtypes, starts, strict=False)
            )
        except (OSError, ValueError):
            return None
        return piece.adopt(arrays)

    def _read(self, offset: int, size: int) -> bytes | memoryview:
        # To touch a mapping beyond the end of its file would kill the process.
        if self._map is not None and self._map.size() >= offset + size:
            return memoryview(self._map)[offset : offset + size]
        with self._path.open("rb") as file:
            file.seek(offset)
            return file.read(size)


def _checksum(arrays: Arrays) -> int:
    checksum = 0
    for array in arrays:
        checksum = extend(checksum, array.view(np.uint8))
    return checksum


@cache
def _spelling(dtype: np.dtype[Any]) -> str:
    return dtype.str


@cache
def _is_local(directory: Path) -> bool:
    """On a network disk, another machine could delete a mapped file and so kill this process."""
    try:
        mounts = [
            line.split() for line in os.fsdecode(Path("/proc/mounts").read_bytes()).split("\n")
        ]
    except OSError:
        return True
    place = directory.resolve()
    above = [(len(m[1]), m[2]) for m in mounts if len(m) > 2 and place.is_relative_to(m[1])]
    return not max(above, default=(0, ""))[1].startswith(_NETWORK_DISKS)
