"""Which files are traces and step times. Their readers are imported only when one is read."""

import io
import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from tb_plugin_msinsight.formats.bundles import HEAD_SIZE, Bundle, BundleFormat, Claim
from tb_plugin_msinsight.formats.profiles.steprows import SUFFIX
from tb_plugin_msinsight.model import FormatError, Kind
from tb_plugin_msinsight.model.phrases import say

if TYPE_CHECKING:
    from tb_plugin_msinsight.model.profile import Profile

RANK_IN_NAME = re.compile(r"\.rank(\d{1,9})\.")
_OTHER_TOOLS_FOLDER = re.compile(r".*_ascend_(?:ms|pt)|PROF_\d+_.*")
_OTHER_TOOLS_FILE = re.compile(r"(?:\w+_)?timeline_(?:display|summary)_\d+\.json")
_HEADER = re.compile(rb'\s*\{\s*"(?:schemaVersion|insight)"\s*:')
_SECOND_KEY = re.compile(rb'"(?:traceEvents|deviceProperties|distributedInfo)"\s*:')
_TRACE = re.compile(rb'\s*(?:\[\s*\{|\{.*?"traceEvents"\s*:\s*\[)', re.DOTALL)
_EVENT = re.compile(
    rb'"cat"\s*:\s*"(?:cpu_op|Operator|user_annotation|[Kk]ernel|cuda_runtime|python_function)"'
    rb'|"pid"\s*:\s*"CPU functions"'
)


def _claim_trace(path: PurePosixPath) -> Claim | None:
    name = path.name.lower().removesuffix(".gz")
    if not name.endswith(".json") or "ASCEND_PROFILER_OUTPUT" in path.parts:
        return None
    # A trace and its unpacked copy are one capture.
    key = path.name[: len(name)]
    if name.endswith(".pt.trace.json"):
        return Claim(key=key)
    if _OTHER_TOOLS_FILE.fullmatch(name) or any(map(_OTHER_TOOLS_FOLDER.fullmatch, path.parts)):
        return None
    return Claim(key=key, tentative=True)


def _confirm_trace(head: bytes) -> bool:
    from tb_plugin_msinsight.formats.profiles.chrome.text import text_pieces

    text = b""
    for piece in text_pieces(io.BytesIO(head), HEAD_SIZE):
        text += piece
        if len(text) >= HEAD_SIZE:
            break
    if _HEADER.match(text) and _SECOND_KEY.search(text):
        return True
    return bool(_TRACE.match(text) and b'"ph"' in text and _EVENT.search(text))


def _read_trace(bundle: Bundle) -> "Profile":
    from tb_plugin_msinsight.formats.profiles.kineto.reader import read_kineto

    for path in bundle.files[:0:-1]:
        with suppress(FormatError):
            return read_kineto(path)
    return read_kineto(bundle.files[0])


def _claim_steps(path: PurePosixPath) -> Claim | None:
    name = path.name.lower()
    if not name.endswith(SUFFIX):
        return None
    rank = RANK_IN_NAME.search(name)
    return Claim(key=f"rank {int(rank[1])}" if rank else name)


def _read_steps(bundle: Bundle) -> "Profile":
    from tb_plugin_msinsight.formats.profiles.steptimes import read_step_times

    return read_step_times(bundle)


KINETO = BundleFormat(
    "kineto",
    say("PyTorch or Insight profiler"),
    Kind.PROFILE,
    _claim_trace,
    _read_trace,
    _confirm_trace,
)
STEP_TIMES = BundleFormat("steps", say("Step times"), Kind.PROFILE, _claim_steps, _read_steps)
