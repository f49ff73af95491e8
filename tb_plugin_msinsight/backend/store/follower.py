"""Keeps a log directory fresh in the background."""

import logging
import threading
import time

from tb_plugin_msinsight.backend.store.logdir import LogDir

logger = logging.getLogger(__name__)

_LARGE_SWEEP = 500
"""From this many runs on, their hyperparameters are read before the page asks for them."""


class Follower:
    """Refreshes at once and when woken, and glances every `interval` seconds unless that is 0."""

    def __init__(self, logs: LogDir, interval: float) -> None:
        self._logs = logs
        self._interval = logs.interval = interval if interval > 0 else None
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name="insight-follower", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._logs.refresh_wanted.set()

    def stop(self) -> None:
        self._stopped, self._logs.interval = True, None
        self.wake()
        self._thread.join()

    def _run(self) -> None:
        logs, in_full = self._logs, True
        while not self._stopped:
            began, is_first, failed = time.monotonic(), logs.loading, False
            try:
                if in_full:
                    logs.refresh()
                else:
                    logs.glance()
                if is_first and len(logs.runs) >= _LARGE_SWEEP:
                    threading.Thread(target=self._read_ahead, daemon=True).start()
            except Exception as error:  # noqa: BLE001 - following must outlive any one failure
                logger.warning("Insight could not refresh the logs and will try again: %r", error)
                failed = True
            spent = time.monotonic() - began
            pause = self._interval and max(self._interval - spent, self._interval / 2)
            in_full = failed
            if logs.refresh_wanted.wait(pause):
                logs.refresh_wanted.clear()
                in_full = True

    def _read_ahead(self) -> None:
        try:
            from tb_plugin_msinsight.backend.store.sweep import read_ahead

            read_ahead(self._logs)
        except Exception:
            logger.debug("Reading the hyperparameters ahead failed", exc_info=True)


def follow(logs: LogDir, interval: float) -> Follower:
    return Follower(logs, interval)
