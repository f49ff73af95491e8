"""How much of a difference rounding explains."""

import math
import re
from typing import NamedTuple

from tb_plugin_msinsight.model.dump import Tolerances
from tb_plugin_msinsight.model.errors import InsightError
from tb_plugin_msinsight.model.phrases import say


class Limits(NamedTuple):
    """Relative errors."""

    strict: float
    """While the two runs have been bit-identical."""
    usual: float
    ceiling: float
    """However much noise has built up."""


_FLOAT32 = Limits(2e-6, 1e-5, 2e-3)
_FLOAT64 = Limits(1e-12, 1e-10, 1e-6)
_INTEGER = Limits(2e-6, 2e-6, 2e-6)
"""Not zero, because their mean and norm are computed in float32."""

DEFAULTS = {
    "float64": _FLOAT64,
    "float32": _FLOAT32,
    "float16": Limits(1.5e-3, 4e-3, 5e-2),
    "bfloat16": Limits(1e-2, 2e-2, 0.15),
    "float8": Limits(0.13, 0.25, 0.5),
    "complex64": _FLOAT32,
    "complex128": _FLOAT64,
}
_SPELLINGS = {
    "fp64": "float64",
    "double": "float64",
    "fp32": "float32",
    "float": "float32",
    "fp16": "float16",
    "half": "float16",
    "bf16": "bfloat16",
    "fp8": "float8",
}


def family(dtype: str) -> str:
    return "float8" if "float8" in dtype else dtype


def is_floating(dtype: str) -> bool:
    return family(dtype) in DEFAULTS


def given(dtype: str, tolerances: Tolerances) -> float | None:
    """The user's tolerance, which holds as it stands."""
    return tolerances.by_dtype.get(family(dtype), tolerances.every) if is_floating(dtype) else None


def limits_of(dtype: str) -> Limits:
    return DEFAULTS.get(family(dtype), _INTEGER)


def parse_tolerances(text: str) -> Tolerances:
    """Reads `1e-4`, `float32=1e-4,bf16=0.05` or a mix of both. Nothing means the defaults."""
    by_dtype: dict[str, float] = {}
    every = None
    for part in filter(None, re.split(r"[,;，；\s]+", re.sub(r"\s*[=:：]\s*", "=", text.lower()))):
        name, named, number = part.rpartition("=")
        try:
            value = float(number)
        except ValueError:
            value = math.nan
        if not 0 <= value < math.inf:
            raise InsightError(
                say(
                    "{part!r} is not a tolerance. Give a number that is not negative, such as "
                    "1e-4, or one for each dtype, such as float32=1e-4,bfloat16=0.05.",
                    part=part,
                )
            )
        dtype = name.rpartition(".")[2]
        dtype = family(_SPELLINGS.get(dtype, dtype))
        if not named:
            every = value
        elif dtype in DEFAULTS:
            by_dtype[dtype] = value
        else:
            raise InsightError(
                say(
                    "No tolerance can be set for {name!r}. Name one of {choices}.",
                    name=name,
                    choices=", ".join(DEFAULTS),
                )
            )
    return Tolerances(by_dtype, every)
