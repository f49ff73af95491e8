"""Whatever a payload holds, decoding gives sound records or FormatError, and never warns."""

import math
import random
import struct
import sys
from collections import Counter

import numpy as np
import pytest

from tb_plugin_msinsight.formats.mindspore import lineage, summary
from tb_plugin_msinsight.formats.mindspore.messages import LINEAGE, SUMMARY
from tb_plugin_msinsight.formats.mindspore.tensors import TYPE_NAMES
from tb_plugin_msinsight.formats.tfevents import events
from tb_plugin_msinsight.formats.tfevents.messages import EVENTS
from tb_plugin_msinsight.formats.tfevents.tensors import DATA_TYPES
from tb_plugin_msinsight.model import FormatError, Histogram, Kind

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ROUNDS = 2000
LOADED_KINDS = {Kind.HISTOGRAM, Kind.IMAGE, Kind.TENSOR, Kind.TEXT}
DOUBLES = [0, 1, 1, 2, 3, -1, math.nan, math.inf, -math.inf, sys.float_info.max, -1.7e308]
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 6, 4)


def doubles(rng, count):
    return rng.choices(DOUBLES, k=count)


def statistics(rng, *names):
    return dict(zip(names, doubles(rng, len(names)), strict=True))


def mindspore_payload(rng):
    buckets = [{**statistics(rng, "left", "width"), "count": 2} for _ in range(rng.randrange(4))]
    data = rng.choice(
        [
            {"double_data": doubles(rng, 4)},
            {"float_data": [1, math.nan, -math.inf, 1e30]},
            {"int64_data": [-1, 2**62, 0, 1]},
            {"raw_data": rng.randbytes(rng.choice([4, 8, 16, 32]))},
        ]
    )
    tensor = {"dims": rng.choice([[2], [2, 2]]), "data_type": rng.choice(list(TYPE_NAMES)), **data}
    values = [
        {"tag": b"s", "scalar_value": 1},
        {"tag": b"i", "image": {"width": 6, "height": 4, "encoded_image": PNG}},
        {"tag": b"h", "histogram": {"buckets": buckets, **statistics(rng, "min", "max", "sum")}},
        {"tag": b"t", "tensor": tensor},
    ]
    return SUMMARY["Event"](step=1, summary={"value": values}).SerializeToString()


def tfevents_tensor(rng):
    shape = rng.choice([[], [3], [2, 3], [0, 3], [3, 0]])
    count = math.prod(shape)
    code = rng.choice([*DATA_TYPES, 2, 2, 2, 7, 7, 7])
    field = DATA_TYPES[code][1]
    listed = {
        "string_val": [b"6", b"4", PNG][:count],
        "float8_val": rng.randbytes(count),
        "double_val": doubles(rng, count),
    }.get(field, rng.choices([0, 1, 70000, 2**31 - 1], k=rng.randint(0, count)))
    data = {field: listed}
    if rng.random() < 0.4:
        data = {"tensor_content": rng.randbytes(count * rng.choice([1, 2, 4, 8]))}
    return {"dtype": code, "tensor_shape": {"dim": [{"size": n} for n in shape]}, **data}


def tfevents_payload(rng):
    count = rng.randrange(4)
    histo = {"bucket_limit": doubles(rng, count), "bucket": doubles(rng, count)}
    values = [
        {"tag": b"s", "simple_value": 1},
        {"tag": b"i", "image": {"encoded_image_string": PNG}},
        {"tag": b"h", "histo": {**histo, **statistics(rng, "min", "max", "num", "sum")}},
    ]
    for plugin in [b"", b"scalars", b"histograms", b"images", b"text"]:
        metadata = {"plugin_data": {"plugin_name": plugin}}
        values.append({"tag": plugin, "metadata": metadata, "tensor": tfevents_tensor(rng)})
    return EVENTS["Event"](step=1, summary={"value": rng.sample(values, 3)}).SerializeToString()


def lineage_payload(rng):
    event = LINEAGE["LineageEvent"](wall_time=rng.random())
    event.user_defined_info.user_info.add().map_dict["nested"].map_str["key"] = "value"
    return event.SerializeToString()


def mutate(rng, payload):
    mutated = bytearray(payload)
    for _ in range(rng.randrange(3)):
        start = rng.randrange(len(mutated))
        replaced, inserted = rng.choices([(1, 1), (4, 4), (1, 0), (0, 1)], [6, 2, 1, 1])[0]
        mutated[start : start + replaced] = rng.randbytes(inserted)
    return bytes(mutated)


def check_histogram(histogram):
    assert np.isfinite([histogram.lefts, histogram.rights, histogram.counts]).all()
    assert (histogram.lefts <= histogram.rights).all()
    assert (histogram.lefts[:-1] <= histogram.lefts[1:]).all()
    assert (histogram.counts >= 0).all()
    assert np.isfinite([histogram.min, histogram.max]).all()


@pytest.mark.parametrize(
    ("log_format", "make_payload", "kinds"),
    [
        (summary.FORMAT, mindspore_payload, {Kind.SCALAR} | LOADED_KINDS - {Kind.TEXT}),
        (events.FORMAT, tfevents_payload, {Kind.SCALAR} | LOADED_KINDS),
        (lineage.FORMAT, lineage_payload, {Kind.HPARAMS}),
    ],
    ids=["summary", "tfevents", "lineage"],
)
def test_a_payload_is_refused_or_all_that_it_lists_can_be_loaded(log_format, make_payload, kinds):
    rng = random.Random(2)
    indexer = log_format.new_indexer()
    outcomes = Counter()
    for _ in range(ROUNDS):
        payload = mutate(rng, make_payload(rng))
        try:
            entries = indexer(payload).entries
        except FormatError:
            outcomes["refused"] += 1
            continue
        outcomes.update(entry.kind for entry in entries)
        for entry in entries:
            if entry.kind in LOADED_KINDS:
                record = log_format.load(payload, entry.kind, entry.position, entry.part)
                if isinstance(record, Histogram):
                    check_histogram(record)
    assert set(outcomes) >= {"refused", *kinds}
