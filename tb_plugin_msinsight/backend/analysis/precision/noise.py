"""Tells differences from the rounding noise that builds up along a run."""

from dataclasses import dataclass

import numpy as np

from tb_plugin_msinsight.backend.analysis.precision.align import Alignment
from tb_plugin_msinsight.backend.analysis.precision.errors import Flags, Floats, Values
from tb_plugin_msinsight.backend.analysis.precision.links import (
    CONSTANT,
    HARD,
    INPUT,
    OUTPUT,
    PARAMETER,
    SOFT,
)
from tb_plugin_msinsight.backend.analysis.precision.names import normalises, operation_name
from tb_plugin_msinsight.model.divergence import Noise
from tb_plugin_msinsight.model.dump import Entry

_JUMP = 10
"""How many times an operation may magnify the error of its inputs."""
_DRIFT = 5
"""How many times an output's error may exceed the largest so far."""
_KINK = 3
"""How many times its largest element a flipped one may move a fingerprint."""
_LEAST_KINKS = 1e-3
"""The flips to expect in a tensor, below which one is no likely explanation."""
_ROUGHEST = 0.04
"""The largest error that is put down to flips, or to a long sum."""
_CANCELLED_WITHIN = 64
"""Entries."""
_AVERAGING_SIZE = 512
"""From this many elements on, their rounding errors cancel in the norm."""


@dataclass(frozen=True)
class Judgement:
    """For each row of Values."""

    error: Floats
    tolerance: Floats
    differs: Flags
    noise: Noise
    kink: int | None
    """The row from which tolerances are wider, since rounding flipped an element's gradient."""


def starting_noise(values: Values) -> Noise:
    """For a later step with nothing before it: the parameters show how far the runs drifted."""
    chosen = values.numeric & values.floating & (values.role == PARAMETER)
    if not chosen.any():
        return Noise()
    level = float(np.median(values.error[chosen]))
    return Noise(level if level < _JUMP * values.usual[chosen].max() else 0.0)


def judge(values: Values, alignment: Alignment, before: Noise) -> Judgement:
    judged = _judge(values, alignment, before, None)
    kink = _first_kink(values, judged)
    return judged if kink is None else _judge(values, alignment, before, kink)


def _first_kink(values: Values, judged: Judgement) -> int | None:
    """The row of the first difference, if it is the gradient of a few elements of a large tensor.

    Rounding puts an input on the other side of a ReLU's zero, or makes another the largest of its
    pool. The output hardly moves, but that element's gradient is all there or not at all.
    """
    row = int(judged.differs.argmax()) if len(judged.differs) else 0
    if not judged.differs.any() or values.forward[row] or not np.isnan(values.given[row]):
        return None
    forward = values.forward[:row] & values.floating[:row]
    expected = values.size[row] * judged.error[:row].max(initial=0, where=forward)
    most = _KINK * values.sparse[row] * np.sqrt(max(expected, 1))
    return row if expected > _LEAST_KINKS and judged.error[row] < min(most, _ROUGHEST) else None


def _judge(values: Values, alignment: Alignment, before: Noise, kink: int | None) -> Judgement:
    sure = np.array([bool(b and alignment.is_sure(b)) for _, b in alignment.couples], np.bool_)
    trusted = (sure | ~sure.any())[values.couple]
    output, parameter = values.role == OUTPUT, values.role == PARAMETER
    error = values.error.copy()
    lax = np.zeros(len(error), np.bool_)
    excused = np.zeros(len(error))
    if before.level:
        # Adam turns a gradient that is all rounding into a full-sized update of its bias.
        lax = values.forward & values.vector & values.floating & ~output & np.isfinite(error)
        beside = np.where(
            parameter,
            values.largest(values.scale, parameter)[values.couple],
            values.largest(values.scale, values.floating & (values.role == INPUT))[values.couple],
        )
        lax &= values.scale < beside
        error[lax] *= values.scale[lax] / beside[lax]
        excused = _idle_biases(values, alignment, values.largest(error, lax))[values.couple]
        excused *= values.floating & (lax | ~parameter) & ~(values.normalising & output)

    usual, ceiling = (
        np.maximum(own, np.where(parameter, carried, _so_far(own * values.floating, carried)))
        for own, carried in ((values.usual, before.usual), (values.ceiling, before.ceiling))
    )
    if kink is not None:
        usual[kink:] = np.maximum(usual[kink:], _DRIFT * error[kink])
        ceiling[kink:] = np.maximum(ceiling[kink:], _DRIFT * _ROUGHEST)
    counted = values.floating & trusted & (error <= ceiling) & (excused == 0)
    reached = _so_far(values.largest(error, counted), before.level)
    level = np.concatenate([[before.level], reached[:-1]])[values.couple]
    fed = values.largest(error, values.floating & ~output & (error <= ceiling))[values.couple]

    roughest = np.clip(ceiling * values.slack, ceiling, np.maximum(ceiling, _ROUGHEST))
    stretched = _stretch_limits(values, trusted, before)

    def tolerances(level: Floats, fed: Floats) -> Floats:
        allowed = np.where(output, np.maximum(_JUMP * fed, _DRIFT * level), _JUMP * level)
        allowed = np.maximum(np.where(parameter, _JUMP * before.level, allowed), usual)
        allowed = np.minimum(allowed * values.slack, roughest)
        exact = (level == 0) & (~output | (fed == 0)) & values.forward & (not alignment.foreign)
        allowed = np.where(exact & (usual == values.usual), values.strict, allowed)
        allowed = np.where(values.floating, np.where(lax, ceiling, allowed), values.usual)
        allowed = np.maximum(np.minimum(allowed, stretched), excused)
        return np.where(np.isnan(values.given), allowed, values.given)

    tolerance = tolerances(level, fed)
    beyond = np.flatnonzero((error > tolerance) & trusted)
    if len(beyond):
        # What follows a difference is no measure of the noise.
        after = values.couple >= values.couple[beyond[0]]
        level = np.where(after, level[beyond[0]], level)
        frozen = tolerances(level, np.minimum(fed, level))
        tolerance = np.where(values.couple > values.couple[beyond[0]], frozen, tolerance)

    differs = (error > tolerance) | (values.mismatch == HARD)
    # Once rounding has crept in, all checksums differ.
    differs |= values.reordered & (level == 0) & np.isnan(values.given)
    changed = values.largest(differs, output)[values.couple]
    inexact = values.largest(error > 0, output)[values.couple]
    soft = values.mismatch == SOFT
    # What made no difference to a call like this one is a matter of style.
    differs |= soft & changed & ~np.isin(values.link, values.link[soft & ~changed])
    differs |= (values.mismatch == CONSTANT) & (changed | (inexact & np.isnan(values.given).all()))
    error[differs & (error <= tolerance) | (values.mismatch == HARD)] = np.inf
    coarsest = (float(each.max(initial=0, where=values.floating)) for each in (usual, ceiling))
    noise = Noise(float(reached.max(initial=0)), *coarsest)
    return Judgement(error, tolerance, differs, noise.joined(before), kink)


def _idle_biases(values: Values, alignment: Alignment, drift: Floats) -> Floats:
    """For each couple, the error due to a bias that the next normalisation or softmax cancels.

    Such a bias is known by its gradient, which is all rounding.
    """
    entries = [b or a for a, b in alignment.couples]
    negligible = (entries[at] for at in values.couple[values.weight < 1].tolist())
    idle = {entry.name for entry in negligible if entry and entry.phase == "parameters_grad"}
    excused = np.zeros(len(entries))
    for at, entry in enumerate(entries if idle else ()):
        if entry and entry.name in idle and entry.phase == "forward" and drift[at]:
            start = end = at
            while start and (child := entries[start - 1]) and child.parent == entry.key:
                start -= 1
            for end in range(at + 1, min(at + _CANCELLED_WITHIN, len(entries))):
                later = entries[end]
                if later and later.is_module and (later.phase != "forward" or _cancels(later)):
                    break
            excused[start : end + 1] = np.maximum(excused[start : end + 1], _JUMP * drift[at])
    return excused


def _cancels(entry: Entry) -> bool:
    return normalises(entry.type) or "softmax" in operation_name(entry.type)


def _stretch_limits(values: Values, trusted: Flags, before: Noise) -> Floats:
    """Another epsilon scales a normalisation's whole output, by less than single elements' noise.

    So its norm is held to the other norms' errors. Infinite where that is met, or does not apply.
    """
    output = values.role == OUTPUT
    earlier = _so_far(values.largest(values.stretch, values.floating & trusted), before.level)
    earlier = np.concatenate([[before.level], earlier[:-1]])
    noise = np.maximum(earlier, values.largest(values.stretch, values.floating & ~output))
    coarsest = _so_far(values.strict * values.floating, 0)
    limit = np.maximum(coarsest, _JUMP * noise[values.couple])
    applies = values.normalising & values.forward & output & (values.size >= _AVERAGING_SIZE)
    return np.where(applies & (values.stretch > limit), limit, np.inf)


def _so_far(values: Floats, start: float) -> Floats:
    return np.maximum(np.maximum.accumulate(values), start)
