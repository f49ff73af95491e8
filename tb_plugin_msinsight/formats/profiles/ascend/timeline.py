"""One Trace from the trace view, which has the host, and the kernel table, which has the types."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.files import open_binary
from tb_plugin_msinsight.formats.profiles.ascend.labels import DIALECT
from tb_plugin_msinsight.formats.profiles.capture import Capture, as_float
from tb_plugin_msinsight.formats.profiles.chrome.reader import Dialect, read_trace
from tb_plugin_msinsight.formats.profiles.mindspore_tables import operator_label
from tb_plugin_msinsight.formats.profiles.tracebuilder import TraceBuilder, number_of, sorted_trace
from tb_plugin_msinsight.model.trace import Role, Trace, Track

_COUNTED = (Role.KERNEL, Role.COMMUNICATION)


def read_view(capture: Capture, path: str, dialect: Dialect = DIALECT) -> Trace:
    open_binary(path).close()  # A refusal is explained with its remedy.
    read = read_trace(path, dialect)
    capture.notes += read.notes
    return read.trace


def read_cpu_timestamps(path: str) -> Trace:
    """Lines of `name;HostCpuOps;` and triples of start (ns), duration (ms) and thread."""
    events = TraceBuilder()
    with open_binary(path) as file:
        for line in file:
            name, *_, calls = f"{line.decode('utf-8-sig', 'replace').strip()};".split(";")[:3]
            label = operator_label(name, Role.OPERATOR)
            for call in calls.split():
                start, duration, thread = (*call.split(","), "", "")[:3]
                if thread and start.isdecimal() and as_float(start) < 2**62:
                    time_us = as_float(duration) * 1000
                    if time_us >= 0:
                        events.add(label, Track("CPU OP", f"Thread {thread}"), int(start), time_us)
    return events.build()


def merge(view: Trace, table: Trace) -> Trace:
    """Each kernel once. The nth of a name in the view is the nth of that name in the table.

    Where the view has fewer of a name, as when it is cut off, the table's take their place.
    """
    labels = {label: index for index, label in enumerate(view.labels)}
    table_labels = np.array([number_of(each, labels) for each in table.labels], np.int32)
    label_ids = view.label_ids.copy()
    kept, added = np.ones(len(view), np.bool_), np.zeros(len(table), np.bool_)
    in_view, in_table = _rows_by_name(view), _rows_by_name(table)
    for key, theirs in in_table.items():
        ours = in_view.get(key, theirs[:0])
        if len(ours) < len(theirs):
            kept[ours], added[theirs] = False, True
        else:
            label_ids[ours] = table_labels[table.label_ids[np.resize(theirs, len(ours))]]
    if added.any():
        # The view may know those tasks by other names.
        for key in in_view.keys() - in_table.keys():
            kept[in_view[key]] = False
    else:
        return replace(view, label_ids=label_ids, labels=list(labels))
    tracks = {track: index for index, track in enumerate(view.tracks)}
    all_tracks = view.tracks + [track for track in table.tracks if track not in tracks]
    table_tracks = np.array([all_tracks.index(track) for track in table.tracks], np.int32)
    pairs: dict[str, tuple[NDArray[Any], NDArray[Any]]] = {
        "starts": (_clock(view), _clock(table)),
        "durations": (view.durations, table.durations),
        "label_ids": (label_ids, table_labels[table.label_ids]),
        "track_ids": (view.track_ids, table_tracks[table.track_ids]),
        "correlations": (view.correlations, np.full(len(table), -1, np.int64)),
    }
    columns = {name: np.concatenate((a[kept], b[added])) for name, (a, b) in pairs.items()}
    return sorted_trace(columns, list(labels), all_tracks)


def _clock(trace: Trace) -> NDArray[np.int64]:
    return np.round(trace.starts * 1000).astype(np.int64) + trace.origin_ns


def _rows_by_name(trace: Trace) -> dict[tuple[Role, str], NDArray[np.intp]]:
    names: dict[tuple[Role, str], int] = {}
    of_label = [
        number_of((each.role, each.name), names) if each.role in _COUNTED else -1
        for each in trace.labels
    ]
    groups = np.array(of_label, np.int32)[trace.label_ids]
    rows = np.flatnonzero(groups >= 0)
    rows = rows[np.argsort(groups[rows], kind="stable")]
    ends = np.cumsum(np.bincount(groups[rows], minlength=len(names)))
    return dict(zip(names, np.split(rows, ends), strict=False))
