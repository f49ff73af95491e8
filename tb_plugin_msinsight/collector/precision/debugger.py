"""The calls that a script written for msprobe makes."""

import os
import random
import sys
from collections.abc import Callable
from types import MethodType
from typing import Any, ClassVar, Concatenate, Generic, ParamSpec

import numpy as np

from tb_plugin_msinsight.collector.precision.config import load_config
from tb_plugin_msinsight.collector.precision.session import Session, new_adapter
from tb_plugin_msinsight.collector.values import as_count

P = ParamSpec("P")


class _OnClassToo(Generic[P]):
    """A method that, called on the class, goes to the debugger that was made last."""

    def __init__(self, method: Callable[Concatenate["PrecisionDebugger", P], None]) -> None:
        self._method = method

    def __get__(self, debugger: "PrecisionDebugger | None", owner: type) -> Callable[P, None]:
        if debugger is not None:
            return MethodType(self._method, debugger)

        def on_latest(*args: P.args, **kwargs: P.kwargs) -> None:
            if PrecisionDebugger._latest is None:
                raise RuntimeError("Make a PrecisionDebugger(...) before calling its methods.")
            self._method(PrecisionDebugger._latest, *args, **kwargs)

        on_latest.__doc__ = self._method.__doc__
        return on_latest


class PrecisionDebugger:
    """Records statistics of what goes into and comes out of each module or function.

    It takes msprobe's config.json. Keywords win over the file, and `options` are its other
    keys, such as `rank`, `list` and `summary_mode`.
    """

    _latest: ClassVar["PrecisionDebugger | None"] = None
    _session: Session

    def __init__(
        self,
        config_path: str | os.PathLike[str] | None = None,
        task: str | None = None,
        dump_path: str | os.PathLike[str] | None = None,
        level: str | None = None,
        step: Any = None,
        *,
        model: Any = None,
        **options: Any,
    ) -> None:
        options |= {"task": task, "dump_path": dump_path, "level": level, "step": step}
        config = load_config(config_path, options)
        latest = PrecisionDebugger._latest
        # msprobe's is a singleton, so scripts make it anew in each step and expect it to count on.
        if latest is not None and latest._session.config == config:
            self._session = latest._session
        else:
            if latest is not None:
                latest._session.stop()
            self._session = Session(config)
        self._model = model
        PrecisionDebugger._latest = self

    @_OnClassToo
    def start(self, model: Any = None, token_range: Any = None, rank_id: int | None = None) -> None:
        """Records from here on, if this step and rank are wanted.

        Levels L0 and mix need a model or a list of models; later calls may leave it out.
        """
        if token_range is not None:
            raise ValueError("token_range is not supported. Call step() after each token instead.")
        rank = None if rank_id is None else as_count(rank_id, "rank_id", least=0)
        model = self._model if model is None else model
        self._session.start(model, rank)
        self._model = model

    @_OnClassToo
    def stop(self) -> None:
        """Removes every hook and patch, and writes what the step has recorded so far."""
        self._session.stop()

    @_OnClassToo
    def step(self) -> None:
        """Stops, and goes on to the next step."""
        self._session.move_to(self._session.step + 1)

    @_OnClassToo
    def set_init_step(self, step: int) -> None:
        """Gives the coming step this number, as after resuming from a checkpoint."""
        self._session.move_to(as_count(step, "The step", least=0))

    @_OnClassToo
    def save(self, variable: Any, name: str, save_backward: bool = True) -> None:
        raise ValueError(
            "save() and level 'debug' are not supported. Pass the value through an identity "
            "module, or name the call that makes it in tensor_list."
        )


def seed_all(seed: int = 1234, mode: bool = False, rm_dropout: bool = False) -> None:
    """Seeds Python, NumPy and each framework that is imported.

    `mode` asks for deterministic algorithms, and `rm_dropout` turns dropout off.
    """
    seed = as_count(seed, "The seed", least=0)
    if seed >= 2**32:
        raise ValueError(f"The seed must be below 2**32, not {seed}.")
    for name, flag in (("mode", mode), ("rm_dropout", rm_dropout)):
        if not isinstance(flag, bool):
            raise TypeError(f"{name} must be True or False, not {flag!r}.")
    packages = [name for name in ("torch", "mindspore") if sys.modules.get(name)]
    if not packages:
        raise RuntimeError("Import MindSpore or PyTorch before calling seed_all().")
    adapters = [new_adapter(package) for package in packages]
    os.environ["PYTHONHASHSEED"] = str(seed)
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 - the global one
    for adapter in adapters:
        adapter.seed(seed, mode)
        if rm_dropout:
            adapter.remove_dropout()
