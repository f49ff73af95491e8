"""The traffic between ranks, as HCCL's profiles state it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tb_plugin_msinsight.formats.profiles.capture import (
    Capture,
    as_count,
    as_float,
    mapping,
    read_json,
)
from tb_plugin_msinsight.formats.profiles.tables import number, text
from tb_plugin_msinsight.model.profile import Link

_ENDS = re.compile(r"(\d{1,9})-(\d{1,9})")


def matrix_links(path: str) -> list[Link]:
    """From `communication_matrix.json`, whose sizes are in units of 10⁶ bytes."""
    found: list[Link] = []
    for kinds in read_json(path).values():
        for calls in map(mapping, mapping(kinds).values()):
            # Newer files hold each type's total beside examples of it; older ones, every call.
            totals = [key for key in calls if key.partition("@")[0].endswith("-total")]
            for key in totals or [key for key in calls if not key.lower().startswith("total")]:
                for ends, figures in mapping(calls[key]).items():
                    get = mapping(figures).get
                    size = as_float(get("Transit Size(MB)")) * 1e6
                    group, transport = key.partition("@")[2], str(get("Transport Type") or "")
                    found += _link(group, ends, transport, size, get("Transit Time(ms)"))
    return found


def hccl_links(capture: Capture, path: str) -> list[Link]:
    """From `hccl_raw_<n>.csv`, which gives each link's milliseconds, then its kilobytes."""
    found: list[Link] = []
    for step, cell in capture.rows(path, number("step_num"), text("link_info")):
        if as_count(step) is None:
            continue
        try:
            links = mapping(json.loads(cell))
        except (ValueError, RecursionError):
            continue
        for ends, transports in links.items():
            for transport, cost in mapping(transports).items():
                if isinstance(cost, list) and len(cost) >= 2:
                    found += _link("", ends, transport, as_float(cost[1]) * 1e3, cost[0])
    return found


def _link(group: str, ends: str, transport: str, size: float, ms: Any) -> Iterator[Link]:
    pair, time_us = _ENDS.fullmatch(ends.strip()), as_float(ms) * 1e3
    if pair and size > 0 and time_us >= 0:
        yield Link(group, int(pair[1]), int(pair[2]), transport, size, time_us)
