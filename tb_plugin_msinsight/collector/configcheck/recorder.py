"""Fills one rank's part of a pack, and stores it anew whenever it has grown."""

import atexit
import gc
import os
import platform
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tb_plugin_msinsight.collector import identity
from tb_plugin_msinsight.collector.configcheck import facts
from tb_plugin_msinsight.collector.configcheck.patches import Patches
from tb_plugin_msinsight.collector.configcheck.sealing import seal
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.formats.configs import read_config
from tb_plugin_msinsight.formats.plainvalues import flatten
from tb_plugin_msinsight.formats.precision.commands import options_of, read_script
from tb_plugin_msinsight.formats.precision.pack_writing import Record, encode, store
from tb_plugin_msinsight.formats.secrets import Redactor
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.setup import TensorSketch

_NO_WORKERS = ("MS_SCHED", "MS_PSERVER")


class Recorder:
    def __init__(self, fmk: str, framework: Any, patches: Patches | None, path: Path) -> None:
        self._framework, self._patches, self._path = framework, patches, path
        self._record = Record(fmk)
        self._notices = Notices()
        self._undo = ExitStack()
        self._pid = os.getpid()
        self._model: Any = None
        self._steps = self._step = 0
        self._launcher: dict[str, Any] = {}
        self._variables: dict[str, str] = {}
        self._namespaces = facts.namespaces_of_callers()
        self._open = os.environ.get("MS_ROLE") not in _NO_WORKERS

    def start(self, model: Any, scripts: Iterable[Path], steps: int) -> None:
        self._model, self._steps = model, steps
        self._record.settings["env"] = dict(os.environ)
        with self._notices.guard("the packages"):
            self._record.pip = facts.packages()
        for script in scripts:
            with self._notices.guard(str(script)):
                self._read(script)
        if model is not None:
            self._framework.watch_calls(model, self._before_call, self._undo)
        if self._patches:
            self._patches.on_seed = self._save
        atexit.register(self.close)
        self._save()

    def close(self) -> None:
        if self._step == 0:
            self._save()
            if self._model is not None and self._is_live():
                self._notices.warn(
                    "unseen",
                    "ConfigChecker saw no call of the model, so the pack has no batches. It "
                    "cannot look inside compiled code; give it the object that the loop calls.",
                )
        self._open, self._model = False, None
        if self._patches:
            self._patches.remove()
        self._undo.close()
        atexit.unregister(self.close)

    def _is_live(self) -> bool:
        """A forked worker inherits the hooks, but not the pack."""
        return self._open and os.getpid() == self._pid

    def _read(self, path: Path) -> None:
        try:
            if path.suffix.lower() in (".yaml", ".yml", ".json"):
                content: Any = read_config(path) or {}
                options = flatten(facts.plain(content))
            else:
                options, launcher, variables = read_script(str(path))
                self._launcher |= launcher
                self._variables |= variables
        except FormatError as error:
            cause = Redactor().text(str(error))
            self._notices.warn(str(path), f"{path} is left out of the pack: {cause}.")
        else:
            self._record.settings.setdefault("script", {}).update(options)

    def _before_call(self, args: Any, kwargs: Any) -> None:
        if not self._is_live():
            return
        if self._patches:
            self._patches.remove()
        record, step = self._record, self._step
        with self._notices.guard("the batch"):
            inputs = [*facts.tensors_in(args, "args"), *facts.tensors_in(kwargs, "kwargs")]
            record.data[step] = self._sketches(dict(inputs), "an input")
        if step:
            self._note_weights()
        self._save()
        self._step += 1
        if self._step >= self._steps:
            self.close()

    def _note_weights(self) -> None:
        with self._notices.guard("the weights"):
            weights = self._framework.weights(self._model)
            self._record.weights[self._step] = self._sketches(weights, "a weight")

    def _sketches(self, tensors: Mapping[str, Any], what: str) -> dict[str, TensorSketch]:
        found = {}
        for name, tensor in tensors.items():
            with self._notices.guard(what):
                found[name] = facts.sketch(tensor)
        return found

    def _save(self) -> None:
        if not self._is_live():
            return
        if self._step == 0:
            self._note_settings()
        with self._notices.guard(f"the pack {self._path}"):
            record, rank = self._record, identity.rank()
            redactor = Redactor(*record.settings.values(), self._variables, seal=seal)
            store(self._path, encode(record, rank, redactor), rank, _job_size())

    def _note_settings(self) -> None:
        """They can change until the first step, so they are taken anew until then."""
        settings, patches = self._record.settings, self._patches
        settings["env"] = dict(os.environ)
        with self._notices.guard("the arguments"):
            settings["argv"] = self._relative(options_of(sys.argv[1:]))
            for namespace in [*(patches.namespaces if patches else ()), *self._namespaces]:
                parsed = self._relative(flatten(facts.plain(namespace)))
                settings.setdefault("argparse", {}).update(parsed)
            megatron = sys.modules.get("megatron.training.global_vars")
            if (arguments := getattr(megatron, "_GLOBAL_ARGS", None)) is not None:
                settings["megatron"] = flatten(facts.plain(arguments))
        with self._notices.guard("the framework's switches"):
            runtime = {"python": platform.python_version(), "launcher": self._launcher}
            settings["runtime"] = flatten(facts.plain(runtime | self._framework.switches()))
        with self._notices.guard("the seeds"):
            seeds = self._framework.seed_in_force()
            if patches:
                seeds |= {k: v[0] if len(v) == 1 else list(v) for k, v in patches.seeds.items()}
                self._record.random = patches.calls
            settings["seeds"] = seeds
        if self._model is not None and (self._record.data or not self._record.weights):
            self._note_weights()
            with self._notices.guard("the optimizer's settings"):
                self._note_optimizers()

    def _relative(self, options: dict[str, Any]) -> dict[str, Any]:
        """Where the pack goes is bound to differ between two runs."""
        names = {str(self._path): "<the pack>"}
        if self._path.parent != Path.cwd():
            names[str(self._path.parent)] = "<the pack's folder>"
        return {
            name: names.get(os.path.abspath(value), value) if isinstance(value, str) else value
            for name, value in options.items()
        }

    def _note_optimizers(self) -> None:
        """Nobody hands us the optimizer: it is the one that holds the model's parameters."""
        framework = self._framework
        places = {id(each): at for at, each in enumerate(framework.parameters(self._model))}
        found = []
        for thing in gc.get_objects():
            if issubclass(type(thing), framework.OPTIMIZERS):
                owned = [places[id(p)] for p in framework.parameters(thing) if id(p) in places]
                if owned and not isinstance(getattr(thing, "optimizer", 0), framework.OPTIMIZERS):
                    own = framework.optimizer_settings(self._model, thing, self._notices)
                    found.append((min(owned), {"type": type(thing).__name__, **facts.plain(own)}))
        found.sort(key=lambda each: (each[0], str(each[1])))
        if found:
            named = {f"optimizer{at + 1 if at else ''}": own for at, (_, own) in enumerate(found)}
            self._record.settings["optimizer"] = flatten(named)


def _job_size() -> int | None:
    launched = identity.rank() or any(name in os.environ for name in identity.RANK_VARIABLES)
    return identity.world_size() or (None if launched else 1)
