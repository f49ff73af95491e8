"""SummaryRecord and SummaryReader, with NumPy values and no MindSpore."""

import io
import math
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays
from PIL import Image

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.collector import SummaryReader, SummaryRecord
from tb_plugin_msinsight.formats.mindspore.encode import histogram_value
from tb_plugin_msinsight.formats.mindspore.messages import SUMMARY


def written(directory, plugin, value):
    with SummaryRecord(directory) as record:
        record.add_value(plugin, "täg", value)
        record.record(7)
    with SummaryReader(record.log_dir) as reader:
        (event,) = reader
    (found,) = event.summary.value
    assert (event.step, found.tag) == (7, "täg")
    return found


@given(
    arrays.arrays(
        arrays.floating_dtypes() | arrays.integer_dtypes() | arrays.boolean_dtypes(),
        arrays.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=40),
    )
)
def test_a_histogram_accounts_for_every_value(array):
    histogram = SUMMARY.parse("Value", histogram_value("h", array)).histogram
    finite = array[np.isfinite(array)].astype(np.float64)
    unusual = [np.isnan(array).sum(), (array == np.inf).sum(), (array == -np.inf).sum()]
    assert [histogram.nan_count, histogram.pos_inf_count, histogram.neg_inf_count] == unusual
    assert histogram.count == array.size
    assert sum(bucket.count for bucket in histogram.buckets) == finite.size
    assert all(math.isfinite(b.left) and b.width >= 0 for b in histogram.buckets)
    if finite.size:
        assert (histogram.min, histogram.max) == (finite.min(), finite.max())


def test_large_counts_agree_with_numpy(tmp_path):
    values = np.random.default_rng(0).normal(size=700_000).astype(np.float32)
    buckets = written(tmp_path, "histogram", values).histogram.buckets
    edges = np.linspace(float(values.min()), float(values.max()), 91, dtype=np.float32)
    assert [bucket.count for bucket in buckets] == np.histogram(values, edges)[0].tolist()


@pytest.mark.parametrize(
    "array",
    [np.float32(2), np.zeros((0, 3)), np.arange(6).reshape(2, 3).T, np.float16([np.nan, -np.inf])],
)
def test_tensors_read_back(tmp_path, array):
    written(tmp_path, "tensor", array)
    found = open_logdir(tmp_path).runs["."].tensors["täg"][0].array
    np.testing.assert_array_equal(found, array, strict=True)


def test_an_image_keeps_its_scale_beside_values_that_are_not_finite(tmp_path):
    image = written(tmp_path, "image", np.array([[[[0.5, np.nan, np.inf, 1]]]])).image
    pixels = np.array(Image.open(io.BytesIO(image.encoded_image)))
    assert pixels.tolist() == [[[level] * 3 for level in (127, 0, 255, 255)]]


def test_the_newest_value_wins_as_it_was_when_added_and_is_exported(tmp_path):
    values = np.array([1, 2])
    with SummaryRecord(tmp_path, export_options={"tensor_format": "npy"}) as record:
        record.add_value("tensor", "a/b", values * 0)
        record.add_value("tensor", "a/b", values)
        record.add_value("scalar", "refused", 1)
        values += 5
        record.record(3, plugin_filter=lambda plugin: plugin != "scalar")
    run = open_logdir(tmp_path).runs["."]
    (exported,) = tmp_path.glob("export_*/tensor/a%2Fb_3.npy")
    assert [each.array.tolist() for each in run.tensors["a/b"]] == [[1, 2]]
    assert np.load(exported).tolist() == [1, 2]
    assert not run.scalars


def test_threads_keep_their_own_steps(tmp_path):
    both_added = threading.Barrier(2)

    def work(step):
        record.add_value("scalar", "x", step)
        both_added.wait()
        record.record(step)

    with SummaryRecord(tmp_path) as record:
        other = threading.Thread(target=work, args=(1,))
        other.start()
        work(2)
        other.join()
    series = open_logdir(tmp_path).runs["."].scalars["x"]
    assert sorted(zip(series.steps, series.values, strict=True)) == [(1, 1), (2, 2)]


def test_small_files_and_writers_of_the_same_second_lose_nothing(tmp_path):
    records = [SummaryRecord(tmp_path, max_file_size=300) for _ in "ab"]
    for tag, record in zip("ab", records, strict=True):
        with record:
            for step in range(30):
                record.add_value("scalar", tag, step)
                record.record(step)
    scalars = open_logdir(tmp_path).runs["."].scalars
    assert [scalars[tag].values.tolist() for tag in "ab"] == [list(range(30))] * 2
    assert max(path.stat().st_size for path in tmp_path.iterdir()) <= 300


@pytest.mark.parametrize("raise_exception", [False, True])
def test_a_lost_directory_raises_only_if_asked(tmp_path, raise_exception):
    record = SummaryRecord(tmp_path / "logs", raise_exception=raise_exception)
    (tmp_path / "logs").rename(tmp_path / "gone")
    (tmp_path / "logs").write_text("in the way")
    record.add_value("scalar", "x", 1.0)
    record.record(1)
    if raise_exception:
        with pytest.raises(RuntimeError, match="could not be written"):
            record.flush()
    record.close()
    assert record.dropped == 1
    assert record.record(2) is False


def test_the_reader_skips_damage_and_waits_for_an_unfinished_record(tmp_path, caplog):
    with SummaryRecord(tmp_path) as record:
        for step in range(3):
            record.add_value("scalar", f"tag{step}", 1.0)
            record.record(step)
    path = Path(record.log_dir)
    content = path.read_bytes().replace(b"tag0", b"????")
    path.write_bytes(content[:-5])
    with SummaryReader(path) as reader:
        assert [event.step for event in reader] == [1]
        path.write_bytes(content)
        assert reader.read_event().step == 2
        assert reader.read_event() is None
    assert len(caplog.records) == 1


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda r: r.add_value("curve", "x", 1)),
        (ValueError, lambda r: r.add_value("scalar", "", 1)),
        (ValueError, lambda r: r.add_value("scalar", "x", [1, 2])),
        (TypeError, lambda r: r.add_value("scalar", "x", "1")),
        (ValueError, lambda r: r.add_value("image", "x", np.zeros((2, 2)))),
        (TypeError, lambda r: r.add_value("train_lineage", "x", {})),
        (ValueError, lambda r: r.add_value("graph", "x", b"\xff\xff")),
        (TypeError, lambda r: r.record(2.0)),
        (TypeError, lambda r: r.record(1, train_network="net")),
        (ValueError, lambda r: r.set_mode("test")),
        (ValueError, lambda r: SummaryRecord(Path(r.log_dir).parent, file_prefix="../a")),
        (NotADirectoryError, lambda r: SummaryRecord(r.log_dir)),
    ],
)
def test_wrong_arguments_fail_at_the_call(tmp_path, error, call):
    with SummaryRecord(tmp_path) as record, pytest.raises(error):
        call(record)
