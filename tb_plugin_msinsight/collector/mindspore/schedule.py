"""Which steps of a training are recorded, and under which numbers."""

from typing import Any

from tb_plugin_msinsight.collector.mindspore.callback import Arguments
from tb_plugin_msinsight.collector.mindspore.options import Options

_TENSOR_RECORDS = 20


class Schedule:
    """Counts ticks: steps, or epochs with dataset sinking, where the host may see no steps."""

    def __init__(self, arguments: Arguments, options: Options) -> None:
        self.sinking = bool(arguments.get("dataset_sink_mode"))
        self.frequency = options.frequency
        earlier_epochs = arguments.get("cur_epoch_num", 1) - 1
        self.epochs: int = earlier_epochs + arguments.get("epoch_num", 1)
        epoch_length = arguments.get("batch_num", 1)
        dataset: Any = arguments.get("train_dataset")
        if not self.sinking and hasattr(dataset, "get_dataset_size"):
            # On a CPU, which cannot sink, batch_num is still the sink size that was asked for.
            epoch_length = dataset.get_dataset_size()
        self._earlier_steps: int = earlier_epochs * epoch_length
        self._offset: int | None = None
        last_tick = self.epochs if self.sinking else self.epochs * epoch_length
        self.tensor_ticks = _tensor_ticks(last_tick, options)

    def step(self, arguments: Arguments) -> int:
        """MindSpore counts from 1 again after `initial_epoch`; the curves go on instead."""
        counted: int = arguments["cur_step_num"]
        if self._offset is None:
            self._offset = self._earlier_steps if counted <= self._earlier_steps else 0
        return counted + self._offset


def _tensor_ticks(last_tick: int, options: Options) -> range:
    """Tensors are large, so by default only about twenty ticks get them."""
    if options.tensor_frequency or last_tick // options.frequency < _TENSOR_RECORDS:
        return range(0, 2**62, options.tensor_frequency or options.frequency)
    gap = last_tick // (_TENSOR_RECORDS - 1)
    return range(0, gap * _TENSOR_RECORDS, gap) if gap > 1 else range(_TENSOR_RECORDS + 1)
