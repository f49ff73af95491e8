"""Files that carry a log's name without being a log."""

import re

_OTHER_FILE_TYPE = re.compile(
    r"\.(csv|tsv|json|jsonl|txt|log|md|html|pdf|xlsx|ya?ml|png|jpe?g|svg|npy|npz|pkl|py|pyc|sh"
    r"|ipynb|gz|tgz|bz2|xz|zst|zip|tar|7z|crc|md5|sha256|lock|tmp|swp|part|partial|crdownload)$"
    r"|:zone\.identifier$"
)


def is_side_file(name: str) -> bool:
    """Whether a lower-case name is that of an export, an archive or a copy in progress.

    Hidden files are rsync's unfinished copies, which would show every record twice, or macOS
    and Hadoop metadata. Only MindSpore with an empty prefix writes a hidden log.
    """
    hidden = name.startswith(".") and not name.startswith(".out.events.summary.")
    return hidden or _OTHER_FILE_TYPE.search(name) is not None
