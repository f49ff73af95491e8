"""The recorders inside real MindSpore jobs, which `mindspore_jobs.py` runs."""

import io
import json
import math
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.collector import SummaryReader
from tests.support.steptimes import phases, recorded

in_both_modes = pytest.mark.parametrize("mode", ["graph", "pynative"])
PARAMETERS = ["conv1.weight", "conv2.weight", "fc1.weight", "fc1.bias", "fc2.weight"]
TAGS = ["image", "histogram", "tensor", "scalar"]
TAGS += [f"{name}/auto" for name in [*PARAMETERS, "input_data", "loss"]]


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    root = tmp_path_factory.mktemp("jobs")
    script = Path(__file__).with_name("mindspore_jobs.py")
    env = {**os.environ, "OMP_NUM_THREADS": "1", "PYTHONFAULTHANDLER": "1"}

    def run(mode):
        command = [sys.executable, script, root / mode, mode]
        done = subprocess.run(
            command, cwd=root, env=env, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr[-3000:]
        results = json.loads((root / mode / "results.json").read_text())
        return {f"{mode}/{name}": result for name, result in results.items()}

    with ThreadPoolExecutor() as pool:
        graph, pynative = pool.map(run, ["graph", "pynative"])
    results = graph | pynative

    def job(name):
        assert "error" not in results[name], results[name]["error"]
        return SimpleNamespace(path=root / name, **results[name])

    return job


def events(directory, suffix):
    found = []
    for path in sorted(directory.glob(f"*{suffix}")):
        with SummaryReader(path) as reader:
            found += reader
    return found


def lineage(directory, what):
    return [getattr(e, what) for e in events(directory, "_lineage") if e.HasField(what)]


def curves(directory):
    logs = open_logdir(directory)
    assert not logs.problems
    return {
        tag: list(zip(series.steps.tolist(), series.values.tolist(), strict=True))
        for tag, series in logs.runs["."].scalars.items()
    }


def steps(curve):
    return [step for step, _ in curve]


@in_both_modes
def test_lenet_leaves_one_summary_file_with_each_tag_three_times(jobs, mode):
    job = jobs(f"{mode}/acceptance")
    (path,) = [path for path in job.path.iterdir() if "_MS" in path.name]
    tags = Counter()
    with SummaryReader(path) as reader:
        while event := reader.read_event():
            tags.update(value.tag for value in event.summary.value)
    assert tags == dict.fromkeys(TAGS, 3)
    (graph,) = [event.graph_def for event in events(job.path, "_MS") if event.graph_def]
    assert b"conv1-Conv2d" in graph
    assert (b"ApplyMomentum" in graph) == (mode == "graph")
    assert not [line for line in job.warnings if "Insight" in line or "callback" in line]


@in_both_modes
def test_rates_and_metrics_are_curves_and_metrics_are_lineage(jobs, mode):
    job = jobs(f"{mode}/acceptance")
    recorded = curves(job.path)
    assert recorded["learning_rate/auto"] == [(step, pytest.approx(0.01)) for step in (1, 2, 4)]
    assert recorded["eval/loss"] == [(5, pytest.approx(job.returned["loss"]))]
    (evaluation,) = lineage(job.path, "evaluation_lineage")
    assert json.loads(evaluation.metric) == job.returned
    assert evaluation.valid_dataset.valid_dataset_size == 50


def test_values_equal_those_of_mindspores_collector(jobs):
    def values(job):
        found = {(e.step, v.tag): v for e in events(job.path, "_MS") for v in e.summary.value}
        for value in found.values():
            if value.HasField("image"):
                picture = Image.open(io.BytesIO(value.image.encoded_image))
                value.image.encoded_image = picture.tobytes()
            if value.HasField("histogram"):
                value.histogram.sum = round(value.histogram.sum, 6)
        return found

    ours, theirs = values(jobs("pynative/acceptance")), values(jobs("pynative/theirs"))
    assert len(theirs) == 33
    assert ours.keys() == theirs.keys()
    assert [key for key in ours if ours[key] != theirs[key]] == []


@pytest.mark.parametrize("what", ["train_lineage", "dataset_graph", "user_defined_info"])
def test_lineage_equals_that_of_mindspores_collector(jobs, what):
    ours, theirs = jobs("pynative/acceptance"), jobs("pynative/theirs")
    assert lineage(ours.path, what)[-1] == lineage(theirs.path, what)[-1]


@in_both_modes
def test_mindspores_classes_parse_every_record(jobs, mode):
    complete, total = jobs(f"{mode}/parsed_by_mindspore").returned
    assert complete == total > 50


@in_both_modes
def test_recording_changes_no_weight_statistic_or_random_state(jobs, mode):
    job = jobs(f"{mode}/undisturbed")
    without, recorded = job.returned
    assert without == recorded
    assert any(event.graph_def for event in events(job.path, "_MS"))
    schedule = [(step, pytest.approx(0.1 * 0.5 ** (step - 1))) for step in range(1, 6)]
    assert curves(job.path)["learning_rate/auto"] == schedule


@in_both_modes
def test_two_collectors_in_fit_get_training_values_once_and_every_evaluation(jobs, mode):
    job = jobs(f"{mode}/fit")
    first, second = curves(job.path / "first"), curves(job.path / "second")
    assert first["first_input"] == [(1, 1), (5, 5), (10, 5)]
    assert second["first_input"] == [(step, (step - 1) % 5 + 1) for step in range(1, 11)]
    assert steps(first["eval/accuracy"]) == steps(second["eval/accuracy"]) == [5, 10]
    assert len(list((job.path / "first").glob("*_MS"))) == 1
    assert job.returned == {"steps": 2 * (5 + 7), "left": 0}
    assert not [line for line in job.warnings if "Insight" in line or "callback" in line]


def test_monitors_print_in_fit(jobs):
    times = r"epoch time: [\d.]+ ms, per step time: [\d.]+ ms \(data time: [\d.]+ ms\)\n"
    epoch = rf"epoch: \d step: 5, loss is [\d.]+\nEval {times}Eval result: .*\nTrain {times}"
    assert re.fullmatch(epoch * 2, jobs("pynative/fit").printed)


def test_a_resumed_training_continues_the_curves(jobs):
    job = jobs("pynative/resumed")
    assert steps(curves(job.path)["loss/auto"]) == [1, 5, 6, 10, 15]
    records = lineage(job.path, "train_lineage")
    stated = [(each.hyper_parameters.epoch, each.algorithm.HasField("loss")) for each in records]
    assert stated == [(1, False), (1, True), (3, False), (3, True)]


def test_a_diverged_step_is_on_disk_though_the_monitor_came_first(jobs):
    job = jobs("pynative/diverged")
    assert "epoch: 1 step: 3" in job.returned
    assert job.printed == ""
    step, loss = curves(job.path)["loss/auto"][-1]
    assert step == 3
    assert math.isnan(loss)
    (record,) = lineage(job.path, "train_lineage")
    assert record.hyper_parameters.optimizer == "Momentum"
    assert not record.algorithm.HasField("loss")


def test_parameter_groups_of_a_wrapped_network(jobs):
    job = jobs("pynative/groups")
    recorded = curves(job.path)
    assert recorded["learning_rate/group_0"] == [(step, 6 - step) for step in range(1, 6)]
    assert recorded["learning_rate/group_1"] == [(step, 0.25) for step in range(1, 6)]
    assert list(open_logdir(job.path).runs["."].histograms) == ["fc.bias/auto"]
    stated = lineage(job.path, "train_lineage")[-1].hyper_parameters
    assert (stated.optimizer, stated.loss_function, stated.learning_rate) == ("Adam", "MSELoss", 5)


@in_both_modes
def test_a_hand_written_loop(jobs, mode):
    job = jobs(f"{mode}/by_hand")
    assert curves(job.path) == {"first_input": [(1, 1), (2, 2), (3, 3)], "narrow": [(4, 1.5)]}
    run = open_logdir(job.path).runs["."]
    assert run.tensors["narrow"][0].array == run.histograms["narrow"][0].max == 1.5
    assert run.images["narrow"][0].width == 2
    assert [each.metric for each in lineage(job.path, "evaluation_lineage")] == ["{}"]
    graphs = [event for event in events(job.path, "_MS") if event.graph_def]
    told = [line for line in job.warnings if "network.compile" in line]
    assert (len(graphs), len(told)) == ((1, 0) if mode == "graph" else (0, 1))


def test_a_version_without_the_private_functions_warns_once(jobs):
    job = jobs("pynative/without_private_functions")
    (warning,) = [line for line in job.warnings if "Insight" in line]
    assert "summary operators" in warning
    assert steps(curves(job.path)["loss/auto"]) == [1, 2, 3, 4, 5]


def test_the_example_learns(jobs):
    job = jobs("pynative/example")
    recorded = curves(job.path)
    assert recorded["loss/auto"][-1][1] < recorded["loss/auto"][0][1]
    assert steps(recorded["eval/accuracy"]) == [20, 40]
    assert not [line for line in job.warnings if "Insight" in line]


@in_both_modes
def test_every_step_is_timed_and_evaluation_is_in_none(jobs, mode):
    directory = jobs(f"{mode}/fit").path / "first"
    assert list(phases(directory)) == ["data", "train", "other"]
    assert recorded(directory).steps.numbers.tolist() == list(range(1, 11))
    assert [note[:15] for note in recorded(directory).notes] == ["Evaluation took"]


def test_step_times_go_on_after_a_resume(jobs):
    assert recorded(jobs("pynative/resumed").path).steps.numbers.tolist() == list(range(1, 16))
