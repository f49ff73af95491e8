import json

import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.store.pipeline import read_pipeline
from tb_plugin_msinsight.formats.mindspore.encode_lineage import dataset_graph, lineage_event
from tests.support.logs import START, ms_log, nested
from tests.support.pipelines import lineage_log, stage, transform, zipped
from tests.support.routes import client


def pipeline_in(directory):
    return read_pipeline(open_logdir(directory).runs["."])


def batched(size):
    return stage("Batch", stage("GeneratorDataset"), batch_size=size)


def test_stage_names_match_each_sample(samples):
    checked = 0
    for path in (samples / "mindspore").glob("*/expected.json"):
        expected = json.loads(path.read_text()).get("runs", {})
        runs = open_logdir(path.parent).runs
        for name, facts in expected.items():
            pipeline = read_pipeline(runs[name]) if name in runs else None
            names = [each.name for each in pipeline.stages] if pipeline else []
            assert names == (facts.get("pipeline") or []), (path, name)
            checked += bool(names)
    assert checked > 20


@pytest.mark.parametrize("version", ["1.0", "2.0", "2.10"])
def test_keys_and_types_are_the_same_in_each_version(samples, version):
    flat = pipeline_in(samples / "mindspore" / f"ms{version}_lenet").flatten()
    expected = {
        "MnistDataset.sampler": "SequentialSampler",
        "MnistDataset.SequentialSampler.num_samples": 80,
        "Map.input_columns": ["label"],
        "Map.TypeCast.data_type": "int32",
        "Map#2.input_columns": ["image"],
        "Map.Resize.size": [32, 32],
        "Map.Rescale.rescale": pytest.approx(1 / 255),
        "Shuffle.buffer_size": 64,
        "Batch.batch_size": 16,
        "Batch.drop_remainder": True,
    }
    assert {key: flat[key] for key in expected} == expected


def test_branches_samplers_and_nested_transforms(tmp_path):
    lineage_log(tmp_path, zipped())
    pipeline = pipeline_in(tmp_path)
    assert [(each.name, each.inputs) for each in pipeline.stages] == [
        ("MnistDataset", ()),
        ("Map", (0,)),
        ("GeneratorDataset", ()),
        ("Map", (2,)),
        ("Zip", (1, 3)),
        ("Batch", (4,)),
    ]
    assert pipeline.flatten() == {
        "MnistDataset.dataset_dir": "/data/<b>数字",
        "MnistDataset.sampler": "RandomSampler",
        "MnistDataset.RandomSampler.replacement": False,
        "Map.input_columns": ["image"],
        "Map.transforms": ["Resize", "RandomApply", "HwcToChw"],
        "Map.Resize.size": [32, 32],
        "Map.RandomApply.prob": 0.5,
        "Map.RandomApply.Resize.size": [8, 8],
        "Map#2.input_columns": ["mask"],
        "Map#2.transforms": ["Resize"],
        "Map.Resize#2.size": [16],
        "Batch.batch_size": 32,
        "Batch.pad_info": None,
    }


def test_the_last_record_wins_and_is_kept_until_the_run_changes(tmp_path):
    lineage_log(tmp_path, batched(1))
    log = lineage_log(tmp_path, batched(2), batched(3), {}, second=1)
    logs = open_logdir(tmp_path)
    first = read_pipeline(logs.runs["."])
    assert first.flatten() == {"Batch.batch_size": 3}
    assert read_pipeline(logs.runs["."]) is first
    log.append(lineage_event(dataset_graph(batched(4)), START))
    logs.refresh()
    assert read_pipeline(logs.runs["."]).flatten() == {"Batch.batch_size": 4}


@pytest.mark.parametrize("text", ["{cut off", '{"a":' * 5000 + "1" + "}" * 5000], ids=len)
def test_arguments_that_cannot_be_decoded_stay_text(tmp_path, text):
    operations = [{**transform("Odd"), "tensor_op_params": text}, None]
    lineage_log(tmp_path, stage("Map", operations=operations))
    flat = pipeline_in(tmp_path).flatten()
    assert flat == {"Map.transforms": ["Odd", "(unnamed)"], "Map.Odd.arguments": text}


def test_routes_list_pipelines_and_name_a_damaged_file(tmp_path):
    lineage_log(tmp_path / "good", batched(8))
    ms_log(tmp_path / "none").scalar("loss", 1, 1)
    damaged = lineage_log(tmp_path / "bad")
    damaged.append(nested(9, b"\x0a\x7f"))
    get = client(tmp_path).get
    assert sorted(get("/api/pipelines").json["runs"]) == ["bad", "good"]
    assert get("/api/pipeline?run=good").json["stages"][1]["arguments"] == {"batch_size": 8}
    assert get("/api/pipeline?run=none").json == {"stages": []}
    reply = get("/api/pipeline?run=bad")
    assert reply.status_code == 400
    assert f"{damaged.path}: the data pipeline cannot be read" in reply.json["error"]
