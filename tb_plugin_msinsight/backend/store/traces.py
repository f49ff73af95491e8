"""The traces that were used last, kept in memory by the captures that they came from."""

import threading
from collections import OrderedDict
from collections.abc import Hashable

from tb_plugin_msinsight.model.trace import Trace

_KEPT_EVENTS = 3_000_000
"""Traces are kept up to this many events in all; the latest is kept whatever its size."""
_KEPT_TRACES = 64

_traces: OrderedDict[Hashable, Trace] = OrderedDict()
_keeping = threading.Lock()


def kept_trace(captures: Hashable) -> Trace | None:
    return _traces.get(captures)


def keep_trace(captures: Hashable, trace: Trace) -> None:
    with _keeping:
        _traces[captures] = trace
        _traces.move_to_end(captures)
        while len(_traces) > 1 and (
            len(_traces) > _KEPT_TRACES or sum(map(len, _traces.values())) > _KEPT_EVENTS
        ):
            _traces.popitem(last=False)
