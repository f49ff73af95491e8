"""Files that are one document each, such as an exported model."""

import logging
from collections.abc import Callable
from typing import BinaryIO

from tb_plugin_msinsight.backend.store.places import Stamp, explain_os_error, printable
from tb_plugin_msinsight.formats import files, registry
from tb_plugin_msinsight.formats.documents import DocumentFormat
from tb_plugin_msinsight.model import FormatError, InsightError, Problem
from tb_plugin_msinsight.model.phrases import say

logger = logging.getLogger(__name__)

_HEAD_SIZE = 32


def explain_failure(error: Exception) -> str:
    """Whatever one file does, the other runs must still show."""
    if isinstance(error, OSError):
        return explain_os_error(error)
    if isinstance(error, MemoryError):
        return say("there is not enough memory to read it; open fewer runs at once")
    logger.debug("Reading failed", exc_info=error)
    return say(
        "reading failed unexpectedly ({error}); please report this with the file", error=repr(error)
    )


class Document:
    """A file as it was at one stamp. When the file changes, a new Document takes its place."""

    def __init__(self, path: str, document_format: DocumentFormat, stamp: Stamp, run: str) -> None:
        self.path = path
        self.format = document_format
        self.problem: Problem | None = None
        """Why it cannot be read, as far as is known."""
        self._stamp = stamp
        self._run = run
        self._may_recover = False

    def is_current(self, stamp: Stamp) -> bool:
        """A file that the system would not hand over is tried again, changed or not."""
        return stamp == self._stamp and not self._may_recover

    def check(self) -> None:
        """Sets `problem` if a quick look finds one."""
        self._attempt(self.format.check)

    def read(self) -> object:
        """Decodes the file anew, or sets `problem` and raises InsightError."""
        content = None if self.problem else self._attempt(self.format.read)
        if self.problem:
            raise InsightError(str(self.problem))
        return content

    def _attempt(self, work: Callable[[BinaryIO], object]) -> object:
        head = b""
        try:
            with files.open_binary(self.path) as file:
                head = file.read(_HEAD_SIZE)
                file.seek(0)
                return work(file)
        except FormatError as error:
            cause = registry.explain_wrapped(head) or str(error)
            message: str = say(
                "cannot be read as {format}: {cause}", format=self.format.name, cause=cause
            )
        except Exception as error:  # noqa: BLE001 - see explain_failure
            self._may_recover = isinstance(error, OSError)
            message = explain_failure(error)
        self.problem = Problem(printable(self.path), message, run=self._run)
        return None
