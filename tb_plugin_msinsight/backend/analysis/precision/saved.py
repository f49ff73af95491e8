"""Uses saved tensors, where there are any, to see what their statistics hide."""

import numpy as np

from tb_plugin_msinsight.backend.analysis.precision.errors import Values
from tb_plugin_msinsight.backend.analysis.precision.pairs import TensorLoader
from tb_plugin_msinsight.backend.analysis.precision.tensors import TensorErrors, tensor_errors
from tb_plugin_msinsight.model.dump import Dump
from tb_plugin_msinsight.model.errors import InsightError
from tb_plugin_msinsight.model.phrases import say

_MOST_TENSORS = 400
_MOST_ELEMENTS = 50_000_000


class SavedTensors:
    def __init__(self, a: Dump, b: Dump, values: Values, load: TensorLoader | None) -> None:
        self._a, self._b, self._values, self._load = a, b, values, load
        self.notes: list[str] = []

    def refine(self, suspect: int | None) -> bool:
        """Corrects the errors that lead up to the suspect, and says whether it did."""
        values = self._values
        if not (self._load and self._a.tensor_files and self._b.tensor_files):
            return False
        wanted = values.numeric & values.ordered & ~values.positional & np.isfinite(values.error)
        wanted &= np.isin(values.row_a, list(self._a.tensor_files))
        wanted &= np.isin(values.row_b, list(self._b.tensor_files))
        rows = np.flatnonzero(wanted)
        if suspect is not None:
            rows = rows[rows < values.starts[suspect + 1]][::-1]
        read = rows[np.cumsum(values.size[rows]) <= _MOST_ELEMENTS][:_MOST_TENSORS]
        if len(read) < len(rows):
            self.notes.append(
                say("There are too many saved tensors to read; the rest count by their statistics.")
            )
        for row in read.tolist():
            if errors := self._errors(row):
                error = np.inf if errors.nonfinite else errors.relative_norm or 0.0
                values.error[row] = max(values.error[row], error * values.weight[row])
                values.positional[row], values.reordered[row] = True, False
        return bool(len(read))

    def describe(self, row: int) -> str | None:
        errors = self._errors(row) if self._values.size[row] <= _MOST_ELEMENTS else None
        if errors is None or errors.cosine is None:
            return None
        return say(
            "The saved tensors have cosine similarity {cosine}, absolute error up to {absolute} "
            "and relative error up to {relative}.",
            cosine=f"{errors.cosine:.8g}",
            absolute=f"{errors.max_absolute:.3g}",
            relative=f"{errors.max_relative:.3g}",
        )

    def _errors(self, row: int) -> TensorErrors | None:
        in_a = self._a.tensor_files.get(int(self._values.row_a[row]))
        in_b = self._b.tensor_files.get(int(self._values.row_b[row]))
        if not (self._load and in_a and in_b):
            return None
        try:
            return tensor_errors(self._load(in_a).squeeze(), self._load(in_b).squeeze())
        except (InsightError, OSError) as error:
            if not self.notes:
                self.notes.append(
                    say(
                        "A saved tensor could not be read, so its statistics were used: {reason}",
                        reason=str(error),
                    )
                )
            return None
