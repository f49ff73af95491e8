"""Which files are MindSpore's. Users choose the prefix and the suffix of a summary's name."""

import re

from tb_plugin_msinsight.formats.filenames import is_side_file

_STEM = re.compile(r"\.out\.events\.summary\.|summary\.\d")


def is_summary(name: str) -> bool:
    if name.endswith(("_lineage", "_explain")) or is_side_file(name):
        return False
    if "tfevents" in name:
        return ".out.events.summary." in name
    return name.endswith("_ms") or _STEM.search(name) is not None


def is_lineage(name: str) -> bool:
    return name.endswith("_lineage") and _STEM.search(name) is not None and not is_side_file(name)
