"""From a Kineto trace to its step breakdown, beside HolisticTraceAnalysis.

python -m benchmarks.traces --peer /path/to/venv/bin/python
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import measure
from benchmarks.measure import Cost

_OPERATORS = 60
_CALLS_PER_STEP = 1000
_CALL_US = 50
_DONE = "broken down"

_OURS = """
from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.store import profiles
profiles.worker_count = {workers}
(stored,) = profiles.jobs_of(open_logdir({directory!r})).values()
ranks = stored.job().ranks.values()
assert len(ranks) == {ranks}
assert all(rank.steps.columns["compute_us"].all() and rank.operators for rank in ranks)
"""
_PEER = """
from hta.trace_analysis import TraceAnalysis
analysis = TraceAnalysis(trace_dir={directory!r})
assert analysis.get_temporal_breakdown(visualize=False)["compute_time(us)"].all()
"""


def _span(cat: str, name: str, start: float, length: float, args: str) -> str:
    place = '"pid": 0, "tid": 7' if cat == "kernel" else '"pid": 4242, "tid": 4242'
    return (
        f'  {{\n    "ph": "X", "cat": "{cat}", "name": "{name}", {place},\n'
        f'    "ts": {start:.3f}, "dur": {length:.3f},\n'
        f'    "args": {{\n      {args}\n    }}\n  }},\n'
    )


def _call(number: int, at: float) -> Iterator[str]:
    """Two nested operators, a launch, its kernel and the arrow between them."""
    kind, external = number % _OPERATORS, f'"External id": {number}'
    inputs = (
        f'{external}, "Record function id": 0, "Input type": ["float", "float"], '
        f'"Input Dims": [[32, {64 << number % 7}], [{kind + 1}, 512]], "Ev Idx": {number}'
    )
    kernel = f"void at::native::elementwise_kernel<128, {kind}, at::native::Functor<float> >(int)"
    if number % 100 == 99:
        kernel = "ncclKernel_AllReduce_RING_LL_Sum_float(ncclWorkElem)"
    link = f'{external}, "correlation": {number}'
    yield _span("cpu_op", f"aten::outer{kind}", at + 1, 40.125, inputs)
    yield _span("cpu_op", f"aten::inner{kind}", at + 3, 30.5, inputs)
    yield _span("cuda_runtime", "cudaLaunchKernel", at + 9, 7.25, f'{link}, "cbid": 211')
    device = (
        f'{link}, "queued": 0, "device": 0, "context": 1, "stream": 7, '
        '"registers per thread": 32, "grid": [2400, 1, 1], "block": [256, 1, 1]'
    )
    yield _span("kernel", kernel, at + 20, 10 + kind / 2, device)
    for phase, pid, tid, time in (("s", 4242, 4242, at + 9), ("f", 0, 7, at + 20)):
        yield (
            f'  {{\n    "ph": "{phase}", "id": {number}, "pid": {pid}, "tid": {tid}, '
            f'"ts": {time:.3f},\n    "cat": "ac2g", "name": "ac2g", "bp": "e"\n  }},\n'
        )


def write_trace(directory: Path, megabytes: int, rank: int = 0, ranks: int = 1) -> None:
    """A GPU job's trace, laid out as PyTorch 2 does."""
    directory.mkdir(exist_ok=True)
    with open(directory / f"host_{rank}.1700000000000.pt.trace.json", "w") as file:
        file.write(
            f'{{\n  "schemaVersion": 1,\n  "distributedInfo": {{"backend": "nccl", '
            f'"rank": {rank}, "world_size": {ranks}}},\n  "traceEvents": [\n'
        )
        length = _CALLS_PER_STEP * _CALL_US
        for step in count():
            start = 4_203_669_603_018.756 + step * length
            args = '"External id": 0'
            file.write(_span("user_annotation", f"ProfilerStep#{step}", start, length, args))
            for call in range(_CALLS_PER_STEP):
                file.writelines(_call(step * _CALLS_PER_STEP + call + 1, start + call * _CALL_US))
            if file.tell() >= megabytes * 1e6:
                break
        file.write('  {"name": "process_name", "ph": "M", "ts": 0, "pid": 4242, "tid": 0, ')
        file.write('"args": {"name": "python"}}\n  ]\n}\n')


def _run(python: str, code: str) -> Cost:
    return measure.until_line([python, "-c", f"{code}print({_DONE!r}, flush=True); input()"], _DONE)


def ours(directory: Path, ranks: int = 1, *, parallel: bool = True) -> Cost:
    workers = "profiles.worker_count" if parallel else "lambda: 1"
    return _run(
        sys.executable, _OURS.format(directory=str(directory), ranks=ranks, workers=workers)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="a Python that has HolisticTraceAnalysis")
    parser.add_argument("--megabytes", type=int, default=50, help="of the compared trace")
    parser.add_argument("--large", type=int, nargs="*", default=[250, 1000], help="megabytes")
    parser.add_argument("--ranks", type=int, default=8, help="0 leaves that case out")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    size = options.megabytes
    with tempfile.TemporaryDirectory() as scratch:
        one, large, job = (Path(scratch, name) for name in ("one", "large", "job"))
        write_trace(one, size)
        contestants: dict[str, Callable[[], Cost]] = {f"{size} MB": partial(ours, one)}
        if options.peer:
            peer = partial(_run, options.peer, _PEER.format(directory=str(one)))
            contestants[f"{size} MB, HolisticTraceAnalysis"] = peer
        costs = measure.take_turns(contestants, options.rounds)
        for megabytes in options.large:
            write_trace(large, megabytes)
            costs[f"{megabytes:,} MB"] = ours(large)
        for rank in range(options.ranks):
            write_trace(job, size, rank, options.ranks)
        if options.ranks:
            case = f"{options.ranks} ranks of {size} MB"
            costs[f"{case}, one by one"] = ours(job, options.ranks, parallel=False)
            costs[f"{case}, in parallel (memory without the workers)"] = ours(job, options.ranks)
    measure.print_machine()
    measure.print_table(
        ["Trace", "From launch to breakdown", "Peak memory"],
        [(case, f"{c.seconds:.2f} s", f"{c.megabytes:.0f} MB") for case, c in costs.items()],
    )
    if options.peer:
        own, other, *_ = costs.values()
        print(
            f"\nInsight is {other.seconds / own.seconds:.1f} times as fast, "
            f"in {own.megabytes / other.megabytes:.0%} of the memory."
        )


if __name__ == "__main__":
    main()
