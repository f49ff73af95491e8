"""Fills the cache ahead of time, so that large logs and profiles open at once."""

import argparse
from dataclasses import asdict

from tb_plugin_msinsight.backend.store.cache import cache_directory
from tb_plugin_msinsight.backend.store.discovery import survey
from tb_plugin_msinsight.backend.store.indexer import Tally, fill_cache
from tb_plugin_msinsight.backend.store.places import Root, printable
from tb_plugin_msinsight.cli import arguments, terminal
from tb_plugin_msinsight.cli.reading import report_problems
from tb_plugin_msinsight.formats.jsontext import encode_json
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.units import spell_bytes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_logdir(parser)
    arguments.add_scheduler(parser)
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> int:
    root = Root(args.logdir)
    found = survey([root])
    for problem in found.problems:
        if problem.run is None and problem.path == printable(root.location):
            raise InsightError(str(problem))
    with terminal.progress("Indexing") as show:
        result = fill_cache(found, args.scheduler, show)
    report_problems(result.problems)
    cache = printable(str(cache_directory()))
    if args.json:
        print(encode_json({"version": 1, "cache": cache, **asdict(result)}))
    elif result.logs.found or result.captures.found:
        rows = [_row("Log files", result.logs), _row("Profiler captures", result.captures)]
        terminal.print_table(["", "Found", "Indexed", "Already current", "Skipped", "Failed"], rows)
        terminal.say(
            f"{terminal.counted(result.logs.points, 'point')}, "
            f"{spell_bytes(result.logs.parsed_bytes)} of logs parsed, "
            f"{terminal.counted(len(result.problems), 'problem')}. The cache is {cache}."
        )
        if result.logs.skipped:
            terminal.say("Logs are skipped if they are too small to gain from the cache.")
    else:
        terminal.say(f"{root.path} holds no logs and no profiles.")
    return 0


def _row(title: str, tally: Tally) -> list[str]:
    counts = tally.found, tally.written, tally.current, tally.skipped, tally.failed
    return [title, *(f"{count:,}" for count in counts)]
