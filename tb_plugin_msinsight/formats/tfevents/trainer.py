"""The Hugging Face Trainer's settings, which its TensorBoard callback logs as texts of JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tb_plugin_msinsight.formats.plainvalues import flatten, whole_number
from tb_plugin_msinsight.model import FormatError

if TYPE_CHECKING:
    from tb_plugin_msinsight.model.sweep import Value

ARGUMENTS_TAG, MODEL_TAG = "args/text_summary", "model_config/text_summary"
_SIGNATURE = "per_device_train_batch_size"
_LABEL_TABLES = ("id2label", "label2id")


def trainer_hparams(texts: Mapping[str, str]) -> dict[str, Value]:
    """From texts by tag, named as `InsightCallback` names them. Others' texts give nothing."""
    arguments = _values(texts.get(ARGUMENTS_TAG, ""), "")
    if _SIGNATURE not in arguments:
        return {}
    return arguments | _values(texts.get(MODEL_TAG, ""), "model.")


def _values(text: str, prefix: str) -> dict[str, Value]:
    try:
        content = json.loads(text, parse_int=whole_number)
        if isinstance(content, dict):
            return flatten({k: v for k, v in content.items() if k not in _LABEL_TABLES}, prefix)
    except (ValueError, RecursionError, FormatError):
        pass
    return {}
