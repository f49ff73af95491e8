"""A MindSpore cell as the subject of a landscape."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from typing import Any

import mindspore as ms
import numpy as np
from numpy.typing import NDArray

from tb_plugin_msinsight.collector.landscape.subject import Subject
from tb_plugin_msinsight.collector.mindspore.graphs import random_state_kept
from tb_plugin_msinsight.collector.values import as_array


class MindSporeSubject(Subject):
    suffix = ".ckpt"

    def tensors(self) -> dict[str, Any]:
        named: dict[str, Any] = {}
        for path, each in self.model.parameters_and_names():
            if "float" in str(each.dtype).lower():
                # Checkpoints go by a parameter's own name, which cells in a list may share.
                named[path if each.name in named else each.name] = each
        return named

    def trained(self) -> list[str]:
        named = self.tensors()
        return [name for name, each in named.items() if each.requires_grad] or list(named)

    def assign(self, tensor: Any, values: NDArray[Any]) -> None:
        """The parameter stays the same object, so a compiled graph is used again."""
        tensor.set_data(ms.Tensor(np.array(values), tensor.dtype))

    def borrow(self, undo: ExitStack, data: Any, training: bool) -> None:
        cells = [cell for _, cell in self.model.cells_and_names()]
        if any(isinstance(cell, ms.nn.Optimizer) for cell in cells):
            raise ValueError("This network would train as it is measured. Leave its optimizer out.")
        self.model.init_parameters_data()
        undo.enter_context(random_state_kept())
        undo.callback(self.random_rewinder())
        for each in self.model.get_parameters():
            undo.callback(self.assign, each, np.array(as_array(each, each.name)))
        for cell in cells:
            undo.callback(setattr, cell, "phase", cell.phase)
            undo.callback(cell.add_flags, training=cell.training)
        self.model.set_train(training)
        if training:
            # Graphs are cached by phase, and the training must not get this one, without dropout.
            self.model.phase = "train_landscape"
            for cell in cells:
                if type(cell).__name__.startswith("Dropout"):
                    cell.set_train(False)

    def random_rewinder(self) -> Callable[[], None]:
        return partial(ms.set_rng_state, ms.get_rng_state())

    def batches(self, data: Any) -> Iterable[Any]:
        if hasattr(data, "create_tuple_iterator"):
            return data.create_tuple_iterator(num_epochs=1, output_numpy=True)  # type: ignore[no-any-return]
        return super().batches(data)

    def place(self, array: Any) -> Any:
        if isinstance(array, ms.Tensor):
            return ms.Tensor(np.array(as_array(array, "A batch")), array.dtype)
        return ms.Tensor(np.array(array)) if isinstance(array, np.ndarray) else array

    def save(self, path: str) -> None:
        self.model.init_parameters_data()
        named = self.changing().items()
        ms.save_checkpoint([{"name": name, "data": each} for name, each in named], path)

    def load(self, path: str) -> Any:
        return ms.load_checkpoint(path)


def without_optimizer(network: Any) -> Any:
    """The part of a training network that gives the loss, and updates nothing."""
    while {"optimizer", "network"} <= network.name_cells().keys():
        network = network.network
    return network
