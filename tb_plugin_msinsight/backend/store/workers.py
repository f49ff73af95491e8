"""Where work on whole files runs."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from tb_plugin_msinsight.formats.stream.ahead import usable_cores
from tb_plugin_msinsight.model import InsightError

K = TypeVar("K")
T = TypeVar("T")

_MAX_WORKERS = 8
"""Bounds open files and memory."""
_TASKS_PER_THREAD = 4
"""So many are handed out ahead, which keeps workers busy while their results travel."""


class ClusterError(InsightError):
    """The workers are at fault, not a file, so the work ends."""


def worker_count() -> int:
    return min(usable_cores(), _MAX_WORKERS)


@contextmanager
def processes(tasks: int) -> Iterator[Executor]:
    """Worker processes. Unlike the standard library's, they need no `__main__` guard."""
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(min(tasks, worker_count()), env={"OPENBLAS_NUM_THREADS": "1"})
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def outcomes(
    executor: Executor | None, calls: Iterable[tuple[K, Callable[[], T]]]
) -> Iterator[tuple[K, Callable[[], T]]]:
    """Each key, as its call ends, with a function that returns or raises what the call did.

    Only a few calls are out at a time. Without an executor, that function is the call itself.
    """
    if executor is None:
        yield from calls
        return
    waiting = iter(calls)
    running: dict[Future[T], K] = {}
    try:
        while True:
            most = _TASKS_PER_THREAD * max(getattr(executor, "threads", 0), _MAX_WORKERS)
            for key, call in islice(waiting, max(most - len(running), 0)):
                running[_submit(executor, call)] = key
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                if isinstance(error := future.exception(), ClusterError):
                    raise error
                yield running.pop(future), future.result
    finally:
        for future in running:
            future.cancel()


def _submit(executor: Executor, call: Callable[[], T]) -> Future[T]:
    try:
        return executor.submit(call)
    except BrokenExecutor as error:
        failed: Future[T] = Future()
        failed.set_exception(error)
        return failed
