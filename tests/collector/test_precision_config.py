"""PrecisionDebugger's options and fingerprint, which need no framework."""

import json
import re

import numpy as np
import pytest

from tb_plugin_msinsight.collector import PrecisionDebugger, seed_all
from tb_plugin_msinsight.collector.precision.config import includes, load_config
from tb_plugin_msinsight.formats.precision.encode import fingerprint_weights
from tb_plugin_msinsight.model import InsightError

STOCK = {
    "task": "statistics",
    "dump_path": "./dump_path",
    "rank": [],
    "step": ["1-2", 4],
    "level": "L1",
    "extra_info": True,
    "async_dump": False,
    "statistics": {"scope": [], "list": ["a"], "data_mode": ["all"], "summary_mode": "md5"},
    "tensor": {"scope": [], "list": ["b"], "data_mode": ["input"]},
    "acc_check": {"white_list": [], "black_list": [], "error_data_path": "./"},
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stock_file_loads_and_keywords_win(path, encoding):
    path.write_text(json.dumps(STOCK, indent=1), encoding, newline="\r\n")
    config = load_config(path, {"level": None})
    assert (config.level, config.names, config.checksums) == ("L1", ("a",), True)
    assert [step for step in range(6) if includes(config.steps, step)] == [1, 2, 4]
    config = load_config(path, {"task": "tensor", "step": [], "level": "mix"})
    assert (config.level, config.names, config.roles) == ("mix", ("b",), ("input",))
    assert includes(config.steps, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"levle": "L0"}, "'levle' is not supported. Did you mean 'level'?"),
        ({"level": "L2"}, "level = 'L2' is not supported"),
        ({"task": "acc_check"}, "task = 'acc_check' is not supported"),
        ({"async_dump": True}, "async_dump = True is not supported"),
        ({"dump_enable": True}, "'dump_enable' is not supported"),
        ({"list": []}, "Put it in the task's section"),
        ({"statistics": {"summary_mode": "xor"}}, "statistics.summary_mode = 'xor'"),
        ({"statistics": {"lsit": []}}, "'statistics.lsit' is not supported"),
        ({"statistics": {"list": "fc1"}}, "statistics.list must be a list of strings"),
        ({"statistics": {"scope": ["fc1"]}}, "statistics.scope must be the first and the last"),
        ({"statistics": {"data_mode": ["all", "input"]}}, "cannot hold 'all' beside"),
        ({"step": ["5-2"]}, "not '5-2'"),
        ({"rank": [True]}, "rank takes whole numbers"),
        ({"dump_path": None}, "dump_path is missing"),
    ],
)
def test_what_is_not_supported_is_named(path, change, message):
    path.write_text(json.dumps(STOCK | change))
    with pytest.raises(ValueError, match=f"config.json: .*{re.escape(message)}"):
        PrecisionDebugger(path)


def test_a_broken_file_is_named(path):
    path.write_text('{\n"task": }')
    with pytest.raises(InsightError, match=r"config\.json: .*line 2"):
        PrecisionDebugger(path)


def test_mistaken_calls(tmp_path):
    debugger = PrecisionDebugger(dump_path=tmp_path, level="L0", step=[99])
    with pytest.raises(ValueError, match=r"call start\(model\)"):
        debugger.start()
    with pytest.raises(ValueError, match="token_range is not supported"):
        PrecisionDebugger.start(token_range=[0, 1])
    with pytest.raises(ValueError, match="Did you mean 'summary_mode'"):
        PrecisionDebugger(sumary_mode="md5")
    with pytest.raises(ValueError, match="below 2"):
        seed_all(2**32)


def test_fingerprint_weights_never_change():
    """Dumps of different versions are compared with each other."""
    weights = fingerprint_weights(200_000)
    assert np.array_equal(weights[:, :1500], fingerprint_weights(1500))
    assert weights.mean(axis=1) == pytest.approx([0, 0], abs=0.02)
    assert weights.var(axis=1) == pytest.approx([1, 1], abs=0.1)
    assert weights[:, 5000] == pytest.approx([0.7596307, -0.6124901])
