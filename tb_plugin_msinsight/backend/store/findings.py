"""All the findings of a log directory. Only what has changed is looked at again."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from tb_plugin_msinsight.backend.analysis.findings.causes import across_captures, with_overflows
from tb_plugin_msinsight.backend.analysis.findings.neighbours import Contrast, with_contrast
from tb_plugin_msinsight.backend.analysis.findings.siblings import said_once, stalled_ranks
from tb_plugin_msinsight.backend.analysis.precision.watch import dump_findings
from tb_plugin_msinsight.backend.analysis.steps.findings import job_findings
from tb_plugin_msinsight.backend.store.backlog import Backlog, Cell
from tb_plugin_msinsight.backend.store.dumps import Dumps
from tb_plugin_msinsight.backend.store.good_runs import nearest_good
from tb_plugin_msinsight.backend.store.logdir import LogDir
from tb_plugin_msinsight.backend.store.profiles import StoredJob, jobs_of
from tb_plugin_msinsight.backend.store.run import Run
from tb_plugin_msinsight.backend.store.run_findings import RunWatch, Verdict, guarded, partner_of
from tb_plugin_msinsight.model import InsightError, Kind
from tb_plugin_msinsight.model.finding import Finding, by_severity
from tb_plugin_msinsight.model.rules import Rules

logger = logging.getLogger(__name__)

T = TypeVar("T")

PATIENCE_S = 0.25
"""How long a caller that does not wait still gives each backlog."""
_REST_S = 30
_REST_PER_COST = 20
"""Files that are read whole rest for `_REST_S`, or this many times what they last took."""
_ANSWER_KEPT_S = 10
"""Time alone can make a rank count as stalled."""
_CONTRASTED = 50
_SET_BY_SETTINGS = (
    *("nonfinite", "divergence", "plateau", "overfitting", "exploding_gradients"),
    *("vanishing_gradients", "dead_layer", "frozen_layer", "runaway_weights"),
)


class Found(NamedTuple):
    findings: list[Finding]
    """The gravest first."""
    pending: bool
    """Whether some are still being looked for."""


class _Board:
    """What is known of one log directory."""

    def __init__(self) -> None:
        self.watches: WeakKeyDictionary[Run, RunWatch] = WeakKeyDictionary()
        self.cells: dict[Hashable, Cell[Any]] = {}
        # Two, so that live curves never queue behind a large trace.
        self.quick, self.slow = Backlog("insight-findings"), Backlog("insight-slow-findings")
        self.answer: tuple[object, float, Found] | None = None
        self.reminded_at = 0.0


_boards: WeakKeyDictionary[LogDir, _Board] = WeakKeyDictionary()
_keeping = threading.Lock()


def findings_of(
    logs: LogDir, rules: Rules, *, wait: bool = True, runs: Collection[str] | None = None
) -> list[Finding]:
    """The gravest first. `runs` names the runs or jobs wanted; by default all."""
    return gather_findings(logs, rules, wait=wait, runs=runs).findings


def gather_findings(
    logs: LogDir, rules: Rules, *, wait: bool = True, runs: Collection[str] | None = None
) -> Found:
    """Unless told to wait, gives what is known within a moment and works on in the background."""
    with _keeping:
        board = _boards.get(logs) or _boards.setdefault(logs, _Board())
    wanted = None if runs is None else frozenset(runs)
    question, known = (logs.version, rules, wanted, wait), board.answer
    if known and known[0] == question and time.monotonic() < known[1]:
        return Found(list(known[2].findings), False)
    found = _Round(logs, board, rules, wanted, wait).gather()
    if not found.pending:
        board.answer = question, time.monotonic() + _ANSWER_KEPT_S, found
    return Found(list(found.findings), found.pending)


class _Round:
    """One caller's question."""

    def __init__(
        self, logs: LogDir, board: _Board, rules: Rules, wanted: frozenset[str] | None, wait: bool
    ) -> None:
        self._logs, self._board, self._rules = logs, board, rules
        self._wanted, self._wait = wanted, wait
        self._runs, self._loading = logs.runs, logs.loading
        self._used: set[Hashable] = set()

    def gather(self) -> Found:
        board = self._board
        jobs = self._jobs()
        for members in jobs:
            for run, watch in members:
                stamp, work = self._looking(run, watch)
                self._ask(board.quick, watch.cell, stamp, work)
        done = self._wait or board.quick.finish(PATIENCE_S)
        findings = by_severity(each for members in jobs for each in self._of_job(members))
        contrasts = self._contrasts(findings, settled=done and not self._loading)
        bundled = list(self._bundled())
        done = self._wait or (board.slow.finish(PATIENCE_S) and done)
        for index, cell in contrasts.items():
            if cell.value:
                findings[index] = with_contrast(findings[index], cell.value)
        findings = with_overflows([*findings, *across_captures(cell.value for cell in bundled)])
        if self._wanted is None and done:
            with _keeping:
                board.cells = {key: c for key, c in board.cells.items() if key in self._used}
        return Found(by_severity(findings), self._loading or not done)

    def _is_wanted(self, *names: str | None) -> bool:
        return self._wanted is None or not self._wanted.isdisjoint(names)

    def _watch(self, run: Run) -> RunWatch:
        watches = self._board.watches
        with _keeping:
            return watches.get(run) or watches.setdefault(run, RunWatch(run.name))

    def _jobs(self) -> list[list[tuple[Run, RunWatch]]]:
        """The wanted runs, each with its sibling ranks."""
        jobs: dict[str, list[tuple[Run, RunWatch]]] = {}
        wanted = set()
        for run in self._runs.values():
            watch, partner = self._watch(run), partner_of(run, self._runs)
            jobs.setdefault(watch.job, []).append((run, watch))
            if self._is_wanted(run.name, (partner or run).name):
                wanted.add(watch.job)
        return [members for job, members in jobs.items() if job in wanted]

    def _looking(self, run: Run, watch: RunWatch) -> tuple[object, Callable[[], Verdict]]:
        partner = partner_of(run, self._runs)
        stamp = run.version, partner and partner.version, self._rules
        return stamp, partial(watch.look, run, partner, self._rules)

    def _ask(self, backlog: Backlog, cell: Cell[T], stamp: object, work: Callable[[], T]) -> None:
        if cell.stamp == stamp:
            return
        if self._wait:
            cell.make(stamp, work)
        else:
            backlog.add(cell, stamp, work)

    def _of_job(self, members: Sequence[tuple[Run, RunWatch]]) -> list[Finding]:
        verdicts = {watch.rank or 0: watch.cell.value for _, watch in members}
        if len(members) == 1 or len(verdicts) < len(members):
            found = (each for _, watch in members for each in watch.cell.value.findings)
            return [each for each in found if self._is_wanted(each.run)]
        by_rank = {rank: list(verdict.findings) for rank, verdict in verdicts.items()}
        pulses = {rank: verdict.pulse for rank, verdict in verdicts.items() if verdict.pulse}
        for each in () if self._loading else stalled_ranks(pulses, time.time()):
            by_rank[each.rank or 0].append(each)
        shown = {r: [f for f in found if self._is_wanted(f.run)] for r, found in by_rank.items()}
        return said_once(shown, max((pulse.stride for pulse in pulses.values()), default=1))

    def _slowly(
        self, key: Hashable, empty: T, stamp: object, work: Callable[[], T], peers: int = 1
    ) -> Cell[T]:
        """`peers` is how many cells go stale together, and so share the time allowed."""
        with _keeping:
            cell: Cell[T] = self._board.cells.setdefault(key, Cell(empty))
        self._used.add(key)
        due = cell.made_at + max(_REST_S, _REST_PER_COST * peers * cell.cost_s)
        if self._wait or cell.stamp is None or time.monotonic() >= due:
            self._ask(self._board.slow, cell, stamp, work)
        elif cell.stamp != stamp:
            self._remind(due)
        return cell

    def _remind(self, due: float) -> None:
        """The page asks only after a change, and a job's last one may come during a rest."""
        now = time.monotonic()
        if not now < self._board.reminded_at <= due:
            self._board.reminded_at = due
            timer = threading.Timer(due - now, self._logs.announce)
            timer.daemon = True
            timer.start()

    def _bundled(self) -> Iterator[Cell[Sequence[Finding]]]:
        for job in jobs_of(self._logs).values():
            if not job.age and self._is_wanted(job.name, *job.runs):
                work = partial(guarded, job.name, partial(_in_steps, job))
                yield self._slowly(("steps", job.id), (), job.version, work)
        for run in self._runs.values():
            stamp = [each.stamps for each in run.bundles if each.format.kind is Kind.DUMP]
            if stamp and self._is_wanted(run.name):
                work = partial(guarded, run.name, partial(_in_dumps, run))
                yield self._slowly(("dumps", run.name), (), stamp, work)

    def _contrasts(
        self, findings: Sequence[Finding], settled: bool
    ) -> dict[int, Cell[Contrast | None]]:
        """For the gravest finding of each of the first bad runs, by its position."""
        firsts: dict[str, int] = {}
        for index, each in enumerate(findings if len(self._runs) > 1 else ()):
            if each.run and _is_bad(each) and len(firsts) < _CONTRASTED:
                firsts.setdefault(each.run, index)
        # Any run that changes may become the nearest good one, or stop being so.
        newest = max((run.version for run in self._runs.values()), default=0) if firsts else 0
        stamp = newest, len(self._runs), self._rules.roles
        cells: dict[int, Cell[Contrast | None]] = {}
        for name, index in firsts.items():
            key = "contrast", name, findings[index].kind
            if settled:
                work = partial(self._contrast, name, findings[index])
                cells[index] = self._slowly(key, None, stamp, work, peers=len(firsts))
            elif known := self._board.cells.get(key):
                cells[index] = known
        return cells

    def _contrast(self, name: str, finding: Finding) -> Contrast | None:
        def is_good(run: Run) -> bool:
            watch = self._watch(run)
            return not any(map(_is_bad, watch.cell.make(*self._looking(run, watch)).findings))

        try:
            return nearest_good(self._logs, self._runs[name], finding, is_good)
        except Exception:
            logger.debug("Comparing %s with a good run failed", name, exc_info=True)
            return None


def _is_bad(finding: Finding) -> bool:
    kinds = finding.kind, *str(finding.evidence.get("includes")).split(",")
    return finding.severity != "note" and any(kind in _SET_BY_SETTINGS for kind in kinds)


def _in_steps(job: StoredJob) -> Sequence[Finding]:
    try:
        return job_findings(job.job())
    except InsightError:  # It is among the problems.
        return ()


def _in_dumps(run: Run) -> Sequence[Finding]:
    return dump_findings(Dumps(run), run.name)
