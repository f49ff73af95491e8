"""PrecisionDebugger with PyTorch: one training process, and what it left."""

import json
import math
import os
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

from tb_plugin_msinsight.formats.precision.encode import fingerprint_weights
from tb_plugin_msinsight.formats.precision.tensors import read_tensor

JOB = Path(__file__).with_name("precision_torch_job.py")
NUMBERS = ("Max", "Min", "Mean", "Norm", "Fingerprint")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    directory = tmp_path_factory.mktemp("precision")
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    done = subprocess.run(
        [sys.executable, JOB, directory],
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | loopback,
    )
    assert done.returncode == 0, done.stderr
    assert "Insight:" not in done.stderr
    return directory


def load(dump_path, name="dump", step=0):
    (path,) = dump_path.glob(f"step{step}/*/{name}.json")
    contents = json.loads(path.read_text())
    return contents["data"] if name == "dump" else contents


def numbers(record):
    return [record.get(name) for name in NUMBERS]


def without_numbers(value):
    if isinstance(value, dict):
        return {key: without_numbers(each) for key, each in value.items() if key not in NUMBERS}
    return [without_numbers(each) for each in value] if isinstance(value, list) else value


def test_training_is_bit_identical_and_nothing_is_left_behind(root):
    assert json.loads((root / "facts.json").read_text()) == {
        **{f"same_{name}": True for name in ("L0", "L1", "mix", "ddp")},
        "hooks_left": 0,
        "patches_left": [],
        "dropout_removed": True,
    }


@pytest.mark.parametrize(
    ("level", "case"), [("L0", "torch_eps"), ("L1", "torch_L1"), ("mix", "torch_mix")]
)
def test_entries_are_those_of_msprobe(root, samples, level, case):
    theirs = samples / "precision" / case / "a"
    assert without_numbers(load(root / level)) == without_numbers(load(theirs))
    ours, expected = ([k for k in load(d) if "_grad" not in k] for d in (root / level, theirs))
    assert ours == expected
    parents = load(root / level, "construct")
    expected = load(theirs, "construct")
    # msprobe forgets the parent of this one.
    expected.pop("Functional.embedding.0.backward", None)
    assert {key: parents[key] for key in expected} == expected


def test_a_module_passes_on_its_own_share_of_a_gradient(root):
    data = load(root / "L0")
    block, norm = (data[f"Module.blocks.1.{x}.backward.0"] for x in ("Block", "norm.LayerNorm"))
    residual, inner = block["input"][0]["Fingerprint"], norm["output"][0]["Fingerprint"]
    assert block["output"][0]["Fingerprint"] == pytest.approx(np.add(residual, inner), rel=1e-4)
    assert numbers(data["Module.blocks.0.Block.backward.0"]["input"][0]) == numbers(
        block["output"][0]
    )


def test_parameter_gradients_add_up_over_micro_batches(root):
    data = load(root / "accumulated")
    passes = [data[f"Module.0.Linear.parameters_grad.{number}"] for number in (0, 1)]
    assert [each["weight"][0]["Mean"] for each in passes] == [1, 2]


def test_stacks_begin_at_the_calling_line(root):
    frames = {key: each for keys, each in load(root / "mix", "stack").values() for key in keys}
    assert frames["Module.embed.Embedding.forward.0"][0].endswith("\n x = self.embed(tokens)")
    assert frames["Torch.exp.0.forward"][0].startswith(f"File {JOB}, line ")


def test_in_place_operations_containers_and_tied_weights(root):
    data = load(root / "awkward_L0")
    relu = data["Module.relu.ReLU.forward.0"]
    assert relu["input_args"][0]["Min"] < 0 == relu["output"][0]["Min"]
    passed = data["Module.relu.ReLU.backward.0"]["output"][0]
    assert passed == data["Module.first.Linear.backward.0"]["input"][0]
    assert passed["shape"] == [4, 5, 8]
    same = data["Module.same.Identity.backward.0"]
    assert same["input"] == same["output"]
    split = data["Module.split.Split.forward.0"]
    assert split["input_kwargs"] == {"scale": {"type": "float", "value": 2.0}}
    assert split["output"][0]["more"]["unused"]["Max"] <= 1
    assert data["Module.cast.Linear.forward.0"]["output"][0]["dtype"] == "torch.bfloat16"
    tied = [data[f"Module.{name}.parameters_grad.0"] for name in ("embed.Embedding", "head.Linear")]
    assert tied[0] == tied[1]
    order = list(data).index
    assert order("Module.split.Split.backward.0") < order("Module.first.Linear.backward.0")
    assert load(root / "awkward_L0", "construct")["Module.norm.BatchNorm1d.backward.0"] is None


def test_masks_have_fingerprints(root):
    data = load(root / "masks")
    expected = fingerprint_weights(1600) @ np.triu(np.ones((40, 40)), 1).ravel()
    for call in range(2):
        (mask,) = data[f"Module.0.Identity.forward.{call}"]["output"]
        assert mask["Fingerprint"] == pytest.approx(expected, abs=1e-3)


def test_a_custom_backward_pass_calls_from_the_innermost_module(root):
    parents = load(root / "masks", "construct")
    assert parents["Tensor.__mul__.1.forward"] == "Module.1.0.0.Gate.backward.0"


def test_statistics_of_every_kind_of_tensor(root):
    data = load(root / "values", step=40)
    assert next(iter(data)) == "Module.0.0.Identity.forward.0"
    seen = [entry["output"][0] for entry in data.values()]
    wide = np.load(root / "wide.npy").astype(float)
    for record, array in zip(seen, [wide, wide.T, wide[:9], wide], strict=False):
        flat, norm = array.ravel(), np.linalg.norm(array)
        assert numbers(record)[:4] == pytest.approx(
            [flat.max(), flat.min(), flat.mean(), norm], rel=1e-5, abs=1e-7
        )
        expected = fingerprint_weights(flat.size) @ flat
        assert record["Fingerprint"] == pytest.approx(expected, abs=1e-5 * norm)
    assert math.dist(seen[0]["Fingerprint"], seen[1]["Fingerprint"]) > 0.1 * seen[0]["Norm"]
    half, whole, flags, empty, nan, sparse, meta, unknown, *changing = seen[4:]
    assert half["Norm"] == pytest.approx(seen[0]["Norm"], rel=1e-3)
    assert numbers(whole)[:4] == [5, 0, None, None]
    assert flags["Max"] is True
    assert numbers(empty) == numbers(meta) == [None] * 5
    assert all(map(math.isnan, numbers(nan)[:4]))
    assert sparse["Mean"] == pytest.approx(1 / 3)
    assert unknown is None
    assert [each["Max"] for each in changing] == [1, 2, 6]


def test_tensor_task_saves_what_it_describes(root):
    data = load(root / "tensor")
    assert len(data) == 15
    record = data["Module.blocks.1.fc1.Linear.parameters_grad.0"]["weight"][0]
    assert record["data_name"] == "Module.blocks.1.fc1.Linear.parameters_grad.0.weight.pt"
    (path,) = root.glob(f"tensor/step0/proc*/dump_tensor_data/{record['data_name']}")
    array = read_tensor(str(path))
    assert (array.max(), f"{zlib.crc32(array.tobytes()):08x}") == (record["Max"], record["md5"])


def test_filters(root):
    assert [path.name for path in (root / "scope").iterdir()] == ["step1"]
    scoped = load(root / "scope", step=1)
    assert [key.split(".")[3] for key in scoped] == ["fc1", "act", "fc2"]
    assert ["data_name" in entry["output"][0] for entry in scoped.values()] == [False, True, False]
    modes = load(root / "modes")
    assert {key.split(".")[-2] for key in modes} == {"backward", "parameters_grad"}
    assert list(modes["Module.head.Linear.backward.0"]) == ["output"]
    assert {key.rpartition("Linear.")[2] for key in load(root / "inside")} == {
        *("Functional.linear.0.forward", "Functional.linear.0.backward"),
        *("forward.0", "backward.0", "parameters_grad.0"),
    }
    assert (root / "ddp/step1/rank0/dump.json").exists()
    assert not (root / "other_rank").exists()


def test_a_failure_leaves_what_led_up_to_it(root):
    assert list(load(root / "failed"))[-1] == "Module.blocks.1.Block.forward.0"
    assert list(load(root / "never_stopped")) == ["Torch.exp.0.forward"]
