"""Finds the good run with which to compare a bad one."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from tb_plugin_msinsight.backend.analysis.findings.neighbours import Contrast, by_likeness, contrast
from tb_plugin_msinsight.backend.analysis.graph.compare import Comparison, compare
from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.store.logdir import LogDir
from tb_plugin_msinsight.backend.store.run import Run
from tb_plugin_msinsight.backend.store.run_findings import rank_of
from tb_plugin_msinsight.backend.store.sweep import read_trials
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.sweep import Trial

_CONSIDERED = 250
"""So many trials on either side, in name order."""
_EXAMINED = 20
_COMPARED_NODES = 20_000


def nearest_good(
    logs: LogDir, run: Run, finding: Finding, is_good: Callable[[Run], bool]
) -> Contrast | None:
    """A good run has the same curve, and got past the step at which this one went wrong."""
    trials = read_trials(logs)
    above, _, folder = run.name.rpartition("/")
    for name, part in ((run.name, ""), (above or ".", folder)):
        place = bisect_left(trials, name, key=lambda trial: trial.name)
        if place < len(trials) and trials[place].name == name:
            near = trials[max(0, place - _CONSIDERED) : place + _CONSIDERED]
            return _among(logs, run, finding, trials[place], near, part, is_good)
    return None


def _among(
    logs: LogDir,
    run: Run,
    finding: Finding,
    bad: Trial,
    trials: Sequence[Trial],
    part: str,
    is_good: Callable[[Run], bool],
) -> Contrast | None:
    """`part` is the sub-directory that holds each trial's curves, if any."""
    job, runs = rank_of(run.name)[0], logs.runs
    holders = {
        trial.name: other
        for trial in trials
        if trial.status != "diverged"
        and (other := runs.get(f"{trial.name}/{part}" if part else trial.name))
        and rank_of(other.name)[0] != job
        and (finding.tag in other.scalars or finding.tag in other.histograms)
    }
    for good in by_likeness(bad, (each for each in trials if each.name in holders))[:_EXAMINED]:
        other = holders[good.name]
        if (other.last_step or 0) >= (finding.step or 0) and is_good(other):
            return contrast(bad, good, other.name, _graphs(other, run))
    return None


def _graphs(good: Run, bad: Run) -> Comparison | None:
    a = good.graph if bad.graphs else None
    b = bad.graph if a else None
    if not a or not b or max(len(a.nodes), len(b.nodes)) > _COMPARED_NODES:
        return None
    return compare(Drawing(a, True), Drawing(b, True))
