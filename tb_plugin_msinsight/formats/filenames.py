"""Files that carry a log's name without being a log."""

import re

_OTHER_FILE_TYPE = re.compile(
    r"\.(csv|tsv|json|jsonl|txt|html|pdf|xlsx|ya?ml|png|jpe?g|svg|npy|npz|pkl|pyc"
    r"|ipynb|crc|md5|sha256|lock|tmp|swp|part|partial|crdownload)$"
    r"|:zone\.identifier$"
)
_SCRIPT_OR_ARCHIVE = re.compile(r"\.(md|log|py|sh|gz|tgz|bz2|xz|zst|zip|tar|7z)$")
_WRITERS_STEM = re.compile(r"(tfevents|events\.summary)\.\d+\b")


def is_side_file(name: str) -> bool:
    """Whether a lower-case name is that of an export, a script or a copy in progress.

    Hidden files are rsync's unfinished copies, which would show every record twice, or macOS
    and Hadoop metadata. Only MindSpore with an empty prefix writes a hidden log. After a
    writer's own stem, `.sh` is the end of a host's name, `.log` a suffix given to the writer,
    and `.gz` a log that its owner would miss.
    """
    if name.startswith(".") and not name.startswith(".out.events.summary."):
        return True
    if _SCRIPT_OR_ARCHIVE.search(name):
        return _WRITERS_STEM.search(name) is None
    return _OTHER_FILE_TYPE.search(name) is not None
