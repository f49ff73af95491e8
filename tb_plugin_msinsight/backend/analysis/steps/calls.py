"""A trace as a tree of calls: modules, spans and operators, with kernels under their launch."""

from weakref import WeakKeyDictionary

import numpy as np

from tb_plugin_msinsight.backend.analysis.steps import nesting
from tb_plugin_msinsight.backend.analysis.steps.nesting import Mask, Rows, having
from tb_plugin_msinsight.model.trace import Role, Trace

Window = tuple[float, float]

FRAMES = (Role.OPERATOR, Role.MODULE, Role.SPAN, Role.LOADER)

_CALLERS: WeakKeyDictionary[Trace, Rows] = WeakKeyDictionary()


def callers(trace: Trace) -> Rows:
    """What called each event: its parent on the host, or its launch for one on a device."""
    if trace not in _CALLERS:
        found = nesting.parents(
            trace, having(trace, *FRAMES, Role.LAUNCH) & ~nesting.on_device(trace)
        )
        _CALLERS[trace] = np.maximum(found, nesting.launches(trace), out=found)
    return _CALLERS[trace]


def within(trace: Trace, window: Window | None) -> Mask:
    """The events of the step that spans `window`.

    A device lags its host, so where the host marks the step, a kernel goes with its launch.
    """
    if window is None:
        return np.ones(len(trace), np.bool_)
    device = nesting.on_device(trace)
    inside = (trace.starts >= window[0]) & (trace.starts < window[1])
    markers = np.flatnonzero(having(trace, Role.STEP) & ~device)
    starts = trace.starts[markers]
    ends = starts + trace.durations[markers]
    shared = np.minimum(ends, window[1]) - np.maximum(starts, window[0])
    if not len(markers) or shared.max() <= 0:
        return inside
    best = shared.argmax()
    marked: Mask = (trace.starts >= starts[best]) & (trace.starts < ends[best])
    launch = callers(trace)[device]
    marked[device] = np.where(launch >= 0, marked[launch], inside[device])
    return marked


def scope_parts(scope: str) -> list[str]:
    """The levels of MindSpore's `Default/network/conv1` or of a dotted path."""
    return [part for part in scope.split(scope_separator(scope)) if part]


def scope_separator(scope: str) -> str:
    return "/" if "/" in scope else "."
