"""What a call's stack says about it."""

import re
from collections.abc import Iterator

from tb_plugin_msinsight.model.dump import Dump, Frame

Stack = tuple[Frame, ...]

_LIBRARY = re.compile(r"(site|dist)-packages")
_MACHINERY = re.compile(
    r"(site|dist)-packages[/\\](torch|mindspore|msprobe)|tb_plugin_msinsight|<frozen"
)
_PASSING_ON = re.compile(r"__call__|.*(wrap|decorat).*|inner|new_forward")


def source_of(stack: Stack) -> Frame | None:
    """The innermost line of the model's code, be that the user's or a library's."""
    own = (
        frame
        for frame in stack
        if not _MACHINERY.search(frame.file)
        and not (_LIBRARY.search(frame.file) and _PASSING_ON.fullmatch(frame.function))
    )
    return next(own, stack[0] if stack else None)


def modules_in(stack: Stack) -> int:
    """How many modules were running. None are when the training loop makes the call."""
    return sum(frame.function in ("forward", "construct") for frame in stack)


def in_backward(stack: Stack) -> bool:
    return any(frame.function in ("backward", "bprop") for frame in stack)


def recomputed(dump: Dump) -> set[str]:
    """The keys of the forward calls that activation checkpointing makes a second time."""
    stacks = {id(stack): stack for stack in dump.stacks.values()}
    again = {name for name, stack in stacks.items() if any(_recomputing(stack))}
    return {key for key, stack in dump.stacks.items() if id(stack) in again} if again else set()


def _recomputing(stack: Stack) -> Iterator[bool]:
    for frame in stack:
        if frame.function in ("recompute_fn", "backward"):
            yield frame.file.endswith(("checkpoint.py", "recompute.py"))
