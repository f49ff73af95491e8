"""The steps in a trace that Insight exported, which may have come from tables and not events."""

from typing import Any

import msgspec
import numpy as np

from tb_plugin_msinsight.model.profile import Steps

STEPS_KEY = "insightSteps"


class _Table(msgspec.Struct):
    numbers: list[int]
    columns: dict[str, list[float | None]]


def encode_steps(steps: Steps, step: int | None) -> bytes:
    """One step, or all. What is not known becomes null."""
    rows = slice(None) if step is None else np.flatnonzero(steps.numbers == step)[-1:]
    columns = {name: column[rows].round(3).tolist() for name, column in steps.columns.items()}
    return msgspec.json.encode(_Table(steps.numbers[rows].tolist(), columns))


def decode_steps(value: Any, origin_us: float) -> Steps | None:
    """None for a table that is absent or damaged: the trace's markers then serve."""
    try:
        table = msgspec.convert(value, _Table)
        numbers = np.array(table.numbers, np.int64)
    except (msgspec.ValidationError, OverflowError):
        return None
    columns = {name: np.array(column, np.float64) for name, column in table.columns.items()}
    if "duration_us" not in columns or any(len(each) != len(numbers) for each in columns.values()):
        return None
    if "start_us" in columns:
        columns["start_us"] -= origin_us
    return Steps(numbers, columns) if len(numbers) else None
