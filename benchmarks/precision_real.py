"""Planted faults in real architectures: python -m benchmarks.precision_real

Each is recorded for two steps of AdamW at L0, L1 and mix. The step, module and phase must be right.
L1 has no modules, so there the call must lie in the module, as the mix dump tells.
"""

import argparse
import re
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmarks.measure import print_machine, print_table
from tb_plugin_msinsight.backend.analysis.precision.divergence import compare_dumps
from tb_plugin_msinsight.backend.analysis.precision.places import place_of
from tb_plugin_msinsight.formats.precision.dumps import read_dump
from tb_plugin_msinsight.model.divergence import Place
from tb_plugin_msinsight.model.dump import Dump

_LEVELS = ("L0", "L1", "mix")
_STEPS = 2
_USUAL = {"attention": "eager", "dropout": 0.1, "threads": 1, "autocast": False}


def _record(name: str, case: Any, settings: dict[str, Any], level: str, directory: Path) -> None:
    import torch

    from benchmarks.precision_models import batch_for, build
    from tb_plugin_msinsight.collector import PrecisionDebugger

    torch.set_num_threads(settings["threads"])
    model = build(name, settings["attention"], settings["dropout"])
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4)
    debugger = PrecisionDebugger(dump_path=str(directory), level=level)
    for step in range(_STEPS):
        if step == case.step:
            case.plant(model)
        batch = case.spoil(batch_for(name, step))
        debugger.start(model)
        with torch.autocast("cpu", enabled=settings["autocast"]):
            loss = model(**batch)["loss"]
        loss.backward()
        debugger.step()
        optimizer.step()
        optimizer.zero_grad()


def read_dumps(directory: Path) -> dict[tuple[int, int], Dump]:
    dumps = (read_dump(str(path)) for path in sorted(directory.glob("*/*/dump.json")))
    return {(dump.step, 0): dump for dump in dumps}


def _module_of(key: str, step: int, directory: Path) -> str | None:
    dump = read_dumps(directory)[step, 0]
    return next((named(place_of(dump, each)) for each in dump.entries if each.key == key), None)


def named(place: Place) -> str | None:
    return "" if place.in_root else place.module


def _try(name: str, case: Any, root: Path) -> dict[str, str | None]:
    """By level, what was wrongly answered."""
    from benchmarks.precision_models import Case

    good = _USUAL | case.both
    a = root / name / "-".join(map(str, good.values()))
    b = root / name / re.sub(r"\W+", "_", case.kind)
    for level in _LEVELS:
        for side, planted, settings in ((a, Case(""), good), (b, case, good | case.suspect)):
            if not (side / level).exists():
                _record(name, planted, settings, level, side / level)
    wrong: dict[str, str | None] = {}
    for level in _LEVELS:
        outcome = compare_dumps(read_dumps(a / level), read_dumps(b / level))
        right = not case.right and not outcome.differs and not outcome.first_nonfinite
        if found := outcome.first_divergence:
            module = named(found)
            if level == "L1":
                side = a if "only run a" in found.message.lower() else b
                module = _module_of(found.name, found.step, side / "mix")
            right = module in case.right and (found.step, found.phase) == (case.step, case.phase)
        wrong[level] = None if right else outcome.verdict
    return wrong


def main() -> None:
    from benchmarks.precision_models import MODELS, cases

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep dumps here, and reuse them")
    args = parser.parse_args()
    print_machine()
    scores: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.models:
            for case in cases(name):
                for level, wrong in _try(name, case, args.keep or Path(scratch)).items():
                    for row in (case.kind, "~ all faults" if case.right else "~ all clean"):
                        scores[row][level].append(not wrong)
                    if wrong:
                        print(f"Missed: {name}, {case.kind}, {level}. {wrong}", flush=True)
    rows = [
        [kind.lstrip("~ "), *(f"{sum(marks)} of {len(marks)}" for marks in levels.values())]
        for kind, levels in sorted(scores.items())
    ]
    print_table(["Right answers", *_LEVELS], rows)


if __name__ == "__main__":
    main()
