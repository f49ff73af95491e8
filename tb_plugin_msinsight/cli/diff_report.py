"""What `diff` found, as JSON and as text."""

from dataclasses import asdict, dataclass, field
from typing import Any

from tb_plugin_msinsight.backend.analysis.precision.curves import Point
from tb_plugin_msinsight.cli import terminal
from tb_plugin_msinsight.cli.diff_sides import listed
from tb_plugin_msinsight.model.divergence import Divergence, Outcome, Place
from tb_plugin_msinsight.model.setup import SetupDifference

_ROWS = 40
_CELL = 40


@dataclass
class Report:
    """Each result comes with the name of its run, which is empty where there is no choice."""

    outcomes: list[tuple[str, Outcome]] = field(default_factory=list)
    """The one that parts first comes first."""
    config: list[tuple[str, SetupDifference]] = field(default_factory=list)
    partings: list[tuple[str, Point]] = field(default_factory=list)
    nonfinite: list[tuple[str, Point]] = field(default_factory=list)
    setups_compared: int = 0
    scalars_compared: int = 0
    notes: list[str] = field(default_factory=list)

    @property
    def differs(self) -> bool:
        return bool(self.config or self.partings) or any(o.differs for _, o in self.outcomes)

    @property
    def verdict(self) -> str:
        """What differs comes before what agrees."""
        parts = [
            (o.differs, f"{run}: {o.verdict}" if run else o.verdict) for run, o in self.outcomes
        ]
        if self.partings:
            run, point = self.partings[0]
            where = f"at step {point.step}: {_tag(run, point)}"
            parts.append(
                (True, f"The scalars part {where} is {point.a:.7g} in A and {point.b:.7g} in B.")
            )
        elif self.scalars_compared:
            parts.append((False, f"The scalars agree ({self.scalars_compared:,} compared)."))
        if self.config:
            count = terminal.counted(sum(not each.noise for _, each in self.config), "place")
            weighty = sum(each.affects_numbers for _, each in self.config)
            parts.append(
                (True, f"The set-up differs in {count}; {weighty:,} can affect the numbers.")
            )
        elif self.setups_compared:
            parts.append((False, "The set-up is the same."))
        return " ".join(text for _, text in sorted(parts, key=lambda part: not part[0]))


def as_json(report: Report) -> dict[str, Any]:
    def places(name: str) -> list[dict[str, Any]]:
        return [_place(run, p) for run, o in report.outcomes for p in getattr(o, name)]

    def first(name: str, points: list[tuple[str, Point]]) -> dict[str, Any] | None:
        """A dump's entry says more than a scalar, even if it is of a later step."""
        found = [_place(run, p) for run, o in report.outcomes if (p := getattr(o, name))]
        found = found or [_scalar(*point) for point in points[:1]]
        return min(found, key=lambda place: place["step"], default=None)

    return {
        "version": 1,
        "differs": report.differs,
        "verdict": report.verdict,
        "first_divergence": first("first_divergence", report.partings),
        "first_nonfinite": first("first_nonfinite", report.nonfinite),
        "config": [asdict(each) | {"run": run or None} for run, each in report.config],
        "scalars": [_scalar(*point) for point in report.partings],
        "unrelated": any(outcome.unrelated for _, outcome in report.outcomes),
        "compared": sum(outcome.compared for _, outcome in report.outcomes),
        "only_in_a": places("only_in_a"),
        "only_in_b": places("only_in_b"),
        "notes": report.notes,
    }


def _place(run: str, place: Place) -> dict[str, Any]:
    source = place.source._asdict() if place.source else None
    return asdict(place) | {"source": source, "run": run or None}


def _scalar(run: str, point: Point) -> dict[str, Any]:
    place = {"step": point.step, "name": point.tag, "module": None, "phase": None}
    return place | {"a": point.a, "b": point.b, "run": run or None}


def _tag(run: str, point: Point) -> str:
    return point.tag if run in ("", ".") else f"{point.tag} of {run}"


def print_text(report: Report) -> None:
    terminal.say(report.verdict)
    for run, outcome in report.outcomes:
        _print_outcome(f" in {run}" if run else "", outcome)
    if report.partings:
        print()
        rows = [[_tag(r, p), str(p.step), f"{p.a:.7g}", f"{p.b:.7g}"] for r, p in report.partings]
        _print_rows(["Scalar", "Parts at step", "A", "B"], rows, left=1)
    if report.nonfinite:
        run, point = report.nonfinite[0]
        print()
        terminal.say(
            f"First non-finite scalar: {_tag(run, point)} at step {point.step} "
            f"({point.a:.7g} in A, {point.b:.7g} in B)"
        )
    if report.config:
        print()
        rows = [_setup_row(run, each) for run, each in report.config]
        _print_rows(["Area", "Key", "A", "B", "Affects numbers", "Note"], rows, left=6)
    if report.notes:
        print()
    for note in report.notes:
        terminal.say(f"Note: {note}")


def _print_outcome(where: str, outcome: Outcome) -> None:
    _print_place(f"First divergence{where}", outcome.first_divergence)
    _print_place(f"First non-finite output{where}", outcome.first_nonfinite)
    if outcome.unrelated:
        return
    for letter, places in (("A", outcome.only_in_a), ("B", outcome.only_in_b)):
        if places:
            print()
            terminal.say(f"Only in {letter}{where}: {listed([place.name for place in places])}")


def _print_place(title: str, place: Place | None) -> None:
    if place is None:
        return
    rank = "" if place.rank is None else f", rank {place.rank}"
    lines = {
        "entry": place.name,
        "in A": place.name_in_a if place.name_in_a != place.name else None,
        "module": "the root module" if place.in_root else place.module,
        "when": f"step {place.step}{rank}, {place.phase}",
    }
    if isinstance(place, Divergence):
        lines |= {"cause": place.cause, "value": place.slot}
        if place.error is not None and place.tolerance is not None:
            lines["error"] = f"{place.error:.3g} (tolerance {place.tolerance:.3g})"
    if place.source:
        lines["source"] = f"{place.source.file}:{place.source.line}  {place.source.text}".rstrip()
    print()
    terminal.say(title)
    for label, text in lines.items():
        if text:
            terminal.say(f"  {label:<8}{text}")


def _setup_row(run: str, each: SetupDifference) -> list[str]:
    where = [run] if run else []
    where += [f"{n} {v}" for n, v in (("step", each.step), ("rank", each.rank)) if v is not None]
    key = f"{each.key} ({', '.join(where)})" if where else each.key
    note = each.note or ("secret" if each.secret else "")
    return [each.area, key, *_cells(each.a, each.b), "yes" if each.affects_numbers else "", note]


def _cells(a: str | None, b: str | None) -> list[str]:
    """Long values are cut around the place where they part."""
    shared = next(
        (i for i, (x, y) in enumerate(zip(f"{a}\0", f"{b}\1", strict=False)) if x != y), 0
    )
    start = shared - _CELL // 4 if shared > _CELL * 3 // 4 else 0
    return [
        "(none)"
        if text is None
        else "..." * bool(start) + text[start : start + _CELL] + "..." * (len(text) > start + _CELL)
        for text in (a, b)
    ]


def _print_rows(header: list[str], rows: list[list[str]], left: int) -> None:
    terminal.print_table(header, rows[:_ROWS], left=range(left))
    if len(rows) > _ROWS:
        terminal.say(f"and {len(rows) - _ROWS:,} more, which --json lists")
