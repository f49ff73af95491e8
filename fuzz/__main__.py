"""Fuzzes the parsers one after another, each in its own process under caps on time and memory."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from fuzz.targets import TARGETS


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"default: all of {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=180, help="of CPU for each target")
    parser.add_argument("--work", type=Path, default=Path("build/fuzz"), help="kept between runs")
    parser.add_argument("--seeds", type=Path, help="a directory of real files to start from too")
    args = parser.parse_args()
    if unknown := set(args.targets) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}; choose from {', '.join(TARGETS)}")
    print(f"{'target':16}{'CPU s':>8}{'executions':>12}  faults (all runs in {args.work})")
    sound = True
    for name in args.targets or TARGETS:
        folder = args.work / name
        _sow(name, folder, args.seeds)
        status = _fuzz(name, folder, args.seconds) if args.seconds > 0 else 0
        sound &= _report(name, folder, status)
    return 0 if sound else 1


def _sow(name: str, folder: Path, real: Path | None) -> None:
    from fuzz.seeds import seeds_of

    for each in ("corpus", "faults"):
        (folder / each).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds_of(name, real)):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)


def _fuzz(name: str, folder: Path, seconds: float) -> int:
    # Earlier faults are tried again, and come back only if they are still there.
    for fault in (folder / "faults").iterdir():
        if fault.suffix == ".txt":
            fault.unlink()
        else:
            fault.replace(folder / "corpus" / f"fault-{fault.name}")
    command = [sys.executable, "-m", "fuzz.harness", name, str(folder), str(seconds)]
    # Each thread of BLAS would take address space from the cap.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    with (folder / "log.txt").open("w") as log, tempfile.TemporaryDirectory() as scratch:
        environment["TMPDIR"] = scratch  # The harness ends without tidying up.
        return subprocess.call(command, stdout=log, stderr=log, env=environment)


def _report(name: str, folder: Path, status: int) -> bool:
    path = folder / "rounds.jsonl"
    rounds = list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
    seconds, executions = (sum(each[key] for each in rounds) for key in ("seconds", "executions"))
    faults = sorted(each.name for each in (folder / "faults").iterdir() if each.suffix != ".txt")
    if status:
        faults.append(f"exit status {status}, see {folder / 'log.txt'}")
    print(f"{name:16}{seconds:8.0f}{executions:12,}  {', '.join(faults) or 'none'}", flush=True)
    return not faults


if __name__ == "__main__":
    sys.exit(main())
