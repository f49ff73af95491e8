"""The values of `collect_landscape`, checked as MindSpore checks them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tb_plugin_msinsight.collector.mindspore.options import check_type
from tb_plugin_msinsight.collector.values import as_count
from tb_plugin_msinsight.formats.mindspore.landscape_plan import Plan


def checked_size(size: Any, what: str = "landscape_size") -> int:
    if (points := as_count(size, what, least=3)) > 256:
        raise ValueError(f"{what} must be between 3 and 256, not {size}.")
    return points


def checked_unit(unit: Any) -> str:
    check_type(unit, "unit", str)
    if unit not in ("step", "epoch"):
        raise ValueError(f"unit must be 'step' or 'epoch', not {unit!r}.")
    return str(unit)


def _checked_kinds(kinds: Any) -> dict[str, bool]:
    check_type(kinds, "create_landscape", dict)
    for kind, wanted in kinds.items():
        if kind not in ("train", "result"):
            raise ValueError(f"The keys of create_landscape are train and result, not {kind!r}.")
        check_type(wanted, f"create_landscape[{kind!r}]", bool)
    return {"train": True, "result": True, **kinds}


def _checked_intervals(intervals: Any) -> list[list[int]]:
    check_type(intervals, "intervals", list)
    for interval in intervals:
        check_type(interval, "Each of intervals", list)
        if len(interval) < 3:
            raise ValueError(f"Each of intervals needs three numbers or more, not {interval}.")
    return [[as_count(n, "A number in intervals", least=0) for n in each] for each in intervals]


_CHECKS: dict[str, Callable[[Any], Any]] = {
    "landscape_size": checked_size,
    "unit": checked_unit,
    "num_samples": lambda count: as_count(count, "num_samples"),
    "create_landscape": _checked_kinds,
    "intervals": _checked_intervals,
}


def changed(plan: Plan, key: str, value: Any) -> Plan:
    if key not in _CHECKS:
        raise ValueError(f"collect_landscape has no key {key!r}: use {list(_CHECKS)}.")
    return replace(plan, **{key: _CHECKS[key](value)})


def checked(plan: Plan) -> Plan:
    for key in _CHECKS:
        plan = changed(plan, key, getattr(plan, key))
    return plan
