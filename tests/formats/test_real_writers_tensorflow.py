"""Event files as `tf.summary` and `tf.compat.v1.summary` write them.

TensorFlow has an environment of its own, so that every other test shows Insight working without.
"""

import io

import numpy as np
import PIL.Image
import pytest

from tb_plugin_msinsight.model import Kind
from tests.formats.real_writers import logs_written_by, tensorflow_python


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("tensorflow")


@pytest.fixture(scope="module")
def logs(directory):
    return logs_written_by("with_tensorflow.py", directory, tensorflow_python())


@pytest.fixture(params=["v1", "v2"])
def run(logs, request):
    return logs.runs[request.param]


def test_nothing_is_a_problem(logs):
    assert logs.problems == []


def test_scalars(run):
    loss = run.scalars["loss"]
    assert loss.steps.tolist() == [0, 1, 2, 3]
    np.testing.assert_array_equal(loss.values, np.float32([0.5, 0.1, np.inf, np.nan]))


def test_bare_tensors_of_rank_zero_are_scalars(logs):
    scalars = logs.runs["v2"].scalars
    np.testing.assert_array_equal(scalars["double"].values, [0.5, 0.1, np.inf, np.nan])
    assert scalars["integer"].values.tolist() == [2**40 + step for step in range(4)]


@pytest.mark.parametrize(
    ("name", "tag"),
    [("v1", "weights"), ("v1", "tensor_weights/histogram_summary"), ("v2", "weights")],
)
def test_histograms(logs, name, tag):
    histograms = logs.runs[name].histograms[tag]
    assert histograms.steps.tolist() == [0, 1]
    for histogram in histograms:
        assert (histogram.count, histogram.min, histogram.max) == (101, -1, 3)
        assert (histogram.lefts[0], histogram.rights[-1], histogram.counts.sum()) == (-1, 3, 101)


def test_empty_histogram(run):
    empty = run.histograms["empty"][0]
    assert (empty.count, empty.min, empty.max, len(empty.counts)) == (0, 0, 0, 0)


def test_degenerate_histograms(logs):
    histograms = logs.runs["v2"].histograms
    constant = histograms["constant"][0]
    assert (constant.min, constant.max, constant.counts.tolist()) == (2, 2, [7])
    diverged = histograms["diverged"][0]  # Stored with NaN for every edge and 0 for every count.
    assert (diverged.count, diverged.min, diverged.max, len(diverged.counts)) == (0, 0, 0, 0)


def test_plain_image(logs):
    image = logs.runs["v1"].images["picture/image"][0]
    assert (image.width, image.height, image.media_type) == (6, 4, "image/png")


@pytest.mark.parametrize(("name", "tag"), [("v1", "pictures/image_summary"), ("v2", "pictures")])
def test_several_images_per_step(logs, name, tag):
    images = logs.runs[name].images[tag]
    assert images.steps.tolist() == [0, 0, 0, 1, 1, 1]
    assert {(image.width, image.height) for image in images} == {(6, 4)}
    pixels = [np.asarray(PIL.Image.open(io.BytesIO(image.encoded))) for image in images]
    np.testing.assert_array_equal(pixels[3:], np.arange(216).reshape(3, 4, 6, 3))


def test_text(run):
    assert [text.text for text in run.texts["notes"]] == ["<b>naïve</b> 文本\nsecond line"] * 2
    assert [text.text for text in run.texts["table"]] == ["a\tb\nc\td"] * 2


def test_tensors_of_every_type(run, directory):
    with np.load(directory / "tensors.npz") as recorded:
        assert set(run.tensors) - {"repeated"} == {f"tensor/{name}" for name in recorded}
        for name, expected in recorded.items():
            tensor = run.tensors[f"tensor/{name}"][0]
            assert tensor.dtype == name
            np.testing.assert_array_equal(tensor.array, expected, err_msg=name, strict=True)


def test_last_value_stands_for_the_rest(logs):
    assert logs.runs["v1"].tensors["repeated"][0].array.tolist() == [[1, 2, 2], [2, 2, 2]]


def test_graph_and_hyperparameters_are_noticed(logs):
    assert Kind.GRAPH in logs.runs["v1"].kinds
    assert {Kind.GRAPH, Kind.HPARAMS} <= logs.runs["v2"].kinds
    assert logs.runs["v2"].hparams == {"lr": 0.1, "units": 8, "bias": False, "optimizer": "adam"}
    assert logs.runs["v2"].metrics == {"integer": 2**40 + 3}


def test_only_a_session_start_is_a_restart(logs):
    assert [marker.step for marker in logs.runs["v1"].scalars["loss"].markers] == [2]
