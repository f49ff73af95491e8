"""The files of one recorder, named as MindSpore names them."""

import contextlib
import itertools
import os
import time
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.collector.identity import host_and_process, rank
from tb_plugin_msinsight.collector.logwriter import LogWriter
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.steptimes import open_step_log
from tb_plugin_msinsight.formats.mindspore.encode import version_event
from tb_plugin_msinsight.formats.mindspore.encode_lineage import lineage_event
from tb_plugin_msinsight.formats.protoschema import Message


class Files:
    """Each file is created by its first record, and so is its successor after `close`."""

    def __init__(self, directory: str, prefix: str, max_size: int | None, notices: Notices) -> None:
        self.directory = directory
        self._prefix, self._max_size, self._notices = prefix, max_size, notices
        self._writers: list[LogWriter] = []
        self._export_directory: str | None = None
        self._failed_exports = 0
        self.lineage = self._open("_lineage", header=False, lazy=True)
        with contextlib.suppress(OSError):  # The first write tells of it.
            os.makedirs(directory, exist_ok=True)

    @property
    def dropped(self) -> int:
        return self._failed_exports + sum(writer.dropped for writer in self._writers)

    def summaries(self, suffix: str, lazy: bool = True) -> LogWriter:
        return self._open(suffix, header=True, lazy=lazy)

    def step_times(self, **facts: Any) -> LogWriter:
        writer = open_step_log(self.directory, self._notices, self._max_size, **facts)
        self._writers.append(writer)
        return writer

    def write_lineage(self, content: Message) -> None:
        self.lineage.write(lineage_event(content, time.time()))

    def export(self, tag: str, step: int, array: NDArray[Any]) -> None:
        """Saves a tensor as `export_<seconds>/tensor/<tag>_<step>.npy`."""
        name = f"{quote(tag, safe='', errors='backslashreplace')}_{step}.npy"
        path = ""
        try:
            path = os.path.join(self._tensor_directory(), name)
            np.save(path, array)
        except OSError as error:
            self._failed_exports += 1
            with contextlib.suppress(OSError):
                os.remove(path)
            self._notices.warn(
                "disk",
                f"cannot export {name} to {self.directory} ({error.strerror or error}). Training "
                "goes on; what cannot be written is dropped and counted.",
            )

    def flush(self) -> None:
        for writer in self._writers:
            writer.flush()

    def close(self) -> None:
        for writer in self._writers:
            writer.close()
        self._export_directory = None

    def _open(self, suffix: str, header: bool, lazy: bool) -> LogWriter:
        prefix = self._prefix
        writer = LogWriter(
            self.directory,
            lambda now: f"{prefix}.out.events.summary.{now}.{rank()}.{host_and_process()}{suffix}",
            (lambda: version_event(time.time())) if header else None,
            max_file_size=self._max_size,
            lazy=lazy,
            notices=self._notices,
        )
        self._writers.append(writer)
        return writer

    def _tensor_directory(self) -> str:
        """One that no other recorder uses: a name that is taken moves on to the next second."""
        seconds = itertools.count(int(time.time()))
        while self._export_directory is None:
            candidate = os.path.join(self.directory, f"export_{next(seconds)}")
            with contextlib.suppress(FileExistsError):
                os.makedirs(candidate)
                self._export_directory = candidate
        directory = os.path.join(self._export_directory, "tensor")
        os.makedirs(directory, exist_ok=True)
        return directory
