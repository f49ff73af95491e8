"""Gets what writers still hold onto the disk when the process ends or forks."""

import atexit
import os
import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, Protocol
from weakref import WeakSet


class Holder(Protocol):
    def flush(self) -> None: ...
    def on_exit(self) -> None: ...
    def on_fork(self) -> None: ...


_holders: WeakSet[Holder] = WeakSet()
_watched_pid = 0
_exiting = threading.Event()


class _OnSigterm:
    """Flushes, then does whatever the signal would have done.

    A later handler, such as Lightning's, may call this one on its way to an orderly stop. The
    ending is then left to it.
    """

    def __init__(self, previous: Callable[[int, FrameType | None], Any] | int) -> None:
        self.previous = previous

    def __call__(self, number: int, frame: FrameType | None) -> None:
        for holder in list(_holders):
            holder.flush()
        if callable(self.previous):
            self.previous(number, frame)
        elif signal.getsignal(number) is self:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)


def protect(holder: Holder) -> bool:
    """Returns False if the process could still end without a flush."""
    global _watched_pid  # noqa: PLW0603 - one set of hooks serves the whole process
    _holders.add(holder)
    if _exiting.is_set():
        return False
    if _watched_pid != os.getpid():
        _watched_pid = os.getpid()
        # The processes of multiprocessing end without running `atexit`.
        if util := sys.modules.get("multiprocessing.util"):
            util.Finalize(None, _on_exit, exitpriority=-100)
    handler = signal.getsignal(signal.SIGTERM)
    if isinstance(handler, _OnSigterm) or handler == signal.SIG_IGN:
        return True
    if handler is None or not _on_main_thread():
        return False
    signal.signal(signal.SIGTERM, _OnSigterm(handler))
    return True


def release(holder: Holder) -> None:
    """Gives SIGTERM back once the last writer is closed."""
    _holders.discard(holder)
    handler = signal.getsignal(signal.SIGTERM)
    if not _holders and isinstance(handler, _OnSigterm) and _on_main_thread():
        signal.signal(signal.SIGTERM, handler.previous)


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _on_exit() -> None:
    _exiting.set()
    for holder in list(_holders):
        holder.on_exit()


def _on_fork() -> None:
    for holder in list(_holders):
        holder.on_fork()
    # Workers are ended by SIGTERM, at once; the writers that they inherit hold nothing back.
    handler = signal.getsignal(signal.SIGTERM)
    if isinstance(handler, _OnSigterm):
        signal.signal(signal.SIGTERM, handler.previous)


atexit.register(_on_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_on_fork)
