"""Reads back the collector's step times."""

import numpy as np

from tb_plugin_msinsight.formats.bundles import Bundle
from tb_plugin_msinsight.formats.profiles.claims import STEP_TIMES
from tb_plugin_msinsight.model.profile import STACKS


def recorded(directory):
    files = tuple(sorted(map(str, directory.glob("*.steptimes"))))
    return STEP_TIMES.read(Bundle("rank 0", files))


def phases(directory):
    """Each step's seconds by phase, once it is sure that they are a stack that adds up."""
    columns = dict(recorded(directory).steps.columns)
    duration = columns.pop("duration_us")
    assert tuple(columns) in STACKS
    assert np.allclose(sum(columns.values()), duration)
    return {name.removesuffix("_us"): column / 1e6 for name, column in columns.items()}
