"""Where two packs' weights and batches first differ."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.setup import Area, SetupDifference, Sketches, TensorSketch

_TOLERANCE = 1e-5
"""msprobe sums in float32, and we in float64."""
_LISTED = 10
_WRAPPERS = re.compile(r"^(?:(?:module|_orig_mod)\.)+")
_ALIASES = {"gamma": "weight", "beta": "bias", "embedding_table": "weight"}


def describe(sketch: TensorSketch) -> str:
    pairs = zip(("max", "min", "mean", "norm"), sketch.statistics, strict=False)
    return " ".join([sketch.layout, ", ".join(f"{name} {x:.6g}" for name, x in pairs)]).strip()


def data_differences(a: Sketches, b: Sketches) -> list[SetupDifference]:
    """Each input once, at the first step at which it differs."""
    first: dict[str, SetupDifference] = {}
    for step in sorted(a.keys() & b.keys()):
        for found in _differences("data", a[step], b[step], step, exact=True):
            first.setdefault(found.key, found)
    return list(first.values())


def weight_differences(
    a: Sketches, b: Sketches, causes: list[SetupDifference]
) -> list[SetupDifference]:
    """Those of the first step that has any, unless one of `causes` accounts for them."""
    for index, step in enumerate(sorted(a.keys() & b.keys())):
        found = list(_differences("weights", a[step], b[step], step, exact=index == 0))
        if not found:
            continue
        if index:
            if any(cause.step is None or cause.step < step for cause in causes):
                return []
            note = say(
                "The weights start equal, but {count} of them differ after an update. "
                "Compare dumps to find the layer.",
                count=len(found),
            )
            return [replace(found[0], note=note)]
        if len(found) > _LISTED and any(cause.area == "seed" for cause in causes):
            note = say("{count} weights differ, as the seeds do.", count=len(found))
            return [replace(found[0], note=note)]
        return found
    return []


def _differences(
    area: Area,
    a: Mapping[str, TensorSketch],
    b: Mapping[str, TensorSketch],
    step: int,
    *,
    exact: bool,
) -> Iterator[SetupDifference]:
    unmatched = {_portable(name): name for name in a if name not in b}
    pairs = [(name if name in a else unmatched.pop(_portable(name), ""), name) for name in b]
    for old, new in pairs + [(name, "") for name in unmatched.values()]:
        left, right, note = a.get(old), b.get(new), ""
        if left and right and _alike(left, right):
            if not (exact and left.checksum and right.checksum and left.checksum != right.checksum):
                continue
            note = say("The statistics agree, but the values differ in order or in last digits.")
        yield SetupDifference(
            area=area,
            key=new or old,
            a=describe(left) if left else None,
            b=describe(right) if right else None,
            affects_numbers=True,
            step=step,
            note=note,
        )


def _portable(name: str) -> str:
    path, dot, leaf = _WRAPPERS.sub("", name).rpartition(".")
    return path + dot + _ALIASES.get(leaf, leaf)


def _alike(a: TensorSketch, b: TensorSketch) -> bool:
    if (a.layout and b.layout and a.layout != b.layout) or len(a.statistics) != len(b.statistics):
        return False
    scale = max((abs(x) for x in a.statistics[:2] if math.isfinite(x)), default=0.0)
    return all(
        math.isclose(x, y, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE * scale)
        or (math.isnan(x) and math.isnan(y))
        for x, y in zip(a.statistics, b.statistics, strict=True)
    )
