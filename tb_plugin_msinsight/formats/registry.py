"""Which format a file is in."""

import os
import re
from pathlib import PurePosixPath
from typing import Any

from tb_plugin_msinsight.formats.bundles import BundleFormat, Claim
from tb_plugin_msinsight.formats.documents import DocumentFormat
from tb_plugin_msinsight.formats.filenames import is_side_file
from tb_plugin_msinsight.formats.graphs import model_file
from tb_plugin_msinsight.formats.logformat import LogFormat
from tb_plugin_msinsight.formats.mindspore import lineage, summary
from tb_plugin_msinsight.formats.precision.claims import DUMPS, PACKS
from tb_plugin_msinsight.formats.profiles import ascend, legacy
from tb_plugin_msinsight.formats.profiles.claims import KINETO, STEP_TIMES
from tb_plugin_msinsight.formats.tfevents import events
from tb_plugin_msinsight.model.phrases import say

LOG_FORMATS = (lineage.FORMAT, events.FORMAT, summary.FORMAT)
DOCUMENT_FORMATS = (
    model_file("MindIR", "mindir", lambda name: name.endswith(".mindir")),
    model_file("ONNX", "onnx", lambda name: name.endswith(".onnx")),
    model_file(
        say("a MindSpore graph"),
        "anf",
        lambda name: name.startswith("ms_output") and name.endswith(".pb"),
    ),
)
BUNDLE_FORMATS: tuple[BundleFormat[Any], ...] = (
    DUMPS,
    STEP_TIMES,
    ascend.FORMAT,
    legacy.FORMAT,
    KINETO,
    PACKS,
)
_ANY_PB = model_file(
    say("a graph of MindSpore or TensorFlow"),
    "protofile",
    lambda name: name.endswith(".pb") and log_format(name) is None,
)
"""Much else is called `.pb`, so this is not looked for in directories."""

_VERSION_FIELD = re.compile(rb"(?:\x09.{8})?(?:\x10\x00)?\x1a.(.*)", re.DOTALL)


def _compressed(tool: str) -> str:
    return say("it is compressed with {tool}; unpack it into the log directory", tool=tool)


_FOREIGN_FILES = {
    b"\x1f\x8b": _compressed("gzip"),
    b"PK\x03\x04": say("it is a zip archive; unpack it into the log directory"),
    b"\x28\xb5\x2f\xfd": _compressed("zstd"),
    b"BZh": _compressed("bzip2"),
    b"\xfd7zXZ": _compressed("xz"),
    b"version https://git-lfs": say("it is a Git LFS pointer; fetch the file with `git lfs pull`"),
}


def log_format(filename: str) -> LogFormat | None:
    """The format that a file's name announces, if it names a log."""
    name = filename.lower()
    return next((candidate for candidate in LOG_FORMATS if candidate.claims(name)), None)


def document_format(filename: str, *, chosen: bool = False) -> DocumentFormat | None:
    """A file's format, if it is one document rather than a log of records.

    A `chosen` file is to be read in any case, as when the user gave its path.
    """
    name = filename.lower()
    formats = (*DOCUMENT_FORMATS, _ANY_PB) if chosen else DOCUMENT_FORMATS
    claimed = next((candidate for candidate in formats if candidate.claims(name)), None)
    return claimed if claimed and not is_side_file(name) else None


def bundle_claims(path: str) -> list[tuple[BundleFormat[Any], Claim]]:
    """The formats of which a file may be one part, the likeliest first."""
    place = PurePosixPath(path.replace(os.sep, "/"))
    if place.name.startswith("."):
        return []
    return [(each, claim) for each in BUNDLE_FORMATS if (claim := each.claim(place))]


def confirm_format(named: LogFormat, first_payload: bytes) -> LogFormat:
    """The format that a file's first event declares, else the one that its name announces."""
    version = _VERSION_FIELD.match(first_payload[:64])
    if version and named.version_prefix:
        for candidate in LOG_FORMATS:
            if candidate.version_prefix and version[1].startswith(candidate.version_prefix):
                return candidate
    return named


def explain_wrapped(head: bytes) -> str | None:
    """Says so, if a file is an archive or a pointer to the real one."""
    return next((why for start, why in _FOREIGN_FILES.items() if head.startswith(start)), None)


def explain_foreign(head: bytes) -> str:
    """Says what a file without one intact record seems to be, and what to do about it."""
    if explanation := explain_wrapped(head):
        return explanation
    if not head.strip(b"\0"):
        return say(
            "it begins with zeros, as after a crash or a full disk; copy it again if you can"
        )
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) or not re.search(rb"[\0-\x08]", head):
        return say("it is text; copy the original again in binary mode, or rename this file")
    return say("it holds no intact record; copy the original again, or rename this file")
