"""What ConfigChecker needs to know of MindSpore."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import mindspore as ms
from mindspore import nn
from mindspore.experimental import optim

from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.watching.mindspore import MindSporeAdapter

MODEL = nn.Cell
OPTIMIZERS = (nn.Optimizer, optim.Optimizer)
SEEDS = {"mindspore": "set_seed manual_seed", "mindspore.dataset.config": "set_seed"}
_COMMON = "rand randn randint randperm rand_like randn_like normal bernoulli multinomial"
DRAWS = {"mindspore.ops": f"{_COMMON} uniform standard_normal shuffle", "mindspore.mint": _COMMON}


def compiling() -> bool:
    return False


def prepare(before_compiling: Callable[[], None], undo: ExitStack) -> None:
    """The compiler parses whatever it finds under a function's name, so it must find no spy."""

    def around(proceed: Any, _: Any, args: Any, kwargs: Any) -> Any:
        before_compiling()
        return proceed(*args, **kwargs)

    api = sys.modules.get("mindspore.graph.api") or sys.modules.get("mindspore.common.api")
    for name in ("_JitExecutor", "_MindsporeFunctionExecutor", "_CellGraphExecutor"):
        if executor := getattr(api, name, None):
            intercept(executor, lambda _: True, around, undo, "compile")


def introduce(_spy: Any) -> None:
    pass


def watch_calls(model: Any, before: Callable[[Any, Any], None], undo: ExitStack) -> None:
    def around(proceed: Any, _: Any, args: Any, kwargs: Any) -> Any:
        before(args, kwargs)
        return proceed(*args, **kwargs)

    intercept(type(model), lambda cell: cell is model, around, undo)


def weights(model: Any) -> dict[str, Any]:
    """Reading one whose initialisation is put off would draw its values out of turn."""
    return {name: each for name, each in model.parameters_and_names() if not each.has_init}


def parameters(owner: Any) -> list[Any]:
    """Of a model or an optimizer."""
    if isinstance(owner, OPTIMIZERS):
        return list(getattr(owner, "parameters", ()))
    return list(owner.get_parameters())


def optimizer_settings(model: Any, optimizer: Any, notices: Notices) -> dict[str, Any]:
    return dict(MindSporeAdapter(model, [optimizer], notices).settings(optimizer))


def switches() -> dict[str, Any]:
    names = ("mode", "device_target", "deterministic")
    return {f"mindspore.{name}": ms.get_context(name) for name in names}


def seed_in_force() -> dict[str, Any]:
    return {} if ms.get_seed() is None else {"mindspore.set_seed": ms.get_seed()}
