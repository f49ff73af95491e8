"""Finds the dumps, the step and the rank that a request names, and compares them once."""

import os
import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from werkzeug import Request

from tb_plugin_msinsight.backend.analysis.precision.divergence import compare_dumps
from tb_plugin_msinsight.backend.analysis.precision.pairs import StepComparison
from tb_plugin_msinsight.backend.analysis.precision.step import compare_step
from tb_plugin_msinsight.backend.analysis.precision.tolerances import parse_tolerances
from tb_plugin_msinsight.backend.analysis.precision.tree import CallTree
from tb_plugin_msinsight.backend.routes.http import find_run, number_arg
from tb_plugin_msinsight.backend.store import LogDir, Run
from tb_plugin_msinsight.backend.store.dumps import Dumps
from tb_plugin_msinsight.formats.files import names_in
from tb_plugin_msinsight.formats.precision.mapping import read_mapping
from tb_plugin_msinsight.formats.precision.tensors import read_tensor
from tb_plugin_msinsight.model import InsightError, NotFoundError
from tb_plugin_msinsight.model.building import gc_paused
from tb_plugin_msinsight.model.divergence import Outcome
from tb_plugin_msinsight.model.phrases import say

Position = tuple[int, int]
"""A step and a rank."""

_MAPPING_FILES = ("mapping.yaml", "mapping.yml", "mapping.json")

_comparing = threading.Lock()
"""The page's parallel requests share one comparison."""


@dataclass(frozen=True)
class Sides:
    """Two runs' dumps, and how to compare them. Equal for as long as the result would be."""

    a: Dumps = field(compare=False)
    b: Dumps = field(compare=False)
    bundles: tuple[tuple[object, ...], ...]
    tolerance: str
    mapping: tuple[tuple[str, str], ...]
    notes: tuple[str, ...] = field(compare=False)

    def outcome(self) -> Outcome:
        with _comparing, gc_paused():
            return _outcome(self)

    def shared(self) -> list[Position]:
        """Two lone dumps are compared whatever their steps."""
        lone = len(self.a) == len(self.b) == 1
        return [each for each in self.b if lone or each in self.a]

    def position(self, request: Request) -> Position:
        """As asked for. What is left open is that of the first divergence, or else the first."""
        shared = self.shared()
        if not shared:
            raise NotFoundError(
                say("The two runs have no step and rank in common. Record the same steps of both.")
            )
        outcome = self.outcome()
        place = outcome.first_divergence or outcome.first_nonfinite
        return find_position(shared, request, (place.step, place.rank or 0) if place else None)

    def step(self, position: Position) -> StepComparison:
        with _comparing, gc_paused():
            return _step(self, position)

    def tree(self, position: Position) -> CallTree:
        with _comparing, gc_paused():
            return _tree(self, position)


def find_dumps(logs: LogDir, request: Request, argument: str = "b") -> Dumps:
    run = find_run(logs, request, argument)
    dumps = Dumps(run)
    if not dumps:
        raise NotFoundError(
            say("The run {run!r} has no dump; api/precision/sources lists them.", run=run.name)
        )
    return dumps


def find_position(
    positions: Collection[Position], request: Request, preferred: Position | None = None
) -> Position:
    """Of those that fit `step` and `rank`, the one that is most like `preferred`, or the first."""
    step, rank = (number_arg(request, name, int) for name in ("step", "rank"))
    fitting = [each for each in positions if step in (None, each[0]) and rank in (None, each[1])]
    if not fitting:
        raise NotFoundError(
            say("There is no dump of that step and rank; api/precision/sources lists them.")
        )
    wanted = preferred or fitting[0]
    return min(fitting, key=lambda each: (each[0] != wanted[0], each[1] != wanted[1]))


def find_sides(logs: LogDir, request: Request) -> Sides:
    """By `a`, `b` and `tolerance`."""
    a, b = find_dumps(logs, request, "a"), find_dumps(logs, request, "b")
    mapping, notes = _mapping_of(find_run(logs, request, "b"))
    for argument, dumps in (("a", a), ("b", b)):
        if dumps.superseded:
            notes.append(
                say(
                    "Several processes wrote the same steps into {run}. The latest is compared; "
                    "give each run a dump_path of its own.",
                    run=request.args[argument],
                )
            )
    return Sides(
        a,
        b,
        bundles=(tuple(a.bundles.values()), tuple(b.bundles.values())),
        tolerance=request.args.get("tolerance", "").strip(),
        mapping=tuple(mapping.items()),
        notes=tuple(notes),
    )


def _mapping_of(run: Run) -> tuple[Mapping[str, str], list[str]]:
    name = next((each for each in names_in(run.path) if each.lower() in _MAPPING_FILES), None)
    if name is None:
        return {}, []
    try:
        mapping = read_mapping(os.path.join(run.path, name))
    except (InsightError, OSError) as error:
        return {}, [say("The mapping file is left out. {cause}", cause=str(error))]
    return mapping, [say("Names are matched with the help of {file}.", file=name)]


@lru_cache(maxsize=8)
def _outcome(sides: Sides) -> Outcome:
    tolerances = parse_tolerances(sides.tolerance)
    return compare_dumps(sides.a, sides.b, tolerances, dict(sides.mapping), read_tensor)


@lru_cache(maxsize=2)
def _step(sides: Sides, position: Position) -> StepComparison:
    tolerances = parse_tolerances(sides.tolerance)
    a, b = sides.a[position if position in sides.a else next(iter(sides.a))], sides.b[position]
    before = _outcome(sides).noise_before.get(b.step)
    return compare_step(a, b, tolerances, dict(sides.mapping), read_tensor, before)


@lru_cache(maxsize=2)
def _tree(sides: Sides, position: Position) -> CallTree:
    return CallTree(_step(sides, position))
