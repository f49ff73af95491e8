"""What dumps and the NaN guard cost: python -m benchmarks.precision_cost [--peer PYTHON]"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import precision_nets as nets
from benchmarks.measure import print_machine, print_table

_MODES = ("L0", "mix", "guard")
_WARM_UP = 1


def _time_steps(kit: nets.Kit, mode: str, args: argparse.Namespace) -> None:
    """Wall time: MindSpore computes on threads of its own, and a dump waits for the disk."""
    kit.prepare()
    model = nets.initialise(kit, nets.attention(kit, args.width, depth=4))
    gradients, update = nets.trainer(kit, model)
    size = args.batch or (8 if kit.is_torch else 2)  # MindSpore's CPU kernels are far slower.
    batch = nets.batch_for("attention", 0, size=size, tokens=32)

    def median(debugger: Any = None) -> float:
        seconds: list[float] = []
        for _ in range(_WARM_UP + (args.steps or (15 if kit.is_torch else 3))):
            started = args.clock()
            if debugger:
                debugger.start(model)
            found = gradients(batch)
            if debugger:
                debugger.stop()
                debugger.step()
            update(found)
            if not kit.is_torch:
                kit.root.runtime.synchronize()
            seconds.append(args.clock() - started)
        return statistics.median(seconds[_WARM_UP:])

    plain = median()
    with ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory())
        debugger = None
        if mode == "guard":
            from tb_plugin_msinsight.collector import NanGuard

            stack.enter_context(NanGuard(model))
        else:
            make = nets.debugger_class(kit, args.worker)
            debugger = make(task="statistics", level=mode, dump_path=directory)
        print("\nRESULT", json.dumps([mode, plain, median(debugger) - plain]), flush=True)


def _ask(python: str, tool: str, framework: str) -> dict[str, list[float]]:
    """By mode, the seconds of a plain step and those added to it."""
    command = [python, "-m", __spec__.name, *sys.argv[1:], "--worker", tool]
    done = subprocess.run(
        [*command, "--frameworks", framework], capture_output=True, text=True, check=False
    )
    if done.returncode or "Process ForkProcess" in done.stderr:
        print(f"{tool} on {framework}: {done.stderr[-1500:]}", file=sys.stderr)
    rows = (json.loads(line[7:]) for line in done.stdout.splitlines() if line[:7] == "RESULT ")
    return {mode: times for mode, *times in rows}


def _write_large_dump(root: Path, entries: int, drift: float) -> None:
    """Layers of nine modules. `drift` scales every value from the middle of the forward pass on."""
    count = entries // 2
    sizes = np.random.default_rng(0).uniform(1, 2, 2 * count + 1)
    sizes[count // 2 :] *= 1 + drift

    def tensor(size: float) -> dict[str, Any]:
        head = {"type": "torch.Tensor", "dtype": "torch.float32", "shape": [16, 64, 128]}
        numbers = {"Max": size, "Min": -size, "Mean": size / 99, "Norm": size * 77}
        return head | numbers | {"Fingerprint": [size * 31, size * -53], "requires_grad": True}

    names = [f"Module.layers.{at // 9}.part{at % 9}.Linear" for at in range(count)]
    data: dict[str, Any] = {}
    for at, name in enumerate(names):
        data[f"{name}.forward.0"] = {
            "input_args": [tensor(sizes[at])],
            "input_kwargs": {},
            "output": [tensor(sizes[at + 1])],
            "parameters": {"weight": tensor(1 + at / count)},
        }
    for at, name in enumerate(reversed(names), count):
        data[f"{name}.backward.0"] = {
            "input": [tensor(sizes[at])],
            "output": [tensor(sizes[at + 1])],
        }
    folder = root / "step0" / "proc1"
    folder.mkdir(parents=True)
    head = {"task": "statistics", "level": "L0", "framework": "pytorch", "dump_data_dir": None}
    (folder / "dump.json").write_text(json.dumps(head | {"data": data}, indent=1))
    (folder / "construct.json").write_text(json.dumps(dict.fromkeys(data)))
    (folder / "stack.json").write_text("{}")


def _time_comparison(entries: int) -> None:
    with tempfile.TemporaryDirectory() as root:
        a, b = Path(root, "a"), Path(root, "b")
        _write_large_dump(a, entries, 0)
        _write_large_dump(b, entries, 0.01)
        started = time.perf_counter()
        command = [sys.executable, "-m", "tb_plugin_msinsight", "diff", str(a), str(b)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - started
    if done.returncode != 1:
        raise RuntimeError(f"The difference was not found: {done.stdout}{done.stderr}")
    print(f"\n`msinsight diff` read and compared two dumps of {entries:,} entries: {seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON", help="an interpreter that has msprobe")
    parser.add_argument("--frameworks", nargs="*", choices=nets.FRAMEWORKS, default=nets.FRAMEWORKS)
    parser.add_argument("--modes", nargs="+", choices=_MODES, default=_MODES)
    parser.add_argument("--steps", type=int, help="timed (15; MindSpore 3)")
    parser.add_argument("--batch", type=int, help="sequences of 32 tokens (8; MindSpore 2)")
    parser.add_argument("--width", type=int, default=128, help="of the four-layer transformer")
    parser.add_argument("--entries", type=int, default=100_000, help="0 skips the comparison")
    parser.add_argument(
        "--cpu-time",
        dest="clock",
        action="store_const",
        const=time.process_time,
        default=time.perf_counter,
        help="count CPU time, for a busy machine",
    )
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.worker:
        kit = nets.Kit(args.frameworks[0])
        for mode in args.modes:
            if mode != "guard" or args.worker == "insight":
                nets.forked(_time_steps, kit, mode, args)
        return
    print_machine()
    rows = []
    for framework in args.frameworks:
        theirs = _ask(args.peer, "msprobe", framework) if args.peer else {}
        for mode, (plain, added) in _ask(sys.executable, "insight", framework).items():
            peer = theirs.get(mode, [math.nan])[-1]
            cells = [f"{plain * 1e3:.0f} ms", f"{added * 1e3:.1f} ms ({added / plain:.0%})"]
            beside = [f"{peer * 1e3:.0f} ms", f"{added / peer:.2f}"] if peer > 0 else ["", ""]
            rows.append([framework, mode, *cells, *beside])
    header = ["Framework", "Recording", "Plain step", "Insight adds", "msprobe adds", "Ratio"]
    print_table(header, rows)
    if args.entries:
        _time_comparison(args.entries)


if __name__ == "__main__":
    main()
