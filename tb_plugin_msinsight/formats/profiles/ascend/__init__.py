"""The Ascend profiler's output, from MindSpore or torch_npu, and MindSpore's on a CPU."""

import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from tb_plugin_msinsight.formats.bundles import Bundle, BundleFormat, Claim
from tb_plugin_msinsight.model import Kind
from tb_plugin_msinsight.model.phrases import say

if TYPE_CHECKING:
    from tb_plugin_msinsight.model.profile import Profile

_DISTINCT = (
    r"(?:step_trace_time|kernel_details|op_statistic|memory_record|operator_memory)\.csv"
    r"|trace_view\.json(?:\.gz)?|communication_analyzer\.db"
    r"|ascend_(?:pytorch|mindspore)_profiler(?:_\d+)?\.db"
)
_AMBIGUOUS = r"communication\.json|analysis\.db"
_ONLY_IN_PLACE = (
    r"(?:dataset|minddata_pipeline_raw_\d+|cpu_op_(?:type|detail)_info_\d+)\.csv"
    r"|cpu_op_execute_timestamp_\d+\.txt|communication_matrix\.json"
)
_BESIDE = r"profiler_info(?:_\d+)?\.json|profiler_metadata\.json"
_FILE = re.compile(
    f"({_DISTINCT})|(?P<ambiguous>{_AMBIGUOUS})|(?P<placed>{_ONLY_IN_PLACE})|(?P<beside>{_BESIDE})",
    re.IGNORECASE,
)
_CAPTURE = re.compile(r".*_ascend_(?:ms|pt)", re.IGNORECASE)


def _claim(path: PurePosixPath) -> Claim | None:
    """The run is the directory that holds the captures, and a capture's name is its key."""
    file = _FILE.fullmatch(path.name)
    if not file or any(re.match(r"PROF_\d+_", part) for part in path.parts[-4:-1]):
        return None
    folder, above = path.parent.name, path.parent.parent.name
    if file["beside"] and folder.lower() == "profiler":
        return None  # MindInsight's layout has such a file too.
    if folder.upper() in ("ASCEND_PROFILER_OUTPUT", "FRAMEWORK") or _CAPTURE.fullmatch(above):
        return Claim(2, above)
    if _CAPTURE.fullmatch(folder):
        return Claim(1, folder)
    if file["placed"]:
        return None
    return Claim(1, folder, tentative=bool(file["ambiguous"]), companion=bool(file["beside"]))


def _confirm(head: bytes) -> bool:
    return b"Communication Time Info" in head or b"StepTraceTime" in head


def _read(bundle: Bundle) -> "Profile":
    from tb_plugin_msinsight.formats.profiles.ascend.reader import read_capture

    return read_capture(bundle)


FORMAT = BundleFormat(
    "ascend", say("Ascend or MindSpore profiler"), Kind.PROFILE, _claim, _read, _confirm
)
