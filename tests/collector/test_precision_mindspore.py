"""The debugger inside real MindSpore jobs, which `precision_mindspore_jobs.py` runs."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tb_plugin_msinsight.formats.precision.dumps import read_dump
from tb_plugin_msinsight.formats.precision.encode import fingerprint_weights
from tb_plugin_msinsight.formats.precision.tensors import read_tensor


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    root = tmp_path_factory.mktemp("precision")
    command = [sys.executable, Path(__file__).with_name("precision_mindspore_jobs.py"), root]
    env = {**os.environ, "OMP_NUM_THREADS": "1", "PYTHONFAULTHANDLER": "1"}
    done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-3000:]
    results = json.loads((root / "results.json").read_text())

    def job(name, warns=False):
        assert "error" not in results[name], results[name]["error"]
        assert warns or results[name]["warnings"] == []
        return SimpleNamespace(path=root / name, **results[name])

    return job


def dump_in(path, step=0):
    [file] = path.glob(f"step{step}/*/dump.json")
    return read_dump(str(file))


def keys(dump):
    return [entry.key for entry in dump.entries]


def rows(dump, key, role):
    [entry] = [each for each in dump.entries if each.key == key]
    slots = enumerate(entry.slots, entry.row)
    return {slot.name: row for row, slot in slots if slot.role == role and slot.dtype}


def test_a_script_written_for_msprobe_records_each_step(jobs):
    for step in (0, 1):
        dump = dump_in(jobs("configured").path / "dump", step)
        assert (dump.framework, dump.level) == ("mindspore", "L1")
        layer = ["Primitive.matmul.MatMul.0", "Primitive.bias_add.BiasAdd.0", "Mint.add.0"]
        expected = [f"{name}.forward" for name in layer]
        expected += [f"{name}.backward" for name in reversed(layer)]
        assert [key for key in keys(dump) if key in expected] == expected
        assert dump.stacks["Mint.add.0.forward"][0].text == "return mint.add(self.fc(x), 0.5)"
        [given], [made] = (
            rows(dump, "Mint.add.0.forward", r).values() for r in ("input", "output")
        )
        assert dump.statistics[made, :3] == pytest.approx(
            dump.statistics[given, :3] + 0.5, abs=1e-6
        )


def test_the_numbers_stay_bit_identical(jobs):
    gradients = jobs("residual").returned
    assert gradients["None"] == gradients["L0"] == gradients["L1"] == gradients["mix"]
    for name in ("wrapped", "recomputed"):
        first, second = jobs(name).returned
        assert first == second


def test_parameters_gradients_are_those_that_the_optimizer_gets(jobs):
    job = jobs("residual")
    dump = dump_in(job.path / "L0")
    gradients = [np.frombuffer(bytes.fromhex(each), np.float32) for each in job.returned["None"]]
    recorded = [
        dump.statistics[row, 3]
        for entry in dump.entries
        if entry.phase == "parameters_grad"
        for row in rows(dump, entry.key, "output").values()
    ]
    assert sorted(recorded) == pytest.approx(sorted(map(np.linalg.norm, gradients)), rel=1e-5)


@pytest.mark.parametrize(("level", "case"), [("L0", "ms_eps"), ("mix", "ms_mix")])
def test_entries_are_those_of_msprobe(jobs, samples, level, case):
    ours = dump_in(jobs("residual").path / level)
    theirs = dump_in(samples / "precision" / case / "a")
    assert sorted(keys(ours)) == sorted(keys(theirs))
    forward = [[e[:7] for e in dump.entries if e.phase == "forward"] for dump in (ours, theirs)]
    assert forward[0] == forward[1]
    slots = {entry.key: set(entry.slots) for entry in theirs.entries}
    # msprobe also has the gradient of the target, which the training never asks for.
    differing = [entry.key for entry in ours.entries if set(entry.slots) != slots[entry.key]]
    assert set(differing) <= {"Tensor.__sub__.0.backward"}


def test_a_backward_pass_ends_after_those_inside_it(jobs):
    order = keys(dump_in(jobs("residual").path / "mix"))
    expected = [
        "Primitive.matmul.MatMul.4.backward",
        "Cell.head.Dense.parameters_grad.0",
        "Cell.head.Dense.backward.0",
        "Cell.blocks.1.norm.LayerNorm.backward.0",
        "Cell.blocks.1.Block.backward.0",
        "Cell.blocks.0.gate.Gate.backward.0",
    ]
    assert [key for key in order if key in expected] == expected


def test_each_call_has_its_own_share_of_a_gradient(jobs):
    job = jobs("branches")
    assert job.returned == [13, 20]
    dump = dump_in(job.path / "dump")
    shares = {
        "Cell.0.Formula.backward.0": [5, 3],
        "Cell.0.Formula.backward.1": [5, 3],
        "Cell.1.Formula.backward.0": [3, 0],
        "Cell.2.Doubling.backward.0": [2, 2],
        "Cell.3.Formula.backward.0": [5, 5],
        "Tensor.mul_.0.backward": [5, 5],
    }
    for key, ends in shares.items():
        assert dump.statistics[rows(dump, key, "output")["0"], :2].tolist() == ends, key
    assert list(rows(dump, "Cell.1.Formula.backward.0", "input")) == ["1"]


def test_a_recomputed_cell_has_its_gradients_once(jobs):
    found = keys(dump_in(jobs("recomputed").path / "dump"))
    assert {"Cell.1.Block.backward.0", "Cell.1.fc1.Dense.backward.1"} <= set(found)
    assert [key for key in found if "fc1.Dense.param" in key] == [
        "Cell.1.fc1.Dense.parameters_grad.0"
    ]


@pytest.mark.parametrize(
    ("name", "step", "path"), [("wrapped", 0, "network._backbone.fc"), ("model_train", 1, "fc")]
)
def test_mindspores_own_loops_are_recorded(jobs, name, step, path):
    folder = jobs(name).path / "dump"
    assert os.listdir(folder) == [f"step{step}"]
    phases = {entry.phase for entry in dump_in(folder, step).entries if entry.name == path}
    assert phases == {"forward", "backward", "parameters_grad"}


def test_only_the_outermost_calls_of_the_training_thread_are_recorded(jobs):
    found = [entry.name for entry in dump_in(jobs("calls").path / "dump").entries]
    assert [name for name in found if "shape" not in name] == [
        "Functional.tanh",
        "MintFunctional.relu",
        "Functional.softmax",
        "Tensor.__rsub__",
        "Primitive.mul.Mul",
        "Tensor.to",
        "Primitive.matmul.MatMul",
    ]


def test_statistics_and_files_of_every_dtype(jobs):
    dump = dump_in(jobs("dtypes").path / "dump")
    found = rows(dump, "Cell.0.Formula.forward.0", "output")
    found = {name.rpartition(".")[2]: row for name, row in found.items()}
    saved = {name: read_tensor(dump.tensor_files[row]) for name, row in found.items()}
    assert saved["bfloat16"].tolist() == [[1.5, 3], [-2, 4]]
    assert (saved["empty"].shape, saved["transposed"].shape) == ((0, 3), (250, 300))
    assert not dump.known[found["empty"]].any()
    assert dump.known[found["bool"]].tolist() == [True, True, False, False]
    assert dump.known[found["nan"]].all()
    assert np.isnan(dump.statistics[found["nan"]]).all()
    assert len({dump.checksums[row] for row in found.values()}) == len(found)
    assert dump.fingerprints[found["mask"]] == pytest.approx(fingerprint_weights(3)[:, 1])
    for name in ("bfloat16", "float16", "int", "scalar", "huge", "transposed"):
        flat = saved[name].astype(np.float64).ravel()
        norm = math.sqrt(flat @ flat)
        expected = [flat.max(), flat.min(), flat.mean(), norm]
        assert dump.statistics[found[name]] == pytest.approx(expected, rel=1e-5), name
        fingerprint = fingerprint_weights(flat.size) @ flat
        assert dump.fingerprints[found[name]] == pytest.approx(fingerprint, abs=1e-5 * norm), name


def test_nothing_stays_behind_after_an_exception(jobs):
    job = jobs("cleaned")
    assert {"add", "__add__", "__call__", "tanh"} <= set(job.returned["during"])
    assert (job.returned["after"], job.returned["hooks"]) == ([], [])
    found = keys(dump_in(job.path / "dump"))
    assert "Cell.0.Dense.forward.1" in found
    assert "Cell.1.Formula.forward.0" not in found


def test_an_operators_late_error_still_reaches_the_script(jobs):
    assert jobs("failing").returned == "raised"


def test_compiled_code_runs_and_is_said_to_be_unseen(jobs):
    job = jobs("compiled", warns=True)
    assert job.returned == [-1]
    assert keys(dump_in(job.path / "dump")) == ["Functional.neg.0.forward"]
    [warning] = job.warnings
    assert "fused is compiled" in warning
    assert "PYNATIVE_MODE" in jobs("graph_mode", warns=True).warnings[0]


def test_seed_all_repeats_draws_and_removes_dropout(jobs):
    (first, again, other), kept = jobs("seeds").returned
    assert first == again != other
    assert kept == [1] * 8
