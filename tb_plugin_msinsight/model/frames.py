"""pandas, which is optional and slow to import, for whatever gives data frames."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.model.errors import InsightError

if TYPE_CHECKING:
    from pandas import DataFrame

_LATEST_SECONDS = 9e9
"""Later than this does not fit pandas' nanoseconds."""


class MissingPandasError(InsightError, ImportError):
    """A frame was asked for where pandas is not installed."""


def data_frame(columns: Mapping[str, Any]) -> DataFrame:
    """A copy, which its owner may change. A `wall_time` column becomes timestamps in UTC."""
    try:
        import pandas as pd
    except ImportError as error:
        raise MissingPandasError(
            "Data frames need pandas, which cannot be imported. "
            "Install it with `pip install 'tb-plugin-msinsight[pandas]'`."
        ) from error
    frame = pd.DataFrame(dict(columns))
    if "wall_time" in frame:
        frame["wall_time"] = pd.to_datetime(_instants(columns["wall_time"]), utc=True)
    return frame


def _instants(seconds: NDArray[np.float64]) -> NDArray[np.datetime64]:
    known = np.abs(seconds) < _LATEST_SECONDS
    instants = np.round(np.where(known, seconds, 0) * 1e6).astype("datetime64[us]")
    instants[~known] = np.datetime64("NaT", "us")
    return instants
