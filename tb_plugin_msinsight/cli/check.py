"""Says what went wrong in the runs, and what to try. Exits with 1 if any finding is an error."""

import argparse
import math
import os
import sys
import time
from collections import Counter
from collections.abc import Hashable, Sequence

from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.findings import findings_of
from tb_plugin_msinsight.backend.store.profiles import jobs_of
from tb_plugin_msinsight.backend.store.rules import joined, rules_of
from tb_plugin_msinsight.backend.store.run_findings import rank_of
from tb_plugin_msinsight.cli import arguments, terminal
from tb_plugin_msinsight.cli.reading import choose, open_logs, report_problems
from tb_plugin_msinsight.formats.files import is_missing, locate
from tb_plugin_msinsight.formats.jsontext import encode_json
from tb_plugin_msinsight.formats.rules import read_rules
from tb_plugin_msinsight.model import InsightError, Problem
from tb_plugin_msinsight.model.finding import SEVERITIES, Finding
from tb_plugin_msinsight.model.rules import Rules

FOUND_ERROR = 1

_INTERVAL_S = 5.0
_EVENTS = ("loss_spike", "restart", "stalled_rank")
"""These may happen again. The others are states, whose figures move as the run goes on."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_logdir(parser)
    arguments.add_json(parser)
    parser.add_argument("--run", action="append", help="only this run or job; may be repeated")
    parser.add_argument(
        "--rules", metavar="FILE", help="tags' roles and thresholds, besides DIR's insight.yaml"
    )
    parser.add_argument(
        "--watch",
        action="store_true",
        help="follow a running job: print each new finding, and exit at the first error",
    )
    parser.add_argument(
        "--interval",
        type=_seconds,
        metavar="SECONDS",
        help=f"between two looks of --watch (default: {_INTERVAL_S:g})",
    )
    parser.add_argument(
        "--idle",
        type=_seconds,
        metavar="SECONDS",
        help="end --watch once nothing has been written for so long (default: never)",
    )


def run(args: argparse.Namespace) -> int:
    if args.interval and not args.watch:
        raise InsightError("--interval is the pace of --watch. Add --watch, or leave it out.")
    if args.idle and not args.watch:
        raise InsightError("--idle says when --watch ends. Add --watch, or leave it out.")
    given = Rules() if args.rules is None else read_rules(os.path.expanduser(args.rules))
    if args.watch:
        return _watch(args, given)
    logs = open_logs(args.logdir)
    names = {*logs.runs, *(job.name for job in jobs_of(logs).values())}
    runs = choose("run", args.run, names) if args.run else None
    found = findings_of(logs, joined(given, rules_of(logs)), runs=runs)
    if args.json:
        print(encode_json({"findings": found}, indent=2))
    elif logs.runs:
        _print(found)
        terminal.say(_tally(found, len(runs or logs.runs)))
    if not logs.runs:
        terminal.note(f"No runs in {args.logdir}, so nothing was checked.")
    report_problems(logs.problems)
    return _status(found)


def _watch(args: argparse.Namespace, given: Rules) -> int:
    idle = args.idle or math.inf
    interval = min(args.interval or _INTERVAL_S, idle)
    logs = _open_once_there(args.logdir, interval, idle)
    if absent := [name for name in args.run or () if name not in logs.runs]:
        terminal.note(f"Waiting for the run {', '.join(map(repr, absent))}.")
    said: set[Hashable] = set()
    reported: set[Problem] = set()
    quiet = 0.0
    while True:
        ending = quiet >= idle
        found = findings_of(logs, joined(given, rules_of(logs)), wait=ending, runs=args.run)
        new = [each for each in found if _identity(each) not in said]
        said.update(map(_identity, new))
        if not args.json:
            _print(new)
        elif new:
            print(encode_json({"findings": new}))
        sys.stdout.flush()
        problems = logs.problems
        report_problems(each for each in problems if each not in reported)
        reported.update(problems)
        if status := _status(found):
            return status
        if ending:
            terminal.note(f"Nothing was written for {idle:g} s, so the watch ends.")
            return 0
        time.sleep(interval)
        version = logs.version
        logs.refresh()
        quiet = quiet + interval if logs.version == version else 0.0


def _open_once_there(path: str, interval: float, idle: float) -> LogDir:
    location = locate(path)
    if path and is_missing(location):
        terminal.note(f"Waiting for {path} to appear.")
        while idle > 0 and is_missing(location):
            time.sleep(interval)
            idle -= interval
    return open_logs(path)


def _identity(finding: Finding) -> Hashable:
    """Stays the same while a finding's figures move, or another rank comes to speak for it."""
    job = rank_of(finding.run or "")[0]
    if finding.kind == "threshold":
        limits = finding.evidence.get("above"), finding.evidence.get("below")
        return job, finding.tag, finding.severity, limits
    return job, finding.kind, finding.severity, finding.step if finding.kind in _EVENTS else None


def _print(findings: Sequence[Finding]) -> None:
    for each in findings:
        place = "" if each.run in (None, ".") else f" in {each.run}"
        step = "" if each.step is None else f" at step {each.step}"
        terminal.say(f"{each.severity} ({each.kind}){place}{step}")
        terminal.paragraph(f"  {each.message}", hanging="  ")
        if each.remedy:
            terminal.paragraph(f"  Try: {each.remedy}", hanging="  ")
        print()


def _tally(findings: Sequence[Finding], runs: int) -> str:
    counts = Counter(each.severity for each in findings)
    parts = [terminal.counted(counts[name], name) for name in SEVERITIES if counts[name]]
    return f"{', '.join(parts) or 'No findings'} in {terminal.counted(runs, 'run')}."


def _status(findings: Sequence[Finding]) -> int:
    return FOUND_ERROR if any(each.severity == "error" for each in findings) else 0


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 86_400:
        raise argparse.ArgumentTypeError(f"{text!r} is no number of seconds above 0, up to 86400")
    return seconds
