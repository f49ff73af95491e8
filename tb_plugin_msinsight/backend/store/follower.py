"""Keeps a log directory fresh in the background."""

import logging
import threading

from tb_plugin_msinsight.backend.store.logdir import LogDir

logger = logging.getLogger(__name__)

_LARGE_SWEEP = 500
"""From this many runs on, their hyperparameters are read before the page asks for them."""


class Follower:
    """Refreshes at once, then every `interval` seconds; with 0, only when it is woken."""

    def __init__(self, logs: LogDir, interval: float) -> None:
        self._logs = logs
        self._interval = interval if interval > 0 else None
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name="insight-follower", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._logs.refresh_wanted.set()

    def stop(self) -> None:
        self._stopped = True
        self.wake()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopped:
            try:
                is_first = self._logs.loading
                self._logs.refresh()
                if is_first and len(self._logs.runs) >= _LARGE_SWEEP:
                    from tb_plugin_msinsight.backend.store.sweep import read_ahead

                    read_ahead(self._logs)
            except Exception as error:  # noqa: BLE001 - following must outlive any one failure
                logger.warning("Insight could not refresh the logs and will try again: %r", error)
            self._logs.refresh_wanted.wait(self._interval)
            self._logs.refresh_wanted.clear()


def follow(logs: LogDir, interval: float) -> Follower:
    return Follower(logs, interval)
