"""HyperConfig: the values that `mindoptimizer` chose for this trial."""

import os
from typing import Any

from tb_plugin_msinsight.formats import hyperconfig


class Params(dict[str, Any]):
    """A dict whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            known = ", ".join(self)
            raise AttributeError(f"{name!r} is not among the tuned parameters: {known}.")
        return self[name]


class HyperConfig:
    def __init__(self) -> None:
        text = os.environ.get(hyperconfig.VARIABLE)
        if text is None:
            raise RuntimeError(
                f"{hyperconfig.VARIABLE} is not set. Start this script with "
                "`mindoptimizer --config FILE`, which chooses its values."
            )
        params, self.summary_dir, self.custom_lineage_data = hyperconfig.decode(text)
        self.params = Params(params)
