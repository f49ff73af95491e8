"""The parameters that can explain a score: no constants, no identifiers and no copies."""

import math
import re
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.sweep.evidence import Rows
from tb_plugin_msinsight.model.sweep import Parameter

Level = int | float | str | bool | None

MAX_LABELS = 16
_COUNTER = re.compile(
    r"(^|[._/-])(id|uid|idx|index|trial|run|job|pid|port|version|time|timestamp|date)"
    r"(_?(no|num|number))?$",
    re.IGNORECASE,
)
_OUTPUT = re.compile(
    r"(^|[._/-])((out|output|log|logging|save|summary|work|run|results?)_?(dir|path|folder|file)"
    r"|(run|job|trial|exp|experiment)_?(name|id))$",
    re.IGNORECASE,
)
_DERIVED = re.compile(r"dataset|steps?_|_steps|num_batches|total|effective|global|name|path|dir")


@dataclass(frozen=True, eq=False)
class Factor:
    """A parameter over the trials that count. Its levels are `numbers`, then `labels`."""

    parameter: Parameter
    numbers: list[float]
    """Its finite numbers, ascending."""
    labels: list[Level]
    """Its other values, the commonest first. None stands for missing."""
    codes: Rows
    """Each trial's level."""
    copies: list[str] = field(default_factory=list)
    """The parameters that only ever change with it."""

    @property
    def levels(self) -> list[Level]:
        return [*self.numbers, *self.labels]

    def encode(self, codes: Rows) -> NDArray[np.float32]:
        """The numbers' rank from 0 to 1, which suits any scale, and a column per common label."""
        count = len(self.numbers)
        columns = [np.where(codes < count, codes / (count - 1), 0.5)] if count > 1 else []
        labels = min(len(self.labels), MAX_LABELS) if len(self.levels) > 2 else int(count < 2)
        columns += [0.5 * (codes == count + label) for label in range(labels)]
        return np.column_stack(columns).astype(np.float32)


@dataclass(frozen=True)
class Omission:
    name: str
    why: Literal["constant", "identifier", "copy"]


def find_factors(parameters: list[Parameter], rows: Rows) -> tuple[list[Factor], list[Omission]]:
    """Of parameters that change together, the one that a person most likely set is kept."""
    factors: list[Factor] = []
    omitted = []
    for parameter in sorted(parameters, key=_precedence):
        factor = _factor(parameter, rows)
        if len(factor.levels) < 2:
            omitted.append(Omission(parameter.name, "constant"))
        elif _is_identifier(factor):
            omitted.append(Omission(parameter.name, "identifier"))
        elif original := next((kept for kept in factors if _follows(factor, kept)), None):
            original.copies.append(parameter.name)
            omitted.append(Omission(parameter.name, "copy"))
        else:
            factors.append(factor)
    return factors, omitted


def is_number(value: Any) -> bool:
    """Finite, not a boolean, and small enough to compute with."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def _precedence(parameter: Parameter) -> tuple[bool, bool, bool, int, int]:
    name = parameter.name
    derived = bool(_DERIVED.search(name.lower()))
    missing = parameter.values.count(None)
    return name.startswith("pipeline."), parameter.seed, derived, missing, name.count(".")


def _factor(parameter: Parameter, rows: Rows) -> Factor:
    values = [parameter.values[row] for row in rows.tolist()]
    numeric = [is_number(value) for value in values]
    numbers: list[Any] = sorted({v for v, ok in zip(values, numeric, strict=True) if ok})
    counts: dict[Level, int] = {}
    for value, ok in zip(values, numeric, strict=True):
        if not ok:
            counts[_label(value)] = counts.get(_label(value), 0) + 1
    labels = sorted(counts, key=lambda label: -counts[label])
    # Apart, because True is equal to 1.
    of_number = {number: code for code, number in enumerate(numbers)}
    of_label = {label: code for code, label in enumerate(labels, len(numbers))}
    codes = [
        of_number[value] if ok else of_label[_label(value)]
        for value, ok in zip(values, numeric, strict=True)
    ]
    return Factor(parameter, numbers, labels, np.array(codes, dtype=np.intp))


def _label(value: Level) -> Level:
    """Every NaN is the same one, so that it can be a key."""
    return math.nan if isinstance(value, float) and math.isnan(value) else value


def _present(factor: Factor) -> NDArray[np.bool_]:
    missing = len(factor.numbers) + factor.labels.index(None) if None in factor.labels else -1
    return np.not_equal(factor.codes, missing)


def _is_identifier(factor: Factor) -> bool:
    """Text that hardly ever repeats, a counter or seed that doesn't either, or an output's name."""
    name = factor.parameter.name
    many = max(3, 0.7 * _present(factor).sum())
    counter = factor.parameter.seed or bool(_COUNTER.search(name))
    return (
        sum(label is not None for label in factor.labels) > many
        or (counter and len(factor.numbers) > many)
        or bool(_OUTPUT.search(name))
    )


def _follows(factor: Factor, original: Factor) -> bool:
    """Whether `factor` says nothing that `original` does not."""
    present = _present(factor)
    if not present.all() and _repeats(factor, original, present):
        return True
    size, original_size = len(factor.levels), len(original.levels)
    order = np.argsort(original.codes, kind="stable")
    steps = np.diff(factor.codes[order])
    if steps[np.diff(original.codes[order]) == 0].any():
        return False
    if size == original_size and 2 * size <= len(order):
        return True
    # Any two columns of unique values determine each other, so these must also keep in order.
    among_numbers = np.diff(factor.codes[order][original.codes[order] < len(original.numbers)])
    monotonic = bool((among_numbers >= 0).all() or (among_numbers <= 0).all())
    return monotonic and len(factor.numbers) >= 4 and 2 * len(factor.numbers) > original_size


def _repeats(factor: Factor, original: Factor, present: NDArray[np.bool_]) -> bool:
    """Whether a parameter that some trials lack varies, and equals the other, in the rest."""
    mine, theirs = factor.levels, original.levels
    pairs = zip(factor.codes[present], original.codes[present], strict=True)
    return len(mine) > 2 and present.sum() >= 4 and all(mine[a] == theirs[b] for a, b in pairs)
