"""Says what differs at the first divergence."""

import math
from dataclasses import replace

from tb_plugin_msinsight.backend.analysis.precision.blame import Blame
from tb_plugin_msinsight.backend.analysis.precision.names import operation_name
from tb_plugin_msinsight.backend.analysis.precision.pairs import SlotPair
from tb_plugin_msinsight.backend.analysis.precision.places import called_by_root, place_of
from tb_plugin_msinsight.backend.analysis.precision.tolerances import is_floating
from tb_plugin_msinsight.model.divergence import Cause, Divergence
from tb_plugin_msinsight.model.dump import Dump, Entry, Slot
from tb_plugin_msinsight.model.phrases import paragraph, say


def explain(
    a: Dump,
    b: Dump,
    couple: tuple[Entry | None, Entry | None],
    blame: Blame,
    seen_in: Entry,
    value: SlotPair,
    updated: bool,
) -> Divergence:
    """`value` is one of `seen_in`'s. `updated`: the parameters agreed at an earlier step."""
    left, right = couple
    entry, slot, cause = right or left, value.b or value.a, blame.cause
    assert entry
    assert slot
    place = place_of(b if right else a, entry, left.key if left else None)
    label = label_of(slot, seen_in)
    detail = _detail(a, b, value, label)
    if seen_in is not entry:
        detail = say("In {entry}: {detail}", entry=seen_in.key, detail=detail)
    reason: str
    if left is None:
        reason = say("Only run B makes this call.")
    elif right is None:
        reason = say("Only run A makes this call.")
    elif cause == "operation" and operation_name(left.type) != operation_name(right.type):
        reason = say("Run B uses {b} where run A uses {a}.", a=left.type, b=right.type)
    elif blame.masked:
        reason = say(
            "A softmax yields another result. Its input is masked, which hides the rest of it, so "
            "the mask or the scores under it are likelier to differ than the softmax."
        )
    elif cause == "between" and seen_in is entry and _beside_root_code(b, entry):
        place = replace(place, in_root=True)
        reason = _root_reason(entry)
    else:
        reason = _reason(cause, entry, seen_in is entry, updated)
    measured = value.error is not None and math.isfinite(value.error)
    return Divergence(
        **vars(place),
        cause=cause,
        slot=label,
        error=value.error if measured else None,
        tolerance=value.tolerance if measured else None,
        message=paragraph(reason, detail),
    )


def explain_lost(a: Dump, b: Dump, couple: tuple[Entry | None, Entry | None]) -> Divergence:
    left, right = couple
    entry = right or left
    assert entry
    return Divergence(
        **vars(place_of(b if right else a, entry, left.key if left else None)),
        cause="backward",
        message=say(
            "The forward pass agrees, but only run {run} computes gradients here. In the other, "
            "a tensor is detached here or earlier in the forward pass, or a parameter is frozen.",
            run="B" if right else "A",
        ),
    )


def _beside_root_code(dump: Dump, entry: Entry) -> bool:
    """The first gradient comes from the loss, which is seldom the root's."""
    outermost = (each for each in dump.entries if each.phase == "backward" and not each.parent)
    return called_by_root(dump, entry) and entry is not next(outermost, None)


def _root_reason(entry: Entry) -> str:
    if entry.phase == "forward":
        return say(
            "All before it agrees, so the difference comes from the root module's code, its own "
            "parameters or another of its inputs."
        )
    return say(
        "The forward pass agrees, but the gradient that arrives here does not, so the root "
        "module's code, the loss or its targets differ."
    )


def _reason(cause: Cause, entry: Entry, own: bool, updated: bool) -> str:
    if cause == "parameter" and updated:
        return say(
            "A parameter that agreed at the step before now differs, so the optimizer's update "
            "differs."
        )
    if cause == "parameter":
        return say("A parameter differs.")
    if cause == "argument":
        return say("It is called with another argument.")
    if cause == "operation":
        return say("Its inputs agree, but its output does not.")
    if cause == "backward":
        return say("The forward pass agrees, but the gradients computed here do not.")
    if cause == "data":
        return say("The data that it is given differs.")
    if not own:
        return say("Its inputs agree, but its own code passes something else on.")
    if entry.phase == "forward":
        return say(
            "Its input differs though all before it agrees, so it comes from other data or from "
            "code that was not recorded."
        )
    return say(
        "The forward pass agrees, but the gradient that arrives here does not, so the loss, its "
        "targets or code outside the recorded calls differs."
    )


def label_of(slot: Slot, entry: Entry) -> str:
    if entry.phase == "parameters_grad":
        return say("gradient of {name}", name=slot.name.removesuffix(".0"))
    if slot.role == "parameter":
        return say("parameter {name}", name=slot.name)
    if entry.phase == "backward" and slot.role == "input":
        return say("incoming gradient {name}", name=slot.name)
    if entry.phase == "backward":
        return say("outgoing gradient {name}", name=slot.name)
    if slot.role == "input":
        return say("input {name}", name=slot.name)
    return say("output {name}", name=slot.name)


def _detail(a: Dump, b: Dump, value: SlotPair, label: str) -> str:
    if value.a is None or value.row_a is None:
        return say("Only run B has its {slot}.", slot=label)
    if value.b is None or value.row_b is None:
        return say("Only run A has its {slot}.", slot=label)
    if value.error is not None and math.isfinite(value.error):
        if not is_floating(value.b.dtype):
            return say("Its {slot} holds other values.", slot=label)
        return say(
            "Its {slot} is off by {error} of its size, where rounding explains {tolerance}.",
            slot=label,
            error=f"{value.error:.2g}",
            tolerance=f"{value.tolerance:.2g}",
        )
    x, y = _form(value.a), _form(value.b)
    if x == y:
        x, y = _range(a, value.row_a), _range(b, value.row_b)
    if x == y:
        return say(
            "Its {slot} has the same statistics but another checksum: its elements are in another "
            "order, or differ in their last bits.",
            slot=label,
        )
    return say("Its {slot} is {a} in run A and {b} in run B.", slot=label, a=x, b=y)


def _form(slot: Slot) -> str:
    return f"{slot.dtype}{list(slot.shape)}" if slot.dtype else repr(slot.literal)


def _range(dump: Dump, row: int) -> str:
    high, low = dump.statistics[row, :2]
    nan = math.isnan(high) or dump.hidden_nans()[row]
    return "NaN" if nan else f"{low:.4g} … {high:.4g}"
