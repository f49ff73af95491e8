"""Time by operator and kernel: summed from a trace, and grouped for tables."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.steps.calls import FRAMES, Window, callers, within
from tb_plugin_msinsight.backend.analysis.steps.nesting import Rows, blocks, enclosing, having
from tb_plugin_msinsight.backend.analysis.steps.statistics import step_statistics
from tb_plugin_msinsight.model.profile import OperatorTotal, Profile
from tb_plugin_msinsight.model.trace import Role, Trace

_BLOCK = 1 << 18


def totals(trace: Trace, window: Window | None = None) -> list[OperatorTotal]:
    """One row for each operator or kernel, shape and module, the largest self time first.

    A kernel that states no shapes or module of its own has those of its launch.
    """
    above = callers(trace)
    host = having(trace, Role.OPERATOR)
    counted = (host | having(trace, Role.KERNEL)) & within(trace, window)
    scoped = np.array([bool(each.scope) or each.role == Role.MODULE for each in trace.labels], bool)
    owners = enclosing(above, scoped[trace.label_ids])
    frames = having(trace, *FRAMES)
    own = self_times(trace, enclosing(above, frames), frames)
    outer = enclosing(above, host)
    sums: dict[tuple[int, ...], list[float]] = {}
    for block in blocks(len(trace), _BLOCK):
        rows = block.start + np.flatnonzero(counted[block])
        launcher = np.where(host[rows], -1, outer[rows])
        keys = [np.where(of < 0, -1, trace.label_ids[of]) for of in (rows, owners[rows], launcher)]
        firsts, groups = distinct(keys)
        durations = trace.durations[rows]
        longest = np.zeros(len(firsts))
        np.maximum.at(longest, groups, durations)
        figures = [np.bincount(groups, weights) for weights in (None, durations, own[rows])]
        columns = [*figures, longest, *(key[firsts] for key in keys)]
        for calls, total, alone, most, *key in zip(*(c.tolist() for c in columns), strict=True):
            was = sums.get(tuple(key), [0, 0, 0, 0])
            sums[tuple(key)] = [was[0] + calls, was[1] + total, was[2] + alone, max(was[3], most)]
    found = (_total(trace, key, figures) for key, figures in sums.items())
    return grouped(found, "name", "type", "core", "shapes", "scope")


def self_times(trace: Trace, above: Rows, nested: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Each event's length without that of the `nested` events directly below it."""
    own = trace.durations.copy()
    for block in blocks(len(trace)):
        rows = block.start + np.flatnonzero(nested[block] & (above[block] >= 0))
        np.subtract.at(own, above[rows], trace.durations[rows])
    return np.maximum(own, 0, out=own)


def distinct(columns: list[NDArray[np.int32]]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """One place of each distinct row of columns that are -1 or more, and each row's number."""
    groups = np.zeros(len(columns[0]), np.intp)
    count = 0
    for column in columns:
        if len(column) and (not count or column.max() >= 0):
            keys = groups * (int(column.max()) + 2) + column + 1
            values, groups = np.unique(keys, return_inverse=True)
            count = len(values)
    places = np.zeros(count, np.intp)
    places[groups] = np.arange(len(groups))
    return places, groups


def _total(trace: Trace, key: tuple[int, ...], figures: list[float]) -> OperatorTotal:
    label, owner, launcher = (trace.labels[index] if index >= 0 else None for index in key)
    assert label is not None
    module = "" if owner is None else owner.name if owner.role == Role.MODULE else owner.scope
    return OperatorTotal(
        name=label.name,
        type=label.type,
        calls=figures[0],
        total_us=figures[1],
        self_us=figures[2],
        longest_us=figures[3],
        on_device=label.role == Role.KERNEL,
        core=label.core,
        shapes=label.shapes or (launcher.shapes if launcher else ""),
        scope=label.scope or module,
    )


def grouped(operators: Iterable[OperatorTotal], *fields: str) -> list[OperatorTotal]:
    """Adds up the rows of a side that agree in `fields`, the largest self time first.

    Of the other texts, those that a group's rows share are kept.
    """
    groups: dict[tuple[object, ...], list[OperatorTotal]] = {}
    for each in operators:
        key = (each.on_device, *(getattr(each, field) for field in fields))
        groups.setdefault(key, []).append(each)
    added = map(_added, groups.values())
    return sorted(added, key=lambda each: (-round(each.self_us, 3), -each.calls, each.name))


def _added(rows: list[OperatorTotal]) -> OperatorTotal:
    if len(rows) == 1:
        return rows[0]

    def shared(field: str) -> str:
        values: set[str] = {getattr(row, field) for row in rows}
        return values.pop() if len(values) == 1 else ""

    return OperatorTotal(
        name=shared("name"),
        type=shared("type"),
        calls=sum(row.calls for row in rows),
        total_us=sum(row.total_us for row in rows),
        self_us=sum(row.self_us for row in rows),
        longest_us=max((r.longest_us for r in rows if r.longest_us is not None), default=None),
        on_device=rows[0].on_device,
        core=shared("core"),
        shapes=shared("shapes"),
        scope=shared("scope"),
    )


def leading(operators: list[OperatorTotal]) -> list[OperatorTotal]:
    """The side that does the computing: kernels where a device was traced, else the host."""
    return [each for each in operators if each.on_device] or operators


def by_type(operators: Iterable[OperatorTotal]) -> list[OperatorTotal]:
    """One row for each type, named after it."""
    return [replace(each, name=each.type) for each in grouped(operators, "type")]


def top_operators(profile: Profile, count: int = 10) -> list[OperatorTotal]:
    """The types that take longest. Their `total_us` is self time too, so that rows add up."""
    rows = by_type(leading(profile.operators))[:count]
    return [replace(each, total_us=each.self_us) for each in rows]


def steps_covered(profile: Profile) -> int:
    """How many steps the operators' figures add up; 0 if that is unknown."""
    if profile.operators_per_step:
        return 1
    if not profile.steps or profile.steps.whole_capture:
        return 0
    return int((~step_statistics(profile.steps).stubs).sum())
