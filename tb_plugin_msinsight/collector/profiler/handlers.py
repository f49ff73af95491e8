"""Where traces are written."""

import os
import re
import time
from dataclasses import dataclass
from typing import Any

from tb_plugin_msinsight.collector import identity
from tb_plugin_msinsight.collector.values import as_directory

_MAX_WORKER_BYTES = 160


@dataclass(frozen=True)
class TraceHandler:
    directory: str | None
    worker_name: str | None = None
    analyse: bool = True
    async_mode: bool = False

    def __call__(self, profiler: Any) -> None:
        directory = self.directory or os.path.abspath("data")
        os.makedirs(directory, exist_ok=True)
        worker = identity.host_and_process().replace(".", "_")
        if self.worker_name:
            given = re.sub(r"[^\w-]", "_", self.worker_name).encode()[:_MAX_WORKER_BYTES]
            worker = f"{given.decode(errors='ignore')}_{os.getpid()}"
        name = f"{worker}.{time.time_ns()}.pt.trace.json"
        profiler.export_chrome_trace(os.path.join(directory, name))


def tensorboard_trace_handler(
    dir_name: str | os.PathLike[str] | None = None,
    worker_name: str | None = None,
    analyse_flag: bool = True,
    async_mode: bool = False,
) -> TraceHandler:
    """An `on_trace_ready` that writes each window's trace into `dir_name`, by default `./data`.

    `analyse_flag` and `async_mode` concern the Ascend output. The trace is always written at once.
    """
    directory = None if dir_name is None else as_directory(dir_name, "dir_name")
    worker = None if worker_name is None else str(worker_name)
    return TraceHandler(directory, worker, bool(analyse_flag), bool(async_mode))
