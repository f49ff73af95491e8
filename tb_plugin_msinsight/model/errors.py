"""What can go wrong, in words fit for users."""

from dataclasses import dataclass

from tb_plugin_msinsight.model.phrases import Phrase, say


class InsightError(Exception):
    """Bad input. The message names the thing at fault, the cause and the way out."""

    def __str__(self) -> str:
        """A phrase stays one, so that it can still be translated."""
        message = self.args[0] if len(self.args) == 1 else None
        return message if isinstance(message, Phrase) else super().__str__()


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
        return in_file(self.path, self.message)


def in_file(path: object, message: str) -> str:
    return say("{path}: {message}", path=str(path), message=message)


def without_file(path: str, message: str) -> str:
    """Undoes `in_file`. A message that does not begin with the path stays as it is."""
    cause = message.removeprefix(f"{path}: ")
    wordings = (message, *message.values.values()) if isinstance(message, Phrase) else ()
    return next((each for each in wordings if isinstance(each, Phrase) and each == cause), cause)
