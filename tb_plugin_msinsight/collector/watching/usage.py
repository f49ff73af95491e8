"""Speed, CPU and memory between one recorded step and the next."""

import time

MEGABYTE = 1 << 20


class Usage:
    def __init__(self, step: int) -> None:
        self.samples = 0
        """Since the last reading."""
        self._step = step
        self._wall, self._cpu = time.perf_counter(), time.process_time()

    def read(self, step: int) -> dict[str, float]:
        import psutil

        wall, cpu = time.perf_counter(), time.process_time()
        seconds = max(wall - self._wall, 1e-9)
        found = {
            "throughput/steps_per_second": (step - self._step) / seconds,
            "system/cpu_percent": 100 * (cpu - self._cpu) / seconds,
            "system/memory_mb": psutil.Process().memory_info().rss / MEGABYTE,
        }
        if self.samples:
            found["throughput/samples_per_second"] = self.samples / seconds
        self.samples, self._step, self._wall, self._cpu = 0, step, wall, cpu
        return found
