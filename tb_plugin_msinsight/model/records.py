"""Records other than scalars. They stay on disk until one is asked for."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Kind(str, Enum):
    """What a log can hold. One tag may serve several kinds."""

    SCALAR = "scalars"
    HISTOGRAM = "histograms"
    IMAGE = "images"
    TENSOR = "tensors"
    TEXT = "texts"
    GRAPH = "graphs"
    HPARAMS = "hparams"
    LANDSCAPE = "landscapes"
    PROFILE = "profiles"
    DUMP = "dumps"
    PACK = "packs"


@dataclass(frozen=True, eq=False, kw_only=True)
class Record:
    step: int
    wall_time: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Histogram(Record):
    """Buckets `lefts[i]` to `rights[i]`, ascending and finite; a bucket's width may be zero."""

    count: int
    """All values, NaN and infinities included."""
    min: float
    """Of the finite values; like `max`, 0 where there is none."""
    max: float
    sum: float | None
    """Of the finite values; None where the format does not store it."""
    lefts: NDArray[np.float64]
    rights: NDArray[np.float64]
    counts: NDArray[np.float64]
    nan_count: int = 0
    pos_inf_count: int = 0
    neg_inf_count: int = 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Image(Record):
    width: int
    height: int
    encoded: bytes
    media_type: str
    """Read off the bytes: PNG, JPEG, GIF, BMP or WebP, else `application/octet-stream`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Tensor(Record):
    array: NDArray[Any]
    """Of the declared type. Floats that NumPy lacks, such as bfloat16, are widened to float32."""
    dtype: str
    """The declared type, such as `int64`, `bfloat16` or `string`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Text(Record):
    text: str
