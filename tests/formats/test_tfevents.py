"""Unusual event records, built with TensorBoard's own message classes."""

import sys

import numpy as np
import pytest
from tensorboard.compat.proto.event_pb2 import Event

from tb_plugin_msinsight.formats.logformat import Entry
from tb_plugin_msinsight.formats.tfevents.events import FORMAT
from tb_plugin_msinsight.model import FormatError, Kind

HUGE = sys.float_info.max


def payload_of(*values):
    return Event(wall_time=1.5, step=7, summary={"value": values}).SerializeToString()


def tensor_value(dtype, shape, plugin=None, **data):
    tensor = {"dtype": dtype, "tensor_shape": {"dim": [{"size": n} for n in shape]}, **data}
    metadata = {"metadata": {"plugin_data": {"plugin_name": plugin}}} if plugin else {}
    return {"tag": "t", "tensor": tensor, **metadata}


def index(*values):
    return FORMAT.new_indexer()(payload_of(*values))


def load(value):
    (entry,) = index(value).entries
    return FORMAT.load(payload_of(value), entry.kind, entry.position, entry.part)


@pytest.mark.parametrize(
    ("value", "number"),
    [
        (tensor_value("DT_FLOAT", [], float_val=[2.5]), 2.5),
        (tensor_value("DT_FLOAT", []), 0),
        (tensor_value("DT_FLOAT_REF", [], float_val=[2.5]), 2.5),
        (tensor_value("DT_HALF", [], half_val=[0xC000]), -2),
        (tensor_value("DT_BFLOAT16", [], "scalars", tensor_content=b"\x20\xc0"), -2.5),
        (tensor_value("DT_INT32", [1, 1], "scalars", int_val=[-3]), -3),
        (tensor_value("DT_BOOL", [], "scalars", bool_val=[True]), 1),
    ],
)
def test_tensors_that_are_scalars(value, number):
    assert index(value).entries == [Entry(Kind.SCALAR, "t", value=number)]


@pytest.mark.parametrize(
    "value",
    [
        tensor_value("DT_FLOAT", [1], float_val=[1]),
        tensor_value("DT_FLOAT", [], "tensor", float_val=[1]),
        tensor_value("DT_FLOAT", [2], "scalars", float_val=[1, 2]),
        tensor_value("DT_FLOAT", [], "text", float_val=[1]),
        tensor_value("DT_COMPLEX64", [], scomplex_val=[1, 2]),
        tensor_value("DT_STRING", [], string_val=[b"1"]),
    ],
)
def test_tensors_that_are_not_scalars(value):
    assert index(value).entries == [Entry(Kind.TENSOR, "t")]


def test_a_plugin_is_remembered_per_file_but_never_decides_on_a_scalar():
    indexer = FORMAT.new_indexer()
    bare_text = tensor_value("DT_STRING", [], string_val=[b"hi"])
    indexer(payload_of(tensor_value("DT_STRING", [], "text", string_val=[b"hi"])))
    assert indexer(payload_of(bare_text)).entries[0].kind is Kind.TEXT
    assert index(bare_text).entries[0].kind is Kind.TENSOR
    assert indexer(payload_of(tensor_value("DT_FLOAT", []))).entries[0].kind is Kind.SCALAR


def test_node_name_stands_in_for_a_missing_tag():
    assert index({"node_name": "old", "simple_value": 1}).entries[0].tag == "old"


def test_invalid_utf8_loses_nothing():
    value = {**tensor_value("DT_STRING", [], "text", string_val=[b"caf\xe9"]), "tag": "x??"}
    payload = payload_of(value).replace(b"x??", b"x\xff\xfe")
    assert FORMAT.new_indexer()(payload).entries == [Entry(Kind.TEXT, "x\\xff\\xfe")]
    assert FORMAT.load(payload, Kind.TEXT, 0, 0).text == "caf\\xe9"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (tensor_value("DT_INT64", [3]), [0, 0, 0]),
        (tensor_value("DT_COMPLEX128", [2], dcomplex_val=[1, 2]), [1 + 2j, 1 + 2j]),
        (tensor_value("DT_STRING", [3], string_val=[b"a", b"bc"]), ["a", "bc", "bc"]),
        (tensor_value("DT_STRING", [0]), []),
    ],
)
def test_missing_values_repeat_the_last(value, expected):
    assert load(value).array.tolist() == expected


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (tensor_value("DT_FLOAT", [2**20, 2**20], float_val=[1]), "at most 16,777,216"),
        (tensor_value("DT_STRING", [2**20], "text", string_val=[b"x" * 99]), "at most 16,777,216"),
        (tensor_value("DT_FLOAT", [1], float_val=[1, 2]), "needs 1 values, but it holds 2"),
        (tensor_value("DT_FLOAT", [2], tensor_content=b"1234"), "needs 8 bytes"),
        (tensor_value("DT_FLOAT", [-1]), "impossible"),
        (tensor_value("DT_VARIANT", []), "data type 21"),
        (tensor_value("DT_DOUBLE", [2, 2], "histograms"), "rows of 3 numbers"),
        (tensor_value("DT_FLOAT", [3], "images"), "width, height"),
        ({"tag": "t", "histo": {"bucket_limit": [1, 2], "bucket": [1]}}, "1 counts for 2 buckets"),
    ],
)
def test_malformed_value_does_not_cost_its_neighbours(value, cause):
    event = index(value, {"tag": "good", "simple_value": 2})
    assert event.entries == [Entry(Kind.SCALAR, "good", 1, value=2)]
    (fault,) = event.faults
    assert cause in fault


def test_one_long_string_among_many_is_refused_as_an_array_but_not_as_text():
    strings = [b"x" * 2**14] + [b""] * 2**13
    with pytest.raises(FormatError, match="record them as text"):
        load(tensor_value("DT_STRING", [len(strings)], string_val=strings))
    text = load(tensor_value("DT_STRING", [len(strings)], "text", string_val=strings)).text
    assert text.count("\n") == 2**13


@pytest.mark.parametrize(
    ("counts", "extremes", "rows"),
    [
        ([0, 0, 2, 1, 0], (-0.5, 0.25), [[-0.5, 0, 2], [0, 0.25, 1]]),
        ([0, 1, 0, 0, 1], (-9, 9), [[-9, -1, 1], [-1, 0, 0], [0, 1, 0], [1, 9, 1]]),
        ([0, 0, 0, 1, 1], (0.5, np.inf), [[0.5, 1, 1], [1, 1, 1]]),
    ],
)
def test_outer_buckets_are_clipped_to_the_values(counts, extremes, rows):
    histo = {"bucket_limit": [-HUGE, -1, 0, 1, HUGE], "bucket": counts, "num": sum(counts)}
    histogram = load({"tag": "h", "histo": {**histo, "min": extremes[0], "max": extremes[1]}})
    assert np.stack([histogram.lefts, histogram.rights, histogram.counts], 1).tolist() == rows


def test_an_empty_batch_holds_no_image():
    event = index(tensor_value("DT_STRING", [2], "images", string_val=[b"6", b"4"]))
    assert (event.entries, event.faults) == ([], ())


def test_an_unknown_picture_keeps_its_stated_size():
    image = load(tensor_value("DT_STRING", [3], "images", string_val=[b"6", b"4", b"<svg/>"]))
    assert (image.width, image.height, image.media_type) == (6, 4, "application/octet-stream")
