"""`watch` for the Hugging Face Trainer: `Trainer(..., callbacks=[InsightCallback()])`."""

import os
from typing import Any

from transformers import TrainerCallback

from tb_plugin_msinsight.collector.watching.callback import WatchingCallback


class InsightCallback(WatchingCallback, TrainerCallback):  # type: ignore[misc]
    """Also records what the Trainer logs, as `train/loss`, `eval/loss` and so on."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        model = parts["model"]
        config: Any = getattr(model, "config", None)
        # `to_dict` masks access tokens.
        hparams = args.to_dict()
        if hasattr(config, "to_diff_dict"):
            hparams["model"] = config.to_diff_dict()
        self._open(
            model,
            parts.get("optimizer"),
            os.path.join(args.output_dir, "insight"),
            hparams,
            start_step=state.global_step,
        )

    def on_step_begin(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        if self.run:
            # The Trainer also counts the updates that the loss scaler skipped.
            self.run.global_step = state.global_step

    def on_log(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        if self.run:
            logs = parts.get("logs") or {}
            self.run.offer({_tag(name): value for name, value in logs.items()}, state.global_step)

    def on_train_end(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        self._close()

    def on_evaluate(self, args: Any, state: Any, control: Any, **parts: Any) -> None:
        if self.run:
            self.run.flush()


def _tag(name: str) -> str:
    phase, _, rest = name.partition("_")
    return f"{phase}/{rest}" if rest and phase in ("eval", "test") else f"train/{name}"
