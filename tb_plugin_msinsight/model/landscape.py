"""The loss over a plane through a model's weights."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model.records import Record


@dataclass(frozen=True, eq=False, kw_only=True)
class Landscape(Record):
    step: int = 0
    wall_time: float = 0.0
    x: NDArray[np.float64]
    """The grid's columns, ascending."""
    y: NDArray[np.float64]
    """Its rows, ascending."""
    loss: NDArray[np.float64]
    """By row and column."""
    path: NDArray[np.float64]
    """Where training went, as rows of x, y and loss. It may have none."""
    intervals: tuple[int, ...] = ()
    """The epoch or step of each point of the path."""
    end_point: tuple[float, float, float] | None = None
    decomposition: str = ""
    """How the plane was chosen: `PCA` or `random`."""
    unit: str = "step"
    steps_per_epoch: int = 0
    path_damaged: bool = False
    """Whether its record held a path that could not be read."""
