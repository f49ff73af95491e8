"""The rest of what scripts take from `mindspore.profiler`."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.profiler.handlers import tensorboard_trace_handler
from tb_plugin_msinsight.collector.profiler.options import EXPERIMENTAL, _ExperimentalConfig
from tb_plugin_msinsight.collector.profiler.session import Profile

_RETIRED = ("profile_communication", "op_time", "profile_framework", "host_stack", "timeline_limit")


class Profiler(Profile):
    """MindSpore's earlier interface, with `output_path` and the experimental settings by name."""

    def __init__(self, **arguments: Any) -> None:
        for name in set(_RETIRED).intersection(arguments):
            del arguments[name]
            Notices().warn(name, f"{name} no longer has an effect in MindSpore, nor here.")
        config = {name: arguments.pop(name) for name in EXPERIMENTAL if name in arguments}
        arguments.setdefault("experimental_config", _ExperimentalConfig(**config))
        directory = arguments.pop("output_path", None)
        if arguments.get("on_trace_ready") is None:
            arguments["on_trace_ready"] = tensorboard_trace_handler(directory)
        super().__init__(**arguments)

    def analyse(self, *_: Any, **__: Any) -> None:
        if self.schedule is None:
            self.stop()
        super().analyse()

    @staticmethod
    def offline_analyse(
        path: str, pretty: bool = False, step_list: Any = None, data_simplification: bool = True
    ) -> None:
        analyse(path, pretty=pretty, step_list=step_list, data_simplification=data_simplification)


def analyse(profiler_path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
    """Has MindSpore analyse Ascend output left by `analyse_flag=False`. Traces need none."""
    path = Path(profiler_path)
    if path.name.endswith("_ascend_ms") or any(path.glob("*_ascend_ms")):
        import_module("mindspore.profiler.profiler").analyse(str(path), *args, **kwargs)
