"""The debugger's adapter for MindSpore in PyNative mode."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any

import mindspore as ms
import numpy as np

from tb_plugin_msinsight.collector.precision import mindspore_tensors
from tb_plugin_msinsight.collector.precision.adapter import Adapter
from tb_plugin_msinsight.collector.precision.mindspore_calls import CallWatcher
from tb_plugin_msinsight.collector.precision.recording import Recording
from tb_plugin_msinsight.formats.precision.encode import Described

_DROPOUT_CELLS = ("Dropout", "Dropout1d", "Dropout2d", "Dropout3d")


class MindSporeAdapter(Adapter):
    framework = "mindspore"
    module_prefix = "Cell"
    tensor_suffix = ".npy"
    model_type = ms.nn.Cell
    tensor_types = (ms.Tensor,)
    plumbing = (
        "mindspore/nn/cell.py",
        "mindspore/ops/composite/base.py",
        "mindspore/common/api.py",
        "mindspore/graph/api.py",
    )

    def attach(
        self, models: Sequence[tuple[str, Any]], recording: Recording, undo: ExitStack
    ) -> None:
        if ms.get_context("mode") == ms.GRAPH_MODE and os.environ.get("MS_JIT") != "0":
            recording.notices.warn(
                "graph mode",
                "PrecisionDebugger records nothing in graph mode, where no Python runs between "
                "layers. Call mindspore.set_context(mode=mindspore.PYNATIVE_MODE) for this run.",
            )
            return
        _get_past_numpy_import()
        CallWatcher(models, recording).install(undo)

    def describe(self, tensor: Any) -> Described:
        return mindspore_tensors.describe(tensor)

    def literal(self, value: Any) -> Any:
        if isinstance(value, ms.dtype.Type):
            return {"type": "mindspore.dtype", "value": str(value)}
        return None

    def contents(self, tensor: Any) -> Any:
        return mindspore_tensors.contents(tensor)

    def save(self, tensor: Any, path: str) -> None:
        values = mindspore_tensors.values_of(tensor)
        with open(path, "wb") as file:
            np.save(file, values, allow_pickle=False)

    def seed(self, seed: int, deterministic: bool) -> None:
        ms.set_seed(seed)
        ms.manual_seed(seed)
        # MindSpore refuses to be told twice.
        if deterministic and ms.get_context("deterministic") != "ON":
            ms.set_deterministic(True)

    def remove_dropout(self) -> None:
        for name in _DROPOUT_CELLS:
            for layers in (ms.nn, ms.mint.nn):
                if hasattr(layers, name):
                    getattr(layers, name).construct = _construct_unchanged
            for functions in (ms.ops, ms.mint.nn.functional):
                if hasattr(functions, name.lower()):
                    setattr(functions, name.lower(), _unchanged)


def _unchanged(input: Any, *args: Any, **kwargs: Any) -> Any:  # noqa: A002 - their keyword
    return input


def _construct_unchanged(self: Any, x: Any) -> Any:
    return x


@cache
def _get_past_numpy_import() -> None:
    """Under NumPy 2, the first operator to parse a Python number fails, and later ones work."""
    with suppress(SystemError):
        ms.Tensor([1.0]).reshape(1, 1)
