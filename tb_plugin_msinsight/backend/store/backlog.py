"""Results that are kept until what they were made from changes, and made in the background."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Cell(Generic[T]):
    """The latest result of some work. Threads that ask together share one making of it."""

    def __init__(self, value: T) -> None:
        self.value = value
        self.stamp: object = None
        """What the value was made from."""
        self.made_at = 0.0
        self.cost_s = 0.0
        self._making = threading.Lock()

    def make(self, stamp: object, work: Callable[[], T]) -> T:
        with self._making:
            if stamp != self.stamp:
                began = time.monotonic()
                self.value = work()
                self.made_at = time.monotonic()
                self.cost_s, self.stamp = self.made_at - began, stamp
            return self.value


class Backlog:
    """Works through cells in turn, on a thread that lives only while there is work."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._waiting: dict[Cell[Any], tuple[object, Callable[[], Any]]] = {}
        self._busy = False
        self._changed = threading.Condition()

    def add(self, cell: Cell[T], stamp: object, work: Callable[[], T]) -> None:
        """Takes the place of the cell's earlier work, if that has not begun."""
        with self._changed:
            self._waiting[cell] = stamp, work
            if not self._busy:
                self._busy = True
                threading.Thread(target=self._work, name=self._name, daemon=True).start()

    def finish(self, timeout_s: float) -> bool:
        """Whether all was done in time."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._busy, timeout_s)

    def _work(self) -> None:
        while True:
            with self._changed:
                if not self._waiting:
                    self._busy = False
                    self._changed.notify_all()
                    return
                cell = next(iter(self._waiting))
                stamp, work = self._waiting.pop(cell)
            try:
                cell.make(stamp, work)
            except Exception as error:  # noqa: BLE001 - the other cells must still be made
                logger.warning("Insight could not finish looking for findings: %r", error)
