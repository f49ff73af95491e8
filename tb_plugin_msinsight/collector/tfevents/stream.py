"""One run's event file: its life, and the records that everything else is made of."""

import math
import os
from time import time
from typing import Any, TypeVar

from tb_plugin_msinsight.collector.identity import host_and_process
from tb_plugin_msinsight.collector.logwriter import LogWriter
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.tfevents.summaries import Summary
from tb_plugin_msinsight.collector.values import as_count, as_directory, as_float, as_step, as_tag
from tb_plugin_msinsight.formats.filenames import is_side_file
from tb_plugin_msinsight.formats.scalarwire import summary_event
from tb_plugin_msinsight.formats.tfevents import encode, wire
from tb_plugin_msinsight.formats.tfevents.messages import EVENTS
from tb_plugin_msinsight.model import FormatError

Directory = str | os.PathLike[str]
_Self = TypeVar("_Self", bound="EventStream")
_scalar_event = wire.SCALARS.event


class EventStream:
    """Safe across threads and processes, and usable after `close`: each gets a new file."""

    def __init__(
        self,
        logdir: Directory | None = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        filename_suffix: str = "",
        *,
        log_dir: Directory | None = None,
        max_file_size: int | None = None,
    ) -> None:
        """Records reach the file within 0.2 s, or `flush_secs` if less, whatever `max_queue`."""
        directory = one_directory(logdir, log_dir)
        self._directory = as_directory(directory, "The log directory")
        self.log_dir = self.logdir = os.path.expanduser(directory or "")
        self.max_queue = as_count(max_queue, "max_queue", least=0)
        self.flush_secs = as_float(flush_secs, "flush_secs")
        if not self.flush_secs >= 0:
            raise ValueError(f"flush_secs must be 0 or more, not {flush_secs}.")
        if not isinstance(filename_suffix, str) or {"/", os.sep, "\0"} & set(filename_suffix):
            raise ValueError(f"filename_suffix must be part of a name, not {filename_suffix!r}.")
        self.filename_suffix = filename_suffix
        if max_file_size is not None:
            max_file_size = as_count(max_file_size, "max_file_size")
        self._max_file_size = max_file_size
        self._open(lazy=False)
        if is_side_file(f"events.out.tfevents.0.host{filename_suffix}".lower()):
            self._notices.warn(
                "suffix", f"files that end in {filename_suffix} are not read as logs by Insight."
            )

    def _open(self, lazy: bool, next_second: int = 0) -> None:
        self._notices = Notices()
        self._lost = 0
        """Records dropped other than by the logs that are still held."""
        self._log = self._new_log(self._directory, lazy, next_second)
        self._write = self._log.write
        self._logs = {"": self._log}
        """By sub-directory."""

    def _new_log(self, directory: str, lazy: bool = True, next_second: int = 0) -> LogWriter:
        suffix = self.filename_suffix
        return LogWriter(
            directory,
            lambda second: f"events.out.tfevents.{second:010d}.{host_and_process()}{suffix}",
            lambda: encode.version_event(time()),
            max_file_size=self._max_file_size,
            lazy=lazy,
            delay=self.flush_secs,
            notices=self._notices,
            next_second=next_second,
        )

    def _sub_log(self, name: Directory) -> LogWriter:
        directory = os.path.join(self._directory, name)
        if "\0" in directory:
            raise ValueError(f"{name!r} cannot be the name of a run's directory.")
        return self._new_log(directory)

    def _add_to_run(self, name: Directory, events: list[bytes]) -> None:
        """For a run that gets nothing else, unless it is this one.

        TensorBoard stops following a file once a later one appears beside it.
        """
        own = os.path.normpath(os.path.join(self._directory, name)) == self._directory
        log = self._log if own else self._sub_log(name)
        for event in events:
            log.write(event)
        if not own:
            log.close()
            self._lost += log.dropped

    def __getstate__(self) -> dict[str, Any]:
        self.flush()
        live = ("_notices", "_log", "_write", "_logs")
        state = {name: value for name, value in vars(self).items() if name not in live}
        # A restart marker here would purge the records of a copy whose file sorted before it.
        return {**state, "next_second": self._log.next_second}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open(lazy=True, next_second=vars(self).pop("next_second", 0))

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def get_logdir(self) -> str:
        return self.log_dir

    @property
    def dropped(self) -> int:
        """How many records could not be written."""
        return self._lost + sum(log.dropped for log in list(self._logs.values()))

    def flush(self) -> None:
        """Once this returns, not even `kill -9` loses what was recorded."""
        for log in list(self._logs.values()):
            log.flush()

    def close(self) -> None:
        for log in list(self._logs.values()):
            log.close()

    def reopen(self) -> None:
        """Nothing needs doing: the next record opens a new file."""

    def add_scalar(
        self,
        tag: str,
        scalar_value: Any,
        global_step: Any = None,
        walltime: Any = None,
        new_style: bool = False,
        double_precision: bool = False,
    ) -> None:
        """With `new_style` the number is a tensor, which alone can have `double_precision`."""
        if type(tag) is not str or not tag:
            tag = as_tag(tag)
        if type(scalar_value) is not float:
            scalar_value = as_float(scalar_value, f"The scalar {tag!r}")
        if type(global_step) is not int or global_step >> 63:
            global_step = self._step(global_step)
        walltime = time() if walltime is None else _wall_time(walltime)
        if new_style:
            value = wire.tensor_scalar_value(tag, scalar_value, double_precision)
            self._write(summary_event(global_step, walltime, [value]))
        else:
            self._write(_scalar_event(tag, global_step, walltime, scalar_value))

    def add_summary(self, summary: Any, global_step: Any = None, walltime: Any = None) -> None:
        """Takes what `scalar` and `histogram` return, or any library's Summary, or its bytes."""
        if type(summary) is not Summary:
            content = _serialized(summary, "Summary")
        elif len(summary.value) == 1 and (only := summary.value[0]).histo is None:
            EventStream.add_scalar(self, only.tag, only.simple_value, global_step, walltime)
            return
        else:
            content = summary.SerializeToString()
        self._write(wire.event(*self._stamp(global_step, walltime), 5, content))

    def add_event(self, event: Any, step: Any = None, walltime: Any = None) -> None:
        """Takes any library's Event, or its bytes. It keeps its step and time unless given any."""
        message = EVENTS.parse("Event", _serialized(event, "Event"))
        message.step, message.wall_time = self._stamp(
            message.step if step is None else step,
            (message.wall_time or None) if walltime is None else walltime,
        )
        self._write(message.SerializeToString())

    def add_graph_def(self, graph_def: Any, walltime: Any = None) -> None:
        """Takes a GraphDef, or its bytes."""
        self._write(encode.graph_def_event(_bytes_of(graph_def, "GraphDef"), _wall_time(walltime)))

    def _add_value(self, value: bytes, step: Any = None, walltime: Any = None) -> None:
        self._write(summary_event(*self._stamp(step, walltime), [value]))

    def _stamp(self, step: Any, walltime: Any) -> tuple[int, float]:
        return self._step(step), _wall_time(walltime)

    def _step(self, step: Any) -> int:
        """A fraction is cut off, as by PyTorch: scripts that count in epochs rely on it."""
        if step is None:
            return 0
        try:
            return as_step(step, "global_step")
        except ValueError:
            number = as_float(step, "global_step")
            if not abs(number) < 2**62:
                raise
        self._notices.warn("step", f"steps are whole: {number} is recorded as {int(number)}.")
        return int(number)


def one_directory(first: Directory | None, second: Directory | None) -> Directory | None:
    """PyTorch calls it `log_dir`, and tensorboardX `logdir`."""
    if first and second:
        raise TypeError("Give the directory once, as either log_dir or logdir.")
    return first if second is None else second


def _wall_time(walltime: Any) -> float:
    seconds = time() if walltime is None else as_float(walltime, "walltime")
    if not math.isfinite(seconds):
        raise ValueError(f"walltime must be a time in seconds, not {seconds}.")
    return seconds


def _bytes_of(message: Any, kind: str) -> bytes:
    if isinstance(message, bytes | bytearray | memoryview):
        return bytes(message)
    if type(message).__name__ != kind or not hasattr(message, "SerializeToString"):
        raise TypeError(f"Expected a {kind} message or its bytes, not a {type(message).__name__}.")
    return bytes(message.SerializeToString())


def _serialized(message: Any, kind: str) -> bytes:
    content = _bytes_of(message, kind)
    if not hasattr(message, "SerializeToString"):
        try:
            EVENTS.parse(kind, content)
        except FormatError:
            raise ValueError(f"These bytes are not a serialised {kind}.") from None
    return content
