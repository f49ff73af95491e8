"""What `mindoptimizer` tells a trial, in MindInsight's environment variable, and leaves with it."""

import json
import re
from collections.abc import Mapping
from typing import Any

VARIABLE = "MINDINSIGHT_HYPER_CONFIG"
TRIAL_DIRECTORY = re.compile(r".*train_[0-9a-f-]{36}")
FAILED_FILE = "TRIAL_FAILED.txt"
"""Lies in a trial's directory until its command has succeeded, whatever happens meanwhile."""


def encode(params: Mapping[str, Any], summary_dir: str, custom: Mapping[str, Any]) -> str:
    return json.dumps({"params": params, "summary_dir": summary_dir, "custom_lineage_data": custom})


def decode(text: str) -> tuple[dict[str, Any], str, dict[str, Any]]:
    """Raises ValueError."""
    try:
        config = json.loads(text)
        custom = config.get("custom_lineage_data") or {}
        return dict(config["params"]), config["summary_dir"], dict(custom)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise ValueError(
            f"{VARIABLE} must be a JSON object with params and summary_dir ({error!r})."
        ) from None
