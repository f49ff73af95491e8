"""A real Dask cluster whose processes keep to the loopback, and a job of many ranks to give it."""

import os
import random
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

_PROLOGUE = """
import asyncio, logging, sys

def keep_to_loopback(event, args):
    if event in ("socket.connect", "socket.bind") and isinstance(args[1], tuple):
        if args[1][0] != "127.0.0.1":
            raise RuntimeError(f"{event} beyond the loopback: {args[1]}")

sys.addaudithook(keep_to_loopback)
import distributed
logging.disable(logging.ERROR)
HERE = dict(host="127.0.0.1", port=0, dashboard=False, dashboard_address="127.0.0.1:0")

async def serve(make):
    async with make() as node:
        print(node.address, flush=True)
        await node.finished()
"""
_SCHEDULER = """
sys.modules["tb_plugin_msinsight"] = None  # It must do without.
asyncio.run(serve(lambda: distributed.Scheduler(**HERE)))
"""
_WORKER = """
asyncio.run(serve(lambda: distributed.Worker(sys.argv[1], nthreads=1, memory_limit=0, **HERE)))
"""


class LoopbackCluster:
    def __init__(self, scratch):
        self._scratch = scratch
        self.processes = []
        """The scheduler, and then the workers."""
        self.address = ""

    def start_scheduler(self):
        self.address = self._ready(self._launch(_SCHEDULER))

    def add_workers(self, count):
        """They have this process's environment as it is now. Returns them by address."""
        started = [self._launch(_WORKER, self.address) for _ in range(count)]
        return {self._ready(process): process for process in started}

    def _launch(self, code, *arguments):
        environment = os.environ | {
            "DASK_TEMPORARY_DIRECTORY": str(self._scratch),
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONPATH": str(Path(__file__).parents[2]),
        }
        command = [sys.executable, "-c", _PROLOGUE + code, *arguments]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, cwd=self._scratch, env=environment
        )
        self.processes.append(process)
        return process

    def _ready(self, process):
        address = process.stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:"), "Dask did not start"
        return address


@contextmanager
def loopback_cluster(scratch):
    """Without workers as yet."""
    cluster = LoopbackCluster(scratch)
    try:
        cluster.start_scheduler()
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.communicate()


def write_rank(folder, rank, slowed=None, steps=6, kernels=20):
    """One rank of a GPU job: 60 kinds of kernel, and an all-reduce after each tenth of a step.

    The `slowed` rank computes a third longer, and the others wait for it.
    """
    jitter = random.Random(rank)
    events = []

    def add(cat, name, start, length, pid=0, tid=7):
        events.append(
            f'{{"ph": "X", "cat": "{cat}", "name": "{name}", "pid": {pid}, "tid": {tid}, '
            f'"ts": {start:.3f}, "dur": {length:.3f}, "args": {{"device": 0, "stream": {tid}}}}}'
        )

    each = 100_000 / (kernels // 10 * 10)
    for step in range(steps):
        add("user_annotation", f"ProfilerStep#{step}", step * 100_000, 100_000, pid=9, tid=9)
        for part in range(10):
            at = start = step * 100_000 + part * 10_000
            for kernel in range(kernels // 10):
                length = each * (0.8 if rank == slowed else 0.6) * jitter.uniform(0.98, 1.02)
                kind = (part * kernels // 10 + kernel) % 60
                add("cpu_op", f"aten::op{kind}", at, length / 4, pid=9, tid=9)
                add("kernel", f"void at::native::elementwise_kernel<128, {kind}>(int)", at, length)
                at += length
            add("kernel", "ncclKernel_AllReduce_RING_LL_Sum_float", at, start + 9_900 - at, tid=8)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"host_{rank}.1700000000000.pt.trace.json"
    lines = ",\n".join(events)
    path.write_text(f'{{"distributedInfo": {{"rank": {rank}}}, "traceEvents": [\n{lines}]}}')
    return path
