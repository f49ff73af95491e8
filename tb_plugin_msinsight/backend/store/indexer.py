"""Fills the cache for a whole directory: its logs' columns and its captures' summaries."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

from tb_plugin_msinsight.backend.store import summaries
from tb_plugin_msinsight.backend.store.bundles import StoredBundle
from tb_plugin_msinsight.backend.store.cache import (
    Indexed,
    cache_bound,
    cache_directory,
    index_file,
)
from tb_plugin_msinsight.backend.store.cache.folder import require_private
from tb_plugin_msinsight.backend.store.cluster import Check, connect, sees
from tb_plugin_msinsight.backend.store.discovery import Survey
from tb_plugin_msinsight.backend.store.documents import explain_failure
from tb_plugin_msinsight.backend.store.places import printable
from tb_plugin_msinsight.backend.store.profiles import Capture, readers_for
from tb_plugin_msinsight.backend.store.summaries import Files
from tb_plugin_msinsight.backend.store.workers import outcomes, worker_count
from tb_plugin_msinsight.formats import registry
from tb_plugin_msinsight.model import InsightError, Kind, Problem

_NOT_KEPT = "the cache did not take it; raise MSINSIGHT_CACHE_SIZE, or free some space"


@dataclass
class Tally:
    found: int = 0
    written: int = 0
    current: int = 0
    skipped: int = 0
    """Too small to gain from the cache, or without records."""
    failed: int = 0

    def count(self, outcome: str) -> None:
        self.found += 1
        setattr(self, outcome, getattr(self, outcome) + 1)


@dataclass
class LogTally(Tally):
    points: int = 0
    parsed_bytes: int = 0


@dataclass
class Indexing:
    logs: LogTally = field(default_factory=LogTally)
    captures: Tally = field(default_factory=Tally)
    problems: list[Problem] = field(default_factory=list)


def fill_cache(
    found: Survey, scheduler: str | None, on_progress: Callable[[int, int], None]
) -> Indexing:
    """Progress is in bytes, done and in all."""
    logs = {
        (path, run): stamp.size
        for run, folder in found.folders.items()
        for path, stamp in folder.files.items()
        if registry.log_format(os.path.basename(path))
    }
    captures: list[Capture] = [
        StoredBundle(kind, key, stamps, run, lambda: None)
        for run, folder in found.folders.items()
        for (kind, key), stamps in folder.bundles.items()
        if kind.kind is Kind.PROFILE
    ]
    result = Indexing(problems=list(found.problems))
    done, total = 0, sum(logs.values()) + sum(capture.size for capture in captures)
    paths = [path for path, _ in logs], [capture.bundle.files[0] for capture in captures]
    with _workplace(scheduler, *paths) as cluster:
        on_progress(done, total)
        for sizes in (_logs(logs, cluster, result), _captures(captures, cluster, result)):
            for size in sizes:
                on_progress(done := done + size, total)
    result.problems.sort(key=lambda problem: (problem.path, problem.offset or 0))
    return result


@contextmanager
def _workplace(scheduler: str | None, *paths: list[str]) -> Iterator[Executor | None]:
    if not cache_bound():
        raise InsightError(
            "The cache is off, so there is nothing to fill. Unset MSINSIGHT_CACHE_SIZE."
        )
    root = cache_directory()
    try:
        root.mkdir(0o700, parents=True, exist_ok=True)
        require_private(root)
        probe = NamedTemporaryFile(dir=root, prefix="probe-")  # noqa: SIM115 - entered below
    except OSError as error:
        raise InsightError(
            f"{printable(str(root))}: the cache cannot be written ({error.strerror or error}); "
            "set MSINSIGHT_CACHE_DIR to a directory that can be."
        ) from None
    with probe:
        if scheduler is None:
            yield None
        else:
            checks: list[Check] = [*map(sees, paths), partial(_unshared, Path(probe.name))]
            with connect(scheduler, checks) as cluster:
                yield cluster


def _unshared(probe: Path) -> str | None:
    if not cache_bound():
        return "has its cache turned off. Unset MSINSIGHT_CACHE_SIZE there."
    if os.path.exists(cache_directory() / probe.name):
        return None
    return (
        f"does not share the cache {probe.parent}: its own is {cache_directory()}. Run the workers "
        "as this user, and set MSINSIGHT_CACHE_DIR here and there to one shared directory."
    )


def _logs(
    sizes: dict[tuple[str, str], int], cluster: Executor | None, result: Indexing
) -> Iterator[int]:
    largest_first = sorted(sizes, key=lambda log: -sizes[log])
    calls = ((log, partial(index_file, *log)) for log in largest_first)
    threads = ThreadPoolExecutor(worker_count(), "insight-indexer")
    try:
        for (path, run), outcome in outcomes(cluster or threads, calls):
            try:
                indexed = outcome()
            except Exception as error:  # noqa: BLE001 - see explain_failure
                cause = str(error) if isinstance(error, InsightError) else explain_failure(error)
                indexed = Indexed(
                    path, run, "failed", problems=(Problem(printable(path), cause, run=run),)
                )
            else:
                if indexed.outcome == "failed":
                    result.problems.append(Problem(printable(path), _NOT_KEPT, run=run))
            result.logs.count(indexed.outcome)
            result.logs.points += indexed.points
            result.logs.parsed_bytes += indexed.parsed
            result.problems += indexed.problems
            yield sizes[path, run]
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _captures(captures: list[Capture], cluster: Executor | None, result: Indexing) -> Iterator[int]:
    unread = []
    for capture in captures:
        if summaries.recall(Files.of(capture)):
            result.captures.count("current")
            yield capture.size
        else:
            unread.append(capture)
    with readers_for(unread, cluster) as pool:
        calls = ((each, partial(summaries.index, Files.of(each))) for each in unread)
        for capture, outcome in outcomes(pool, calls):
            kept = False
            with suppress(InsightError):
                kept = capture.attempt(outcome)
            result.captures.count("written" if kept else "failed" if capture.problem else "skipped")
            result.problems += filter(None, [capture.problem])
            yield capture.size
