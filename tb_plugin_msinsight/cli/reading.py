"""Opening a log directory for a command, and choosing among the names in it."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from tb_plugin_msinsight.backend.store import LogDir, open_logdir
from tb_plugin_msinsight.backend.store.places import printable
from tb_plugin_msinsight.cli import terminal
from tb_plugin_msinsight.model import InsightError, NotFoundError, Problem


def open_logs(path: str) -> LogDir:
    """A path that cannot be looked into is bad input; trouble below it is only a problem."""
    with terminal.progress("Reading") as show:
        logs = open_logdir(path, on_progress=lambda now: show(now.bytes_done, now.bytes_total))
    for problem in logs.problems:
        if problem.run is None and problem.path == printable(logs.roots[0].location):
            raise InsightError(str(problem))
    return logs


def report_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        terminal.note(f"problem: {problem}")


def choose(noun: str, wanted: Sequence[str] | None, known: Collection[str]) -> list[str]:
    """The wanted names, each once, or else all known ones. An unknown name is an error."""
    for name in wanted or ():
        if name not in known:
            nearest = ", ".join(map(repr, get_close_matches(name, known, n=5, cutoff=0)))
            hint = f"The nearest: {nearest}." if nearest else "There are none at all."
            raise NotFoundError(f"There is no {noun} {name!r}. {hint}")
    return list(dict.fromkeys(wanted)) if wanted else sorted(known)
