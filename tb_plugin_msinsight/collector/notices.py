"""How the collector tells of trouble without ending the training.

Notices go through `logging`, not `warnings`, which a program can turn into exceptions.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger("tb_plugin_msinsight.collector")


class Notices:
    """One recorder's warnings. Each subject is spoken of once."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def warn(self, subject: str, message: str) -> None:
        if subject not in self._said:
            self._said.add(subject)
            logger.warning("Insight: %s", message)

    @contextmanager
    def guard(self, what: str) -> Iterator[None]:
        """Turns a failure to record `what`, such as "the graph", into one warning."""
        try:
            yield
        except Exception as error:
            logger.debug("Recording %s failed", what, exc_info=True)
            cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
            self.warn(what, f"could not record {what} ({cause}). The rest is still recorded.")
