"""MindSpore records that its Python writer does not produce."""

import numpy as np
import pytest

from tb_plugin_msinsight.formats.logformat import Entry
from tb_plugin_msinsight.formats.mindspore import lineage
from tb_plugin_msinsight.formats.mindspore.messages import LINEAGE, SUMMARY
from tb_plugin_msinsight.formats.mindspore.summary import FORMAT
from tb_plugin_msinsight.model import FormatError, Kind


def payload_of(*values):
    return SUMMARY["Event"](wall_time=1.5, step=7, summary={"value": values}).SerializeToString()


def index(payload):
    return FORMAT.new_indexer()(payload)


def test_values_are_listed_in_order():
    event = index(
        payload_of(
            {"tag": b"a", "scalar_value": 0.0},
            {"tag": b"nothing"},
            {"tag": b"a", "histogram": {"count": 0}},
            {"tag": b"b", "loss_landscape": {"metadata": {"unit": "step"}}},
        )
    )
    assert (event.wall_time, event.step, event.faults) == (1.5, 7, ())
    assert event.entries == [
        Entry(Kind.SCALAR, "a", 0),
        Entry(Kind.HISTOGRAM, "a", 2),
        Entry(Kind.LANDSCAPE, "b", 3),
    ]


def test_tags_with_invalid_utf8_stay_distinct():
    payload = payload_of(*({"tag": tag, "scalar_value": 1} for tag in [b"x\xff", b"x\xfe"]))
    assert [entry.tag for entry in index(payload).entries] == ["x\\xff", "x\\xfe"]


@pytest.mark.parametrize(
    ("tensor", "dtype", "expected"),
    [
        ({"data_type": 46, "raw_data": b"\x80\x3f\x20\xc0"}, "bfloat16", np.float32([1, -2.5])),
        ({"data_type": 46, "float_data": [1, -2.5]}, "bfloat16", np.float32([1, -2.5])),
        ({"data_type": 10, "raw_data": b"\x00\x3c\x00\xc0"}, "float16", np.float16([1, -2])),
        ({"data_type": 1, "raw_data": b"\x00\x02"}, "bool", np.array([False, True])),
        ({"data_type": 3, "int32_data": [-3, 4]}, "int16", np.int16([-3, 4])),
        ({"data_type": 5, "int64_data": [2**53 + 1, 0]}, "int64", np.int64([2**53 + 1, 0])),
        ({"data_type": 9, "uint64_data": [2**64 - 1, 0]}, "uint64", np.uint64([2**64 - 1, 0])),
        ({"data_type": 12, "double_data": [0.1, 0]}, "float64", np.float64([0.1, 0])),
        (
            {"data_type": 43, "float_data": [1, 2, 3, 4]},
            "complex64",
            np.complex64([1 + 2j, 3 + 4j]),
        ),
        ({"data_type": 48, "int32_data": [-8, 7]}, "int4", np.int8([-8, 7])),
        ({"double_data": [0.1, 0]}, "float64", np.float64([0.1, 0])),
    ],
)
def test_tensor_from_any_data_field(tensor, dtype, expected):
    payload = payload_of({"tag": b"t", "tensor": {"dims": [2], **tensor}})
    loaded = FORMAT.load(payload, Kind.TENSOR, 0, 0)
    assert loaded.dtype == dtype
    np.testing.assert_array_equal(loaded.array, expected, strict=True)


@pytest.mark.parametrize(
    ("tensor", "cause"),
    [
        ({"dims": [2**20, 2**20], "float_data": [1]}, "needs 1099511627776 values, but it holds 1"),
        ({"dims": [1], "float_data": [1, 2]}, "needs 1 values, but it holds 2"),
        ({"dims": [2], "raw_data": b"abc"}, "needs 8 bytes of float32, but it holds 3"),
        ({"dims": [-1, -1], "float_data": [1]}, "impossible"),
        ({"dims": [0, 2**62]}, "impossible"),
        ({"dims": [1] * 70, "float_data": [1]}, "70 dimensions"),
        ({"dims": [1], "data_type": 999, "float_data": [1]}, "data type 999"),
    ],
)
def test_malformed_tensor_does_not_cost_its_neighbours(tensor, cause):
    payload = payload_of({"tag": b"bad", "tensor": tensor}, {"tag": b"good", "scalar_value": 2})
    event = index(payload)
    assert event.entries == [Entry(Kind.SCALAR, "good", 1, value=2)]
    (fault,) = event.faults
    assert fault.startswith("'bad' at step 7 was left out")
    assert cause in fault
    with pytest.raises(FormatError, match=cause):
        FORMAT.load(payload, Kind.TENSOR, 0, 0)


def test_buckets_with_overflowed_widths_end_where_the_next_begins():
    buckets = [{"left": -6e4, "width": np.inf, "count": 1}, {"left": 1, "width": -9, "count": 2}]
    payload = payload_of({"tag": b"h", "histogram": {"buckets": buckets, "max": 5, "count": 3}})
    histogram = FORMAT.load(payload, Kind.HISTOGRAM, 0, 0)
    assert (histogram.rights.tolist(), histogram.counts.tolist()) == ([1, 5], [1, 2])


@pytest.mark.parametrize(("kind", "position"), [(Kind.IMAGE, 0), (Kind.IMAGE, 1), (Kind.TEXT, 0)])
def test_loading_what_is_not_there(kind, position):
    with pytest.raises(FormatError):
        FORMAT.load(payload_of({"tag": b"a", "scalar_value": 1}), kind, position, 0)


def test_lineage_events_are_listed_but_a_version_is_not():
    indexer = lineage.FORMAT.new_indexer()
    event = LINEAGE["LineageEvent"](wall_time=2)
    event.user_defined_info.user_info.add().map_str["loader"] = "A"
    assert indexer(event.SerializeToString()).entries == [Entry(Kind.HPARAMS, "user_defined_info")]
    event.version = "MindSpore.Event:1"
    assert indexer(event.SerializeToString()).entries == []
