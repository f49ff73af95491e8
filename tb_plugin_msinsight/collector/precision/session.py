"""A debugger's state: which step it is, and whether that is being recorded."""

import atexit
import glob
import importlib
import os
from contextlib import ExitStack
from typing import Any

from tb_plugin_msinsight.collector import identity
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.precision.adapter import Adapter
from tb_plugin_msinsight.collector.precision.config import Config, includes
from tb_plugin_msinsight.collector.precision.recording import Recording
from tb_plugin_msinsight.collector.precision.stacks import Stacks
from tb_plugin_msinsight.collector.profiler.frameworks import in_use
from tb_plugin_msinsight.collector.values import framework_of
from tb_plugin_msinsight.formats.precision.encode import step_folder

_ADAPTERS = {"torch": ("pytorch", "TorchAdapter"), "mindspore": ("mindspore", "MindSporeAdapter")}


def new_adapter(package: str) -> Adapter:
    module, name = _ADAPTERS[package]
    adapter: Adapter = getattr(importlib.import_module(f"{__package__}.{module}"), name)()
    return adapter


class Session:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.step = 0
        self._notices = Notices()
        self._tools: tuple[Adapter, Stacks] | None = None
        self._recording: Recording | None = None
        self._entries = 0
        self._undo: ExitStack | None = None
        self._pid = os.getpid()

    def start(self, model: Any, rank: int | None) -> None:
        # Checked in every step, so that a mistake does not wait for the step that is recorded.
        models = self._models(model)
        if not includes(self.config.steps, self.step):
            return
        if rank is None and identity.world_size() is not None:
            rank = identity.rank()
        if not includes(self.config.ranks, rank or 0):
            return
        self.stop()
        adapter, stacks = self._tools_for(models)
        if self._recording is None:
            folder = step_folder(self.config.dump_path, self.step, rank)
            self._recording = Recording(self.config, adapter, folder, stacks, self._notices)
            self._warn_of_earlier_run(folder)
        self._pid = os.getpid()
        with self._notices.guard("this model"), ExitStack() as undo:
            adapter.attach(models, self._recording, undo)
            # A script that dies before `stop` leaves what led up to that.
            atexit.register(self.stop)
            undo.callback(atexit.unregister, self.stop)
            self._undo = undo.pop_all()

    def stop(self) -> None:
        undo, self._undo = self._undo, None
        if undo is None or self._recording is None:
            return
        with self._notices.guard("the end of the step"):
            undo.close()
        if self._pid == os.getpid():
            with self._notices.guard(f"the dump in {self.config.dump_path}"):
                self._entries = -1
                self._entries = self._recording.write()

    def move_to(self, step: int) -> None:
        self.stop()
        if self._recording is not None and self._entries == 0:
            self._notices.warn(
                "empty",
                f"the dump of step {self.step} is empty. Run the model between start() and "
                "stop(), without compiling it, and check that list and scope match its keys.",
            )
        self._recording = None
        self.step = step

    def _models(self, model: Any) -> list[tuple[str, Any]]:
        if isinstance(model, list | tuple):
            models = [(f"{i}.", each) for i, each in enumerate(model)]
        else:
            models = [] if model is None else [("", model)]
        if not models and self.config.level != "L1":
            raise ValueError(f"Level {self.config.level} records modules: call start(model).")
        kind = self._tools_for(models)[0].model_type
        for _, each in models:
            if not isinstance(each, kind):
                raise TypeError(
                    f"start() takes a {kind.__name__} or a list of them, not {type(each).__name__}."
                )
        return models

    def _tools_for(self, models: list[tuple[str, Any]]) -> tuple[Adapter, Stacks]:
        if self._tools is None:
            package = (framework_of(models[0][1]) if models else None) or in_use()
            if package is None:
                raise RuntimeError("Import MindSpore or PyTorch before calling start().")
            adapter = new_adapter(package)
            self._tools = adapter, Stacks(adapter.plumbing)
        return self._tools

    def _warn_of_earlier_run(self, folder: str) -> None:
        others = glob.glob(os.path.join(glob.escape(os.path.dirname(folder)), "proc*"))
        if os.path.isdir(folder) or others:
            self._notices.warn(
                "earlier run",
                f"{self.config.dump_path} already holds a dump of step {self.step}. "
                "Give each run a dump_path of its own.",
            )
