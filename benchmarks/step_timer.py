"""What the always-on step times cost to record and to read: python -m benchmarks.step_timer"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import torch

from benchmarks.measure import print_machine, print_table
from tb_plugin_msinsight.collector import watch
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.steptimes import StepTimer, open_step_log
from tb_plugin_msinsight.formats.bundles import Bundle
from tb_plugin_msinsight.formats.profiles.claims import STEP_TIMES
from tb_plugin_msinsight.formats.profiles.steprows import Phase

_STEP_US = 10_000
_STEPS_A_ROUND = 1000


def _loop(observer: Callable[[ExitStack, torch.nn.Module, torch.optim.Optimizer], object]) -> float:
    """CPU microseconds a step, of all threads. The model is tiny, so that a small cost shows."""
    model = torch.nn.Linear(4, 1)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    loader = torch.utils.data.DataLoader(list(torch.ones(_STEPS_A_ROUND, 2, 4)), batch_size=None)
    with ExitStack() as stack:
        observer(stack, model, optimizer)
        started = time.process_time()
        for batch in loader:
            optimizer.zero_grad()
            model(batch).sum().backward()
            optimizer.step()
    return (time.process_time() - started) / _STEPS_A_ROUND * 1e6


def _overheads(directory: Path, rounds: int) -> dict[str, float]:
    results = [
        {
            "nothing": _loop(lambda *_: None),
            "`watch` with only step times": _loop(
                lambda stack, model, optimizer: stack.enter_context(
                    watch(model, optimizer, directory, every=0, histograms_every=0, graph=False)
                )
            ),
            "`torch.profiler`": _loop(
                lambda stack, *_: stack.enter_context(torch.profiler.profile())
            ),
        }
        for _ in range(rounds + 1)
    ][1:]
    return {
        name: statistics.median(result[name] - result["nothing"] for result in results)
        for name in list(results[0])[1:]
    }


def _timer_alone(directory: Path, steps: int) -> float:
    notices = Notices()
    timer = StepTimer(open_step_log(directory, notices), notices)
    started = time.process_time()
    for number in range(1, steps + 1):
        timer.fetch(int, None, (), {})
        timer.forward()
        timer.backward(int, None, (), {})
        timer.enter(Phase.OPTIMIZER)
        timer.end_step(number)
    timer.close()
    return (time.process_time() - started) / steps * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--steps", type=int, default=1_000_000, help="in the file that is read")
    args = parser.parse_args()
    torch.set_num_threads(1)
    print_machine()
    with tempfile.TemporaryDirectory() as root:
        costs = {"The timer and its file alone": _timer_alone(Path(root, "long"), args.steps)}
        costs |= _overheads(Path(root, "loop"), args.rounds)
        print_table(
            ["Recorder", "Added to a step", "Of a 10 ms step"],
            [[name, f"{us:.0f} µs", f"{us / _STEP_US:.2%}"] for name, us in costs.items()],
        )
        (path,) = Path(root, "long").iterdir()
        started = time.perf_counter()
        steps = STEP_TIMES.read(Bundle("", (str(path),))).steps
        seconds = time.perf_counter() - started
        size = path.stat().st_size / 1e6
        print(f"\nRead {len(steps or ()):,} steps ({size:.0f} MB) in {seconds:.2f} s")


if __name__ == "__main__":
    main()
