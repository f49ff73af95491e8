"""What ConfigChecker needs to know of PyTorch."""

import importlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import torch
from torch import nn
from torch._dynamo import OptimizedModule

from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.pytorch.observer import unwrap
from tb_plugin_msinsight.collector.watching import torchnorms
from tb_plugin_msinsight.collector.watching.pytorch import TorchAdapter

MODEL = nn.Module
OPTIMIZERS = (torch.optim.Optimizer,)
SEEDS = {
    "torch": "manual_seed seed",
    "torch.random": "manual_seed",
    "torch.cuda": "manual_seed manual_seed_all",
    "torch.npu": "manual_seed manual_seed_all",
}
DRAWS = {
    "torch": "rand randn randint randperm rand_like randn_like randint_like normal bernoulli "
    "multinomial poisson"
}
compiling = torch.compiler.is_compiling


def prepare(_before_compiling: Callable[[], None], _undo: ExitStack) -> None:
    """PyTorch lists its own functions at first need, and for good. Let it list the real ones."""
    for place in (
        "utils._device._device_constructors",
        "_dynamo.trace_rules.get_torch_obj_rule_map",
        "jit._builtins._get_builtin_table",
        "overrides.get_ignored_functions",
    ):
        home, _, name = f"torch.{place}".rpartition(".")
        with suppress(ImportError, AttributeError):
            getattr(importlib.import_module(home), name)()


def introduce(spy: Any) -> None:
    """So that TorchScript compiles a stand-in as the operator that it stands for."""
    builtins = torch.jit._builtins
    if operator := builtins._find_builtin(spy.real):
        builtins._register_builtin(spy, operator)
        _introduced.append(spy)


_introduced: list[Any] = []
"""TorchScript knows them by their addresses, which nothing else may come to have."""


def watch_calls(model: Any, before: Callable[[Any, Any], None], undo: ExitStack) -> None:
    inner, inside = unwrap(model), False
    begin = torch.compiler.disable(before)

    def wanted(module: Any) -> bool:
        if compiling() or inside:
            return False
        wraps = module is model or isinstance(module, OptimizedModule | nn.DataParallel)
        return (unwrap(module) if wraps else module) is inner

    def around(proceed: Any, _: Any, args: Any, kwargs: Any) -> Any:
        nonlocal inside
        inside = True
        try:
            begin(args, kwargs)
            return proceed(*args, **kwargs)
        finally:
            inside = False

    for cls in {type(model), type(inner), OptimizedModule, nn.DataParallel}:
        intercept(cls, wanted, around, undo)


def weights(model: Any) -> dict[str, Any]:
    return {name: torchnorms.plain(each) for name, each in torchnorms.parameters(model).items()}


def parameters(owner: Any) -> list[Any]:
    """Of a model or an optimizer."""
    if isinstance(owner, nn.Module):
        return list(owner.parameters())
    return [each for group in getattr(owner, "param_groups", ()) for each in group["params"]]


def optimizer_settings(model: Any, optimizer: Any, notices: Notices) -> dict[str, Any]:
    found = dict(TorchAdapter(model, [optimizer], notices).settings(optimizer))
    first, *others = optimizer.param_groups
    for index, group in enumerate(others, 1):
        own = {name: group[name] for name in found if name in group}
        found[f"group{index}"] = {k: v for k, v in own.items() if str(v) != str(first.get(k))}
    return found


def switches() -> dict[str, Any]:
    found = {
        "default_dtype": torch.get_default_dtype(),
        "deterministic_algorithms": torch.are_deterministic_algorithms_enabled(),
        "cudnn.benchmark": torch.backends.cudnn.benchmark,
        "cudnn.deterministic": torch.backends.cudnn.deterministic,
    }
    # These refuse to answer once the newer `fp32_precision` switches were used.
    with suppress(RuntimeError):
        found["float32_matmul_precision"] = torch.get_float32_matmul_precision()
    with suppress(RuntimeError):
        found["cudnn.allow_tf32"] = torch.backends.cudnn.allow_tf32
    return {f"torch.{name}": value for name, value in found.items()}


def seed_in_force() -> dict[str, Any]:
    """One that PyTorch drew for itself has 64 bits, and is no setting."""
    seed = torch.initial_seed()
    return {"torch.manual_seed": seed} if seed < 1 << 32 else {}
