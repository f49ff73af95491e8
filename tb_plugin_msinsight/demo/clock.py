"""Times the demo by processor time. Its steps are so short that any other program stalls them."""

import time
from pathlib import Path

from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.collector.steptimes import open_step_log
from tb_plugin_msinsight.formats.profiles.steprows import Phase, encode_row

# On some systems, such as Windows, processor time moves in ticks that are longer than a step.
_FINE = len({time.thread_time_ns() for _ in range(100)}) > 10
now_ns = time.thread_time_ns if _FINE else time.perf_counter_ns


class StepClock:
    def __init__(self, directory: Path) -> None:
        self.log = open_step_log(directory, Notices(), device="cpu")
        self._phase, self._since = Phase.OTHER, now_ns()
        self._microseconds = [0.0] * len(Phase)

    def enter(self, phase: Phase) -> None:
        now = now_ns()
        self._microseconds[self._phase] += (now - self._since) / 1000
        self._phase, self._since = phase, now

    def end_step(self, step: int) -> None:
        self.enter(Phase.OTHER)
        self.log.write(encode_row(step, 1, False, *self._microseconds))
        self._since, self._microseconds = now_ns(), [0.0] * len(Phase)
