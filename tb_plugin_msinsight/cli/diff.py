"""Says where two precision dumps, configuration packs or runs part. Exits with 1 if they do."""

import argparse
import math
import os

from tb_plugin_msinsight.backend.analysis.precision import curves
from tb_plugin_msinsight.backend.analysis.precision.divergence import compare_dumps
from tb_plugin_msinsight.backend.analysis.precision.setup import compare_hparams, compare_packs
from tb_plugin_msinsight.backend.analysis.precision.tolerances import parse_tolerances
from tb_plugin_msinsight.cli import arguments
from tb_plugin_msinsight.cli.diff_report import Report, as_json, print_text
from tb_plugin_msinsight.cli.diff_sides import Selection, Side, extent, listed, paired
from tb_plugin_msinsight.cli.reading import report_problems
from tb_plugin_msinsight.formats.jsontext import encode_json
from tb_plugin_msinsight.formats.precision.mapping import read_mapping
from tb_plugin_msinsight.formats.precision.tensors import read_tensor
from tb_plugin_msinsight.model import InsightError
from tb_plugin_msinsight.model.building import gc_paused
from tb_plugin_msinsight.model.dump import Tolerances

DIFFERENT = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "a", metavar="A", help="the good one: a dump or a part of it, a pack, or a run's directory"
    )
    parser.add_argument("b", metavar="B", help="the suspect, of the same kind")
    parser.add_argument(
        "--tolerance",
        action="append",
        metavar="T",
        help="the relative error that counts as rounding: 1e-4, or float32=1e-4,bfloat16=0.02",
    )
    parser.add_argument(
        "--mapping", metavar="FILE", help="YAML or JSON: names in B, and what they are in A"
    )
    number = arguments.whole_number(0, 2**63 - 1)
    parser.add_argument("--step", type=number, metavar="N", help="compare only this step")
    parser.add_argument("--rank", type=number, metavar="R", help="compare only this rank's dumps")
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> int:
    tolerances = parse_tolerances(",".join(args.tolerance)) if args.tolerance else Tolerances()
    mapping = read_mapping(os.path.expanduser(args.mapping)) if args.mapping else {}
    comparison = _Comparison(Side(args.a), Side(args.b), args.step, args.rank)
    with gc_paused():
        comparison.add_dumps(tolerances, mapping)
    comparison.add_packs()
    comparison.add_runs(tolerances)
    report = comparison.finish()
    if args.json:
        print(encode_json(as_json(report)))
    else:
        print_text(report)
    return DIFFERENT if report.differs else 0


class _Comparison:
    def __init__(self, a: Side, b: Side, step: int | None, rank: int | None) -> None:
        if not set(a.kinds) & set(b.kinds):
            raise InsightError(
                f"{a.path} is {a.kinds[0]} and {b.path} is {b.kinds[0]}. Give two of one kind."
            )
        self._a, self._b, self._step, self._rank = a, b, step, rank
        self._report = Report()
        self._obstacles: list[str] = []
        """Why something that both sides hold could not be compared."""

    def add_dumps(self, tolerances: Tolerances, mapping: dict[str, str]) -> None:
        report = self._report
        for name, all_a, all_b in paired("dumps", self._a.dumps, self._b.dumps, report.notes):
            a, b = (Selection(dumps, self._step, self._rank) for dumps in (all_a, all_b))
            self._line_up(a, b, min(self._a.depth_of(all_a), self._b.depth_of(all_b)))
            if not a.keys() & b.keys():
                chosen = "" if self._step is None and self._rank is None else " of those chosen"
                self._obstacles.append(
                    f"The dumps share no step and rank{chosen}: A has {extent(all_a)}, and B has "
                    f"{extent(all_b)}. Give two step or rank folders to compare just those."
                )
                continue
            outcome = compare_dumps(a, b, tolerances, mapping, read_tensor)
            self._obstacles += a.failures[:1] + b.failures[:1]
            if not a.filled & b.filled:
                self._obstacles += a.voids[:1] + b.voids[:1]
                continue
            if not outcome.compared and a.levels | b.levels == {"L0", "L1"}:
                self._obstacles.append(outcome.verdict)
                continue
            report.outcomes.append((name, outcome))
            report.notes += outcome.notes
            report.notes += [
                f"{letter} holds several processes' dumps of one step; the latest was compared."
                for letter, dumps in (("A", all_a), ("B", all_b))
                if dumps.superseded
            ]
        report.outcomes.sort(
            key=lambda each: first.step if (first := each[1].first_divergence) else math.inf
        )

    def _line_up(self, a: Selection, b: Selection, depth: int) -> None:
        """A step's or a rank's folder, named outright, is compared whatever its number."""
        for axis, noun in enumerate(("step", "rank")):
            in_a, in_b = a.numbers(axis), b.numbers(axis)
            if depth < 2 - axis and len(in_a) == len(in_b) == 1 and in_a != in_b:
                a.renumber(axis, in_b[0])
                self._report.notes.append(f"A's {noun} {in_a[0]} stands for B's {noun} {in_b[0]}.")

    def add_packs(self) -> None:
        report = self._report
        for name, a, b in paired("packs", self._a.packs, self._b.packs, report.notes):
            try:
                packs = a.read(), b.read()
            except InsightError as error:
                self._obstacles.append(f"{error}.")
                continue
            report.setups_compared += 1
            report.config += [(name, each) for each in compare_packs(*packs)]
            report.notes += [
                f"{letter}: {note}"
                for letter, pack in zip("AB", packs, strict=True)
                for note in pack.notes
            ]

    def add_runs(self, tolerances: Tolerances) -> None:
        report = self._report
        limits = (tolerances.by_dtype.get("float32"), tolerances.every, curves.TOLERANCE)
        tolerance = next(limit for limit in limits if limit is not None)
        for name, a, b in paired("runs", self._a.runs, self._b.runs, report.notes):
            if a.hparams and b.hparams:
                report.setups_compared += 1
                seen = {(each.area, each.key, each.a, each.b) for _, each in report.config}
                report.config += [
                    (name, each)
                    for each in compare_hparams(a.hparams, b.hparams)
                    if (each.area, each.key, each.a, each.b) not in seen
                ]
            elif a.hparams or b.hparams:
                report.notes.append(f"Only {'A' if a.hparams else 'B'} records hyperparameters.")
            found = curves.compare_curves(a.scalars, b.scalars, tolerance, self._step)
            report.scalars_compared += found.compared
            report.partings += [(name, point) for point in found.partings]
            report.nonfinite += [(name, point) for point in found.nonfinite]
            if a.scalars and b.scalars and not found.compared:
                self._obstacles.append("The runs share no scalar at any step that was compared.")
            remarks = {
                "Scalars that only A has": found.only_in_a,
                "Scalars that only B has": found.only_in_b,
                "Compared only at the steps that both have": found.uneven,
            }
            report.notes += [f"{what}: {listed(tags)}." for what, tags in remarks.items() if tags]
        for points in (report.partings, report.nonfinite):
            points.sort(key=lambda each: each[1].step)

    def finish(self) -> Report:
        """A difference stands whatever else failed; agreement needs all to have been compared."""
        report = self._report
        reasons = list(dict.fromkeys(self._obstacles))
        told = " ".join(reasons + report.notes)
        problems = [*self._a.logs.problems, *self._b.logs.problems]
        report_problems(dict.fromkeys(p for p in problems if str(p) not in told))
        compared = report.outcomes or report.setups_compared or report.scalars_compared
        if not compared:
            raise InsightError(" ".join(["Nothing could be compared.", *(reasons or report.notes)]))
        if reasons and not report.differs:
            raise InsightError(" ".join([report.verdict, "The rest was not compared.", *reasons]))
        untold = [r for r in reasons if not any(r.rstrip(".") in note for note in report.notes)]
        report.notes = list(dict.fromkeys(untold + report.notes))
        return report
