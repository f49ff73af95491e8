"""Prints a model's layers with their shapes, parameters and FLOPs, or how two models differ."""

import argparse

from tb_plugin_msinsight.backend.analysis.graph.compare import Comparison, Difference, compare
from tb_plugin_msinsight.backend.analysis.graph.drawing import Drawing
from tb_plugin_msinsight.backend.analysis.graph.layers import layer_table
from tb_plugin_msinsight.backend.store import LogDir, Run
from tb_plugin_msinsight.cli import arguments, terminal
from tb_plugin_msinsight.cli.reading import choose, open_logs, report_problems
from tb_plugin_msinsight.formats.jsontext import encode_json
from tb_plugin_msinsight.model import InsightError, NotFoundError
from tb_plugin_msinsight.model.graph import Graph, Phase

_CONSEQUENCES_SHOWN = 20
_RUNS_NAMED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="PATH", help="a run, a log file, or a .mindir, .pb or .onnx file"
    )
    parser.add_argument("other", metavar="OTHER", nargs="?", help="another, to compare with")
    twice = "give it twice for one on each side"
    parser.add_argument(
        "--run", action="append", metavar="R", help=f"the run, where PATH holds several; {twice}"
    )
    parser.add_argument(
        "--graph", action="append", metavar="NAME", help=f"default: the run's last; {twice}"
    )
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> int:
    runs, names = args.run or [None], args.graph or [None]
    if max(len(runs), len(names)) > 2:
        raise InsightError("Only two graphs can be compared: give --run or --graph at most twice.")
    first = _load(args.path, runs[0], names[0])
    if args.other is None and len(runs) == len(names) == 1:
        _print_graph(first, args.json)
    else:
        second = _load(args.other or args.path, runs[-1], names[-1])
        _print_comparison(compare(Drawing(first), Drawing(second)), args.json)
    return 0


def _load(path: str, run_name: str | None, name: str | None) -> Graph:
    logs = open_logs(path)
    chosen = _choose_run(logs, path, run_name)
    graph = None
    if chosen is not None:
        graph = chosen.graphs[choose("graph", [name], chosen.graphs)[0]] if name else chosen.graph
    if graph is None:
        causes = " ".join(map(str, logs.problems[:3]))
        hint = "Give a run that recorded one, or a .mindir, .pb or .onnx file."
        raise NotFoundError(f"{path} holds no readable graph. {causes or hint}")
    report_problems(logs.problems)
    for note in graph.notes:
        terminal.note(f"note: {note}")
    return graph


def _choose_run(logs: LogDir, path: str, wanted: str | None) -> Run | None:
    if wanted is not None:
        return logs.runs[choose("run", [wanted], logs.runs)[0]]
    found = [run for run in logs.runs.values() if run.graphs]
    if len(found) > 1 and (own := logs.runs.get(".")) and own.graphs:
        terminal.note(f"note: runs below {path} hold graphs too; --run chooses one of those.")
        return own
    if len(found) > 1:
        names = ", ".join(repr(run.name) for run in found[:_RUNS_NAMED])
        more = ", …" if len(found) > _RUNS_NAMED else ""
        raise InsightError(
            f"{path} holds {len(found)} runs with graphs; choose one with --run: {names}{more}"
        )
    return found[0] if found else None


def _print_graph(graph: Graph, as_json: bool) -> None:
    layers, totals = layer_table(Drawing(graph))
    if as_json:
        described = {
            "name": graph.name,
            "source": graph.source,
            "nodes": graph.node_count,
            "parameters": graph.parameter_count,
            "constants": graph.constant_count,
            "op_counts": dict(graph.op_counts.most_common()),
        }
        print(encode_json({**described, "totals": totals, "layers": layers}, indent=2))
        return
    rows = [
        [row.name, row.type, row.shape, f"{row.parameters:,}", _flops(row.flops, row.unknown)]
        for row in layers
    ]
    rows.append(["Total", "", "", f"{totals.parameters:,}", _flops(totals.flops, totals.unknown)])
    terminal.print_table(["Layer", "Type", "Output", "Parameters", "FLOPs"], rows, left=(0, 1, 2))
    if totals.unknown:
        terminal.note(f"FLOPs leave out {terminal.counted(totals.unknown, 'unknown operator')}.")
    if totals.per_sample:
        terminal.note("FLOPs are for one sample, since the batch size is not stored.")


def _flops(flops: int | None, unknown: int) -> str:
    return "?" if flops is None else f"{'>= ' if unknown else ''}{flops:,}"


def _print_comparison(comparison: Comparison, as_json: bool) -> None:
    found, shared, related = comparison
    if as_json:
        lists = {
            status: [each for each in found if each.status == status]
            for status in ("added", "removed", "changed")
        }
        summary = {"identical": not found, "related": related, "shared": shared}
        print(encode_json({**summary, **lists}, indent=2))
    elif not found:
        terminal.say("No differences: the same operators, wiring, attributes and shapes.")
    elif not related:
        terminal.say(f"These are different models: only {shared:.0%} of the forward pass matches.")
    else:
        _print_differences([each for each in found if not each.follows])
        _print_consequences([each for each in found if each.follows])


def _print_consequences(found: list[Difference]) -> None:
    shown = [each for each in found if each.phase == Phase.FORWARD][:_CONSEQUENCES_SHOWN]
    if shown:
        print("\nFollowing from that:")
        _print_differences(shown)
    if rest := len(found) - len(shown):
        more = terminal.counted(rest, "more difference")
        print(f"\nDownstream, in the gradients or in the optimizer: {more}; --json lists them.")


def _print_differences(found: list[Difference]) -> None:
    rows = []
    for each in found:
        lines = [f"{c.key or c.kind}: {c.a or '-'} -> {c.b or '-'}" for c in each.changes]
        rows.append([each.status, each.name, each.type, lines[0] if lines else each.shape])
        rows += [["", "", "", line] for line in lines[1:]]
    terminal.print_table(["", "Operator", "Type", "Difference"], rows, left=range(4))
