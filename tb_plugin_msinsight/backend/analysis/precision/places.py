"""Names an entry for users."""

from tb_plugin_msinsight.backend.analysis.precision.align import module_key_parts
from tb_plugin_msinsight.backend.analysis.precision.callers import (
    Stack,
    in_backward,
    modules_in,
    source_of,
)
from tb_plugin_msinsight.model.divergence import Place
from tb_plugin_msinsight.model.dump import Dump, Entry, Phase


def place_of(dump: Dump, entry: Entry, name_in_a: str | None = None) -> Place:
    path, around, _ = module_key_parts(entry.parent or "")
    # The functions that a custom backward pass calls are recorded as forward calls.
    stack = _stack_of(dump, entry)
    custom = around == "backward" if entry.parent else in_backward(stack)
    forward = entry.phase == "forward" and (entry.is_module or not custom)
    return Place(
        step=dump.step,
        rank=dump.rank,
        name=entry.key,
        module=entry.name if entry.is_module else path or None,
        phase="forward" if forward else "backward",
        name_in_a=name_in_a,
        source=source_of(stack),
        in_root=not entry.is_module and called_by_root(dump, entry),
    )


def called_by_root(dump: Dump, entry: Entry) -> bool:
    """Only a dump that has its modules' nesting can tell."""
    if entry.parent or dump.level == "L1" or entry.phase == "parameters_grad":
        return False
    stack = _stack_of(dump, entry)
    callers = modules_in(stack)
    nested = callers > 1 and not any(each.parent for each in dump.entries)
    return callers > 0 and not nested


def key_in_phase(entry: Entry, phase: Phase) -> str:
    return phase.join(entry.key.rsplit(entry.phase, 1))


def _stack_of(dump: Dump, entry: Entry) -> Stack:
    return dump.stacks.get(key_in_phase(entry, "forward"), ())
