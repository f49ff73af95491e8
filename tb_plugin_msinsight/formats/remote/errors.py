"""How a remote store fails, and what the user can do about it."""

import errno
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from tb_plugin_msinsight.model import Problem
from tb_plugin_msinsight.model.phrases import Phrase, say

T = TypeVar("T")

_WAIT = say("check the network and the endpoint. What was loaded stays, and reading will resume")
_thread = threading.local()


class RemoteError(OSError):
    """`strerror` is the cause."""

    advice = ""

    @property
    def explanation(self) -> str:
        return say("cannot be read ({cause}); {advice}", cause=self.strerror, advice=self.advice)


class PassingError(RemoteError):
    """Says nothing about the file: the same reading may work a moment later."""


def refusal(cause: str, advice: str) -> RemoteError:
    error = RemoteError(errno.EIO, cause)
    error.advice = advice
    return error


def outage(cause: str) -> PassingError:
    error = PassingError(errno.EAGAIN, say("the store is unavailable: {cause}", cause=cause))
    error.advice = _WAIT
    return error


def replaced() -> PassingError:
    error = PassingError(errno.EAGAIN, say("it was replaced while it was being read"))
    error.advice = say("refresh and retry")
    return error


def denied(cause: str) -> RemoteError:
    return refusal(
        say("the store refuses access: {cause}", cause=cause),
        say("check the credentials, and that they may list and read this location"),
    )


def noted(error: PassingError) -> PassingError:
    """Marks an error on its way to a reader, for `undisturbed`."""
    _thread.error = error
    return error


def undisturbed(work: Callable[[], T]) -> T:
    """Fails if the store did, even where `work` made do without the file.

    A reader of many files takes one that it cannot read for a broken one, and its result is kept.
    """
    _thread.error = None
    try:
        return work()
    finally:
        if _thread.error is not None:
            raise _thread.error


def merge_outages(problems: Iterable[Problem], roots: Sequence[str]) -> list[Problem]:
    """An outage is one problem of its log directory, however many files ran into it."""
    kept: list[Problem] = []
    outages: dict[str, Problem] = {}
    for problem in problems:
        message = problem.message
        if isinstance(message, Phrase) and message.values.get("advice") == _WAIT:
            above = (root for root in roots if f"{problem.path}/".startswith(f"{root}/"))
            root = next(above, problem.path)
            outages.setdefault(root, Problem(root, message))
        else:
            kept.append(problem)
    return [*outages.values(), *kept]
