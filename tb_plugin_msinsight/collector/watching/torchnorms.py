"""A PyTorch model's parameters under their plain names, and their norms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import nn

from tb_plugin_msinsight.collector.pytorch.observer import unwrap

_WRAPPED = ("_fsdp_wrapped_module", "_checkpoint_wrapped_module")


def parameters(model: nn.Module) -> dict[str, torch.Tensor]:
    """Those that hold floats. One that is shared goes by its first name."""
    found: dict[int, tuple[str, torch.Tensor]] = {}
    for name, parameter in _walk(model, "", set()):
        usable = not nn.parameter.is_lazy(parameter) and not parameter.is_meta
        if usable and (parameter.is_floating_point() or parameter.is_complex()):
            found.setdefault(id(parameter), (name, parameter))
    return dict(found.values())


def plain(tensor: Any) -> Any:
    """The real numbers that this rank stores. Asking for a whole DTensor would be a collective."""
    tensor = tensor.detach()
    if hasattr(tensor, "to_local"):
        tensor = tensor.to_local()
    if tensor.layout != torch.strided:
        tensor = (tensor.coalesce() if tensor.is_sparse else tensor).values()
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


def norms(tensors: Sequence[Any]) -> list[float]:
    """One kernel for each type and one transfer for each device. Floats pass through."""
    found = [each if isinstance(each, float) else 0.0 for each in tensors]
    groups: dict[torch.device, dict[torch.dtype, list[int]]] = defaultdict(dict)
    for index, each in enumerate(tensors):
        if not isinstance(each, float):
            groups[each.device].setdefault(each.dtype, []).append(index)
    for device, by_type in groups.items():
        # Squares need a wider type than the values; accelerators are slow at float64, or lack it.
        wide = torch.float64 if device.type == "cpu" or torch.float64 in by_type else torch.float32
        order: list[int] = []
        results: list[torch.Tensor] = []
        for dtype, indices in by_type.items():
            batch = [tensors[i].float() if dtype.itemsize == 1 else tensors[i] for i in indices]
            results += torch._foreach_norm(batch, 2, dtype=wide)
            order += indices
        for index, norm in zip(order, torch.stack(results).tolist(), strict=True):
            found[index] = norm
    return found


def _walk(module: nn.Module, prefix: str, seen: set[int]) -> Iterator[tuple[str, torch.Tensor]]:
    module = unwrap(module)
    if id(module) in seen:
        return
    seen.add(id(module))
    for name, parameter in module.named_parameters(recurse=False):
        yield prefix + name, parameter
    for name, child in module.named_children():
        yield from _walk(child, prefix if name in _WRAPPED else f"{prefix}{name}.", seen)
