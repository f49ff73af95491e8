"""A Dask cluster as an Executor, which refuses workers that could not do Insight's work."""

import logging
import pickle
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from queue import SimpleQueue
from typing import Any, TypeVar
from uuid import uuid4

from tb_plugin_msinsight import __version__
from tb_plugin_msinsight.backend.store.places import printable
from tb_plugin_msinsight.backend.store.workers import ClusterError
from tb_plugin_msinsight.formats.files import open_binary
from tb_plugin_msinsight.model import InsightError

T = TypeVar("T")

_CONNECT_SECONDS = 5.0
_FIRST_WORKER_SECONDS = 5.0
_NO_WORKER_SECONDS = 60.0
"""Workers that were killed or pre-empted have this long to come back."""
_WATCH_SECONDS = 0.5

Check = Callable[[], str | None]
"""Runs on a worker, and says what is wrong with it: a sentence that goes on from its name."""


@dataclass(frozen=True)
class _Needs:
    checks: tuple[Check, ...] = field(compare=False)
    session: str
    """A worker is checked once for each."""


class Cluster(Executor):
    def __init__(self, client: Any, address: str, checks: Sequence[Check]) -> None:
        self.threads = 0
        """How many tasks its workers can run at once."""
        self._client = client
        self._address = address
        self._needs = _Needs(tuple(checks), uuid4().hex)
        self._enter = _entrance()
        self._pending: dict[Future[Any], Any] = {}
        self._finished: SimpleQueue[tuple[Future[Any], Any] | None] = SimpleQueue()
        self._failure: ClusterError | None = None
        self._closed = threading.Event()
        self._patience = _NO_WORKER_SECONDS

    def start(self) -> None:
        deadline = time.monotonic() + _FIRST_WORKER_SECONDS
        while not self._count_threads():
            if time.monotonic() > deadline:
                raise self._without_workers()
            time.sleep(0.1)
        # One that dies meanwhile is no reason to stop, and each task checks its worker again.
        replies = self._client.run(self._enter, __version__, self._task(int), on_error="ignore")
        if refusals := sorted((name, why) for name, (why, _) in replies.items() if why):
            name, why = refusals[0]
            others = f" {len(refusals)} of {len(replies)} workers are unfit." * (len(replies) > 1)
            raise ClusterError(f"The worker at {name} {why}{others}")
        for job in (self._watch, self._collect):
            threading.Thread(target=job, name="insight-cluster", daemon=True).start()

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        task = self._task(partial(fn, *args, **kwargs))
        try:
            remote = self._client.submit(self._enter, __version__, task, key=f"insight-{uuid4()}")
        except Exception:  # noqa: BLE001 - Dask has no class for a client that is closed
            self._fail(self._lost())
        else:
            self._pending[future] = remote
            remote.add_done_callback(lambda done: self._finished.put((future, done)))
        if self._failure:
            raise self._failure
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """The scheduler drops the tasks of a client that has left. The cluster goes on."""
        self._closed.set()
        self._finished.put(None)
        with suppress(OSError):
            self._client.close(timeout=_CONNECT_SECONDS)

    def _task(self, call: Callable[[], object]) -> bytes:
        """Bytes, so that the scheduler need not have Insight."""
        return pickle.dumps(partial(_work, self._needs, call))

    def _collect(self) -> None:
        """Fetching a result can hang for good if the client closes meanwhile. On Dask's one thread
        for callbacks, that would hold up every later cluster and the interpreter's exit."""
        while finished := self._finished.get():
            self._settle(*finished)

    def _settle(self, future: Future[Any], remote: Any) -> None:
        from distributed import KilledWorker

        with suppress(InvalidStateError):  # It was cancelled, or has failed with all others.
            try:
                refusal, reply = remote.result()
                if refusal:
                    self._fail(ClusterError(f"A worker that joined later {refusal}"))
                else:
                    result, error = pickle.loads(reply)
                    future.set_exception(error) if error else future.set_result(result)
            except KilledWorker:
                cause = "every worker that read it died; give the workers more memory"
                future.set_exception(InsightError(cause))
            except InvalidStateError:
                raise
            except BaseException as error:  # noqa: BLE001 - nobody else would hear of it
                failed = f"The Dask cluster at {self._address} failed ({error!r}); see its logs."
                self._fail(ClusterError(failed) if remote.status == "error" else self._lost())
        self._pending.pop(future, None)

    def _watch(self) -> None:
        """Dask would wait for workers for ever."""
        staffed_at = time.monotonic()
        while not self._closed.wait(_WATCH_SECONDS):
            try:
                if self._count_threads():
                    staffed_at = time.monotonic()
                elif time.monotonic() - staffed_at > self._patience:
                    raise self._without_workers()
            except ClusterError as error:
                self._fail(error)
                return

    def _count_threads(self) -> int:
        try:
            threads = self._client.nthreads(callback_timeout=_NO_WORKER_SECONDS)
        except Exception:  # noqa: BLE001 - as in submit
            raise self._lost() from None
        self.threads = sum(threads.values())
        return self.threads

    def _fail(self, error: ClusterError) -> None:
        self._failure = self._failure or error
        for future in self._pending.copy():
            with suppress(InvalidStateError):
                future.set_exception(self._failure)

    def _without_workers(self) -> ClusterError:
        return ClusterError(
            f"The Dask cluster at {self._address} has no workers. Start some with "
            f"`dask worker {self._address}`, or leave out --scheduler."
        )

    def _lost(self) -> ClusterError:
        return ClusterError(
            f"The Dask scheduler at {self._address} went away. Start it and run this again; "
            "what the cache holds by now is kept."
        )


@contextmanager
def connect(address: str, checks: Sequence[Check] = ()) -> Iterator[Cluster]:
    """Raises ClusterError unless the cluster has workers, and all of them pass the checks."""
    try:
        from distributed import Client
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise ClusterError(
            "--scheduler needs Dask: pip install 'tb-plugin-msinsight[dask]'"
        ) from None
    with silence_logging_cmgr(logging.CRITICAL):
        try:
            client = _connected(Client, address)
        except Exception as error:  # noqa: BLE001 - a bad address is refused in many ways
            raise ClusterError(
                f"No Dask scheduler answers at {address} ({str(error) or 'timed out'}). Give the "
                "address that `dask scheduler` printed, such as tcp://head:8786."
            ) from None
        with Cluster(client, address, checks) as cluster:
            cluster.start()
            yield cluster


def _connected(client_class: Any, address: str) -> Any:
    """Dask's own timeout does not cover a port that accepts and then says nothing.

    A client that fails or comes too late is closed at once. The garbage collector would do that on
    any thread, and can deadlock with the start of another client.
    """
    client = client_class.__new__(client_class)
    started: Future[None] = Future()

    def attempt() -> None:
        try:
            client.__init__(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            started.set_result(None)
        except Exception as error:  # noqa: BLE001 - it is raised below
            started.set_exception(error)

    def discard(_: object) -> None:
        with suppress(Exception):
            client.close(timeout=_CONNECT_SECONDS)

    threading.Thread(target=attempt, name="insight-connect", daemon=True).start()
    try:
        started.result(_CONNECT_SECONDS + 1)
    except Exception:
        started.add_done_callback(discard)
        raise
    return client


def sees(paths: Sequence[str]) -> Check:
    """That a worker can open the first and the last of these, as far as this process can."""
    ends = dict.fromkeys([*paths[:1], *paths[-1:]])
    return partial(_unseen, [path for path in ends if not _unseen([path])])


def _unseen(paths: Sequence[str]) -> str | None:
    for path in paths:
        try:
            open_binary(path).close()
        except (OSError, InsightError) as error:
            cause = getattr(error, "strerror", None) or error
            return (
                f"cannot read {printable(path)} ({cause}). Mount the logs at the same path on "
                "every worker, or give the workers access to the store."
            )
    return None


def _entrance() -> Callable[[str, bytes], tuple[str | None, bytes]]:
    """A nested function travels with its code, so it also runs where Insight is missing."""

    def enter(version: str, task: bytes) -> tuple[str | None, bytes]:
        import pickle

        remedy = f"Run `pip install 'tb-plugin-msinsight[dask]=={version}'` there and restart it."
        try:
            from tb_plugin_msinsight import __version__ as found

            if found != version:
                return f"has Insight {found}, not {version}. {remedy}", b""
            work = pickle.loads(task)
        except (ImportError, AttributeError) as error:
            return f"lacks Insight ({error}). {remedy}", b""
        reply: tuple[str | None, bytes] = work()
        return reply

    return enter


def _work(needs: _Needs, call: Callable[[], object]) -> tuple[str | None, bytes]:
    """A file's fault is a result, so that whatever Dask raises is the cluster's."""
    if refusal := _refusal(needs):
        return refusal, b""
    try:
        return None, pickle.dumps((call(), None))
    except Exception as error:  # noqa: BLE001 - it is raised again where the work was asked for
        portable = isinstance(error, InsightError | OSError | MemoryError)
        return None, pickle.dumps((None, error if portable else RuntimeError(repr(error))))


@lru_cache(maxsize=16)
def _refusal(needs: _Needs) -> str | None:
    return next(filter(None, (check() for check in needs.checks)), None)
