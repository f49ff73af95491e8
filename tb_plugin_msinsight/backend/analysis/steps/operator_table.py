"""The rows of the Operators view."""

from collections import defaultdict
from dataclasses import dataclass

from tb_plugin_msinsight.backend.analysis.steps.calls import scope_separator
from tb_plugin_msinsight.backend.analysis.steps.operators import grouped
from tb_plugin_msinsight.model.profile import OperatorTotal

GROUPINGS = {
    "type": ("type",),
    "name": ("name",),
    "shape": ("type", "shapes"),
    "module": ("scope",),
}


@dataclass(frozen=True, slots=True)
class Row:
    name: str
    """Empty for what ran outside any module."""
    shapes: str
    core: str
    calls: float
    total_us: float
    self_us: float
    mean_us: float | None
    longest_us: float | None
    share: float
    """Of the self time of all the operators, whatever is searched for."""


def operator_table(operators: list[OperatorTotal], grouping: str, search: str = "") -> list[Row]:
    """Groups those of one side's operators that mention every word of `search`."""
    whole = sum(each.self_us for each in operators) or 1
    words = search.casefold().split()
    found = [each for each in operators if _mentions(each, words)] if words else operators
    fields = GROUPINGS[grouping]
    groups = grouped(found, *fields)
    if grouping == "module":
        return _module_rows(groups, whole)
    return [
        Row(
            name=getattr(each, fields[0]),
            shapes=each.shapes if grouping == "shape" else "",
            core=each.core,
            calls=each.calls,
            total_us=each.total_us,
            self_us=each.self_us,
            mean_us=each.total_us / each.calls if each.calls else None,
            longest_us=each.longest_us,
            share=each.self_us / whole,
        )
        for each in groups
    ]


def _mentions(operator: OperatorTotal, words: list[str]) -> bool:
    texts = operator.name, operator.type, operator.shapes, operator.scope, operator.core
    text = " ".join(texts).casefold()
    return all(word in text for word in words)


def _module_rows(groups: list[OperatorTotal], whole: float) -> list[Row]:
    """A module's total includes the modules below it; its other figures are its own operators'."""
    own = {each.scope: each for each in groups}
    below: dict[str, float] = defaultdict(float)
    for scope, each in own.items():
        separator = scope_separator(scope)
        below[scope] += each.self_us
        while scope := scope.rpartition(separator)[0]:
            below[scope] += each.self_us
    rows = []
    for scope, total in below.items():
        found = own.get(scope)
        calls, alone = (found.calls, found.self_us) if found else (0, 0)
        mean = alone / calls if calls else None
        rows.append(Row(scope, "", "", calls, total, alone, mean, None, alone / whole))
    return rows
