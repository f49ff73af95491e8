"""Times whole processes and prints results."""

import compileall
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import tb_plugin_msinsight


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory."""


def peak_megabytes(pid: int) -> float:
    """Of a living process. `ru_maxrss` would also count the parent that it was forked from."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def until_line(command: Sequence[str], marker: str) -> Cost:
    """What a process costs from its launch until it prints `marker`; it is then stopped."""
    started = time.perf_counter()
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        seen = []
        for line in process.stdout or ():
            if marker in line:
                cost = Cost(time.perf_counter() - started, peak_megabytes(process.pid))
                process.kill()
                return cost
            seen.append(line)
    raise RuntimeError(f"{command[0]} ended without printing {marker!r}:\n{''.join(seen)}")


def python_process(code: str) -> Cost:
    """What a fresh interpreter costs to start, run `code` and exit."""
    report = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    started = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", code + report], text=True)
    return Cost(time.perf_counter() - started, int(output.split()[-1]) / 1024)


def compile_package() -> None:
    """pip compiles what it installs, so the peers have bytecode; a checkout may have none."""
    compileall.compile_dir(tb_plugin_msinsight.__path__[0], quiet=1)


def take_turns(contestants: Mapping[str, Callable[[], Cost]], rounds: int) -> dict[str, Cost]:
    """Median costs. Contestants alternate, after a round that warms the page cache."""
    compile_package()
    results = [{name: run() for name, run in contestants.items()} for _ in range(rounds + 1)][1:]
    return {
        name: Cost(
            statistics.median(result[name].seconds for result in results),
            statistics.median(result[name].megabytes for result in results),
        )
        for name in contestants
    }


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")


def print_machine() -> None:
    cores = len(os.sched_getaffinity(0))
    print(f"{cores} cores, {platform.machine()}, Python {platform.python_version()}")
