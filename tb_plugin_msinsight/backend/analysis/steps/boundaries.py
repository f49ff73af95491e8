"""Where a trace's steps begin and end: as marked, or else as its events suggest."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.backend.analysis.steps.intervals import Times
from tb_plugin_msinsight.backend.analysis.steps.nesting import having
from tb_plugin_msinsight.model.profile import Steps
from tb_plugin_msinsight.model.trace import Role, Trace

_NUMBER = re.compile(r"#(\d{1,18})$")
_FEWEST_REPEATS = 3
_CANDIDATES = 5
_UNEVENNESS = 0.2
"""By how much the number of operators may differ between guessed steps."""
_STRANGERS = 0.05
"""How many operators, as a share of a step's, may be of a type that no guessed step has."""


def marked_steps(trace: Trace) -> Steps | None:
    numbers: list[int] = []
    rows: list[int] = []
    for row in np.flatnonzero(having(trace, Role.STEP)).tolist():
        stated = _NUMBER.search(trace.labels[trace.label_ids[row]].name)
        number = int(stated[1]) if stated else len(numbers) + 1
        echoed = numbers[-1:] == [number] and (
            trace.starts[row] < trace.starts[rows[-1]] + trace.durations[rows[-1]]
        )
        if not echoed:
            numbers.append(number)
            rows.append(row)
    if not rows:
        return None
    return Steps(np.array(numbers, np.int64), _columns(trace.starts[rows], trace.durations[rows]))


def estimated_steps(trace: Trace) -> tuple[Steps, str] | None:
    """From start to start of something that runs once a step, and that thing's name.

    The last step is left out, because nothing tells where it ends.
    """
    work = having(trace, Role.OPERATOR)
    work = work if work.any() else having(trace, Role.KERNEL)
    if not work.any():
        return None
    times, label_ids = trace.starts[work], trace.label_ids[work]
    types = np.unique([label.type for label in trace.labels], return_inverse=True)[1][label_ids]
    for rows in _candidates(trace, label_ids):
        marks = trace.starts[rows]
        cuts = np.searchsorted(times, marks)
        if len(rows) < _FEWEST_REPEATS or not _divides_evenly(cuts, times):
            continue
        label = trace.labels[trace.label_ids[rows[0]]]
        if label.role == Role.LOADER or _holds_all_work(cuts, types):
            numbers = np.arange(1, len(rows), dtype=np.int64)
            return Steps(numbers, _columns(marks[:-1], np.diff(marks)), estimated=True), label.name
    return None


def _candidates(trace: Trace, work: NDArray[np.int32]) -> Iterator[NDArray[np.intp]]:
    """The calls of what may run once a step: the loader, spans such as the optimizer's, work."""
    yield np.flatnonzero(having(trace, Role.LOADER))
    for label_ids in (trace.label_ids[having(trace, Role.SPAN)], work):
        counts = np.bincount(label_ids)
        repeats, labels_with = np.unique(counts[counts >= _FEWEST_REPEATS], return_counts=True)
        common = repeats[np.argsort(-labels_with, kind="stable")][:_CANDIDATES]
        # Most things run once a step or once a layer, so the steps divide the commonest count.
        divisors = repeats[common[0] % repeats == 0][:_CANDIDATES] if len(common) else common
        for count in dict.fromkeys([*divisors, *common]):
            first = label_ids[np.argmax((counts == count)[label_ids])]
            yield np.flatnonzero(trace.label_ids == first)


def whole_capture(trace: Trace) -> Steps | None:
    work = having(trace, Role.OPERATOR, Role.KERNEL, Role.COMMUNICATION, Role.LOADER)
    if not work.any():
        return None
    starts = trace.starts[work]
    length = (starts + trace.durations[work]).max() - starts[:1]
    return Steps(np.zeros(1, np.int64), _columns(starts[:1].copy(), length), whole_capture=True)


def _divides_evenly(cuts: NDArray[np.intp], times: Times) -> bool:
    """A network's layers repeat too, but they leave the backward pass outside."""
    sizes = np.diff(cuts)
    usual = float(np.median(sizes))
    outside = len(times) - int(sizes.sum())
    even = np.abs(sizes - usual) <= _UNEVENNESS * usual
    return usual > 1 and even.mean() >= 0.75 and outside <= 2 * usual


def _holds_all_work(cuts: NDArray[np.intp], types: NDArray[np.intp]) -> bool:
    """The layers of one forward pass leave out kinds of operator, such as its embedding's."""
    inside = np.bincount(types[cuts[0] : cuts[-1]], minlength=int(types.max()) + 1) > 0
    return bool((~inside[types]).sum() <= max(_STRANGERS * np.median(np.diff(cuts)), 1))


def _columns(starts: Times, durations: Times) -> dict[str, Times]:
    return {"start_us": starts, "duration_us": durations}
