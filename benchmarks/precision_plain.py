"""Planted faults in plain networks: python -m benchmarks.precision_plain [--held-out]

Each is recorded at L0 and mix: in PyTorch and, where it has a port, in MindSpore and across both.
The step, module and phase must be right. Clean pairs train for three steps.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import precision_nets as nets
from benchmarks.measure import print_machine, print_table
from benchmarks.precision_faults import PAIRINGS
from benchmarks.precision_plain_nets import HELD_OUT, SIZE, TUNED, Network
from benchmarks.precision_plants import Fault, Plant, edit, swap
from benchmarks.precision_real import named, read_dumps
from tb_plugin_msinsight.backend.analysis.precision.divergence import compare_dumps

_LEVELS = ("L0", "mix")
_NETWORKS = TUNED | HELD_OUT
_GOOD = Fault("good", "", "", "", step=2)


def _after(change: Callable[[nets.Kit, Any], Any], child: bool = False) -> Plant:
    """In the module's own code, changes the first tensor that it or its first child returns."""

    def plant(kit: nets.Kit, model: Any, path: str) -> None:
        module = nets.child(model, path)

        def changed(y: Any) -> Any:
            if not isinstance(y, tuple):
                return change(kit, y)
            return getattr(y, "_make", tuple)([changed(y[0]), *y[1:]])

        if child:
            inner = next(iter(module.children() if kit.is_torch else module.cells()))
            base = type(inner)
            call = {"__call__": lambda *args, **kwargs: changed(base.__call__(*args, **kwargs))}
            inner.__class__ = type(base.__name__, (base,), call)
        else:
            former = getattr(module, kit.forward)
            vars(module)[kit.forward] = lambda *args, **kwargs: changed(former(*args, **kwargs))

    return plant


def _skew(kit: nets.Kit, y: Any) -> Any:
    return kit.detach(y) + (y - kit.detach(y)) * 1.01


def _epsilon(kit: nets.Kit, model: Any, path: str) -> None:
    norm = nets.child(model, path)
    if kit.is_torch:
        norm.eps = 1e-3
    elif isinstance(norm, kit.nn.LayerNorm):
        swap(lambda _: kit.layer_norm(norm.normalized_shape[0], 1e-3))(kit, model, path)
    else:
        swap(lambda _: type(norm)(norm.num_features, eps=1e-3))(kit, model, path)


def _larger(kit: nets.Kit, model: Any, path: str) -> None:
    name = min(
        kit.parameters(nets.child(model, path)), key=lambda n: (n.count("."), "bias" in n, n)
    )
    edit(name, lambda values: values * 1.001)(kit, model, path)


def _restyle(kit: nets.Kit, model: Any, _: str) -> None:
    """Other kernels for the same work: none in place, and channels last."""
    if kit.is_torch:
        for module in model.to(memory_format=kit.root.channels_last).modules():
            module.inplace = False


def _cases(name: str) -> Iterator[Fault]:
    net = _NETWORKS[name]

    def at(kind: str, path: str, plant: Plant, **more: Any) -> Fault:
        return Fault(kind, name, path, "", plant, **more)

    rounded = _after(lambda kit, y: kit.cast(kit.cast(y, "float16"), "float32"))
    skewed = _after(_skew)
    yield Fault("clean", name, "", "", step=_GOOD.step)
    yield Fault("clean, restyled", name, "", "", _restyle, step=_GOOD.step)
    yield at("epsilon", net.norm, _epsilon)
    yield at("activation", net.activation, swap(lambda kit: kit.nn.ELU()))
    yield at("weight", net.square, _larger)
    yield at("weight, special", net.special, _larger)
    yield at("transposition", net.square, edit("weight", lambda w: w.swapaxes(-1, -2)))
    yield at("transposition, output", net.block, _after(lambda _, y: y.flip((1,))))
    yield at("dtype", net.square, rounded)
    yield at("dtype, special", net.special, rounded)
    yield at("backward only", net.activation, skewed, phase="backward")
    yield at("backward only, special", net.special, skewed, phase="backward")
    yield at("backward only, block", net.block, skewed, phase="backward")
    yield at("backward only, later", net.square, skewed, phase="backward", step=2)
    yield at("dtype, later", net.norm, rounded, step=2)
    yield at("own code", net.block, _after(lambda _, y: y * 1.01, child=True))
    yield at("own code, gradient", net.block, _after(_skew, child=True), phase="backward")
    yield at("detached", net.activation, _after(nets.Kit.detach), phase="backward")
    yield at("overflow", net.activation, _after(lambda _, y: y * 1e38 * 1e38))
    yield Fault("data", name, net.first, "", spoil=lambda b: [b[0][::-1], b[1]], step=1)


def _batch(net: Network, step: int) -> nets.Batch:
    random, shape = np.random.default_rng(step), (SIZE, *net.shape)
    labels = np.eye(nets.CLASSES, dtype=np.float32)[random.integers(nets.CLASSES, size=SIZE)]
    if len(net.shape) == 1:
        return [random.integers(nets.WORDS, size=shape), labels]
    return [random.normal(size=shape).astype(np.float32), labels]


def _record(kit: nets.Kit, net: Network, fault: Fault, level: str, directory: Path) -> None:
    model = nets.initialise(kit, net.build(kit))
    kit.root.manual_seed(0)
    gradients, update = nets.trainer(kit, model)
    debugger = nets.debugger_class(kit, "insight")(level=level, dump_path=str(directory))
    for step in range(fault.step + 1):
        if step == (fault.step if fault.module else 0):
            fault.plant(kit, model, fault.module)
        batch = _batch(net, step)
        debugger.start(model)
        found = gradients(fault.spoil(batch) if step == fault.step else batch)
        debugger.step()
        if step < fault.step:
            update(found)


def _place(root: Path, framework: str, name: str, fault: Fault, level: str) -> Path:
    return root / framework / name / re.sub(r"\W+", "_", fault.kind) / level


def _record_all(framework: str, names: list[str], root: Path) -> None:
    kit = nets.Kit(framework)
    kit.prepare()
    for name in (name for name in names if framework in _NETWORKS[name].frameworks):
        for fault, level in product((_GOOD, *_cases(name)), _LEVELS):
            if not (directory := _place(root, framework, name, fault, level)).exists():
                _record(kit, _NETWORKS[name], fault, level, directory)


def _report(names: list[str], root: Path) -> None:
    scores: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for name, (pairing, (a, b)), level in product(names, PAIRINGS.items(), _LEVELS):
        if b not in _NETWORKS[name].frameworks:
            continue
        good = read_dumps(_place(root, a, name, _GOOD, level))
        for fault in _cases(name):
            outcome = compare_dumps(good, read_dumps(_place(root, b, name, fault, level)))
            right = not (fault.module or outcome.differs or outcome.first_nonfinite)
            if found := outcome.first_divergence:
                # At mix, the root's own code may be the first to meet the data.
                modules = (fault.module, *["", None] * (fault.kind == found.cause == "data"))
                placed = (found.step, found.phase) == (fault.step, fault.phase)
                right = bool(fault.module) and placed and named(found) in modules
            for row in (fault.kind.partition(",")[0], *["~all faults"] * bool(fault.module)):
                scores[row][f"{pairing}, {level}"].append(right)
            if not right:
                print(f"Missed: {name}, {fault.kind}, {pairing}, {level}. {outcome.verdict}")
    rows = [
        [kind.lstrip("~"), *(f"{sum(marks)} of {len(marks)}" for marks in columns.values())]
        for kind, columns in sorted(scores.items())
    ]
    print_table(["Right answers", *scores["clean"]], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--held-out", action="store_true", help="networks that no rule was tuned on"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep dumps here, and reuse them")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    args = parser.parse_args()
    names = list(HELD_OUT if args.held_out else TUNED)
    if args.worker:
        _record_all(args.worker, names, args.keep)
        return
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        root = args.keep or Path(scratch)
        for framework in nets.FRAMEWORKS:
            command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--keep", str(root)]
            subprocess.run([*command, "--worker", framework], check=True)
        _report(names, root)


if __name__ == "__main__":
    main()
