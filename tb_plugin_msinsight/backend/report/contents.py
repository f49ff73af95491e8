"""Everything that a report shows, as the JSON that its page reads."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from tb_plugin_msinsight import __version__
from tb_plugin_msinsight.backend.analysis.findings.thresholds import tags_under
from tb_plugin_msinsight.backend.analysis.steps.bars import step_bars
from tb_plugin_msinsight.backend.analysis.steps.headline import headline
from tb_plugin_msinsight.backend.analysis.steps.verdict import job_verdict
from tb_plugin_msinsight.backend.report.charts import (
    SMOOTHING,
    Chart,
    choose_charts,
    curves_of,
    place_of,
)
from tb_plugin_msinsight.backend.report.privacy import Censor
from tb_plugin_msinsight.backend.report.settings import settings_of
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.findings import findings_of
from tb_plugin_msinsight.backend.store.places import printable
from tb_plugin_msinsight.backend.store.profiles import StoredJob, jobs_of
from tb_plugin_msinsight.backend.store.rules import rules_of
from tb_plugin_msinsight.backend.store.sweep import read_sweep
from tb_plugin_msinsight.backend.translation import translate_all
from tb_plugin_msinsight.formats.jsontext import encode_json
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.finding import Finding, by_severity
from tb_plugin_msinsight.model.phrases import Phrase, say

FORMAT_VERSION = 1
MOST_FINDINGS = 100
MOST_JOBS = 6
MOST_PROBLEMS = 50
BARS = 200


class Report(NamedTuple):
    title: str
    json: str
    findings: int
    charts: int
    left_out: list[Phrase]


def gather(logs: LogDir, runs: Sequence[str], tags: Sequence[str] | None, language: str) -> Report:
    """Of these runs, and of these scalar tags or else all."""
    rules, censor, chosen = rules_of(logs), Censor(logs), [logs.runs[name] for name in runs]
    wanted, unwanted = set(runs), logs.runs.keys() - runs
    found = by_severity(
        finding
        for finding in findings_of(logs, rules, runs=runs if unwanted else None)
        if tags is None or finding.tag in (None, *tags)
    )
    findings = found[:MOST_FINDINGS]
    scalar_tags = tags or sorted({tag for run in chosen for tag in run.scalars})
    left_out: list[Phrase] = []
    charts = choose_charts(chosen, scalar_tags, findings, rules, left_out)
    urgent = list(dict.fromkeys([*(each.run for each in found if each.run in wanted), *runs]))
    cited = [finding.link.get("job") for finding in findings]
    timed = [job for job in jobs_of(logs).values() if not job.age and wanted & set(job.runs)]
    timed.sort(key=lambda job: cited.index(job.id) if job.id in cited else len(cited))
    jobs = {job.id: timing for job in timed[:MOST_JOBS] if (timing := _timing(job))}
    settings = settings_of(read_sweep(logs), urgent, censor, left_out)
    problems = [problem for problem in logs.problems if problem.run not in unwanted]
    left_out += _cuts(len(found), len(timed), len(problems), len(runs), len(logs.runs))
    title = censor.text(printable(os.path.basename(logs.roots[0].location.rstrip("/"))))
    worded = {
        "version": FORMAT_VERSION,
        "insight": __version__,
        "title": title,
        "made": time.time(),
        "runs": len(runs),
        "smoothing": SMOOTHING,
        "severities": Counter(finding.severity for finding in found),
        "findings": [_finding(finding, charts, list(jobs), censor) for finding in findings],
        "charts": [
            {
                "tag": tag,
                "holders": holders,
                "runs": list(lines),
                "thresholds": [each for each in rules.thresholds if tags_under(each, [tag])],
            }
            for tag, holders, lines in charts
        ],
        "settings": settings,
        "jobs": list(jobs.values()),
        "problems": problems[:MOST_PROBLEMS],
        "left_out": left_out,
    }

    def finish(plain: dict[str, Any]) -> Any:
        curves = plain.pop("curves")  # Only numbers, and nearly all of the report.
        return censor.everything(translate_all(plain, language)) | {"curves": curves}

    whole = worded | {"curves": curves_of(charts, findings)}
    return Report(title, encode_json(whole, reword=finish), len(found), len(charts), left_out)


def _finding(
    finding: Finding, charts: list[Chart], jobs: list[str], censor: Censor
) -> dict[str, Any]:
    """Its link into the tab gives way to the number of a chart or a job in the report."""
    chart, span = place_of(finding, charts) or (None, None)
    job = finding.link.get("job")
    return {
        **vars(finding),
        "message": censor.quoting(finding.message),
        "evidence": {},
        "link": {},
        "chart": chart,
        "span": span,
        "job": jobs.index(job) if job in jobs else None,
    }


def _timing(stored: StoredJob) -> dict[str, Any] | None:
    """The rank that the verdict is about, or else the first. None is listed among the problems."""
    try:
        job = stored.job()
    except InsightError:
        return None
    finding = job_verdict(job).finding
    rank = finding.rank if finding and finding.rank is not None else min(job.ranks)
    profile = job.ranks.get(rank) or job.ranks[min(job.ranks)]
    summary = headline(job, profile)
    steps = profile.steps if summary["figures"] else None
    return {
        **summary,
        "name": stored.name,
        "format": stored.format,
        "rank": profile.rank,
        "ranks": len(job.ranks),
        "notes": [*job.notes, *profile.notes][:MOST_PROBLEMS],
        "bars": step_bars(steps, BARS, 0, None, None) if steps else None,
    }


def _cuts(findings: int, jobs: int, problems: int, runs: int, all_runs: int) -> list[Phrase]:
    said = {
        say("{shown:,} of {total:,} runs were chosen with --run.", shown=runs, total=all_runs): runs
        < all_runs,
        say(
            "The gravest {shown} of {total:,} findings are listed; `msinsight check` prints all.",
            shown=MOST_FINDINGS,
            total=findings,
        ): findings > MOST_FINDINGS,
        say(
            "Step timing is shown for {shown} of {total:,} jobs. Choose others with --run.",
            shown=MOST_JOBS,
            total=jobs,
        ): jobs > MOST_JOBS,
        say(
            "{shown} of {total:,} problems are listed; `msinsight runs` prints all.",
            shown=MOST_PROBLEMS,
            total=problems,
        ): problems > MOST_PROBLEMS,
    }
    return [phrase for phrase, applies in said.items() if applies]
