"""What can go wrong, in words fit for users."""

from dataclasses import dataclass


class InsightError(Exception):
    """Bad input. The message names the thing at fault, the cause and the way out."""


class NotFoundError(InsightError):
    """A run, tag, record or directory that does not exist."""


class FormatError(InsightError):
    """Bytes that do not mean what their format says they should."""


@dataclass(frozen=True)
class Problem:
    """Something that could not be read. Everything around it still is."""

    path: str
    message: str
    """The cause and the way out."""
    offset: int | None = None
    """The first byte that was skipped, where only a part of the file is affected."""
    run: str | None = None

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"
