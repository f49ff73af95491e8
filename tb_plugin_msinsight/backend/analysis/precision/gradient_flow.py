"""Gradients that one run computes and the other does not, as after a `detach`."""

import numpy as np

from tb_plugin_msinsight.backend.analysis.precision.align import has_fingerprints
from tb_plugin_msinsight.backend.analysis.precision.blame import Search
from tb_plugin_msinsight.backend.analysis.precision.links import INPUT, OUTPUT
from tb_plugin_msinsight.backend.analysis.precision.places import key_in_phase
from tb_plugin_msinsight.model.dump import Entry


def first_lost_gradient(search: Search, suspect: int | None) -> int | None:
    """The first backward entry that one run alone has, of a call that both make.

    It counts if a parameter goes without its gradient, or if the suspect receives another one.
    """
    foreign = search.alignment.foreign
    if foreign and not all(map(has_fingerprints, search.dumps)):
        return None
    if suspect is not None and search.entry(suspect).phase == "forward":
        return None
    lone = [
        (index, a is None, entry)
        for index, (a, b) in enumerate(search.couples)
        if not (a and b) and (entry := search.entry(index)).phase != "forward"
    ]
    if not lone:
        return None
    both = [(a, b) for a, b in search.couples if a and b]
    if all(b.phase == "forward" for _, b in both):
        return None
    shared = [{_call(each[side]) for each in both if each[1].phase == "forward"} for side in (0, 1)]
    modules = any(b.is_module for _, b in both)
    lost = [
        (index, entry)
        for index, side, entry in lone
        if entry.is_module == modules
        and _call(entry) in shared[side]
        and not (entry.phase == "parameters_grad" and entry.call)
    ]
    bypassed = {entry.name for _, entry in lost if entry.phase == "backward"}
    if foreign:
        # A port may keep a module's parameters in its children.
        lost = [(index, entry) for index, entry in lost if modules and entry.name in bypassed]
    if not lost:
        return None
    # In its own run's order: without a branch, the other's entries end in another.
    first = min(lost, key=lambda each: each[1].row)[0]
    path = search.entry(first).name
    around = suspect is not None and path.startswith(f"{search.entry(suspect).name}.")
    seen = None if suspect is None else search.entry(suspect)
    # MindSpore gives zeros to a parameter that no gradient reaches.
    starved = seen and seen.phase == "parameters_grad" and seen.name in bypassed
    if suspect is not None and not (around or starved):
        side = search.couples[first][0] is None
        own = search.couples[suspect][side]
        if suspect < lost[0][0] and own and own.row < search.entry(first).row:
            return None
    felt = around or starved or (suspect is not None and search.inputs[suspect])
    whole = not any(dump.cut_short for dump in search.dumps)
    untrained = whole and any(entry.phase == "parameters_grad" for _, entry in lost)
    if not (felt or untrained):
        return None
    cut = _first_cut(search, modules)
    return next((index for index, entry in lost if entry.key == cut), first)


def _first_cut(search: Search, modules: bool) -> str | None:
    """The backward key of the call whose result first needs a gradient in one run only."""
    (a, b), values = search.dumps, search.values
    if a.untracked is None or b.untracked is None or not (a.untracked.any() and b.untracked.any()):
        return None
    unlike = a.untracked[values.row_a] != b.untracked[values.row_b]
    unlike &= values.numeric & values.forward
    given = values.largest(unlike, values.role == INPUT)
    for index in np.flatnonzero(values.largest(unlike, values.role == OUTPUT)).tolist():
        if (entry := search.entry(index)).is_module == modules:
            return None if given[index] else key_in_phase(entry, "backward")
    return None


def _call(entry: Entry) -> tuple[str, int]:
    return entry.name, entry.call
