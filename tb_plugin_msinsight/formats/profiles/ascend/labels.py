"""What the events of an Ascend capture mean, whichever file they come from."""

import re
from collections.abc import Mapping
from typing import Any

from tb_plugin_msinsight.formats.profiles.chrome.reader import Dialect
from tb_plugin_msinsight.formats.profiles.kineto import labels as kineto_labels
from tb_plugin_msinsight.formats.profiles.mindspore_tables import operator_label
from tb_plugin_msinsight.model.trace import Label, Role, Track

HARDWARE = "Ascend Hardware"
COLLECTIVES = Track("HCCL", "Communication", on_device=True)

_COMMUNICATION = ("HCCL", "Communication")
_CORE = re.compile(r"(?:KERNEL_)?(?:AI_?(?:CORE|V|CPU)|MIX_AI|DSA|FFTS)", re.IGNORECASE)
_STEP = re.compile(r"ProfilerStep#\d+$")
_COLLECTIVE_SERIAL = re.compile(r"_+\d+(?:_\d+)*$|_+$")


def collective_type(name: str) -> str:
    """`hcom_allReduce` from `hcom_allReduce__586_0_1`."""
    return _COLLECTIVE_SERIAL.sub("", name.rpartition("/")[2]) or name


def kernel_label(name: str, kind: str, core: str, shapes: str = "") -> Label:
    """MindSpore puts the launching operator's path before a kernel's name."""
    path, _, last = name.rpartition("/")
    core = core.upper()
    if core in ("HCCL", "COMMUNICATION") or last.lower().startswith("hcom_"):
        return Label(collective_type(last), Role.COMMUNICATION, collective_type(last))
    scope = path.rpartition("::")[2].rpartition("/")[0]
    return Label(last or name, Role.KERNEL, kind or last or name, spell_shapes(shapes), scope, core)


def spell_shapes(shapes: str) -> str:
    """`[32, 3], [64]` from `"32,3;64;;"`."""
    shapes = re.sub(r'["\s]', "", shapes).rstrip(";")
    return shapes and ", ".join(f"[{each.replace(',', ', ')}]" for each in shapes.split(";"))


def task_label(name: str) -> Label:
    """A device's task that is no kernel."""
    return Label(name, Role.COPY if name.upper().startswith("MEMCPY") else Role.OTHER, name)


def host_label(cat: str, name: str, shapes: Any = "") -> Label | None:
    if step := _STEP.search(name):
        return Label(step[0], Role.STEP, step[0])
    if not cat:
        launches = "KernelLaunch" in name or "LaunchTask" in name
        return Label(name, Role.LAUNCH if launches else Role.SPAN, name)
    dims = spell_shapes(shapes) if isinstance(shapes, str) else shapes
    return kineto_labels.describe("", "", cat, name, {"Input Dims": dims})


def runtime_label(name: str) -> Label:
    return Label(name, Role.LAUNCH if name.endswith("launch") else Role.OTHER, name)


def _describe(
    process: str, thread: str, cat: str, name: str, args: Mapping[str, Any]
) -> Label | None:
    if process == HARDWARE:
        core = str(args.get("Task Type", ""))
        if not _CORE.match(core):
            return task_label(name)
        label = kernel_label(name, "", core)
        # The collective itself is in a process of its own.
        return label if label.role == Role.KERNEL else task_label(name)
    if process in _COMMUNICATION:
        whole = not thread.startswith("Plane") and (thread.startswith("Group") or "hcom_" in name)
        return kernel_label(name, "", "HCCL") if whole else task_label(name)
    if process == "CPU OP":
        return operator_label(name, Role.OPERATOR)
    if process == "CANN":
        return runtime_label(name)
    if process in ("Scope Layer", "Overlap Analysis"):
        return Label(name, Role.OTHER, name)  # They repeat other processes' time.
    return host_label(cat, name, args.get("Input Dims", ""))


def _on_device(process: str, thread: str, cat: str) -> bool:
    return process in (HARDWARE, "Overlap Analysis", *_COMMUNICATION)


# Of a kernel's two arrows the framework's is written later and wins, which ties it to its module.
DIALECT = Dialect(
    _describe,
    label_args=("Task Type", "Input Dims"),
    flows=("async_npu", "HostToDevice"),
    on_device=_on_device,
)
