"""The profiler's settings, named and defaulted as `mindspore.profiler` has them."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from enum import Enum
from typing import Any

from tb_plugin_msinsight.collector.notices import Notices


class ProfilerActivity(Enum):
    NPU = "NPU"
    GPU = "GPU"
    CPU = "CPU"
    CUDA = "GPU"  # noqa: PIE796 - PyTorch's name for it


class ProfilerLevel(Enum):
    LevelNone = "LevelNone"
    Level0 = "Level0"
    Level1 = "Level1"
    Level2 = "Level2"


class AicoreMetrics(Enum):
    PipeUtilization = "PipeUtilization"
    ArithmeticUtilization = "ArithmeticUtilization"
    Memory = "Memory"
    MemoryL0 = "MemoryL0"
    MemoryUB = "MemoryUB"
    ResourceConflictRatio = "ResourceConflictRatio"
    L2Cache = "L2Cache"
    MemoryAccess = "MemoryAccess"
    AiCoreNone = "None"


class ExportType(Enum):
    Db = "db"
    Text = "text"


class HostSystem(Enum):
    CPU = "cpu"
    MEM = "mem"
    DISK = "disk"
    NETWORK = "network"
    OSRT = "osrt"


@dataclass
class _ExperimentalConfig:
    """Settings of Ascend's profiler, which checks them. Only the domains matter elsewhere."""

    profiler_level: Any = ProfilerLevel.Level0
    aic_metrics: Any = AicoreMetrics.AiCoreNone
    l2_cache: bool = False
    mstx: bool = False
    data_simplification: bool = True
    export_type: Any = None
    mstx_domain_include: list[str] | None = None
    mstx_domain_exclude: list[str] | None = None
    sys_io: bool = False
    sys_interconnection: bool = False
    host_sys: Any = None


EXPERIMENTAL = tuple(field.name for field in fields(_ExperimentalConfig))


@dataclass(frozen=True, kw_only=True)
class Options:
    activities: frozenset[ProfilerActivity] | None
    """None for whatever is present."""
    with_stack: bool
    profile_memory: bool
    record_shapes: bool
    sync_enable: bool
    scheduled: bool
    config: _ExperimentalConfig
    ascend: dict[str, bool]
    """Arguments that only MindSpore takes, and only on a device."""
    pytorch: dict[str, bool]

    def wants(self, activity: ProfilerActivity) -> bool:
        return self.activities is None or activity in self.activities

    def wants_domain(self, domain: str) -> bool:
        if included := self.config.mstx_domain_include:
            return domain in included
        return domain not in (self.config.mstx_domain_exclude or ())


def as_activities(given: Any, notices: Notices) -> frozenset[ProfilerActivity] | None:
    """By name, so that either framework's own members serve too."""
    if given is None:
        return None
    known = {**ProfilerActivity.__members__, "PRIVATEUSE1": ProfilerActivity.NPU}
    several = isinstance(given, Iterable) and not isinstance(given, str)
    found = set()
    for each in given if several else [given]:
        name = str(getattr(each, "name", each))
        if activity := known.get(name.upper()):
            found.add(activity)
        else:
            notices.warn(
                f"activity {name}",
                f"the activity {name!r} is left out. Use ProfilerActivity.CPU, GPU or NPU.",
            )
    return frozenset(found)


def as_config(given: Any, notices: Notices) -> _ExperimentalConfig:
    """A copy of ours or of MindSpore's."""
    stated = {name: getattr(given, name) for name in EXPERIMENTAL if hasattr(given, name)}
    if given is not None and not stated:
        notices.warn(
            "experimental_config",
            "experimental_config is ignored: it must be this package's _ExperimentalConfig "
            "or MindSpore's.",
        )
    return _ExperimentalConfig(**stated)


def translated(value: Any, vendor: Any) -> Any:
    """Members of enums as the module `vendor` defines them."""
    if isinstance(value, list | tuple):
        return [translated(each, vendor) for each in value]
    if not isinstance(value, Enum):
        return value
    kind = type(value).__name__
    # torch_npu spells it AiCMetrics.
    home = getattr(vendor, kind, None) or getattr(vendor, kind.replace("Aicore", "AiC"))
    return getattr(home, value.name)
