"""Which curves a report holds, and how finely, so that its size has a bound."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from tb_plugin_msinsight.backend.analysis.curves import Curve, Window, build_curve
from tb_plugin_msinsight.backend.analysis.findings.roles import role_of
from tb_plugin_msinsight.backend.store import Run
from tb_plugin_msinsight.model import Series
from tb_plugin_msinsight.model.finding import Finding
from tb_plugin_msinsight.model.phrases import Phrase, say
from tb_plugin_msinsight.model.rules import Rules
from tb_plugin_msinsight.model.tags import is_held_out, is_loss

MOST_CHARTS = 48
MOST_LINES = 10
"""Of one chart: as many as there are colours."""
POINTS = 60_000
"""Of all curves together."""
MOST_POINTS = 5000
CLOSE_UP_POINTS = 120
SMOOTHING = 0.6
_MARGIN_RECORDS = 30
_MOST_RESTARTS = 20
_ROW = ("steps", "values", "wall_times", "lines", "smoothed")

Span = tuple[int, int]


class Chart(NamedTuple):
    tag: str
    holders: int
    """How many runs have the tag."""
    lines: dict[str, Series]
    """By run."""


def choose_charts(
    runs: Sequence[Run],
    tags: Sequence[str],
    findings: Sequence[Finding],
    rules: Rules,
    left_out: list[Phrase],
) -> list[Chart]:
    """What findings are about comes first, then losses, then other tags with a known meaning."""
    holders = Counter(tag for run in runs for tag in run.scalars)
    cited = _ranks([finding.tag for finding in findings])
    ranked = sorted(
        tags,
        key=lambda tag: (
            cited.get(tag, len(findings)),
            not is_loss(tag),
            role_of(tag, rules) in (None, "ignore"),
            is_held_out(tag),
            -holders[tag],
        ),
    )
    latest = sorted(runs, key=lambda run: -(run.last_update or 0))
    charts = [chart for tag in ranked[:MOST_CHARTS] for chart in _charts_of(tag, latest, findings)][
        :MOST_CHARTS
    ]
    drawn = Counter(chart.tag for chart in charts for _ in chart.lines)
    if len(ranked) > len(drawn):
        left_out.append(
            say(
                "{shown:,} of {total:,} tags are charted, those with findings first. "
                "Choose others with --tag.",
                shown=len(drawn),
                total=len(ranked),
            )
        )
    if crowded := sum(holders[tag] > count for tag, count in drawn.items()):
        left_out.append(
            say(
                "A chart holds at most {shown} runs: those with findings, then the latest. "
                "Tags that lack some: {tags}. Choose other runs with --run.",
                shown=MOST_LINES,
                tags=crowded,
            )
        )
    return charts


def place_of(finding: Finding, charts: Sequence[Chart]) -> tuple[int, Span] | None:
    """The chart that shows a finding, and the steps around its evidence."""
    for position, (tag, _, lines) in enumerate(charts):
        series = lines.get(finding.run or "")
        if tag == finding.tag and series:
            return position, _span(finding, series)
    return None


def curves_of(charts: Sequence[Chart], findings: Sequence[Finding]) -> list[list[dict[str, Any]]]:
    points = _fair_share([len(series) for chart in charts for series in chart.lines.values()])
    cited: dict[tuple[str | None, str | None], list[Finding]] = {}
    for finding in findings:
        cited.setdefault((finding.run, finding.tag), []).append(finding)
    return [
        [
            _curve(series, points, {_span(each, series) for each in cited.get((run, tag), ())})
            for run, series in lines.items()
        ]
        for tag, _, lines in charts
    ]


def _charts_of(tag: str, runs: Sequence[Run], findings: Sequence[Finding]) -> list[Chart]:
    """One, or as many as it takes to show each finding."""
    holders = {run.name: run for run in runs if tag in run.scalars}
    here = [name for name in _runs_in([f for f in findings if f.tag == tag]) if name in holders]
    ranks = _ranks([*here, *_runs_in(findings)])
    names = sorted(holders, key=lambda name: ranks.get(name, len(ranks)))
    groups = [names[start : start + MOST_LINES] for start in range(0, len(here) or 1, MOST_LINES)]
    return [
        Chart(tag, len(holders), {name: holders[name].scalars[tag] for name in sorted(group)})
        for group in groups
    ]


def _runs_in(findings: Sequence[Finding]) -> list[str]:
    """Each finding's run, and the good run that it is compared with."""
    pairs = ((finding.run, finding.evidence.get("good_run")) for finding in findings)
    return list(dict.fromkeys(name for pair in pairs for name in pair if isinstance(name, str)))


def _span(finding: Finding, series: Series) -> Span:
    first, last = int(series.steps.min()), int(series.steps.max())
    if finding.step is None:
        return first, last
    start, end = sorted((finding.step, finding.end_step or finding.step))
    pace = max(1, round((last - first) / len(series)))
    margin = max(_MARGIN_RECORDS * pace, (end - start) // 4)
    return min(start, max(first, start - margin)), max(end, min(last, end + margin))


def _ranks(names: Sequence[str | None]) -> dict[str | None, int]:
    return {name: rank for rank, name in enumerate(dict.fromkeys(names))}


def _fair_share(lengths: list[int]) -> int:
    """Points for each curve. What short curves do not need goes to the long ones."""
    left = POINTS
    for done, length in enumerate(sorted(lengths)):
        share = left // (len(lengths) - done)
        if length > share:
            return min(share, MOST_POINTS)
        left -= length
    return MOST_POINTS


def _curve(series: Series, points: int, spans: set[Span]) -> dict[str, Any]:
    """The outline, with a finer stretch around each finding."""
    whole = build_curve(series, points, Window(), SMOOTHING)
    rows = _rows(whole)
    if not whole.exact:
        for low, high in sorted(spans):
            rows += _rows(build_curve(series, CLOSE_UP_POINTS, Window(low, high), SMOOTHING))
        rows = list({repr(row): row for row in rows}.values())
    columns = {name: [row[place] for row in rows] for place, name in enumerate(_ROW)}
    return {**vars(whole), **columns, "restarts": whole.restarts[-_MOST_RESTARTS:]}


def _rows(curve: Curve) -> list[tuple[int, float, float, int, float]]:
    """With no more digits than were recorded, which halves the file."""
    return list(
        zip(
            curve.steps.tolist(),
            [float(str(value)) for value in curve.values],
            [round(time, 3) for time in curve.wall_times.tolist()],
            curve.lines.tolist(),
            [float(f"{value:.7g}") for value in curve.smoothed],
            strict=True,
        )
    )
