"""The vectorised scalar path against protobuf, record by record."""

import dataclasses
import io
import random

import numpy as np
import pytest

from tb_plugin_msinsight.formats.framing import frame
from tb_plugin_msinsight.formats.mindspore import summary
from tb_plugin_msinsight.formats.stream.reader import Batch, LogReader, read_events
from tb_plugin_msinsight.formats.stream.scanner import Source
from tb_plugin_msinsight.formats.tfevents import events
from tb_plugin_msinsight.model import Kind
from tests.support.logs import double, event, nested, number, single, tf_tensor

TAGS = ["loss", "lost", "lr", "", "损失", "a" * 140, *(f"layer{n}/w" for n in range(12))]
VALUES = [0.0, -0.0, 1.5, -7.0, 60000.0, 1e-7, float("nan"), float("inf"), float("-inf")]
STEP_STARTS = [0, 100, 16_300, 2**33, -40, 2**63 - 5000]


def tf_bodies(value):
    whole = int(value) if np.isfinite(value) else 3
    return [
        single(2, value),
        tf_tensor(np.array(value, "f4"), "scalars"),
        tf_tensor(np.array(value, "f8"), "scalars"),
        tf_tensor(np.array(value, "f2"), None),
        tf_tensor(np.array(whole, "i4"), "scalars"),
        tf_tensor(np.array(whole, "i8"), None),
        tf_tensor(np.array(abs(whole), "u4"), "scalars"),
        tf_tensor(np.array(value, "f4"), "tensors"),
        tf_tensor(np.array([value, 1], "f4"), "tensor"),
        tf_tensor(np.array("text", object), "text"),
        nested(8, number(1, 1), nested(2), nested(5, np.float32(value).tobytes())),
        nested(8, number(1, 2), nested(2), double(6, value)),
        single(2, 9.0) + single(2, value),
    ]


def ms_bodies(value):
    tensor = nested(8, number(1, 1), number(2, 11), nested(3, np.float32(value).tobytes()))
    return [single(3, value), single(3, value) + number(99, 1), single(3, 9.0) + tensor, tensor]


def random_payloads(rng, bodies, count):
    kinds = rng.sample(range(len(bodies(0.0))), rng.randint(1, 3))
    tags = rng.sample(TAGS, rng.randint(1, 5))
    recipes = [
        [(rng.choice(tags), rng.choice(kinds)) for _ in range(rng.choice([1, 1, 1, 2, 9]))]
        for _ in range(rng.randint(1, 6))
    ]
    encoded = [bodies(value) for value in (*VALUES, rng.random(), rng.random())]
    first = rng.choice(STEP_STARTS)
    for index in range(count):
        values = [nested(1, tag) + rng.choice(encoded)[kind] for tag, kind in rng.choice(recipes)]
        payload = bytearray(event(first + index // 2, rng.uniform(0, 2e9), *values))
        if rng.random() < 0.03:
            payload[rng.randrange(len(payload))] ^= 1 << rng.randrange(8)
        yield bytes(payload)


def source(payloads):
    data = b"".join(map(frame, payloads))
    return Source(io.BytesIO(data), len(data))


def read_in_bulk(log_format, payloads, chunk_size=1 << 20):
    reader = LogReader(log_format, chunk_size)
    scalars, others = [], 0
    for batch in reader.read(source(payloads)):
        if isinstance(batch, Batch):
            rows = zip(*(column.tolist() for column in batch.scalars), strict=True)
            scalars += [(reader.tags[tag], *rest) for tag, *rest in rows]
            others += sum(map(len, batch.locations.values()))
    return scalars, others


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize(
    ("log_format", "bodies"),
    [(events.FORMAT, tf_bodies), (summary.FORMAT, ms_bodies)],
    ids=["tfevents", "mindspore"],
)
def test_bulk_decoding_equals_protobuf(log_format, bodies, seed):
    rng = random.Random(seed)
    payloads = list(random_payloads(rng, bodies, 400))
    entries = [(e, x) for e, _ in read_events(source(payloads), log_format) for x in e.entries]
    expected = [(x.tag, e.step, e.wall_time, x.value) for e, x in entries if x.kind is Kind.SCALAR]

    scalars, others = read_in_bulk(log_format, payloads, rng.choice([5000, 1 << 20]))

    assert list(map(repr, scalars)) == list(map(repr, expected))
    assert others == len(entries) - len(expected)


@pytest.mark.parametrize("values_per_record", [1, 3, 20])
@pytest.mark.parametrize("kind", [0, 1, 2, 4, 10])
def test_usual_scalars_take_the_fast_path(kind, values_per_record):
    calls = []

    def new_indexer():
        indexer = events.FORMAT.new_indexer()
        return lambda payload: calls.append(1) or indexer(payload)

    body = tf_bodies(2.0)[kind]
    payloads = [
        event(step, 1e9 + step, *[nested(1, TAGS[step % len(TAGS)]) + body] * values_per_record)
        for step in range(1000, 3000)
    ]
    counting = dataclasses.replace(events.FORMAT, new_indexer=new_indexer)
    scalars, _ = read_in_bulk(counting, payloads, 1 << 24)
    assert len(scalars) == 2000 * values_per_record
    assert len(calls) == len(TAGS)
