"""What a format provides whose files are read together, as those of one profiler capture are."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Generic, NamedTuple, TypeVar

from tb_plugin_msinsight.model import Kind

T_co = TypeVar("T_co", covariant=True)

HEAD_SIZE = 1 << 16


class Claim(NamedTuple):
    """Where a file belongs."""

    run_depth: int = 0
    """How many directories above the file's own its run lies."""
    key: str = ""
    """Of one run's files, those with the same key make one bundle."""
    tentative: bool = False
    """The name could be anything's, so the format's `confirm` decides."""
    companion: bool = False
    """It joins a bundle that other files make, and is passed over where there is none."""


@dataclass(frozen=True)
class Bundle:
    key: str
    files: tuple[str, ...]
    """Paths, in name order."""


@dataclass(frozen=True, eq=False)
class BundleFormat(Generic[T_co]):
    key: str
    """As scripts know it, such as `kineto`."""
    name: str
    """As users know it."""
    kind: Kind
    claim: Callable[[PurePosixPath], Claim | None]
    """Judges a file by its whole path, without touching it. It is asked about every file."""
    read: Callable[[Bundle], T_co]
    """Raises FormatError, naming the file, only if nothing can be read. It must pickle."""
    confirm: Callable[[bytes], bool] = bool
    """Judges a tentative claim by the file's first HEAD_SIZE bytes."""
