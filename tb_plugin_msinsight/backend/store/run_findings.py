"""What one run shows by itself: in its curves, in its layers and against users' thresholds."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from tb_plugin_msinsight.backend.analysis.findings.causes import fold_causes
from tb_plugin_msinsight.backend.analysis.findings.curves import CurveWatcher
from tb_plugin_msinsight.backend.analysis.findings.layers import LayerWatcher
from tb_plugin_msinsight.backend.analysis.findings.links import beside, linked
from tb_plugin_msinsight.backend.analysis.findings.siblings import Pulse, pulse_of, stride_of
from tb_plugin_msinsight.backend.analysis.findings.thresholds import threshold_findings
from tb_plugin_msinsight.backend.store.backlog import Cell
from tb_plugin_msinsight.backend.store.profiles import RANK_FOLDER
from tb_plugin_msinsight.backend.store.run import Run
from tb_plugin_msinsight.model import Histogram, Series, Timeline
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.rules import Rules
from tb_plugin_msinsight.model.tags import is_loss, loss_tag

logger = logging.getLogger(__name__)

_TRAINING_WORDS = ("train", "training")
_HELD_OUT_WORDS = ("validation", "val", "valid", "eval", "test", "testing")
_SIDE = re.compile(
    rf"(.*(?<![a-z]))({'|'.join(_TRAINING_WORDS + _HELD_OUT_WORDS)})((?![a-z])[^/]*)", re.IGNORECASE
)
"""A run's name around the last such word in its folder."""
_HELD_OUT = "validation/"


class Verdict(NamedTuple):
    findings: Sequence[Finding] = ()
    pulse: Pulse | None = None


def rank_of(name: str) -> tuple[str, int | None]:
    """A name that the ranks of a job share, and the run's rank."""
    folders = name.split("/")
    for depth in reversed(range(len(folders))):
        if found := RANK_FOLDER.fullmatch(folders[depth]):
            return "/".join([*folders[:depth], "\0", *folders[depth + 1 :]]), int(found[1])
    return name, None


def guarded(run: str, look: Callable[[], Sequence[Finding]]) -> Sequence[Finding]:
    """A failure becomes a note, so that silence always means that nothing was found."""
    try:
        return look()
    except Exception as error:
        logger.debug("Checking %s failed", run, exc_info=True)
        message = say("Some of this run could not be checked: {error}", error=repr(error))
        remedy = say("If its files are whole, please report this.")
        return [Finding(kind="unchecked", severity="note", message=message, remedy=remedy, run=run)]


def partner_of(run: Run, runs: Mapping[str, Run]) -> Run | None:
    """The run that holds the other side of one training, under the same tags.

    Keras writes `train` and `validation`, and `add_scalars` the likes of `Loss_train`, `Loss_val`.
    """
    if not (found := _SIDE.fullmatch(run.name)):
        return None
    before, _, after = found.groups()
    if (after or before[-1:] not in ("", "/")) and not _is_named_after_its_loss(run):
        return None
    words = _HELD_OUT_WORDS if _is_training(run) else _TRAINING_WORDS
    names = (before + spelt + after for word in words for spelt in (word, word.title()))
    return next(filter(None, map(runs.get, names)), None)


def _is_training(run: Run) -> bool:
    found = _SIDE.fullmatch(run.name)
    return found is not None and found[2].lower() in _TRAINING_WORDS


def _is_named_after_its_loss(run: Run) -> bool:
    tags = list(islice(run.scalars, 2))
    if len(tags) != 1 or not is_loss(tags[0]):
        return False
    return f"{tags[0]}/".replace("/", "_") in run.name.replace("/", "_")


class _WithHeldOut(Mapping[str, Series]):
    def __init__(self, own: Mapping[str, Series], held_out: Mapping[str, Series]) -> None:
        self._places = {_HELD_OUT + tag: (held_out, tag) for tag in held_out}
        self._places |= {tag: (own, tag) for tag in own}

    def __getitem__(self, tag: str) -> Series:
        scalars, name = self._places[tag]
        return scalars[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


class RunWatch:
    """The detectors' state for one run. It holds no run, so it dies with its own."""

    def __init__(self, name: str) -> None:
        self.job, self.rank = rank_of(name)
        self.cell = Cell(Verdict())
        self._made_for: object = None
        self._curves: CurveWatcher | None = None
        self._layers: LayerWatcher | None = None

    def look(self, run: Run, partner: Run | None, rules: Rules) -> Verdict:
        """Only through `cell`, which lets one thread in at a time."""
        if self._made_for != (made_for := (rules.roles, partner and partner.name)):
            self._made_for, self._curves, self._layers = made_for, None, None
        found = [
            *guarded(run.name, lambda: self._in_curves(run, partner, rules)),
            *guarded(run.name, lambda: self._in_layers(run, rules)),
            *guarded(run.name, lambda: _crossings(run, rules)),
        ]
        tag = loss_tag(run.scalars) or next(iter(run.scalars), None)
        series = run.scalars.get(tag) if tag else None
        pulse = pulse_of(run.name, tag, series) if tag and series else None
        return Verdict(fold_causes(found), pulse)

    def _in_curves(self, run: Run, partner: Run | None, rules: Rules) -> list[Finding]:
        if partner and _is_training(partner):
            return []
        scalars = _WithHeldOut(run.scalars, partner.scalars) if partner else run.scalars
        # A watcher that fails halfway is not used again.
        watcher, self._curves = self._curves or CurveWatcher(rules), None
        found = watcher.update(scalars)
        self._curves = watcher
        return [
            beside(_linked(replace(each, tag=each.tag.removeprefix(_HELD_OUT)), partner), run.name)
            if partner and each.tag and each.tag not in run.scalars
            else _linked(each, run)
            for each in found
        ]

    def _in_layers(self, run: Run, rules: Rules) -> list[Finding]:
        def histograms(tag: str) -> tuple[Timeline, Sequence[Histogram]]:
            records = run.histograms[tag]
            return records.timeline, records

        self._layers = self._layers or LayerWatcher(rules)
        found = self._layers.update(run.scalars, list(run.histograms), histograms)
        return [_linked(each, run) for each in found]


def _crossings(run: Run, rules: Rules) -> list[Finding]:
    own = [each for each in rules.thresholds if each.run in (None, run.name)]
    return [_linked(each, run) for each in threshold_findings(run.scalars, own)] if own else []


def _linked(finding: Finding, run: Run) -> Finding:
    series = run.scalars.get(finding.tag) if finding.tag else None
    if not series:
        return linked(finding, run.name)
    return linked(finding, run.name, stride_of(series), int(series.steps[-1]))
