"""Fills the cache ahead of time, a file at a time."""

import os
from typing import NamedTuple

from tb_plugin_msinsight.backend.store.cache.entry import Outcome
from tb_plugin_msinsight.formats import registry
from tb_plugin_msinsight.model import Kind, Problem


class Indexed(NamedTuple):
    path: str
    run: str
    outcome: Outcome
    size: int = 0
    parsed: int = 0
    """How many of its bytes the cache did not cover."""
    points: int = 0
    records: int = 0
    """Those that are not scalars."""
    problems: tuple[Problem, ...] = ()


def index_file(path: str, run: str) -> Indexed:
    """Brings one log's cache up to date. Any process may run it, and more than once."""
    from tb_plugin_msinsight.backend.store.logfile import LogFile

    log_format = registry.log_format(os.path.basename(path))
    if log_format is None:
        return Indexed(path, run, "skipped")
    file = LogFile(path, log_format, run)
    counts: list[int] = []
    file.update(counts.append)
    rows = {kind: sum(map(len, tags.values())) for kind, tags in file.contents.columns.items()}
    size, points = sum(counts), rows.pop(Kind.SCALAR)
    parsed = max(size - file.cache.restored_bytes, 0)
    problems = tuple(file.problems)
    return Indexed(
        path, run, file.cache.outcome, size, parsed, points, sum(rows.values()), problems
    )
