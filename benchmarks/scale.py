"""Opens and watches thousands of small runs, beside TensorBoard's Rust loader."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import psutil
import tensorboard_data_server
from tensorboard.compat.proto.event_pb2 import Event

from benchmarks import measure, workloads
from tb_plugin_msinsight.formats.framing import frame

WIDE_TAGS = 20_000
SETTLING_S = 5

# The tab's routes on TensorBoard's kind of server, but without TensorBoard's own loader, whose
# work would be counted as ours.
SERVE = """
import logging, sys
from werkzeug.serving import make_server
from tb_plugin_msinsight.backend.routes import applications
from tb_plugin_msinsight.backend.store import LogDir, Root, follow
logging.getLogger("werkzeug").setLevel(logging.ERROR)
logs = LogDir([Root(sys.argv[1])])
follow(logs, float(sys.argv[2]))
routes = applications(logs)
server = make_server("127.0.0.1", 0, lambda e, s: routes[e["PATH_INFO"]](e, s), threaded=True)
print(server.port, flush=True)
server.serve_forever()
"""
OPEN = "from tb_plugin_msinsight import open_logdir\nassert len(open_logdir({!r}).runs) == {}"


class Page:
    """Asks what an open page asks."""

    def __init__(self, process: subprocess.Popen[str], port: int) -> None:
        self.process, self._port = process, port
        self.version: int | None = None
        self._opener = build_opener(ProxyHandler({}))

    def fetch(self, route: str, **query: object) -> bytes:
        address = f"http://127.0.0.1:{self._port}/api/{route}?{urlencode(query)}"
        with self._opener.open(address) as reply:
            return bytes(reply.read())

    def get(self, route: str, **query: object) -> Any:
        return json.loads(self.fetch(route, **query))

    def poll(self) -> None:
        if self.get("status")["version"] != self.version:
            since = {"since": self.version} if self.version else {}
            self.version = self.get("runs", **since)["version"]
            self.get("findings")

    def wait_until_loaded(self) -> None:
        while self.get("status")["loading"]:
            time.sleep(0.1)

    def delay(self, logdir: Path, run: str, tag: str = "loss") -> float:
        """From a flush to the reply that holds its point."""
        step = time.time_ns() // 1_000_000
        append(logdir / run, tag, step)
        began = time.perf_counter()
        while str(step).encode() not in self.fetch("scalars", run=run, tag=tag):
            time.sleep(0.05)
        return time.perf_counter() - began


@contextmanager
def serve(logdir: Path, interval: float) -> Iterator[Page]:
    command = [sys.executable, "-c", SERVE, str(logdir), str(interval)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Page(process, int(next(process.stdout or iter(()))))
        finally:
            process.kill()


def peer_command(logdir: Path, reload: object) -> list[str]:
    options = ["--logdir", str(logdir), "--host", "127.0.0.1", "--port", "0"]
    return [tensorboard_data_server.server_binary(), *options, "--reload", str(reload)]


def name_of(index: int) -> str:
    return f"run{index:05}"


def write_runs(logdir: Path, count: int, steps: int) -> Path:
    workloads.write_tfevents(logdir / name_of(0), workloads.training_rows(steps, seed=0))
    for index in range(1, count):
        shutil.copytree(logdir / name_of(0), logdir / name_of(index))
    return logdir


def append(run: Path, tag: str, step: int) -> None:
    event = Event(wall_time=time.time(), step=step)
    event.summary.value.add(tag=tag, simple_value=0.5)
    with next(run.iterdir()).open("ab") as file:
        file.write(frame(event.SerializeToString()))


def opening(logdir: Path, count: int) -> Iterator[tuple[str, str, str]]:
    peer = measure.until_line([*peer_command(logdir, "once"), "--verbose"], "Finished load cycle")
    ours = measure.python_process(OPEN.format(str(logdir), count))
    costs = (f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB" for cost in (ours, peer))
    yield f"{count:,} runs: all read by `open_logdir`", next(costs), next(costs)
    began = time.perf_counter()
    command = [sys.executable, "-m", "tb_plugin_msinsight", "runs", str(logdir)]
    subprocess.run(command, stdout=DEVNULL, check=True)
    yield f"{count:,} runs: `msinsight runs`", f"{time.perf_counter() - began:.1f} s", "-"


def serving(logdir: Path, count: int) -> Iterator[tuple[str, str, str]]:
    began = time.perf_counter()
    with serve(logdir, 1) as page:
        while len(page.get("runs")["runs"]) < count:
            time.sleep(0.1)
        yield f"{count:,} runs: listed, from launch", f"{time.perf_counter() - began:.1f} s", "-"
        began = time.perf_counter()
        page.get("scalars", run=name_of(count - 1), tag="loss")
        yield "The last run's chart, while loading", f"{time.perf_counter() - began:.2f} s", "-"
        yield "A new point, while loading", f"{page.delay(logdir, name_of(count - 1)):.1f} s", "-"
        page.wait_until_loaded()
        yield "Listing after one new point", resent(page, logdir, name_of(0), "loss"), "-"


def resent(page: Page, logdir: Path, run: str, tag: str) -> str:
    whole = page.fetch("runs")
    page.delay(logdir, run, tag)
    changes = page.fetch("runs", since=json.loads(whole)["version"])
    return f"{len(changes):,} of {len(whole):,} bytes"


def wide(logdir: Path) -> Iterator[tuple[str, str, str]]:
    rows = ((f"layer{tag}/norm", 0, 1.7e9, 1.0) for tag in range(WIDE_TAGS))
    workloads.write_tfevents(logdir / "wide", rows)
    with serve(logdir, 1) as page:
        page.wait_until_loaded()
        yield f"The same, {WIDE_TAGS:,} tags", resent(page, logdir, "wide", "layer0/norm"), "-"


def watching(logdir: Path, count: int, seconds: int) -> Iterator[tuple[str, str, str]]:
    for interval in (5, 1):
        command = peer_command(logdir, interval)
        with (
            serve(logdir, interval) as page,
            subprocess.Popen(command, stdout=DEVNULL, stderr=DEVNULL) as peer,
        ):
            try:
                page.wait_until_loaded()
                while page.get("findings")["pending"]:
                    time.sleep(0.2)
                page.poll()
                time.sleep(SETTLING_S)
                pids = page.process.pid, peer.pid
                before, began = list(map(cpu_seconds, pids)), time.perf_counter()
                for _ in range(seconds):
                    page.poll()
                    time.sleep(1)
                spent = time.perf_counter() - began
                shares = [(cpu_seconds(p) - b) / spent for p, b in zip(pids, before, strict=True)]
            finally:
                peer.kill()
            label = f"{count:,} unchanged runs, reloading every {interval} s: share of a core"
            yield label, f"{shares[0]:.1%}", f"{shares[1]:.1%}"
            if interval == 1:
                delays = [page.delay(logdir, name_of(count * n // 5)) for n in range(5)]
                delay = f"{statistics.median(delays):.1f} s, at most {max(delays):.1f} s"
                yield "A new point of an idle run, just after a reload", delay, "-"


def cpu_seconds(pid: int) -> float:
    times = psutil.Process(pid).cpu_times()
    return float(times.user + times.system)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--watched", type=int, default=1000)
    parser.add_argument("--steps", type=int, default=10, help="of ten tags, in each run")
    parser.add_argument("--seconds", type=int, default=15, help="of watching")
    args = parser.parse_args()
    measure.compile_package()
    with tempfile.TemporaryDirectory() as scratch:
        many = write_runs(Path(scratch, "many"), args.runs, args.steps)
        watched = write_runs(Path(scratch, "watched"), args.watched, args.steps)
        rows = [
            *opening(many, args.runs),
            *serving(many, args.runs),
            *wide(Path(scratch, "wide")),
            *watching(watched, args.watched, args.seconds),
        ]
    measure.print_machine()
    measure.print_table(["", "Insight", "TensorBoard's Rust loader"], rows)


if __name__ == "__main__":
    main()
