"""Any Chrome trace as a Trace. A Dialect says what its producer's events mean."""

import os
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.formats.files import open_binary
from tb_plugin_msinsight.formats.profiles.chrome.events import Event, TraceJson, decode_object
from tb_plugin_msinsight.formats.profiles.chrome.fields import ArgsReader, times_ns
from tb_plugin_msinsight.formats.profiles.chrome.flows import Points, correlate
from tb_plugin_msinsight.formats.profiles.chrome.text import text_pieces
from tb_plugin_msinsight.formats.profiles.tracebuilder import NO_TIME, number_of, sorted_trace
from tb_plugin_msinsight.model.errors import FormatError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.trace import Label, Role, Trace, Track

PIECE_SIZE = 1 << 19
_MARKS = ("i", "I", "C")
_HANDLED = {"M", "B", "E", *_MARKS}

Describe = Callable[[str, str, str, str, Mapping[str, Any]], Label | None]
_Thread = tuple[str, str]


@dataclass(frozen=True)
class Dialect:
    describe: Describe
    """From process name, thread name, `cat`, `name` and `args`. None leaves the events out.

    It is asked once about all events that agree in the first four and in `label_args`.
    """
    label_args: tuple[str, ...] = ()
    correlation_arg: str = "correlation"
    flows: Collection[str] = ()
    """The `cat` of arrows from a launch to what it launched."""
    on_device: Callable[[str, str, str], bool] | None = None
    """From process name, thread name and `cat`. A track with kernels is on a device anyway."""
    on_mark: Callable[[str, int, msgspec.Raw], bool | None] | None = None
    """Is given each instant's or counter's name, nanoseconds on the producer's clock, and args.

    Those for which it is true can be looked up with `around_marks`.
    """


@dataclass(frozen=True)
class ChromeTrace:
    trace: Trace
    header: dict[str, Any]
    """The keys beside `traceEvents`."""
    notes: list[str]
    pids: list[str]
    """Of each track."""
    around_marks: Callable[[NDArray[np.bool_]], NDArray[np.intp]]
    """For each mark, the innermost of the chosen events that it lies in, or -1."""


def read_trace(path: str, dialect: Dialect, piece_size: int = PIECE_SIZE) -> ChromeTrace:
    """Raises FormatError, naming the file, if it is no trace or is over a limit."""
    name = os.path.basename(path)
    gatherer = _Gatherer(dialect)
    try:
        with open_binary(path) as file:
            source = TraceJson(text_pieces(file, piece_size))
            for events in source.batches():
                gatherer.add(events)
    except FormatError as error:
        raise FormatError(
            say("{name} cannot be read: {error}", name=name, error=str(error))
        ) from None
    except OSError as error:
        raise FormatError(
            say("{name} cannot be read: {error}", name=name, error=error.strerror or str(error))
        ) from None
    notes: list[str] = []
    if source.cut_off:
        notes.append(
            say(
                "{file} is cut off, damaged or still being written. "
                "The complete events before that point are shown.",
                file=name,
            )
        )
    if skipped := source.skipped + gatherer.untimed:
        notes.append(
            say("Damaged events in {file} are left out: {count}.", file=name, count=skipped)
        )
    return gatherer.finish(source.header, notes)


class _Gatherer:
    """Events are described last, because the names of processes may come last."""

    def __init__(self, dialect: Dialect) -> None:
        self.untimed = 0
        self._dialect = dialect
        self._args = ArgsReader(dialect.label_args, dialect.correlation_arg)
        self._kinds: dict[tuple[Any, ...], int] = {}
        self._first_args: list[bytes] = []
        self._threads: dict[_Thread, int] = {}
        self._metadata: dict[tuple[str, ...], str] = {}
        self._begun: defaultdict[_Thread, list[tuple[Event, int]]] = defaultdict(list)
        self._flows = {"s": Points(), "f": Points()}
        self._marks = Points()
        self._columns: dict[str, array[Any]] = {
            "starts": array("q"),
            "durations": array("d"),
            "label_ids": array("i"),
            "correlations": array("q"),
        }

    def add(self, events: list[Event]) -> None:
        spans = [event for event in events if event.ph == "X"]
        self._add_spans(spans, times_ns(spans))
        flows, on_mark = self._dialect.flows, self._dialect.on_mark
        others = [
            event
            for event in events
            if event.ph in _HANDLED or (event.ph in self._flows and event.cat in flows)
        ]
        ended: list[tuple[Event, int]] = []
        for event, time in zip(others, times_ns(others).tolist(), strict=True):
            thread = (str(event.pid), str(event.tid))
            if event.ph == "M":
                self._add_metadata(event, thread)
            elif time == NO_TIME:
                self.untimed += event.ph == "B"
            elif event.ph in self._flows:
                flow = hash((event.cat, str(event.id)))
                self._flows[event.ph].add(flow, number_of(thread, self._threads), time)
            elif event.ph == "B":
                event.ts, event.args = event.ts.copy(), event.args.copy()
                self._begun[thread].append((event, time))
            elif event.ph == "E" and self._begun[thread]:
                begin, start = self._begun[thread].pop()
                begin.dur = (time - start) / 1000
                ended.append((begin, start))
            elif event.ph in _MARKS and on_mark and on_mark(str(event.name), time, event.args):
                self._marks.add(0, number_of(thread, self._threads), time)
        if ended:
            self._add_spans([span for span, _ in ended], np.array([start for _, start in ended]))

    def _add_metadata(self, event: Event, thread: _Thread) -> None:
        args = decode_object(event.args)
        if value := args.get("name") or args.get("labels"):
            owner = thread if event.name == "thread_name" else thread[:1]
            self._metadata[(str(event.name), *owner)] = str(value).strip()

    def _add_spans(self, spans: list[Event], starts: NDArray[np.int64]) -> None:
        durations = np.array([span.dur for span in spans], np.float64)
        timed = (starts != NO_TIME) & (durations >= 0) & (durations < 2.0**52)
        if not timed.all():
            self.untimed += int((~timed).sum())
            spans = [spans[index] for index in np.flatnonzero(timed)]
        keys, correlations = self._args.read(spans)
        kinds = self._kinds
        ids = [
            kinds.setdefault((span.pid, span.tid, span.cat, span.name, key), len(kinds))
            for span, key in zip(spans, keys, strict=True)
        ]
        if len(kinds) > len(self._first_args):
            for span, kind in zip(spans, ids, strict=True):
                if kind == len(self._first_args):
                    self._first_args.append(bytes(span.args))
        self._columns["starts"].frombytes(starts[timed].tobytes())
        self._columns["durations"].frombytes(durations[timed].tobytes())
        self._columns["label_ids"].fromlist(ids)
        self._columns["correlations"].fromlist(correlations)

    def finish(self, header: dict[str, Any], notes: list[str]) -> ChromeTrace:
        labels: dict[Label, int] = {}
        on_device: dict[_Thread, bool] = {}
        label_of_kind = np.full(len(self._kinds), -1, np.int32)
        thread_of_kind = np.zeros(len(self._kinds), np.int32)
        for (pid, tid, cat, name, _), kind in self._kinds.items():
            thread = (str(pid), str(tid))
            place = (*self._names(thread), cat or "")
            args = decode_object(self._first_args[kind])
            if label := self._dialect.describe(*place, "" if name is None else str(name), args):
                label_of_kind[kind] = number_of(label, labels)
                thread_of_kind[kind] = number_of(thread, self._threads)
                on_device[thread] = (
                    on_device.get(thread)
                    or label.role == Role.KERNEL
                    or bool(self._dialect.on_device and self._dialect.on_device(*place))
                )
        shown = sorted(on_device, key=lambda one: (on_device[one], [(len(p), p) for p in one]))
        track_of_thread = np.full(len(self._threads), -1, np.int32)
        track_of_thread[[self._threads[thread] for thread in shown]] = np.arange(len(shown))

        columns = {name: np.asarray(self._columns.pop(name)) for name in list(self._columns)}
        kept = (label_of_kind >= 0)[columns["label_ids"]]
        for name in columns:
            columns[name] = columns[name][kept]
        columns["track_ids"] = track_of_thread[thread_of_kind[columns["label_ids"]]]
        columns["label_ids"] = label_of_kind[columns["label_ids"]]
        tracks = [self._track(thread, on_device[thread]) for thread in shown]
        trace = sorted_trace(columns, list(labels), tracks)
        correlate(trace, self._flows["s"], self._flows["f"], track_of_thread)
        around_marks = partial(self._marks.rows, trace, track_of_thread)
        return ChromeTrace(trace, header, notes, [pid for pid, _ in shown], around_marks)

    def _names(self, thread: _Thread) -> tuple[str, str]:
        pid, tid = thread
        return (
            self._metadata.get(("process_name", pid), pid),
            self._metadata.get(("thread_name", pid, tid), tid),
        )

    def _track(self, thread: _Thread, on_device: bool) -> Track:
        process, name = self._names(thread)
        # Kineto names every device after the host's process, and labels them apart.
        label = self._metadata.get(("process_labels", thread[0]), "")
        return Track(process if label in process else f"{process} ({label})", name, on_device)
