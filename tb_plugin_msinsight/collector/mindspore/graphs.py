"""A cell's computational graph, in either execution mode."""

import gc
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from tb_plugin_msinsight.formats.mindspore.encode import graph_in


def is_cell(thing: object) -> bool:
    return hasattr(thing, "get_func_graph_proto")


def forward_part(train_network: Any) -> Any:
    """The network and its loss, which compile far sooner than gradients and updates do."""
    inner = getattr(train_network, "network", None)
    standard = type(train_network).__module__.startswith("mindspore.")
    return inner if standard and is_cell(inner) else train_network


def graph_of(cell: Any, inputs: Sequence[Any] | None = None) -> bytes | None:
    """The serialised Graph. None if the cell is not compiled and there are no `inputs`.

    Compiling runs nothing: weights, statistics and random state stay as they are, and the cell
    still runs eagerly afterwards. It raises if MindSpore cannot compile the cell.
    """
    model = cell.get_func_graph_proto()
    if not model and inputs is not None:
        # Lazy weights draw their numbers now, as the first call would have them do.
        cell.init_parameters_data()
        with random_state_kept(), _quick_collections():
            cell.compile(*(inputs if isinstance(inputs, list | tuple) else [inputs]))
        model = cell.get_func_graph_proto()
    return graph_in(model) if model else None


@contextmanager
def random_state_kept() -> Iterator[None]:
    """For calls into MindSpore that may evaluate users' code or create random operators."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    seeds = getattr(sys.modules.get("mindspore.common.seed"), "_KERNEL_SEED", {})
    earlier_seeds = dict(seeds)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
        seeds.clear()
        seeds.update(earlier_seeds)


@contextmanager
def _quick_collections() -> Iterator[None]:
    """The compiler starts a full garbage collection, which can take longer than compiling."""
    if gc.get_freeze_count():
        yield
        return
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
