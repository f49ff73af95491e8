"""Says where a profiled job's steps spend their time and why, or what got slower between two."""

import argparse
from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from tb_plugin_msinsight.backend.analysis.steps.compare import compare_jobs
from tb_plugin_msinsight.backend.analysis.steps.operators import top_operators
from tb_plugin_msinsight.backend.analysis.steps.verdict import job_verdict
from tb_plugin_msinsight.backend.store import LogDir
from tb_plugin_msinsight.backend.store.cluster import connect, sees
from tb_plugin_msinsight.backend.store.profiles import StoredJob, find_stored_job, jobs_of
from tb_plugin_msinsight.backend.store.workers import ClusterError
from tb_plugin_msinsight.cli import arguments, steps_text, terminal
from tb_plugin_msinsight.cli.reading import choose, open_logs, report_problems
from tb_plugin_msinsight.cli.steps_json import job_report
from tb_plugin_msinsight.formats.jsontext import encode_json
from tb_plugin_msinsight.model import InsightError, NotFoundError
from tb_plugin_msinsight.model.profile import Job, OperatorTotal, Profile

_JOBS_NAMED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="PATH", help="a log directory, a capture's folder or one trace file"
    )
    parser.add_argument("other", metavar="OTHER", nargs="?", help="a later one, to compare with")
    parser.add_argument(
        "--job",
        action="append",
        metavar="J",
        help="where PATH holds several (default: the most detailed); twice for one on each side",
    )
    number = arguments.whole_number(0, 2**63 - 1)
    parser.add_argument("--rank", type=number, metavar="R", help="list only this rank")
    parser.add_argument("--step", type=number, metavar="N", help="list only this step")
    parser.add_argument(
        "--top",
        type=arguments.whole_number(1, 1_000_000),
        default=10,
        metavar="N",
        help="how many operators to list (default: 10)",
    )
    arguments.add_scheduler(parser)
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> int:
    wanted = args.job or [None]
    if len(wanted) > 2:
        raise InsightError("Only two jobs can be compared: give --job at most twice.")
    comparing = args.other is not None or len(wanted) == 2
    if comparing and args.step is not None:
        raise InsightError("A comparison is of typical steps: leave out --step.")
    paths = [args.path, args.other or args.path] if comparing else [args.path]
    logs = {path: open_logs(path) for path in dict.fromkeys(paths)}
    checks = [sees(_first_files(each)) for each in logs.values()] if args.scheduler else []
    with connect(args.scheduler, checks) if args.scheduler else nullcontext() as cluster:
        sides = zip(paths, (wanted[0], wanted[-1]), strict=False)
        _print(args, cluster, *(_load(logs[path], path, job, cluster) for path, job in sides))
    return 0


def _first_files(logs: LogDir) -> list[str]:
    return [each.bundle.files[0] for job in jobs_of(logs).values() for each in job.captures]


def _print(
    args: argparse.Namespace,
    cluster: Executor | None,
    stored: StoredJob,
    other: StoredJob | None = None,
) -> None:
    if other:
        comparison = compare_jobs(*(_only(each.job(), args.rank) for each in (stored, other)))
        if args.json:
            reply = {"other": _report(other, args, cluster), "comparison": comparison}
            print(encode_json(_report(stored, args, cluster) | reply))
        else:
            steps_text.print_comparison(comparison, args.top)
    elif args.json:
        print(encode_json(_report(stored, args, cluster)))
    else:
        shown = _shown(stored, args)
        rank = next(iter(shown))
        if (finding := job_verdict(stored.job()).finding) and finding.link["rank"]:
            rank = linked if (linked := int(finding.link["rank"])) in shown else rank
        operators = _operators(stored, [rank], args, cluster)[rank]
        steps_text.print_job(stored.job(), rank, args.step, operators)


def _load(logs: LogDir, path: str, wanted: str | None, cluster: Executor | None) -> StoredJob:
    candidates = _candidates(logs, wanted, cluster)
    for stored in candidates:
        try:
            job = stored.job(cluster)
        except ClusterError:
            raise
        except InsightError:
            continue  # It is among the directory's problems now.
        earlier = stored.earlier() if wanted is None else []
        if others := [each.id for each in (*earlier, *candidates) if each is not stored]:
            terminal.note(
                f"note: {path} holds {len(others) + 1} jobs; this is {stored.id}. --job chooses "
                f"another: {', '.join(others[:_JOBS_NAMED])}{', …' * (len(others) > _JOBS_NAMED)}"
            )
        report_problems(logs.problems)
        for note in dict.fromkeys([*job.notes, *(n for p in job.ranks.values() for n in p.notes)]):
            terminal.note(f"note: {note}")
        return stored
    problems = [each.problem for stored in candidates for each in stored.captures if each.problem]
    causes = " ".join(map(str, (problems or logs.problems)[:3]))
    hint = "Give a profiler's output, or a run recorded with `watch` or `SummaryCollector`."
    raise NotFoundError(f"{path} holds no readable profile. {causes or hint}")


def _candidates(logs: LogDir, wanted: str | None, cluster: Executor | None) -> list[StoredJob]:
    """The most detailed first, judged without reading them: a profiler's, and then the largest."""
    jobs = jobs_of(logs)
    if wanted is not None and (found := find_stored_job(logs, wanted, cluster)):
        return [found]
    named = [stored for stored in jobs.values() if wanted in (None, stored.name)]
    if wanted is not None and jobs and not named:
        choose("job", [wanted], jobs)
    return sorted(
        named,
        key=lambda job: (job.id.startswith("steps:"), -sum(each.size for each in job.captures)),
    )


def _only(job: Job, rank: int | None) -> Job:
    if rank is None:
        return job
    choose("rank", [str(rank)], [str(each) for each in job.ranks])
    return replace(job, ranks={rank: job.ranks[rank]})


def _shown(stored: StoredJob, args: argparse.Namespace) -> dict[int, Profile]:
    ranks = _only(stored.job(), args.rank).ranks
    if args.step is None:
        return ranks
    stepped = {rank: p.steps.numbers for rank, p in ranks.items() if p.steps}
    if having := {rank: ranks[rank] for rank, numbers in stepped.items() if args.step in numbers}:
        return having
    hint = "The capture has no steps."
    if stepped:
        numbers = np.concatenate(list(stepped.values()))
        hint = f"The steps lie between {numbers.min()} and {numbers.max()}."
    raise NotFoundError(f"There is no step {args.step}. {hint}")


def _operators(
    stored: StoredJob, ranks: Iterable[int], args: argparse.Namespace, cluster: Executor | None
) -> dict[int, list[OperatorTotal]]:
    profiles = {rank: stored.job().ranks[rank] for rank in ranks}
    spans = {}
    for rank, profile in profiles.items():
        if args.step is not None and (steps := profile.steps) and profile.operators:
            row = np.flatnonzero(steps.numbers == args.step)[-1]
            start = steps.columns["start_us"][row] if "start_us" in steps.columns else np.nan
            if profile.events and np.isfinite(start):
                spans[rank] = float(start), float(start + steps.columns["duration_us"][row])
            elif len(steps) > 1:
                terminal.note(f"note: rank {rank} has no trace, so its operators are of all steps.")
    for rank, operators in stored.operators_within(spans, cluster).items():
        profiles[rank] = replace(profiles[rank], operators=operators)
    return {rank: top_operators(profile, args.top) for rank, profile in profiles.items()}


def _report(
    stored: StoredJob, args: argparse.Namespace, cluster: Executor | None
) -> dict[str, Any]:
    shown = _shown(stored, args)
    return job_report(stored.job(), shown, _operators(stored, shown, args, cluster), args.step)
