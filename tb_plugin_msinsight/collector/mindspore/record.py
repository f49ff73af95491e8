"""SummaryRecord: MindSpore's recorder for hand-written loops."""

import os
import time
from collections.abc import Callable
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.collector.mindspore import options
from tb_plugin_msinsight.collector.mindspore.files import Files
from tb_plugin_msinsight.collector.mindspore.graphs import graph_of, is_cell
from tb_plugin_msinsight.collector.mindspore.operators import OperatorTap, Values
from tb_plugin_msinsight.collector.mindspore.summaries import encode_value, number_of
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.values import as_array, as_directory, as_step
from tb_plugin_msinsight.formats.mindspore import encode
from tb_plugin_msinsight.formats.mindspore.encode_lineage import lineage_event
from tb_plugin_msinsight.formats.scalarwire import summary_event
from tb_plugin_msinsight.model import FormatError

_ARRAY_PLUGINS = ("image", "histogram", "tensor")
_LINEAGE_MESSAGES = {
    "train_lineage": "TrainLineage",
    "eval_lineage": "EvaluationLineage",
    "dataset_graph": "DatasetGraph",
    "custom_lineage_data": "UserDefinedInfo",
}
_PLUGINS = ("scalar", *_ARRAY_PLUGINS, "landscape", "graph", *_LINEAGE_MESSAGES)
_NO_GRAPH = (
    "the network's graph was not recorded, because MindSpore has not compiled it. In PyNative "
    "mode, call network.compile(*inputs) first."
)
_scalar_event = encode.SCALARS.event


class _Encoded(NamedTuple):
    """A Value; or for graphs and lineage, a whole event."""

    content: bytes
    export: NDArray[Any] | None = None


_Pool = dict[tuple[str, str], float | _Encoded]
"""What waits for `record`, by plugin and name."""


class SummaryRecord:
    """Takes values with `add_value`, and writes them under a step with `record`.

    The arguments are MindSpore's. `num_process` has no effect, as one thread does the writing.
    A file that would outgrow `max_file_size` is continued in a new one. With `raise_exception`,
    records that could not be written raise RuntimeError at the next `record`, `flush` or `close`.
    """

    def __init__(
        self,
        log_dir: str | os.PathLike[str],
        file_prefix: str = "events",
        file_suffix: str = "_MS",
        num_process: int = 32,
        network: Any = None,
        max_file_size: int | None = None,
        raise_exception: bool = False,
        export_options: dict[str, str | None] | None = None,
    ) -> None:
        directory = as_directory(log_dir, "log_dir")
        self.file_prefix = options.name_part(file_prefix, "file_prefix")
        self.file_suffix = options.name_part(file_suffix, "file_suffix")
        options.check_type(max_file_size, "max_file_size", int, type(None))
        options.check_type(raise_exception, "raise_exception", bool)
        self._export_tensors = options.exports_tensors(export_options)
        self._notices = Notices()
        if max_file_size is not None and max_file_size <= 0:
            self._notices.warn("size", f"max_file_size={max_file_size} is taken to mean no limit.")
            max_file_size = None
        self.network = _cell_or_none(network, "network")
        self.max_file_size, self.raise_exception = max_file_size, raise_exception
        self._files = Files(directory, file_prefix, max_file_size, self._notices)
        self._summaries = self._files.summaries(file_suffix, lazy=False)
        self._pools: dict[int, _Pool] = {}
        """By thread, so that one thread's `record` does not give its step to another's values."""
        self._has_graph = self._closed = False
        self._raised_for = 0
        self._operators = OperatorTap(self._notices)
        self._operators.listen()

    def __enter__(self) -> "SummaryRecord":
        if self._closed:
            raise ValueError("This SummaryRecord has been closed. Create a new one.")
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def log_dir(self) -> str | None:
        """As in MindSpore, the path of the summary file, not of its directory."""
        return self._summaries.path

    @property
    def file_info(self) -> dict[str, str | None]:
        path = self.log_dir
        return {"file_name": path and os.path.basename(path), "file_path": path}

    @property
    def dropped(self) -> int:
        """How many records could not be written."""
        return self._files.dropped

    def set_mode(self, mode: str) -> None:
        """In `eval` mode, the values of the network's summary operators are left out."""
        if mode not in ("train", "eval"):
            raise ValueError(f"The mode must be 'train' or 'eval', not {mode!r}.")
        if mode == "train" and not self._closed:
            self._operators.listen()
        else:
            self._operators.close()

    def add_value(self, plugin: str, name: str, value: Any) -> None:
        """Keeps `value`, as it is now, for the next `record`. The newest of a name wins."""
        if plugin == "scalar" and type(name) is str and name:
            entry: float | _Encoded = value if type(value) is float else number_of(value, name)
        else:
            entry = self._encode(plugin, name, value)
        self._pools.setdefault(get_ident(), {})[plugin, name] = entry

    def record(
        self,
        step: int,
        train_network: Any = None,
        plugin_filter: Callable[[str], bool] | None = None,
    ) -> bool:
        """Writes the values that were added, and those of the network's summary operators.

        Those whose plugin `plugin_filter` refuses are discarded. Returns False once closed.
        """
        if type(step) is not int or not 0 <= step < 0x8000_0000_0000_0000:
            step = _checked_step(step)
        if self._closed:
            self._notices.warn("closed", "this SummaryRecord is closed, and records nothing more.")
            return False
        if self.network is not None or train_network is not None:
            self._record_graph(_cell_or_none(train_network, "train_network"))
        if plugin_filter is not None and not callable(plugin_filter):
            raise TypeError("plugin_filter must be a function of a plugin's name, or None.")
        pool = self._pools.pop(get_ident(), None) or self._take_all()
        if operators := self._operators.take():
            pool = {**self._encode_operators(operators), **pool}
        if plugin_filter is not None:
            pool = {key: entry for key, entry in pool.items() if plugin_filter(key[0])}
        self._write(step, pool)
        if self.raise_exception:
            self._raise_if_dropped()
        return True

    def flush(self) -> None:
        """Returns once everything that was recorded is with the operating system."""
        self._files.flush()
        self._raise_if_dropped()

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        self._operators.close()
        for (plugin, name), entry in self._take_all().items():
            if not self._write_stepless(plugin, entry):
                message = f"{name!r} was added but has no step: call record(step) before close()."
                self._notices.warn("unrecorded", message)
        if self.network is not None and not self._has_graph:
            self._notices.warn("the graph", _NO_GRAPH)
        self._files.close()
        self._raise_if_dropped()

    def _encode(self, plugin: str, name: str, value: Any) -> float | _Encoded:
        if plugin not in _PLUGINS:
            raise ValueError(f"There is no plugin {plugin!r}: use one of {', '.join(_PLUGINS)}.")
        if plugin == "graph":
            return _Encoded(self._graph_event(value))
        if plugin in _LINEAGE_MESSAGES:
            return _Encoded(lineage_event(_message(value, _LINEAGE_MESSAGES[plugin]), time.time()))
        if not isinstance(name, str) or not name:
            raise ValueError(f"The name of a {plugin} must be a str that is not empty: {name!r}.")
        if plugin == "landscape":
            landscape = _message(value, "LossLandscape").SerializeToString()
            return _Encoded(encode.landscape_value(name, landscape))
        if plugin == "tensor" and self._export_tensors:
            array = np.array(as_array(value, f"The tensor {name!r}"))
            return _Encoded(encode_value(plugin, name, array), array)
        return _Encoded(encode_value(plugin, name, value))

    def _graph_event(self, source: Any) -> bytes:
        """Empty if a cell has no graph."""
        if isinstance(source, bytes):
            try:
                return encode.graph_event(encode.graph_in(source), time.time())
            except FormatError as error:
                raise ValueError(f"These bytes are not a MindSpore graph: {error}.") from None
        if not is_cell(source):
            raise TypeError(f"A graph must be a Cell or bytes, not a {type(source).__name__}.")
        with self._notices.guard("the graph"):
            if graph := graph_of(source):
                return encode.graph_event(graph, time.time())
            self._notices.warn("the graph", _NO_GRAPH)
        return b""

    def _encode_operators(self, values: Values) -> _Pool:
        pool: _Pool = {}
        for (plugin, tag), tensor in values.items():
            with self._notices.guard(f"the {plugin} {tag!r}"):
                pool[plugin, tag] = self._encode(plugin, tag, tensor)
        return pool

    def _record_graph(self, train_network: Any) -> None:
        for cell in self.network, train_network:
            if cell is not None and not self._has_graph:
                with self._notices.guard("the graph"):
                    if graph := graph_of(cell):
                        self._summaries.write(encode.graph_event(graph, time.time()))
                        self._has_graph = True

    def _take_all(self) -> _Pool:
        """What any thread has added."""
        pool: _Pool = {}
        for thread in list(self._pools):
            pool.update(self._pools.pop(thread, {}))
        return pool

    def _write(self, step: int, pool: _Pool) -> None:
        values = []
        for (plugin, name), entry in pool.items():
            if isinstance(entry, float):
                if len(pool) == 1:
                    self._summaries.write(_scalar_event(name, step, time.time(), entry))
                    return
                values.append(encode.SCALARS.value(name, entry))
            elif not self._write_stepless(plugin, entry):
                values.append(entry.content)
                if entry.export is not None:
                    self._files.export(name, step, entry.export)
        if values:
            self._summaries.write(summary_event(step, time.time(), values))

    def _write_stepless(self, plugin: str, entry: float | _Encoded) -> bool:
        """Writes a graph or lineage. False for anything else."""
        if isinstance(entry, float) or (plugin != "graph" and plugin not in _LINEAGE_MESSAGES):
            return False
        if entry.content:
            (self._summaries if plugin == "graph" else self._files.lineage).write(entry.content)
        return True

    def _raise_if_dropped(self) -> None:
        if self.raise_exception and self.dropped > self._raised_for:
            self._raised_for = self.dropped
            raise RuntimeError(
                f"{self._raised_for:,} records could not be written to {self._files.directory}. "
                "Check the disk, or pass raise_exception=False to train on regardless."
            )


def _checked_step(step: Any) -> int:
    if isinstance(step, bool | float | str | list | tuple | None):
        raise TypeError(f"The step must be an int, but it is a {type(step).__name__}.")
    return as_step(step)


def _cell_or_none(cell: Any, what: str) -> Any:
    if cell is not None and not is_cell(cell):
        raise TypeError(f"{what} must be a Cell or None, but it is a {type(cell).__name__}.")
    return cell


def _message(value: Any, name: str) -> Any:
    if getattr(getattr(value, "DESCRIPTOR", None), "name", None) != name:
        raise TypeError(f"The value must be a {name} message, not a {type(value).__name__}.")
    return value
