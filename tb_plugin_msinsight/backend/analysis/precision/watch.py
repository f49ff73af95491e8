"""Watch rules applied to one run's dumps."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.precision.checks import Checks, Limits
from tb_plugin_msinsight.backend.analysis.precision.rules import RULES, Rule
from tb_plugin_msinsight.backend.analysis.precision.values import Numbers, values_of
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.dump import Dump, Entry, Slot
from tb_plugin_msinsight.model.finding import Finding, Severity, by_severity
from tb_plugin_msinsight.model.phrases import Phrase, say

_LOSS_SCALE = 65536.0
_LEAP = 100


class Adjustment(NamedTuple):
    """How a user changed a rule."""

    on: bool | None = None
    limits: tuple[tuple[str, float], ...] = ()
    names: str = ""


@dataclass(frozen=True)
class Watched:
    rule: Rule
    on: bool
    limits: Limits
    rows: NDArray[np.intp]
    """Those that it hit, in execution order."""
    figures: Numbers


def name_filter(text: str, entries: Iterable[Entry]) -> NDArray[np.bool_]:
    """Which keys hold any of the comma-separated texts, in either letter case."""
    parts = text.casefold().replace("，", ",").split(",")
    wanted = [part for each in parts if (part := each.strip())] or [""]
    keys = [entry.key.casefold() for entry in entries]
    found = np.array([[part in key for key in keys] for part in wanted], np.bool_)
    return np.asarray(found.any(0))


def default_limits(rule: Rule, dump: Dump) -> Limits:
    values = values_of(dump)
    if rule.name == "exploding_gradient" and (values.half & ~values.forward).any():
        return {"above": rule.limits["above"] * _LOSS_SCALE}
    return rule.limits


def obstacle(rule: Rule, dump: Dump, previous: Dump | None) -> Phrase | None:
    """Why a rule has nothing to check in this dump."""
    if rule.name.endswith("_gradient") and values_of(dump).forward.all():
        return say("This dump holds no gradients.")
    if not rule.name.startswith("weight_"):
        return None
    if not values_of(dump).weights:
        return say("This dump holds no weights; level L0 or mix records them.")
    return None if previous else say("Needs an earlier step.")


def watch(
    dump: Dump, previous: Dump | None = None, settings: Mapping[str, Adjustment] | None = None
) -> list[Watched]:
    """Every rule, off or on. Those on weights need `previous`, an earlier step of the same rank."""
    checks = Checks(dump, previous)
    results = []
    for name, rule in RULES.items():
        setting = (settings or {}).get(name, Adjustment())
        on = rule.on if setting.on is None else setting.on
        limits = {**default_limits(rule, dump), **dict(setting.limits)}
        rows, figures = np.zeros(0, np.intp), np.zeros(0)
        if on and len(dump.statistics):
            hit, figures = rule.check(checks, limits)
            if setting.names:
                hit = hit & checks.values.spread(name_filter(setting.names, dump.entries))
            rows = np.flatnonzero(hit)
        results.append(Watched(rule, on, limits, rows, figures[rows]))
    return results


def describe_hit(dump: Dump, watched: Watched, number: int) -> Phrase:
    entry, slot = values_of(dump).at(watched.rows[number])
    return watched.rule.describe(_value_name(entry, slot), float(watched.figures[number]))


def _value_name(entry: Entry, slot: Slot) -> Phrase:
    name, owner = slot.name, entry.name or entry.type
    if entry.phase == "parameters_grad":
        return say("The gradient of {owner}.{name}", owner=owner, name=name.removesuffix(".0"))
    if slot.role == "parameter":
        return say("The parameter {owner}.{name}", owner=owner, name=name)
    if entry.phase == "backward" and slot.role == "input":
        return say("The gradient that reaches {owner}", owner=owner)
    if entry.phase == "backward":
        return say("The gradient that {owner} passes on", owner=owner)
    if slot.role == "input":
        return say("Input {name} of {owner}", owner=owner, name=name)
    return say("Output {name} of {owner}", owner=owner, name=name)


class _Hit(NamedTuple):
    """A rule's first in one dump. They sort by time."""

    step: int
    row: int
    rank: int
    rule: str
    key: str
    text: Phrase
    figure: float
    total: int
    grouped: bool


def _first_hits(dumps: Mapping[tuple[int, int], Dump]) -> Iterator[_Hit]:
    for rank in sorted({rank for _, rank in dumps}):
        previous = None
        for step in sorted(step for step, own in dumps if own == rank):
            try:
                dump = dumps[step, rank]
            except InsightError:
                continue  # The store lists it among the run's problems.
            found = [each for each in watch(dump, previous) if each.rows.size]
            for each in found:
                # A weight that had a gradient says more than one that may be frozen.
                at = int((each.figures > 0).argmax()) if each.rule.cause == "stuck" else 0
                row = int(each.rows[at])
                key, text = values_of(dump).at(row)[0].key, describe_hit(dump, each, at)
                figure, grouped = float(each.figures[at]), dump.rank is not None
                yield _Hit(
                    step, row, rank, each.rule.name, key, text, figure, each.rows.size, grouped
                )
            previous = dump


def dump_findings(dumps: Mapping[tuple[int, int], Dump], run: str) -> list[Finding]:
    """One finding for each cause, where it first shows. What follows an overflow is left out."""
    hits = sorted(_first_hits(dumps), key=lambda hit: hit[:3])
    overflow = next((hit for hit in hits if hit.rule == "overflow"), None)
    first: dict[str, _Hit] = {}
    for hit in hits[: hits.index(overflow)] if overflow else hits:
        first.setdefault(RULES[hit.rule].cause, hit)
    findings = []
    if overflow:
        message = _placed(overflow)
        growth = first.pop("growth", None)
        dump = dumps[overflow.step, overflow.rank]
        if start := _placed(growth) if growth else _leap(dump, overflow.row):
            message = say("{end} The growth starts earlier. {start}", end=message, start=start)
        findings.append(_finding(overflow, run, "error", message))
    for cause, hit in first.items():
        frozen = cause == "stuck" and not hit.figure
        findings.append(_finding(hit, run, "note" if frozen else "warning", _placed(hit)))
    return by_severity(findings)


def _leap(dump: Dump, before_row: int) -> Phrase | None:
    """The first forward call that makes its values far larger than they came."""
    v = values_of(dump)
    counted = v.forward & v.finite & ~v.mask & (v.entry < v.entry[before_row])
    taken, given = np.zeros((2, len(dump.entries)))
    for peaks, rows in ((taken, counted & v.input), (given, counted & v.output & (v.size > 1))):
        np.maximum.at(peaks, v.entry[rows], v.peak[rows])
    leaps = np.flatnonzero((taken > 0) & (given / _LEAP > np.maximum(taken, 1)))
    if not leaps.size:
        return None
    return say(
        "In {name} the largest value goes from {before:.4g} to {after:.4g}.",
        name=dump.entries[leaps[0]].name,
        before=float(taken[leaps[0]]),
        after=float(given[leaps[0]]),
    )


def _placed(hit: _Hit) -> Phrase:
    if hit.grouped:
        return say("Step {step}, rank {rank}: {hit}", step=hit.step, rank=hit.rank, hit=hit.text)
    return say("Step {step}: {hit}", step=hit.step, hit=hit.text)


def _finding(hit: _Hit, run: str, severity: Severity, message: Phrase) -> Finding:
    return Finding(
        kind=hit.rule,
        severity=severity,
        message=message,
        remedy=RULES[hit.rule].advice,
        evidence={"entry": hit.key, "figure": hit.figure, "hits": hit.total},
        run=run,
        step=hit.step,
        rank=hit.rank if hit.grouped else None,
        link={
            "tab": "precision",
            "dumpA": "/",
            "dumpB": run,
            "precisionView": "explore",
            "dumpStep": str(hit.step),
            "dumpRank": str(hit.rank) if hit.grouped else "",
            "entry": hit.key,
            **dict.fromkeys(("entrySearch", "entryPhase", "entryHits"), ""),
        },
    )
