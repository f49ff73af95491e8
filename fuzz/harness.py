"""Fuzzes one target in this process: `python -m fuzz.harness TARGET FOLDER CPU_SECONDS`.

A fault does not end the run. One input is kept for each place at which one arises.
"""

import json
import os
import random
import resource
import signal
import sys
import time
import traceback
import warnings
from pathlib import Path

import atheris

MEMORY_CAP = 3 << 30
"""Address space. The largest tensor that is accepted takes 1 GiB, and is copied once."""
SECONDS_PER_INPUT = 3
"""Of CPU time, so that a busy machine does not pass for a slow parser."""
MAX_INPUT = 1 << 16


class TooSlow(BaseException):
    """No Exception, since some readers catch all of those."""


class Harness:
    def __init__(self, name: str, folder: Path, seconds: float) -> None:
        from fuzz.targets import TARGETS
        from tb_plugin_msinsight.model import InsightError

        self._target, self._refusal = TARGETS[name], InsightError
        self._folder, self._seconds = folder, seconds
        self._executions = 0
        # Lazy imports are instrumented now, rather than on some input's time.
        for seed in sorted((folder / "corpus").glob("seed-*")):
            self._attempt(seed.read_bytes(), 0)
        self._start = time.process_time()

    def test(self, data: bytes) -> None:
        self._attempt(data, SECONDS_PER_INPUT)
        self._executions += 1
        spent = time.process_time() - self._start
        if spent >= self._seconds:
            with (self._folder / "rounds.jsonl").open("a") as file:
                print(json.dumps({"seconds": spent, "executions": self._executions}), file=file)
            os._exit(0)  # libFuzzer itself can stop only by the clock on the wall.

    def mutate(self, data: bytes, max_size: int, seed: int) -> bytes:
        rng = random.Random(seed)
        if self._target.mutate and rng.random() < 0.6:
            return self._target.mutate(data, rng)[:max_size]
        return atheris.Mutate(data, max_size)

    def _attempt(self, data: bytes, seconds: float) -> None:
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)
            try:
                self._target.run(data)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
        except self._refusal:
            pass
        except (Exception, TooSlow) as error:  # noqa: BLE001 - these are what is looked for
            self._keep(data, error)

    def _keep(self, data: bytes, error: BaseException) -> None:
        frames = traceback.extract_tb(error.__traceback__)
        place = ([f for f in frames if "tb_plugin_msinsight" in f.filename] or frames)[-1]
        name = f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
        kept = self._folder / "faults" / name
        if not kept.exists() or len(data) < kept.stat().st_size:
            kept.write_bytes(data)
            told = "".join(traceback.format_exception(error, limit=-8))
            kept.with_suffix(".txt").write_text(told, errors="backslashreplace")


def _too_slow(*_: object) -> None:
    raise TooSlow


def main(name: str, folder: Path, seconds: float) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    signal.signal(signal.SIGPROF, _too_slow)
    warnings.simplefilter("error", RuntimeWarning)
    import tb_plugin_msinsight.model  # noqa: F401 - with NumPy, before the hook is in place

    with atheris.instrument_imports(include=["tb_plugin_msinsight"]):
        harness = Harness(name, folder, seconds)
    # The timeout is for a loop in native code, which no signal handler of Python's can end.
    flags = [f"-max_len={MAX_INPUT}", "-timeout=120", f"-artifact_prefix={folder}/faults/"]
    arguments = [name, *flags, str(folder / "corpus")]
    atheris.Setup(arguments, harness.test, custom_mutator=harness.mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]))
