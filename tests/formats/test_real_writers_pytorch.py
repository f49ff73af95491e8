"""Event files as PyTorch and tensorboardX write them."""

import io

import numpy as np
import PIL.Image
import pytest

from tb_plugin_msinsight.model import Kind
from tests.formats.real_writers import logs_written_by


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return logs_written_by("with_pytorch.py", tmp_path_factory.mktemp("pytorch"))


@pytest.fixture(params=["pytorch", "tensorboardX"])
def run(logs, request):
    return logs.runs[request.param]


def test_nothing_is_a_problem(logs):
    assert logs.problems == []


def test_scalars(run):
    loss = run.scalars["损失/loss"]
    assert loss.steps.tolist() == [0, 1, 2, 3]
    assert loss.wall_times.tolist() == [100, 101, 102, 103]
    np.testing.assert_array_equal(loss.values, np.float32([0.5, 0.1, np.inf, np.nan]))


def test_tensor_valued_scalars_keep_their_precision(logs):
    scalars = logs.runs["pytorch"].scalars
    assert scalars["new_style"].values.tolist() == [0.25]
    assert scalars["double"].values.tolist() == [0.1]


def test_histogram_spans_its_values(run):
    weights = run.histograms["weights"][0]
    assert (weights.step, weights.count, weights.min, weights.max) == (2, 101, -1, 3)
    assert weights.sum == pytest.approx(101)
    assert (weights.lefts[0], weights.rights[-1], weights.counts.sum()) == (-1, 3, 101)


def test_histogram_buckets_are_numpys(run):
    histogram = run.histograms["few_bins"][0]
    assert histogram.lefts.tolist() == [0, 1, 2, 3]
    assert histogram.rights.tolist() == [1, 2, 3, 4]
    assert histogram.counts.tolist() == [1, 2, 0, 1]


def test_histogram_of_a_constant(run):
    constant = run.histograms["constant"][0]
    assert np.stack([constant.lefts, constant.rights, constant.counts], 1).tolist() == [[0, 0, 7]]


@pytest.mark.parametrize(("tag", "expected"), [("with_nan", (4, 2, 0)), ("with_inf", (3, 0, 1))])
def test_histogram_of_diverged_values(run, tag, expected):
    histogram = run.histograms[tag][0]
    assert (histogram.count, histogram.nan_count, histogram.pos_inf_count) == expected
    assert histogram.counts.sum() == 2
    assert 0.9 < histogram.min <= 1
    assert 2 <= histogram.max < 2.2


def test_image(run):
    image = run.images["picture"][0]
    assert (image.step, image.width, image.height, image.media_type) == (3, 6, 4, "image/png")
    pixels = np.asarray(PIL.Image.open(io.BytesIO(image.encoded)))
    np.testing.assert_array_equal(pixels.transpose(2, 0, 1), np.arange(72).reshape(3, 4, 6))


def test_text_keeps_its_stored_tag(run):
    assert run.texts["notes/text_summary"][0].text == "<b>naïve</b> 文本\nsecond line"


def test_curves_and_meshes_are_tensors_and_the_rest_is_skipped(logs):
    assert list(logs.runs["tensorboardX"].tensors) == ["pr"]
    tensors = logs.runs["pytorch"].tensors
    assert tensors["pr"][0].array.shape == (6, 11)
    assert tensors["mesh_VERTEX"][0].array.shape == (1, 4, 3)
    assert not [tag for tag in tensors if "sound" in tag or "custom_scalars" in tag]


def test_tensors_of_every_type(logs):
    tensors = logs.runs["pytorch"].tensors
    names = [tag.removeprefix("tensor/") for tag in tensors if tag.startswith("tensor/")]
    assert len(names) == 12
    for name in names:
        tensor = tensors[f"tensor/{name}"][0]
        expected = np.arange(6).reshape(2, 3).astype("float32" if name == "bfloat16" else name)
        assert tensor.dtype == name
        np.testing.assert_array_equal(tensor.array, expected, strict=True)
    assert tensors["negative_half"][0].array.tolist() == [-1.5, np.inf]
    assert tensors["rank0"][0].array.tolist() == 2.5


def test_graph_and_hyperparameters_are_noticed(logs):
    assert Kind.GRAPH in logs.runs["pytorch"].kinds
    assert logs.runs["pytorch/trial"].kinds == {Kind.HPARAMS, Kind.SCALAR}
    assert logs.runs["tensorboardX/trial"].kinds == {Kind.HPARAMS, Kind.SCALAR}


@pytest.mark.parametrize("writer", ["torch.utils.tensorboard", "tensorboardX"])
def test_add_hparams_is_joined_to_its_run(logs, writer):
    run = logs.runs[f"joined/{writer}"]
    assert run.hparams == {"lr": 0.01, "size": 8, "name": "文", "bias": True}
    assert run.metrics == {"f1": 0.5}


def test_a_named_sub_directory_is_joined_to_a_run_with_curves(run):
    assert (run.hparams, run.metrics) == ({"lr": 0.1}, {"accuracy": 0.75})


def test_purge_step_marks_a_restart(logs):
    loss = logs.runs["resumed"].scalars["loss"]
    assert loss.steps.tolist() == [0, 1, 2, 3, 4, 3, 4, 5]
    assert [(marker.position, marker.step) for marker in loss.markers] == [(5, 3)]
