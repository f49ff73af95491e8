"""Finds the framework that a script trains with."""

import gc
import inspect
import sys
from collections import Counter
from types import ModuleType

from tb_plugin_msinsight.collector.profiler.window import Setup, Window
from tb_plugin_msinsight.collector.values import framework_of

PACKAGES = {"mindspore": "mindspore", "pytorch": "torch", "torch": "torch"}


def in_use() -> str | None:
    """Its package. Libraries import frameworks that the script does not use, so both may be in."""
    loaded = [name for name in ("mindspore", "torch") if sys.modules.get(name)]
    if len(loaded) < 2:
        return next(iter(loaded), None)
    return _named_by_callers(loaded) or _with_most_parameters()


def new_window(package: str | None, setup: Setup) -> Window:
    if package == "mindspore":
        from tb_plugin_msinsight.collector.profiler.mindspore import MindSporeWindow

        return MindSporeWindow(setup)
    if package == "torch":
        from tb_plugin_msinsight.collector.profiler.pytorch import window_for

        return window_for(setup)
    setup.notices.warn(
        "framework",
        "neither MindSpore nor PyTorch is imported, so only steps and your own spans are profiled.",
    )
    return Window(setup)


def _named_by_callers(loaded: list[str]) -> str | None:
    """The nearest caller that holds models of one framework only, or else imports only one."""
    models = (sys.modules["mindspore"].nn.Cell, sys.modules["torch"].nn.Module)
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if str(frame.f_globals.get("__name__")).startswith("tb_plugin_msinsight."):
            continue
        for scope in (frame.f_locals, frame.f_globals):
            held = {framework_of(each) for each in scope.values() if issubclass(type(each), models)}
            if len(held) == 1:
                return held.pop()
        modules = (each for each in frame.f_globals.values() if type(each) is ModuleType)
        imported = {each.__name__.partition(".")[0] for each in modules}.intersection(loaded)
        if len(imported) == 1:
            return imported.pop()
    return None


def _with_most_parameters() -> str:
    alive = Counter(map(type, gc.get_objects()))
    in_torch = alive[sys.modules["torch"].nn.Parameter]
    in_mindspore = sum(
        number
        for kind, number in alive.items()
        if issubclass(kind, sys.modules["mindspore"].Parameter)
    )
    return "torch" if in_torch > in_mindspore else "mindspore"
