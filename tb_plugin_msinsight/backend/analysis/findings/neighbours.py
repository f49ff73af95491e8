"""What sets a bad run apart from the good one that is most like it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from tb_plugin_msinsight.backend.analysis.findings.links import beside
from tb_plugin_msinsight.backend.analysis.graph.compare import Comparison, Difference
from tb_plugin_msinsight.backend.analysis.sweep.columns import parameters_of, spell
from tb_plugin_msinsight.formats.secrets import Redactor
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import paragraph, say
from tb_plugin_msinsight.model.sweep import Trial, Value

_BOOKKEEPING = re.compile(
    r"(?:^|[./_])(?:(?:output|out|log|logging|save|summary|work|run|ckpt|checkpoint)_?"
    r"(?:dir|path)|(?:run|exp|experiment|job|trial)_?(?:name|id)|timestamp|pid|host(?:name)?)$"
    r"|^checkpoint\.(?:size|path)$",
    re.IGNORECASE,
)
_RATE = re.compile(r"(?<![a-z])(?:lr|learning_?rate)$", re.IGNORECASE)
_BATCH = re.compile(r"batch|(?<![a-z])bsz?$", re.IGNORECASE)
_LISTED = 3
_LONGEST = 60
_MOST_DIFFERENCES = 8
"""With more, a run is another experiment and explains nothing."""


class Quote(str):
    """A setting's value. Only a sentence cuts it short, so a report can still censor all of it."""

    __slots__ = ()

    def __format__(self, spec: str) -> str:
        return format(str(self) if len(self) <= _LONGEST else f"{self[: _LONGEST - 1]}…", spec)


class Contrast(NamedTuple):
    run: str
    text: str


def by_likeness(bad: Trial, others: Iterable[Trial]) -> list[Trial]:
    """The nearest first: by how many settings differ, then by how far, then by name."""
    ranked = []
    for other in others:
        names = _differing(bad.hparams, other.hparams)
        if len(names) <= _MOST_DIFFERENCES and bool(bad.hparams) == bool(other.hparams):
            gap = sum(_gap(bad.hparams.get(name), other.hparams.get(name)) for name in names)
            shared = sum(takewhile(bool, map(eq, bad.name, other.name)))
            ranked.append(((len(names), gap, -shared), other))
    return [other for _, other in sorted(ranked, key=lambda pair: pair[0])]


def contrast(bad: Trial, good: Trial, run: str, graphs: Comparison | None) -> Contrast | None:
    """`graphs` leads from the good run's to the bad one's. None if nothing is known to differ."""
    if graphs and not graphs.related:
        return None
    seeds = {each.name for each in parameters_of([bad, good]) if each.seed}
    names = _without_echoes(_differing(bad.hparams, good.hparams), bad, good)
    names.sort(key=lambda name: (name in seeds, *_prominence(name, bad, good), name))
    parts: list[str] = [
        say(
            "{name} is {here} here and {there} there",
            name=name,
            here=_spelled(bad.hparams, name),
            there=_spelled(good.hparams, name),
        )
        for name in names
    ]
    causes = [each for each in graphs.differences if not each.follows] if graphs else []
    if any(_BATCH.search(name) for name in names):
        causes = [each for each in causes if not _is_batch_size(each)]
    if causes and len(names) > _LISTED:  # Another model under other settings.
        return None
    if causes:
        parts.insert(min(_LISTED - 1, len(set(names) - seeds)), _in_words(causes[0]))
    if not parts:
        return None
    listed = parts[0]
    for part in parts[1:_LISTED]:
        listed = say("{first}; {second}", first=listed, second=part)
    if len(parts) > _LISTED:
        listed = say("{first}; and {count} more", first=listed, count=len(parts) - _LISTED)
    text = say("The nearest good run is {run}: {differences}.", run=good.name, differences=listed)
    return Contrast(run, text)


def with_contrast(finding: Finding, found: Contrast) -> Finding:
    message = paragraph(finding.message, found.text)
    evidence = {**finding.evidence, "good_run": found.run}
    return beside(replace(finding, message=message, evidence=evidence), found.run)


def _is_reshaped(difference: Difference) -> bool:
    return [change.kind for change in difference.changes] == ["shape"]


def _is_batch_size(difference: Difference) -> bool:
    if not _is_reshaped(difference):
        return False
    a, b = (re.findall(r"\d+", text) for text in (difference.changes[0].a, difference.changes[0].b))
    return a[1:] == b[1:]


def _in_words(difference: Difference) -> str:
    if _is_reshaped(difference):
        return say(
            "{name} has the shape {here} here and {there} there",
            name=difference.name,
            here=difference.changes[0].b,
            there=difference.changes[0].a,
        )
    operator = f"{difference.name} ({difference.type})"
    return say("the graph first differs at {operator}", operator=operator)


def _differing(a: Mapping[str, Value], b: Mapping[str, Value]) -> list[str]:
    names = [name for name in a.keys() | b.keys() if a.get(name) != b.get(name)]
    return [n for n in names if repr(a.get(n)) != repr(b.get(n)) and not _BOOKKEEPING.search(n)]


def _without_echoes(names: list[str], a: Trial, b: Trial) -> list[str]:
    """`optimizer.lr` adds nothing to an `lr` of the same values."""

    def echoes(name: str) -> bool:
        leaf = name.rpartition(".")[2]
        same = all(run.hparams.get(leaf) == run.hparams.get(name) for run in (a, b))
        return leaf != name and same

    return [name for name in names if not echoes(name)]


def _prominence(name: str, a: Trial, b: Trial) -> tuple[bool, bool, float]:
    """Sorts the learning rate first, then what both runs set, by how far it differs."""
    one_sided = name not in a.hparams or name not in b.hparams
    return not _RATE.search(name), one_sided, -_gap(a.hparams.get(name), b.hparams.get(name))


def _gap(a: Value, b: Value) -> float:
    """From 0 to 1."""
    if isinstance(a, int | float) and isinstance(b, int | float) and abs(a) + abs(b) < 1e300:
        return abs(a - b) / (abs(a) + abs(b))
    return 1


def _spelled(hparams: Mapping[str, Value], name: str) -> str:
    if name not in hparams:
        return say("not set")
    value = hparams[name]
    text = f"{value:.6g}" if isinstance(value, float) else spell(value)
    # Findings end up in CI logs and chat messages.
    return Quote(Redactor(hparams).setting(name, text).text)
