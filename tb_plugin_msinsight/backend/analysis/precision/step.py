"""Compares two dumps of one step."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from tb_plugin_msinsight.backend.analysis.precision.align import Alignment, align
from tb_plugin_msinsight.backend.analysis.precision.blame import Blame, Search
from tb_plugin_msinsight.backend.analysis.precision.errors import Values
from tb_plugin_msinsight.backend.analysis.precision.explain import explain, explain_lost, label_of
from tb_plugin_msinsight.backend.analysis.precision.gradient_flow import first_lost_gradient
from tb_plugin_msinsight.backend.analysis.precision.links import NONE, OUTPUT
from tb_plugin_msinsight.backend.analysis.precision.noise import (
    Judgement,
    judge,
    starting_noise,
)
from tb_plugin_msinsight.backend.analysis.precision.pairs import (
    Pair,
    SlotPair,
    Status,
    StepComparison,
    TensorLoader,
)
from tb_plugin_msinsight.backend.analysis.precision.saved import SavedTensors
from tb_plugin_msinsight.model.divergence import Noise
from tb_plugin_msinsight.model.dump import Dump, Entry, Slot, Tolerances
from tb_plugin_msinsight.model.phrases import paragraph, say

_STATUSES: tuple[Status, ...] = ("same", "noise", "inherited", "origin")
_MOST_ORIGINS = 200


def compare_step(
    a: Dump,
    b: Dump,
    tolerances: Tolerances | None = None,
    mapping: Mapping[str, str] | None = None,
    load_tensor: TensorLoader | None = None,
    before: Noise | None = None,
) -> StepComparison:
    """`before` is the `noise` of the step before, if that was compared and agreed."""
    alignment = align(a, b, mapping or {})
    couples = alignment.couples
    values = Values(a, b, alignment, tolerances or Tolerances(), mapping or {})
    noise = before or (starting_noise(values) if b.step else Noise())

    def look() -> tuple[Judgement, Search, int | None]:
        judgement = judge(values, alignment, noise)
        search = Search(a, b, alignment, values, judgement.differs)
        return judgement, search, None if alignment.unrelated else search.first_suspect()

    judgement, search, suspect = look()
    saved = SavedTensors(a, b, values, None if alignment.unrelated else load_tensor)
    if saved.refine(suspect):
        judgement, search, suspect = look()

    slots = partial(_slots, alignment, values, judgement)
    blame = divergence = None
    lost = None if alignment.unrelated else first_lost_gradient(search, suspect)
    if lost is not None:
        suspect, blame = (
            lost if suspect is None else min(lost, suspect),
            Blame(lost, "backward", -1),
        )
        divergence = explain_lost(a, b, couples[lost])
    elif suspect is not None:
        blame = search.blame(suspect)
        seen = int(values.couple[blame.value])
        value = slots(seen)[blame.value - values.starts[seen]]
        updated = before is not None
        divergence = explain(a, b, couples[blame.index], blame, search.entry(seen), value, updated)
        if measures := saved.describe(blame.value):
            message = paragraph(divergence.message, measures)
            divergence = replace(divergence, message=message)
    pairs = _pairs(search, judgement, blame, suspect)
    return StepComparison(
        a=a,
        b=b,
        pairs=pairs,
        slots=slots,
        first_divergence=divergence,
        first_index=blame.index if blame else None,
        first_seen=suspect,
        compared=sum(pair.error is not None for pair in pairs),
        unrelated=alignment.unrelated,
        notes=saved.notes + _blind_spots(search, judgement, suspect) + _doubts(search, blame),
        noise=judgement.noise,
    )


def _slots(alignment: Alignment, values: Values, judged: Judgement, index: int) -> list[SlotPair]:
    a, b = alignment.couples[index]
    if a is None or b is None:
        return [
            *(SlotPair(s, None, row, None, None, None, False) for row, s in _rows(a)),
            *(SlotPair(None, s, None, row, None, None, False) for row, s in _rows(b)),
        ]
    in_a, in_b = dict(_rows(a)), dict(_rows(b))
    pairs = []
    for at in values.of(index):
        row_a, row_b = int(values.row_a[at]), int(values.row_b[at])
        error = float(judged.error[at]) if min(row_a, row_b) >= 0 else None
        if error is not None and not values.numeric[at] and values.mismatch[at] != NONE:
            error = math.inf
        pairs.append(
            SlotPair(
                in_a.get(row_a),
                in_b.get(row_b),
                row_a if row_a >= 0 else None,
                row_b if row_b >= 0 else None,
                error,
                float(judged.tolerance[at]) if values.numeric[at] else None,
                bool(judged.differs[at]),
            )
        )
    return pairs


def _rows(entry: Entry | None) -> list[tuple[int, Slot]]:
    return list(enumerate(entry.slots, entry.row)) if entry else []


def _pairs(
    search: Search, judged: Judgement, blame: Blame | None, suspect: int | None
) -> list[Pair]:
    values = search.values
    # Where something differs, a larger error within another dtype's tolerance is not the news.
    shown = judged.differs | ~search.anything[values.couple]
    error = values.largest(judged.error, shown)
    tolerance = values.largest(judged.tolerance, shown & (judged.error == error[values.couple]))
    status = np.where(search.anything & bool(blame), 2, error > 0)
    if blame and suspect is not None:
        earlier = status[: min(blame.index, suspect)]
        earlier[earlier > 1] = 1
        status[_further_origins(search, blame)] = 3
        status[blame.index] = 3
    return [
        Pair(a, b, _STATUSES[code], off, allowed or None)
        if a and b
        else Pair(a, b, "only_a" if a else "only_b", None, None)
        for (a, b), code, off, allowed in zip(
            search.couples, status.tolist(), error.tolist(), tolerance.tolist(), strict=True
        )
    ]


def _further_origins(search: Search, blame: Blame) -> list[int]:
    """Forward calls on other branches, whose inputs still agree and whose outputs do not."""
    found: list[int] = []
    holders = {blame.index, *search.enclosing(blame.index)}
    candidates = np.flatnonzero(search.outputs & ~search.inputs)
    for index in candidates[candidates > blame.index][:_MOST_ORIGINS].tolist():
        entry = search.entry(index)
        if index not in holders and search.alignment.is_sure(entry) and entry.phase == "forward":
            found.append(index)
            holders.update(search.enclosing(index))
    return found


def _doubts(search: Search, blame: Blame | None) -> list[str]:
    if blame is None or blame.masked or blame.cause not in ("operation", "between"):
        return []
    return _flipped_choice(search.values, blame) + _hidden_mask(search, blame)


def _flipped_choice(values: Values, blame: Blame) -> list[str]:
    noisy = values.largest(values.error, values.floating & (values.role != OUTPUT))[blame.index]
    if not noisy or not values.numeric[blame.value] or values.floating[blame.value]:
        return []
    return [
        say(
            "What differs is a choice, such as of the top experts, among numbers that differ by "
            "rounding. Where two of them nearly tie, rounding alone changes it."
        )
    ]


def _hidden_mask(search: Search, blame: Blame) -> list[str]:
    """Unless a call like it took the mask before, and agreed."""
    row, links = search.hidden_input(blame.index), search.values.link
    if row < 0 or links[row] in links[:row]:
        return []
    entry = search.entry(blame.index)
    return [
        say(
            "The {slot} of {entry} is a mask. Statistics cannot tell one mask from another, so it "
            "may be what differs; record with summary_mode md5 to see.",
            slot=label_of(entry.slots[search.values.row_b[row] - entry.row], entry),
            entry=entry.key,
        )
    ]


def _blind_spots(search: Search, judged: Judgement, suspect: int | None) -> list[str]:
    values = search.values
    notes: list[str] = []
    end = len(values.couple) if suspect is None else values.starts[suspect]
    tensors = values.numeric[:end] & (values.role[:end] == OUTPUT)
    if tensors.any() and not (values.positional | values.reordered)[:end][tensors].any():
        notes.append(
            say(
                "These dumps share no fingerprints, checksums or tensors, so a transposed or "
                "reordered tensor shows only once it changes a later one's statistics."
            )
        )
    if judged.kink is not None:
        notes.append(
            say(
                "A few elements' gradients differ at {entry}, as when rounding moves an input "
                "across a ReLU's zero. Tolerances are wider from there on; give one to override.",
                entry=search.entry(int(values.couple[judged.kink])).key,
            )
        )
    inexact = np.flatnonzero((judged.error[:end] > 0) & ~judged.differs[:end])
    if suspect is not None and len(inexact) and not search.alignment.foreign:
        notes.append(
            say(
                "Differences small enough to be rounding begin earlier, at {entry}. If both runs "
                "should be bit-identical, look there, or set the tolerance to 0.",
                entry=search.entry(int(values.couple[inexact[0]])).key,
            )
        )
    return notes
