"""`watch` as a Lightning callback: `Trainer(callbacks=[InsightCallback("logs/run")])`."""

import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tb_plugin_msinsight.collector.watching.arguments import batch_size
from tb_plugin_msinsight.collector.watching.callback import WatchingCallback

# Lightning comes under two names, and each accepts only its own callbacks.
if TYPE_CHECKING or "lightning" in sys.modules or "pytorch_lightning" not in sys.modules:
    from lightning.pytorch import Callback
else:
    from pytorch_lightning import Callback


class InsightCallback(WatchingCallback, Callback):  # type: ignore[misc]
    """Also records the loss and what the module passes to `self.log`."""

    def on_train_start(self, trainer: Any, module: Any) -> None:
        self._moments: dict[str, str] = {}
        self._logged_step = trainer.global_step
        self._open(
            module,
            trainer.optimizers,
            os.path.join(trainer.default_root_dir, "insight"),
            module.hparams,
            start_step=trainer.global_step,
            inputs=module.example_input_array,
        )

    def on_train_batch_start(self, trainer: Any, module: Any, batch: Any, index: int) -> None:
        if self.run:
            self.run.count_samples(batch_size(batch))
            # Many a training_step calls the module's parts, and never the module.
            self.run.timer.forward()

    def on_train_batch_end(
        self, trainer: Any, module: Any, outputs: Any, batch: Any, index: int
    ) -> None:
        if not self.run or (step := self.run.global_step) == self._logged_step:
            return
        self._logged_step = step
        if self.run.recorded or step % max(trainer.log_every_n_steps, 1) == 0:
            loss = outputs.get("loss") if isinstance(outputs, Mapping) else None
            if loss is not None and "loss" not in trainer.callback_metrics:
                # Lightning has divided it by the number of accumulated batches.
                self.run.offer({"loss": loss * trainer.accumulate_grad_batches}, step)
            self._log(trainer, "batch")

    def on_validation_start(self, trainer: Any, module: Any) -> None:
        if self.run:
            self.run.timer.pause()

    def on_validation_end(self, trainer: Any, module: Any) -> None:
        if trainer.state.fn == "fit" and not trainer.sanity_checking:
            self._log(trainer, "validation")
        if self.run:
            self.run.timer.resume()

    def on_train_epoch_end(self, trainer: Any, module: Any) -> None:
        self._log(trainer, "epoch")

    def on_train_end(self, trainer: Any, module: Any) -> None:
        self._close()

    def on_exception(self, trainer: Any, module: Any, exception: BaseException) -> None:
        self._close()

    def _log(self, trainer: Any, moment: str) -> None:
        """Lightning keeps old metrics among new ones: each belongs to the moment it first came."""
        if self.run:
            metrics = trainer.callback_metrics.items()
            fresh = {k: v for k, v in metrics if self._moments.setdefault(k, moment) == moment}
            self.run.offer(fresh, self.run.global_step)
