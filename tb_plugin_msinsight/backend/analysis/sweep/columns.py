"""The union of the trials' hyperparameters, as typed columns."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

from tb_plugin_msinsight.model.sweep import Parameter, Trial, Value

_SEED = re.compile(r"(?:^|[\W_])(?:seed|random_?state|rng)$|(?-i:[a-z]Seed$)", re.IGNORECASE)
_LOG_FROM_RATIO = 30
_ABSENT = object()
_ABSENT_TYPE = type(_ABSENT)


def parameters_of(trials: Sequence[Trial]) -> list[Parameter]:
    """In name order, with the data pipeline's last."""
    settings = [trial.hparams for trial in trials]
    names: set[str] = set().union(*settings)
    return [
        _parameter(name, [each.get(name, _ABSENT) for each in settings])
        for name in sorted(names, key=lambda n: (n.startswith("pipeline."), n.lower(), n))
    ]


def spell(value: Value) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _parameter(name: str, found: list[Any]) -> Parameter:
    types, seed = set(map(type, found)), bool(_SEED.search(name))
    if types <= {int, float, _ABSENT_TYPE}:
        values = [None if v is _ABSENT else v for v in found] if _ABSENT_TYPE in types else found
        return Parameter(name, "number", values, not seed and _spans_magnitudes(values), seed)
    values = found if types <= {str, bool} else list(map(_category, found))
    return Parameter(name, "category", values, seed=seed)


def _category(value: Any) -> int | float | str | bool | None:
    if value is _ABSENT:
        return None
    is_plain = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else spell(value)


def _spans_magnitudes(values: list[Any]) -> bool:
    """Values drawn evenly from near zero span magnitudes too, but their median lies midway."""
    numbers = sorted(v for v in set(values) if v is not None and math.isfinite(v))
    if len(numbers) < 2 or numbers[0] <= 0 or numbers[-1] < _LOG_FROM_RATIO * numbers[0]:
        return False
    low, middle, high = numbers[0], numbers[(len(numbers) - 1) // 2], numbers[-1]
    return bool(middle - low < 0.3 * (high - low))
