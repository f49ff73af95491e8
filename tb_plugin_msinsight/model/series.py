"""Everything that one run recorded under one tag.

Order: files in name order, then records in file order. Nothing is sorted, sampled or
dropped, so steps may repeat or go back, and values may be NaN or infinite.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model.frames import data_frame

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class RestartMarker:
    """A writer's statement that what was recorded before, from `step` on, is replaced."""

    position: int
    """How many of the timeline's records come before the marker."""
    step: int
    wall_time: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Timeline:
    """When each record of a tag was written. The arrays are read-only snapshots."""

    steps: NDArray[np.int64]
    wall_times: NDArray[np.float64]
    """Seconds since the Unix epoch."""
    file_starts: tuple[int, ...] = (0,)
    """The position of the first record of each file that holds the tag."""
    markers: tuple[RestartMarker, ...] = ()

    def __len__(self) -> int:
        return len(self.steps)


@dataclass(frozen=True, eq=False, kw_only=True)
class Series(Timeline):
    """A scalar over time."""

    values: NDArray[np.floating]
    """float32 where that holds every value exactly, otherwise float64."""

    def to_frame(self) -> "DataFrame":
        """A row for each record: `step`, `value` and `wall_time`. Needs pandas."""
        return data_frame({"step": self.steps, "value": self.values, "wall_time": self.wall_times})
