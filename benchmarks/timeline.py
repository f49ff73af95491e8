"""Times the timeline's requests on a large trace, beside a plain NumPy filter of its events."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from werkzeug import Request

from benchmarks import measure
from tb_plugin_msinsight.backend.analysis.steps.timeline import index_of
from tb_plugin_msinsight.backend.routes.steps.timeline import event_reply, slices_reply
from tb_plugin_msinsight.formats.jsontext import encode_json
from tb_plugin_msinsight.formats.profiles.tracebuilder import sorted_trace
from tb_plugin_msinsight.model.profile import Profile
from tb_plugin_msinsight.model.trace import Label, Role, Trace, Track

ROLES = (Role.MODULE, Role.OPERATOR, Role.OPERATOR, Role.LAUNCH, Role.KERNEL)
NAMES = 200
ROWS, PIXELS = 60, 2400
"""What the page asks for on a full-size screen, with its margins."""


def make_trace(events: int, threads: int) -> Trace:
    """Calls nested four deep on each thread, each of which launches a kernel on its stream."""
    rng, calls = np.random.default_rng(0), events // len(ROLES)
    lengths = rng.lognormal(3, 1, calls)
    starts, thread = np.cumsum(lengths * 1.2) - lengths, rng.integers(0, threads, calls)
    levels = np.arange(len(ROLES))[:, None]
    columns = {
        "starts": ((starts + lengths * levels / 10) * 1000).astype(np.int64),
        "durations": np.round(lengths * (1 - levels / 5), 3),
        "label_ids": (rng.integers(0, NAMES, calls) + levels * NAMES).astype(np.int32),
        "track_ids": (thread + (levels == 4) * threads).astype(np.int32),
        "correlations": np.where(levels >= 3, np.arange(calls), -1),
    }
    labels = [Label(f"{role.name}_{n}", role, "") for role in ROLES for n in range(NAMES)]
    tracks = [Track(p, str(n), p == "GPU") for p in ("CPU", "GPU") for n in range(threads)]
    return sorted_trace({name: each.ravel() for name, each in columns.items()}, labels, tracks)


def milliseconds(work: Callable[[], object], rounds: int = 9) -> str:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append((time.perf_counter() - started) * 1000)
    return f"{statistics.median(times):.0f} ({max(times):.0f})"


def report(trace: Trace) -> None:
    def reply(**query: object) -> str:
        request = Request.from_values(query_string={"pixels": PIXELS, "rows": rows, **query})
        return encode_json(slices_reply(Profile(), trace, request))

    def plain_filter(start: float, end: float) -> int:
        return len(np.flatnonzero((trace.starts < end) & (trace.starts + trace.durations > start)))

    started = time.perf_counter()
    index = index_of(trace)
    size = sum(getattr(part, "nbytes", 0) for part in vars(index).values())
    print(
        f"\n{len(trace):,} events on {len(trace.tracks)} tracks: the index takes "
        f"{time.perf_counter() - started:.1f} s and {size / len(trace):.1f} bytes an event"
    )
    rows = ",".join(map(str, range(min(ROWS, int(index.first_rows[-1])))))
    table: list[tuple[object, ...]] = []
    whole = index.extent[1]
    for zoom in (1, 10, 100, 1000, 100_000):
        start, end = whole / 2 * (1 - 1 / zoom), whole / 2 * (1 + 1 / zoom)
        ask, peer = partial(reply, **{"from": start, "to": end}), partial(plain_filter, start, end)
        cells = (milliseconds(ask), len(ask()) // 1000, milliseconds(peer), f"{peer():,}")
        table.append((f"1/{zoom:,} of the trace", *cells))
    others: dict[str, Callable[[], str]] = {
        "All, with a search": partial(reply, search="kernel_1"),
        "All, with arrows": partial(reply, arrows=1),
        "One event": lambda: encode_json(event_reply(trace, len(trace) // 2)),
    }
    for name, other in others.items():
        table.append((name, milliseconds(other), len(other()) // 1000, "", ""))
    header = ("Request", "ms, median (most)", "kB", "NumPy filter alone, ms", "Events in view")
    measure.print_table(header, table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=5_000_000)
    events = parser.parse_args().events
    measure.print_machine()
    for threads in (2, 200):
        report(make_trace(events, threads))


if __name__ == "__main__":
    main()
