"""How often a planted fault's module is named: python -m benchmarks.precision_faults

Every fault is tried in PyTorch, in MindSpore, and in a MindSpore port against PyTorch, with
statistics at level L0 and default tolerances. For Insight the step and phase must be right too.
msprobe's answer is the first row that `msprobe compare` flags.
"""

import argparse
import contextlib
import csv
import importlib
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks import precision_nets as nets
from benchmarks.measure import print_machine, print_table
from benchmarks.precision_plants import FAULTS, Fault

_STEPS = 2
PAIRINGS = {
    "PyTorch": ("torch", "torch"),
    "MindSpore": ("mindspore", "mindspore"),
    "Across": ("torch", "mindspore"),
}
_CLEAN = "none planted"
Answer = tuple[int, str, str] | None
"""A step, a module and a phase."""


def _cases(args: argparse.Namespace) -> dict[str, Fault]:
    reruns = {f"{name}_again": Fault(_CLEAN, name, "", "") for name in nets.NETWORKS}
    return reruns | {f"fault{at}": FAULTS[at] for at in range(0, len(FAULTS), args.every)}


def _pairs(args: argparse.Namespace, tool: str) -> Iterator[tuple[str, Fault, Path, Path]]:
    for pairing, (good, suspect) in PAIRINGS.items():
        if {good, suspect} <= set(args.frameworks):
            for name, fault in _cases(args).items():
                root = args.keep / tool
                yield pairing, fault, root / good / fault.network, root / suspect / name


def _record(kit: nets.Kit, tool: str, fault: Fault, directory: Path) -> None:
    kit.prepare()
    model = nets.initialise(kit, nets.NETWORKS[fault.network](kit))
    if fault.step == 0:
        fault.plant(kit, model, fault.module)
    gradients, update = nets.trainer(kit, model)
    make = nets.debugger_class(kit, tool)
    debugger = make(task="statistics", level="L0", dump_path=str(directory))
    for step in range(_STEPS):
        batch = nets.batch_for(fault.network, step)
        if step == fault.step > 0:
            fault.plant(kit, model, fault.module)
        debugger.start(model)
        found = gradients(fault.spoil(batch) if step >= fault.step else batch)
        debugger.stop()
        debugger.step()
        update(found)


def _record_all(args: argparse.Namespace, tool: str, framework: str) -> None:
    kit = nets.Kit(framework)
    nets.debugger_class(kit, tool)
    good = {name: Fault(_CLEAN, name, "", "") for name in nets.NETWORKS}
    for name, fault in (good | _cases(args)).items():
        if (directory := args.keep / tool / framework / name).exists():
            continue
        if tool == "insight":
            _record(kit, tool, fault, directory)
        else:
            nets.forked(_record, kit, tool, fault, directory)


def _run_msprobe_compare(args: argparse.Namespace) -> None:
    command = importlib.import_module("msprobe.msprobe").main
    for pairing, _, a, b in _pairs(args, "msprobe"):
        for step in range(_STEPS):
            files = [next(side.glob(f"step{step}/*/dump.json"), None) for side in (a, b)]
            output = b / f"{pairing}{step}"
            if all(files) and not output.exists():
                sys.argv = ["msprobe", "compare", "-gp", str(files[0]), "-tp", str(files[1])]
                sys.argv += ["-o", str(output), *["-cm"] * (pairing == "Across")]
                with contextlib.suppress(Exception, SystemExit):
                    command()
            if _first_flagged(output, step):
                break


def _first_flagged(output: Path, step: int) -> Answer:
    for path in output.glob("*.csv"):
        with path.open(encoding="utf-8-sig") as file:
            for row in csv.DictReader(file):
                if row["Result"].lower() in ("warning", "error"):
                    key = re.match(r"\w+\.(.+)\.\w+\.(forward|backward|param)", row["NPU Name"])
                    return (step, key[1], key[2]) if key else (step, row["NPU Name"], "")
    return None


def _msprobe_is_right(pairing: str, fault: Fault, b: Path) -> bool | None:
    """None where it did not run."""
    if not any(b.glob(f"{pairing}0/*.csv")):
        return None
    answers = (_first_flagged(b / f"{pairing}{step}", step) for step in range(_STEPS))
    answer = next(filter(None, answers), None)
    return (answer[1] if answer else None) == (fault.module or None)


def _insight_says(a: Path, b: Path) -> Answer:
    from tb_plugin_msinsight import open_logdir
    from tb_plugin_msinsight.backend.analysis.precision.divergence import compare_dumps
    from tb_plugin_msinsight.backend.store.dumps import Dumps

    (good,), (suspect,) = (open_logdir(side).runs.values() for side in (a, b))
    outcome = compare_dumps(Dumps(good), Dumps(suspect))
    if found := outcome.first_divergence:
        return found.step, found.module or "", found.phase
    return (0, "unrelated", "") if outcome.differs or not outcome.compared else None


def _report(args: argparse.Namespace) -> None:
    scores: dict[tuple[str, str], list[bool]] = defaultdict(list)
    misses = []

    def count(fault: Fault, column: str, right: bool | None) -> None:
        if right is not None:
            for row in (fault.kind, *["all faults"] * (fault.kind != _CLEAN)):
                scores[row, column].append(right)

    for pairing, fault, a, b in _pairs(args, "insight"):
        answer = _insight_says(a, b)
        right = answer == ((fault.step, fault.module, fault.phase) if fault.module else None)
        count(fault, pairing, right)
        if not right:
            planted = f"{fault.network} {fault.module}: {fault.kind}, {fault.what}"
            misses.append([pairing, planted, answer or "no difference"])
    for pairing, fault, _, b in _pairs(args, "msprobe"):
        count(fault, f"msprobe: {pairing}", _msprobe_is_right(pairing, fault, b))
    columns = list(dict.fromkeys(column for _, column in scores))
    kinds = [*dict.fromkeys(fault.kind for fault in FAULTS), "all faults", _CLEAN]
    cells = {place: f"{sum(marks)} of {len(marks)}" for place, marks in scores.items()}
    rows = [[kind, *(cells.get((kind, column), "") for column in columns)] for kind in kinds]
    print_table(["Right answers", *columns], rows)
    if misses:
        print_table(["Missed in", "Planted", "Answer (step, module, phase)"], misses)


def _work(python: str, args: argparse.Namespace, *job: str) -> None:
    command = [python, "-m", __spec__.name, *sys.argv[1:], "--keep", str(args.keep)]
    done = subprocess.run([*command, "--worker", *job], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(job)} failed:\n{done.stderr[-3000:]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON", help="an interpreter that has msprobe (slow)")
    parser.add_argument("--frameworks", nargs="+", choices=nets.FRAMEWORKS, default=nets.FRAMEWORKS)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="try every Nth fault")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep dumps here, and reuse them")
    parser.add_argument("--worker", nargs="+", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.worker == ["compare"]:
        _run_msprobe_compare(args)
    elif args.worker:
        _record_all(args, *args.worker)
    else:
        print_machine()
        with tempfile.TemporaryDirectory() as scratch:
            args.keep = args.keep or Path(scratch)
            for framework in args.frameworks:
                _work(sys.executable, args, "insight", framework)
                if args.peer:
                    _work(args.peer, args, "msprobe", framework)
            if args.peer:
                _work(args.peer, args, "compare")
            _report(args)


if __name__ == "__main__":
    main()
