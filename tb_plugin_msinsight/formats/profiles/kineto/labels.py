"""What the events of PyTorch's profiler mean, in its names of 2021 and in the later ones."""

import re
from collections.abc import Mapping
from typing import Any

from tb_plugin_msinsight.model.trace import Label, Role

ROLE_ARG = "insight role"
"""In a trace that Insight exported, whose events keep their first producer's names."""
LABEL_ARGS = (
    ROLE_ARG,
    "Input Dims",
    "type",
    "scope",
    "core",
    "Process Group Name",
    "Collective name",
)
FLOWS = ("ac2g", "async_cpu_to_gpu", "async_gpu")
LOADER_PREFIX = "enumerate(DataLoader)#"

_KERNELS = {"kernel", "mtia_ccp_events"}
_COPIES = {"memcpy", "memset", "gpu_memcpy", "gpu_memset"}
_ON_DEVICE = {*_KERNELS, *_COPIES, "cuda_sync", "device"}
_LAUNCHES = {"runtime", "driver"}
_OPERATORS = {"operator", "cpu_op"}
_ECHOES = {"trace", "gpu_user_annotation"}

_STEP = re.compile(r"ProfilerStep#\d+$")
_MODULE = re.compile(r"(?:nn\.Module|module): (.+)", re.DOTALL)
_COLLECTIVE_KERNEL = re.compile(r"(?:void )?(?:nccl|rccl|msccl)", re.IGNORECASE)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+>$")
_HOST_COLLECTIVES = ("gloo:", "mpi:")
_ENQUEUEING = ("nccl:", "xccl:", "record_param_comms")
_ENQUEUEING_OPERATORS = ("c10d::", "_c10d_functional::")
_OLD_SPANS = ("Optimizer.", "DistributedDataParallel.", "DataParallel.", "enumerate(DataPipe)#")


def on_device(process: str, thread: str, cat: str) -> bool:
    return cat.lower() in _ON_DEVICE or thread.startswith("stream ")


def describe(
    process: str, thread: str, cat: str, name: str, args: Mapping[str, Any]
) -> Label | None:
    computes = not name.startswith(_ENQUEUEING_OPERATORS)
    if (stated := Role.__members__.get(_text(args, ROLE_ARG).upper())) is not None:
        shapes, scope, core = (_text(args, key) for key in ("Input Dims", "scope", "core"))
        return Label(name, stated, _text(args, "type") or name, shapes, scope, core, computes)
    # Before Kineto, PyTorch wrote no categories.
    cat = "cpu_op" if process == "CPU functions" else cat.lower()
    cat = "kernel" if process == "CUDA functions" else cat
    if cat in _ECHOES:
        return None
    if cat in _KERNELS and _COLLECTIVE_KERNEL.match(name):
        kind = _text(args, "Collective name") or name.partition("(")[0]
        return Label(name, Role.COMMUNICATION, kind, scope=_text(args, "Process Group Name"))
    if module := _MODULE.match(name):
        return Label(module[1], Role.MODULE, module[1])
    role = _role(cat, name)
    if role in (Role.OPERATOR, Role.KERNEL):
        kind = _text(args, "type") or name
        shapes = _shapes(args.get("Input Dims"))
        return Label(name, role, kind, shapes, _text(args, "scope"), computes=computes)
    # Each object's address would make a label of its own.
    name = _ADDRESS.sub(">", name)
    return Label(name, role, name)


def _role(cat: str, name: str) -> Role:
    if cat in _KERNELS:
        return Role.KERNEL
    if cat in _COPIES:
        return Role.COPY
    if cat.rpartition("_")[2] in _LAUNCHES or name.startswith(_ENQUEUEING):
        return Role.LAUNCH
    if _STEP.match(name):
        return Role.STEP
    if name.startswith(LOADER_PREFIX):
        return Role.LOADER
    if name.startswith(_HOST_COLLECTIVES):
        return Role.COMMUNICATION
    if cat in _OPERATORS and not name.startswith(_OLD_SPANS):
        return Role.OPERATOR
    return Role.SPAN if cat in _OPERATORS or cat == "user_annotation" else Role.OTHER


def _text(args: Mapping[str, Any], key: str) -> str:
    value = args.get(key)
    return str(value) if isinstance(value, str | int) else ""


def _shapes(dims: Any) -> str:
    """Arguments that are no tensors have empty dimensions, and at the end those say nothing."""
    if not isinstance(dims, list):
        return dims if isinstance(dims, str) else ""
    count = max((index + 1 for index, each in enumerate(dims) if each), default=0)
    return ", ".join(map(str, dims[:count]))
