"""What Insight writes, as TensorBoard's readers and Insight's own read it."""

import io

import numpy as np
import PIL.Image
import pytest
from tensorboard.backend.event_processing import event_accumulator, plugin_event_accumulator
from tensorboard.util.tensor_util import make_ndarray

from tb_plugin_msinsight.formats.framing import frame
from tb_plugin_msinsight.formats.tfevents import encode
from tb_plugin_msinsight.formats.tfevents.events import FORMAT
from tb_plugin_msinsight.model import Histogram, Image, Tensor, Text

WHEN = {"step": 3, "wall_time": 10.5}
BUCKETS = [[-1, 0, 2], [0, 1, 0], [1, 3, 4]]
SCALARS = [0.5, 0.1, 1e300, np.inf, np.nan]


def histogram_of(rows, **statistics):
    lefts, rights, counts = np.array(rows, float).reshape(-1, 3).T
    statistics = {"count": 6, "min": -1, "max": 3, "sum": 7, **statistics}
    return Histogram(**WHEN, **statistics, lefts=lefts, rights=rights, counts=counts)


def png():
    encoded = io.BytesIO()
    PIL.Image.new("RGB", (6, 4)).save(encoded, "PNG")
    return encoded.getvalue()


def round_trip(record):
    payload = encode.record_event("标签", record)
    (entry,) = FORMAT.new_indexer()(payload).entries
    assert entry.tag == "标签"
    return FORMAT.load(payload, entry.kind, entry.position, entry.part)


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    records = {
        "weights": histogram_of(BUCKETS),
        "all_nan": histogram_of([], min=0, max=0, nan_count=6),
        "picture": Image(**WHEN, width=6, height=4, encoded=png(), media_type="image/png"),
        "notes": Text(**WHEN, text="文本"),
        "tensor": Tensor(**WHEN, array=np.int16([[1, 2], [3, 4]]).T, dtype="int16"),
    }
    payloads = [encode.version_event(1)]
    payloads += [encode.scalar_event("loss", step, 2, step / 2) for step in range(4)]
    payloads += [encode.restart_event(2, 3), encode.scalar_event("loss", 2, 4, 8)]
    payloads += [encode.scalar_event("mixed", step, 5, v) for step, v in enumerate(SCALARS)]
    payloads += [encode.record_event(tag, record) for tag, record in records.items()]
    directory = tmp_path_factory.mktemp("encoded")
    (directory / "events.out.tfevents.1.host").write_bytes(b"".join(map(frame, payloads)))
    return directory


def test_event_accumulator(logdir):
    events = event_accumulator.EventAccumulator(str(logdir)).Reload()
    assert [(e.step, e.value) for e in events.Scalars("loss")] == [(0, 0), (1, 0.5), (2, 8)]
    histogram = events.Histograms("weights")[0].histogram_value
    assert (histogram.min, histogram.max, histogram.num, histogram.sum) == (-1, 3, 6, 7)
    image = events.Images("picture")[0]
    assert (image.width, image.height, image.encoded_image_string) == (6, 4, png())
    assert make_ndarray(events.Tensors("tensor")[0].tensor_proto).tolist() == [[1, 3], [2, 4]]


def test_tensorboards_python_loader(logdir):
    events = plugin_event_accumulator.EventAccumulator(str(logdir)).Reload()

    def values(tag, plugin):
        assert tag in events.PluginTagToContent(plugin)
        return [make_ndarray(event.tensor_proto).tolist() for event in events.Tensors(tag)]

    np.testing.assert_array_equal(
        values("mixed", "scalars"), np.float32([0.5, 0.1, np.inf, np.inf, np.nan])
    )
    assert values("weights", "histograms") == [BUCKETS]
    assert values("all_nan", "histograms") == [[]]
    assert values("picture", "images") == [[b"6", b"4", png()]]
    assert values("notes", "text") == ["文本".encode()]


@pytest.mark.parametrize("value", [*SCALARS, np.float32(0.1), 2**24 + 1, -0.0, 1e-50])
def test_scalars_are_written_as_float32(value):
    event = FORMAT.new_indexer()(encode.scalar_event("t", np.int64(2**33), 1.5, value))
    assert (event.step, event.wall_time) == (2**33, 1.5)
    with np.errstate(over="ignore"):
        np.testing.assert_equal(event.entries[0].value, float(np.float32(value)))


def test_a_gap_between_buckets_becomes_an_empty_one():
    histogram = round_trip(histogram_of([BUCKETS[0], BUCKETS[2]], count=9, sum=None))
    assert np.stack([histogram.lefts, histogram.rights, histogram.counts], 1).tolist() == BUCKETS
    assert (histogram.count, histogram.sum) == (9, None)


@pytest.mark.parametrize(
    "array",
    [
        np.array(2.5),
        np.zeros((0, 3), np.float16),
        np.array([True, False]),
        np.uint64([2**64 - 1]),
        np.complex64([1 + 2j]),
        np.array([["a", "文本"]]),
    ],
)
def test_tensors_round_trip(array):
    tensor = round_trip(Tensor(**WHEN, array=array, dtype=array.dtype.name))
    np.testing.assert_array_equal(tensor.array, array, strict=True)
