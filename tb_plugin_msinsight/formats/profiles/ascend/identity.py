"""Which process a capture is of: its rank, pipeline stage and framework."""

import os
import re
from typing import Any

from tb_plugin_msinsight.formats.files import names_in
from tb_plugin_msinsight.formats.profiles.capture import Capture, as_count, mapping, read_json
from tb_plugin_msinsight.model.profile import Framework, Profile

_RANKED_FILES = (
    r"profiler_info_\d+\.json",
    r"ascend_\w+_profiler_\d+\.db",
    r"cpu_op_\w+_\d+\.(?:csv|txt)",
)
_INFO = re.compile(r"profiler_info_(\d+)\.json", re.IGNORECASE)
_RANK_IN_FOLDER = re.compile(r"(?:^|[^a-z])rank[_-]?(\d{1,6})(?!\d)", re.IGNORECASE)
_TIME_AND_SUFFIX = re.compile(r"(?:_\d{14,})?_ascend_(?:ms|pt)$", re.IGNORECASE)


def identify(capture: Capture) -> Profile:
    info = capture.read(r"profiler_info(?:_\d+)?\.json", read_json) or {}
    metadata = capture.read(r"profiler_metadata\.json", read_json) or {}
    groups = [mapping(group) for group in mapping(metadata, "parallel_group_info").values()]
    named = {str(group.get("group_name")): group for group in groups}
    arguments = mapping(metadata, "distributed_args")
    everyone = named.get("default_group", {}).get("global_ranks")
    settings = mapping(info, "config", "common_config") or mapping(info, "profiler_parameters")
    return Profile(
        rank=_rank(capture, info.get("rank_id"), arguments.get("rank")),
        worker=_TIME_AND_SUFFIX.sub("", capture.bundle.key),
        world_size=as_count(arguments.get("world_size"))
        or (len(everyone) if isinstance(everyone, list) else None),
        pipeline_stage=_stage(named.get("pp", {})),
        framework=_framework(capture, info),
        with_stacks=settings.get("with_stack") is True,
    )


def _rank(capture: Capture, *stated: Any) -> int | None:
    """Never the device's number, which starts again on every machine."""
    in_names = [
        os.path.splitext(path)[0].rpartition("_")[2]
        for pattern in _RANKED_FILES
        for path in capture.find(pattern)
    ]
    candidates = (
        *in_names,
        *stated,
        *_ranks_above(capture),
        *_RANK_IN_FOLDER.findall(capture.bundle.key),
    )
    return next((rank for rank in map(as_count, candidates) if rank is not None), None)


def _ranks_above(capture: Capture) -> list[str]:
    """Whoever opens only ASCEND_PROFILER_OUTPUT, or a file in it, leaves the rank's file out."""
    above, folder = os.path.split(os.path.dirname(capture.bundle.files[0]))
    names = names_in(above) if folder.upper() == "ASCEND_PROFILER_OUTPUT" else []
    return [found[1] for name in names if (found := _INFO.fullmatch(name))]


def _stage(group: dict[str, Any]) -> int | None:
    ranks = group.get("global_ranks")
    if isinstance(ranks, list) and len(ranks) < 2:
        return None
    return as_count(group.get("group_rank"))


def _framework(capture: Capture, info: dict[str, Any]) -> Framework:
    folder = capture.bundle.key.lower()
    own_files = r"ascend_mindspore_.*|cpu_op_.*|dataset\.csv|minddata_.*"
    if "_ascend_ms" in folder or "ms_version" in info or capture.find(own_files):
        return "mindspore"
    if "_ascend_pt" in folder or "config" in info or capture.find(r"ascend_pytorch_.*"):
        return "pytorch"
    return ""
