"""Summary files as the installed MindSpore writes them."""

import json

import numpy as np
import pytest

from tb_plugin_msinsight.formats.mindspore.messages import LINEAGE, SUMMARY
from tb_plugin_msinsight.model import Kind
from tests.formats.real_writers import logs_written_by


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("mindspore")


@pytest.fixture(scope="module")
def logs(directory):
    return logs_written_by("with_mindspore.py", directory)


@pytest.fixture
def run(logs):
    return logs.runs["default"]


def test_any_prefix_and_suffix_is_read_and_exports_are_not(logs, directory):
    assert list(directory.glob("default/export_*/tensor/*.npy"))
    assert sorted(logs.runs) == ["default", "named"]
    assert logs.problems == []
    kinds = {Kind.SCALAR, Kind.HISTOGRAM, Kind.IMAGE, Kind.TENSOR, Kind.HPARAMS}
    assert [run.kinds for run in logs.runs.values()] == [kinds, kinds]


def test_lineage(run):
    assert (run.hparams, run.metrics) == ({"optimizer": "Adam"}, {})


def test_scalars(run):
    loss = run.scalars["损失/loss"]
    assert loss.steps.tolist() == [0, 1, 2, 3]
    np.testing.assert_array_equal(loss.values, np.float32([0.5, 0.1, np.inf, np.nan]))


def test_histogram(run):
    weights = run.histograms["weights"][0]
    assert (weights.step, weights.count, weights.min, weights.max) == (4, 101, -1, 3)
    assert weights.counts.sum() == 101
    np.testing.assert_allclose(weights.lefts, np.linspace(-1, 3, 12)[:-1], atol=1e-6)
    np.testing.assert_allclose(weights.rights, np.linspace(-1, 3, 12)[1:], atol=1e-6)


def test_histogram_of_diverged_values(run):
    diverged = run.histograms["diverged"][0]
    assert (diverged.nan_count, diverged.pos_inf_count, diverged.neg_inf_count) == (2, 1, 1)
    assert (diverged.count, diverged.min, diverged.max, diverged.sum) == (6, 1, 2, 3)
    all_nan = run.histograms["all_nan"][0]
    assert (all_nan.count, all_nan.nan_count, all_nan.min, len(all_nan.counts)) == (3, 3, 0, 0)


def test_histogram_whose_widths_wrapped(run):
    histogram = run.histograms["wide_int8"][0]
    assert (histogram.lefts[0], histogram.rights[-1], histogram.counts.sum()) == (-128, 127, 3)


def test_image(run):
    image = run.images["picture"][0]
    assert (image.step, image.width, image.height, image.media_type) == (4, 6, 4, "image/png")


def test_tensors_of_every_type(run):
    names = [tag.removeprefix("tensor/") for tag in run.tensors if tag.startswith("tensor/")]
    assert len(names) == 12
    for name in names:
        tensor = run.tensors[f"tensor/{name}"][0]
        assert tensor.dtype == name
        expected = np.arange(6).reshape(2, 3).astype(name)
        np.testing.assert_array_equal(tensor.array, expected, strict=True)


@pytest.mark.parametrize("name", ["int32", "int64", "uint64"])
def test_integers_rounded_past_their_range_do_not_wrap(run, name):
    limits = np.iinfo(name)
    assert run.tensors[f"limits/{name}"][0].array.tolist() == [limits.min, limits.max]


@pytest.mark.usefixtures("logs")
@pytest.mark.parametrize(("schema", "name"), [(SUMMARY, "Event"), (LINEAGE, "LineageEvent")])
def test_fields_are_mindspores_own(directory, schema, name):
    theirs = json.loads((directory / "fields.json").read_text())

    def check(message, path, seen):
        prefix = f"{path}."
        numbers = {key.removeprefix(prefix) for key in theirs if key.rpartition(".")[0] == path}
        assert {str(field.number) for field in message.fields} == numbers
        for field in message.fields:
            their_name, their_type = theirs[f"{prefix}{field.number}"]
            same_on_the_wire = {
                field.TYPE_BYTES: (field.TYPE_STRING, field.TYPE_MESSAGE),
                field.TYPE_INT32: (field.TYPE_ENUM,),
            }
            assert field.name == their_name
            assert their_type in (field.type, *same_on_the_wire.get(field.type, ()))
            if field.message_type is not None and field.message_type not in seen:
                check(field.message_type, f"{prefix}{field.number}", [*seen, field.message_type])

    check(schema[name].DESCRIPTOR, name, [])
