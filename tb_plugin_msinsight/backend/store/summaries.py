"""The work on one capture, which may run in another process or on another machine.

Its result is kept in the cache, as one file that a changed capture's summary replaces.
"""

import errno
import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tb_plugin_msinsight import __version__
from tb_plugin_msinsight.backend.analysis.steps.breakdown import complete
from tb_plugin_msinsight.backend.analysis.steps.operators import totals
from tb_plugin_msinsight.backend.analysis.steps.resources import thinned
from tb_plugin_msinsight.backend.analysis.steps.windows import Window, join_traces
from tb_plugin_msinsight.backend.store.bundles import StoredBundle
from tb_plugin_msinsight.backend.store.cache import folder
from tb_plugin_msinsight.backend.store.places import Stamp
from tb_plugin_msinsight.backend.store.summary_codec import LAYOUT, pack, unpack
from tb_plugin_msinsight.formats.bundles import Bundle
from tb_plugin_msinsight.formats.files import realpath, stat
from tb_plugin_msinsight.formats.remote.errors import undisturbed
from tb_plugin_msinsight.model import FormatError, InsightError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Profile
from tb_plugin_msinsight.model.trace import Trace

_KEPT_FROM_BYTES = 1 << 20
"""Smaller captures are read again as soon, and are kept only when `index` asks."""
_MEMORY_RUNS = 128


@dataclass(frozen=True)
class Files:
    """A capture as it was at one moment. Unlike a StoredBundle, it pickles."""

    format: str
    read: Callable[[Bundle], Profile]
    bundle: Bundle
    stamps: tuple[Stamp, ...]
    size: int

    @classmethod
    def of(cls, capture: StoredBundle[Profile]) -> "Files":
        stamps = tuple(capture.stamps[path] for path in capture.bundle.files)
        return cls(capture.format.key, capture.format.read, capture.bundle, stamps, capture.size)


def summarize(read: Callable[[Bundle], Profile], bundle: Bundle) -> Window:
    return Window.of(complete(undisturbed(partial(read, bundle))))


def recall(files: Files) -> Window | None:
    """The summary in the cache, if it is of these very files and undamaged."""
    seal, path = _seal(files, files.stamps), _entry(files) / folder.MANIFEST
    with suppress(OSError, FormatError):
        if folder.cache_bound() and (content := path.read_bytes()).startswith(seal):
            folder.require_private(folder.cache_directory())
            with suppress(OSError):
                os.utime(path)
            return unpack(content[len(seal) :])
    return None


def offer(files: Files, window: Window) -> None:
    """Keeps the summary if that pays. A cache that cannot be written only costs time."""
    if files.size >= _KEPT_FROM_BYTES and folder.cache_bound():
        with suppress(OSError):
            _keep(files, window)


def index(files: Files) -> bool:
    """Brings the cache up to date, unless the files are still being written."""
    window = summarize(files.read, files.bundle)
    try:
        return _keep(files, window)
    except OSError as error:
        raise InsightError(
            f"its summary cannot be kept in the cache ({error.strerror}); free some space, or "
            "set MSINSIGHT_CACHE_DIR"
        ) from None


def packed(files: Files) -> bytes:
    return pack(_summary(files))


def brief(files: Files) -> bytes:
    """Memory curves grow with the trace, so only their extremes are sent."""
    window = _summary(files)
    memory = [thinned(each, _MEMORY_RUNS) for each in window.profile.memory]
    return pack(replace(window, profile=replace(window.profile, memory=memory)))


def within(captures: Sequence[Files], span: tuple[float, float]) -> bytes:
    """A summary of nothing but one rank's operators between two times."""
    parts = [undisturbed(partial(each.read, each.bundle)).trace for each in captures]
    return pack(Window(Profile(operators=totals(whole_trace(parts), span))))


def whole_trace(parts: Sequence[Trace | None]) -> Trace:
    if not all(parts):
        raise InsightError(say("The capture has changed since it was read; retry."))
    return join_traces([part for part in parts if part])


def _summary(files: Files) -> Window:
    if not (window := recall(files)):
        offer(files, window := summarize(files.read, files.bundle))
    return window


def _keep(files: Files, window: Window) -> bool:
    """Not if the files have changed meanwhile, or look different from this machine."""
    seal = _seal(files, files.stamps)
    if _seal(files, [Stamp.of(stat(path)) for path in files.bundle.files]) != seal:
        return False
    entry, content = _entry(files), seal + pack(window)
    if len(content) > folder.cache_bound():
        raise OSError(errno.EFBIG, "it would exceed MSINSIGHT_CACHE_SIZE")
    folder.create(entry)
    with suppress(BlockingIOError), folder.locked(entry):  # Else another process is writing it.
        folder.make_room(entry, len(content))
        (entry / folder.DRAFT).write_bytes(content)
        (entry / folder.DRAFT).replace(entry / folder.MANIFEST)
    return True


def _seal(files: Files, stamps: Sequence[Stamp]) -> bytes:
    """Without inodes, which some network file systems number anew on each machine."""
    top = os.path.dirname(files.bundle.files[0])
    names = [path.removeprefix(top) for path in files.bundle.files]
    states = [(stamp.size, stamp.modified_ns) for stamp in stamps]
    return hashlib.sha256(ascii((__version__, LAYOUT, names, states)).encode()).digest()


def _entry(files: Files) -> Path:
    identity = ascii(("summary", files.format, files.bundle.key, realpath(files.bundle.files[0])))
    return folder.cache_directory() / hashlib.sha256(identity.encode()).hexdigest()[:32]
