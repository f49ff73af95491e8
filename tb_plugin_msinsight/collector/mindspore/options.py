"""The recorders' options, checked as MindSpore checks them."""

import json
import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from tb_plugin_msinsight.collector.notices import Notices

_SWITCHES = (
    "collect_metric",
    "collect_graph",
    "collect_train_lineage",
    "collect_eval_lineage",
    "collect_input_data",
    "collect_dataset_graph",
    "collect_step_time",
)
_LANDSCAPE_KEYS = ("landscape_size", "unit", "num_samples", "create_landscape", "intervals")
_HYPER_CONFIG = "MINDINSIGHT_HYPER_CONFIG"


@dataclass(frozen=True)
class Options:
    """What a SummaryCollector records, and how often."""

    frequency: int
    tensor_frequency: int | None
    specified: dict[str, Any]
    custom_lineage: dict[str, int | float | str]
    export_tensors: bool

    def wants(self, what: str) -> bool:
        return bool(self.specified.get(f"collect_{what}"))


def check_type(value: object, what: str, *types: type) -> None:
    if not isinstance(value, types) or (isinstance(value, bool) and bool not in types):
        expected = " or ".join("None" if t is type(None) else t.__name__ for t in types)
        raise TypeError(f"{what} must be {expected}, but it is a {type(value).__name__}.")


def name_part(value: Any, what: str) -> str:
    check_type(value, what, str)
    if not re.fullmatch(r"\w[\w.]*", value, re.ASCII):
        raise ValueError(f"{what} must consist of letters, digits, '_' and '.', not {value!r}.")
    return str(value)


def exports_tensors(export_options: Any) -> bool:
    tensor_format = _known(export_options, "export_options", ["tensor_format"]).get("tensor_format")
    check_type(tensor_format, "tensor_format", str, type(None))
    if tensor_format not in ("npy", None):
        raise ValueError(f"tensor_format must be 'npy' or None, not {tensor_format!r}.")
    return tensor_format is not None


def specified_data(
    given: Any, keep_default_action: Any, notices: Notices | None = None
) -> dict[str, Any]:
    """`collect_specified_data` with its defaults. A `histogram_regular` key means histograms.

    `notices` is accepted for callers that pass it; every known key is supported, so none is given.
    """
    check_type(keep_default_action, "keep_default_action", bool)
    keys = [*_SWITCHES, "histogram_regular", "collect_landscape"]
    chosen = _known(given, "collect_specified_data", keys)
    for switch in _SWITCHES:
        check_type(chosen.get(switch, True), switch, bool)
    pattern = chosen.get("histogram_regular")
    check_type(pattern, "histogram_regular", str, type(None))
    try:
        re.compile(pattern or "")
    except re.error as error:
        raise ValueError(f"histogram_regular is not a valid regular expression: {error}.") from None
    _known(chosen.get("collect_landscape"), "collect_landscape", _LANDSCAPE_KEYS)
    defaults = {**dict.fromkeys(_SWITCHES, True), "histogram_regular": None}
    return {**defaults, **chosen} if keep_default_action else chosen


def custom_lineage(given: Any, notices: Notices) -> dict[str, int | float | str]:
    """`custom_lineage_data`, over what a hyperparameter tuner has put into the environment."""
    tuned = {}
    with notices.guard(f"the values in {_HYPER_CONFIG}"):
        config = json.loads(os.environ.get(_HYPER_CONFIG) or "{}")
        tuned = _lineage_entries(config.get("custom_lineage_data"))
    return {**tuned, **_lineage_entries(given)}


def _lineage_entries(given: Any) -> dict[str, int | float | str]:
    entries = {}
    for key, value in _text_keyed(given, "custom_lineage_data").items():
        entries[key] = value.item() if isinstance(value, np.generic) else value
        check_type(entries[key], f"custom_lineage_data[{key!r}]", int, float, str)
    return entries


def _text_keyed(given: Any, what: str) -> dict[str, Any]:
    check_type(given, what, dict, type(None))
    for key in given or ():
        check_type(key, f"The key {key!r} of {what}", str)
    return dict(given or {})


def _known(given: Any, what: str, keys: Collection[str]) -> dict[str, Any]:
    chosen = _text_keyed(given, what)
    if unknown := [key for key in chosen if key not in keys]:
        raise ValueError(f"The keys {unknown} of {what} are unsupported: use {list(keys)}.")
    return chosen
