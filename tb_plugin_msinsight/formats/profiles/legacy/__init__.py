"""The `profiler/` directories of MindSpore up to 2.3, which MindInsight showed."""

import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from tb_plugin_msinsight.formats.bundles import Bundle, BundleFormat, Claim
from tb_plugin_msinsight.model import Kind
from tb_plugin_msinsight.model.phrases import say

if TYPE_CHECKING:
    from tb_plugin_msinsight.model.profile import Profile

_FILE = re.compile(
    r"(?:step_trace_raw|aicore_intermediate)_(\d{1,9})_(?:detail_time|type|detail)\.csv"
    r"|(?:aicpu_intermediate|framework_raw|hccl_raw|minddata_pipeline_raw"
    r"|[cg]pu_op_(?:type|detail)_info|ascend_cluster_analyse_.+)_(\d{1,9})\.csv"
    r"|(?:ascend_|gpu_|cpu_)?(?:timeline_display|flops_summary)_(\d{1,9})\.json",
    re.IGNORECASE,
)
_NEWER_LAYOUT = ("ASCEND_PROFILER_OUTPUT", "FRAMEWORK")


def _claim(path: PurePosixPath) -> Claim | None:
    file = _FILE.fullmatch(path.name)
    if not file or path.parent.name.upper() in _NEWER_LAYOUT:
        return None
    rank = int(file[1] or file[2] or file[3])
    return Claim(run_depth=int(path.parent.name.lower() == "profiler"), key=str(rank))


def _read(bundle: Bundle) -> "Profile":
    from tb_plugin_msinsight.formats.profiles.legacy.reader import read_rank

    return read_rank(bundle)


FORMAT = BundleFormat("legacy", say("MindInsight profiler"), Kind.PROFILE, _claim, _read)
