"""Small jobs whose figures are known, for the Summary, Ranks, Input pipeline and Memory views."""

import json

from tb_plugin_msinsight.formats.framing import frame
from tb_plugin_msinsight.formats.profiles import steprows

STEPS, STALL = 1000, 777


def write_ranks(directory, ranks=3, steps=STEPS, slow=1):
    """Steps of 20 ms. One rank loads 8 ms longer, for which the others wait in backward."""
    directory.mkdir(parents=True, exist_ok=True)
    for rank in range(ranks):
        records = [steprows.encode_header(framework="pytorch", device="cpu", world_size=ranks)]
        data, backward = (9000, 6000) if rank == slow else (1000, 14_000)
        for step in range(1, steps + 1):
            forward = {1: 900_000, STALL: 63_000}.get(step, 3000)
            records.append(steprows.encode_row(step, 1, 0, data, forward, backward, 1500, 500, 0))
        path = directory / steprows.file_name(1_700_000_000, rank, "test")
        path.write_bytes(b"".join(map(frame, records)))


def write_memory(directory, marked=True):
    """Three steps of 10 ms on a GPU of 1 GB, of which the second allocates 950 MB."""
    place = {"pid": 1, "tid": 1}
    events = []
    for step, (name, size) in enumerate([("add", 1e8), ("mm", 9.5e8), ("relu", 2e8)]):
        start = 1000 + step * 10_000
        span = {"ph": "X", **place, "ts": start}
        if marked:
            marker = {"cat": "user_annotation", "name": f"ProfilerStep#{step}", "dur": 10_000}
            events.append(span | marker)
        events.append(span | {"cat": "cpu_op", "name": f"aten::{name}", "dur": size / 1e5})
        for after, change in ((100, size), (500, -size)):
            args = {"Device Type": 1, "Device Id": 0, "Addr": 64, "Bytes": change}
            args |= {"Total Allocated": max(change, 0), "Total Reserved": size + 1e7}
            events.append(
                {"ph": "i", "name": "[memory]", **place, "ts": start + after, "args": args}
            )
    trace = {"deviceProperties": [{"id": 0, "totalGlobalMem": 10**9}], "traceEvents": events}
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "host_1.1.pt.trace.json").write_text(json.dumps(trace))
