"""The vectorised paths against protobuf, record by record."""

import dataclasses
import io
import random
import threading

import numpy as np
import pytest

from tb_plugin_msinsight.backend.store.contents import Contents
from tb_plugin_msinsight.formats.framing import frame
from tb_plugin_msinsight.formats.mindspore import summary
from tb_plugin_msinsight.formats.stream import ahead, media, plain, scanner
from tb_plugin_msinsight.formats.stream.reader import Batch, LogReader, read_events
from tb_plugin_msinsight.formats.stream.scanner import Source
from tb_plugin_msinsight.formats.tfevents import events
from tb_plugin_msinsight.model import FormatError, Kind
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


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize(
    ("log_format", "bodies"),
    [(events.FORMAT, tf_bodies), (summary.FORMAT, ms_bodies)],
    ids=["tfevents", "mindspore"],
)
def test_bulk_decoding_equals_protobuf(log_format, bodies, seed, monkeypatch):
    if seed % 3 == 0:  # Otherwise plain records never reach the decoder of other layouts.
        monkeypatch.setattr(plain.PlainDecoder, "decode", lambda *_, learn: [])
    rng = random.Random(seed)
    payloads = list(random_payloads(rng, bodies, 400))
    entries = [(e, x) for e, _ in read_events(source(payloads), log_format) for x in e.entries]
    expected = [(x.tag, e.step, e.wall_time, x.value) for e, x in entries if x.kind is Kind.SCALAR]

    scalars, others = read_in_bulk(log_format, payloads, rng.choice([5000, 1 << 20]))

    assert list(map(repr, scalars)) == list(map(repr, expected))
    assert others == len(entries) - len(expected)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    ("log_format", "field"), [(events.FORMAT, 2), (summary.FORMAT, 3)], ids=["tf", "mindspore"]
)
def test_plain_records_of_every_length_equal_protobuf(log_format, field, seed, monkeypatch):
    if seed % 4 == 0:  # Every hash is then shared, and the bytes alone decide.
        monkeypatch.setattr(plain, "_MULTIPLIERS", plain._MULTIPLIERS * np.uint64(0))
    if seed % 3 == 0:
        monkeypatch.setattr(plain, "_BATCH", 37)
    rng = random.Random(seed)
    payloads = []
    for index in range(1500):  # Ever longer tags appear, so what was learnt must be widened.
        tag = rng.choice(["a", "\0", "\x15"]) * rng.randint(0, index // 11)
        step = rng.choice([0, -1, index, 1 << rng.randrange(63), (1 << rng.randrange(63)) - 1])
        payload = bytearray(
            event(step, rng.uniform(0, 2e9), nested(1, tag) + single(field, rng.choice(VALUES)))
        )
        if rng.random() < 0.1:
            payload[rng.randrange(len(payload))] ^= 1 << rng.randrange(8)
        payloads.append(bytes(payload[: rng.choice([None] * 20 + [0, 9, 21])]))
    entries = [(e, x) for e, _ in read_events(source(payloads), log_format) for x in e.entries]
    expected = [(x.tag, e.step, e.wall_time, x.value) for e, x in entries if x.kind is Kind.SCALAR]

    scalars, _ = read_in_bulk(log_format, payloads, rng.choice([3000, 1 << 20]))

    assert len(expected) > 1000
    assert list(map(repr, scalars)) == list(map(repr, expected))


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"])
def test_integers_keep_their_whole_range(dtype):
    limits = np.iinfo(dtype)
    values = [1, limits.max, limits.min, limits.max // 2 + 1] * 10
    payloads = [
        event(7, 1e9, nested(1, "tokens") + tf_tensor(np.array(value, dtype), "scalars"))
        for value in values
    ]
    scalars, _ = read_in_bulk(events.FORMAT, payloads)
    assert scalars == [("tokens", 7, 1e9, float(value)) for value in values]


def test_tags_of_many_lengths_that_come_late_make_one_batch():
    decoder = plain.PlainDecoder(events.FORMAT.new_indexer, len)
    for count in (3, 110):
        payloads = [
            event(7**n % 2**49, 1e9, nested(1, "t" * n) + single(2, n)) for n in range(count)
        ]
        frames = source(payloads).frames(0, 1 << 20)
        (block,) = decoder.decode(frames)
        assert block.tag_ids.ravel().tolist() == block.values.ravel().tolist() == [*range(count)]


def counting_format():
    calls = []

    def new_indexer():
        indexer = events.FORMAT.new_indexer()
        return lambda payload: calls.append(1) or indexer(payload)

    return dataclasses.replace(events.FORMAT, new_indexer=new_indexer), calls


@pytest.mark.parametrize("values_per_record", [1, 3, 20])
@pytest.mark.parametrize("kind", [0, 1, 2, 4, 10])
def test_usual_scalars_take_the_fast_path(kind, values_per_record):
    counting, calls = counting_format()
    body = tf_bodies(2.0)[kind]
    payloads = [
        event(step, 1e9 + step, *[nested(1, TAGS[step % len(TAGS)]) + body] * values_per_record)
        for step in range(1000, 3000)
    ]
    scalars, _ = read_in_bulk(counting, payloads, 1 << 24)
    assert len(scalars) == 2000 * values_per_record
    assert len(calls) == len(TAGS)


def test_a_tag_is_learnt_once_though_its_steps_grow_longer():
    counting, calls = counting_format()
    steps, tags = (0, 5, 200, 20_000), [f"layer{n:03}" for n in range(300)]
    payloads = [event(s, 1e9, nested(1, tag) + single(2, s)) for s in steps for tag in tags]
    scalars, _ = read_in_bulk(counting, payloads)
    assert scalars == [(tag, s, 1e9, s) for s in steps for tag in tags]
    assert len(calls) < len(tags) + len(steps)


def test_long_records_of_mixed_types_take_the_fast_path():
    counting, calls = counting_format()
    bodies = [tf_bodies(float(value)) for value in range(7)]
    cells = [(step, n) for step in range(1, 5) for n in range(2500)]
    values = [nested(1, f"t{n}") + bodies[(step + n) % 7][n % 3] for step, n in cells]
    payloads = [event(i + 1, 1e9, *values[i * 2500 : (i + 1) * 2500]) for i in range(4)]
    scalars, _ = read_in_bulk(counting, payloads)
    assert len(payloads[0]) > 1 << 16
    assert scalars == [(f"t{n}", step, 1e9, (step + n) % 7) for step, n in cells]
    assert len(calls) == 1


def test_a_later_record_s_plugin_does_not_reach_an_earlier_one():
    bare = event(1, 1e9, nested(1, "note") + tf_tensor(np.array("a", object), None))
    text = nested(1, "note") + tf_tensor(np.array("a", object), "text")
    later = event(2, 1e9, text, nested(1, "loss") + single(2, 1.0), nested(1, "x") + nested(4))
    (batch,) = LogReader(events.FORMAT).read(source([bare, *[later] * 20]))
    assert [each.step for each in batch.locations[Kind.TENSOR, "note"]] == [1]


def media_value(rng):
    """As writers lay them out, or with one thing that is unusual or wrong."""
    oddity = rng.randrange(30)
    if rng.random() < 0.5:
        field, parts = 4, [number(n, rng.choice([1, 300, 300, -1])) for n in (1, 2, 3)]
        parts.append(nested(4, rng.randbytes(rng.choice([0, 3, 200, 20_000]))))
    else:
        size = 8 * rng.choice([0, 1, 30, 300]) + (oddity == 0)
        field, parts = 5, [double(n, rng.random()) for n in range(1, 6)]
        parts += [nested(6, rng.randbytes(size)), nested(7, bytes(size + 8 * (oddity == 1)))]
    if oddity in (2, 3, 4):
        del parts[rng.randrange(len(parts))]
    elif oddity == 5:
        parts.append(rng.choice([*parts, number(1001, 2), b"\xff"]))
    elif oddity == 6:
        rng.shuffle(parts)
    tag = rng.choice([*TAGS[:6], b"\xff" * 500, b"\xff" * 1100])
    return nested(1, tag) + nested(field, *parts) + (single(2, 1.0) if oddity == 7 else b"")


def contents_by_protobuf(payloads):
    indexer, offset, located, faulty = events.FORMAT.new_indexer(), 0, {}, 0
    for payload in payloads:
        try:
            found = indexer(payload)
        except FormatError:
            faulty += len(frame(payload))
        else:
            faulty += len(frame(payload)) * bool(found.faults)
            for kind, tag, position, part, _ in found.entries:
                if kind is not Kind.SCALAR:
                    place = (found.step, found.wall_time, offset, position, part)
                    located.setdefault((kind, tag), []).append(repr(place))
        offset += len(frame(payload))
    return located, faulty


@pytest.mark.parametrize("seed", range(10))
def test_media_indexed_in_bulk_equal_protobuf(seed, monkeypatch):
    monkeypatch.setattr(media, "_MIN_RECORDS", 1)
    rng = random.Random(seed)
    payloads = []
    for index in range(1000):
        values = [media_value(rng) for _ in range(rng.choice([1] * 9 + [2]))]
        step = rng.choice([0, -1, index, 1 << rng.randrange(63)])
        payload = bytearray(event(step, rng.uniform(0, 2e9), *values)[rng.choice([0] * 9 + [9]) :])
        if rng.random() < 0.2:
            payload[rng.randrange(min(len(payload), 90))] ^= 1 << rng.randrange(8)
        payloads.append(rng.choice([bytes(payload)] * 30 + [marker(index), b"", b"\x09"]))
    located, damage = {}, {}
    for item in LogReader(events.FORMAT, rng.choice([30_000, 1 << 20])).read(source(payloads)):
        if isinstance(item, Batch):
            for key, locations in item.locations.items():
                located.setdefault(key, []).extend(repr(tuple(each)) for each in locations)
        else:
            damage[item.start] = item.end - item.start
    assert (located, sum(damage.values())) == contents_by_protobuf(payloads)
    assert sum(map(len, located.values())) > 500


def test_what_pytorch_logs_of_weights_and_pictures_takes_the_fast_path(tmp_path):
    from torch.utils.tensorboard import SummaryWriter

    rng = np.random.default_rng(0)
    with SummaryWriter(tmp_path) as writer:
        for step in range(40):
            writer.add_scalar("loss", step, step)
            writer.add_histogram("weights", rng.normal(size=step + 1), step)
            writer.add_image("input", rng.random((3, 4, 4 + step)), step)
    counting, calls = counting_format()
    data = next(tmp_path.iterdir()).read_bytes()
    _, *records = read_events(Source(io.BytesIO(data), len(data)), events.FORMAT)
    (batch,) = LogReader(counting).read(source(payload for _, payload in records))
    steps = {key: [each.step for each in held] for key, held in batch.locations.items()}
    assert steps == {(Kind.HISTOGRAM, "weights"): [*range(40)], (Kind.IMAGE, "input"): [*range(40)]}
    assert len(calls) == 1  # For the loss's template.


def marker(step):
    return double(1, 1e9) + number(2, step) + nested(7, number(1, 1))


def transcript(data, chunk_size):
    reader, told = LogReader(events.FORMAT, chunk_size), []
    for item in reader.read(Source(io.BytesIO(data), len(data))):
        if isinstance(item, Batch):
            tags, *columns = (column.tolist() for column in item.scalars)
            told.append(([reader.tags[t] for t in tags], columns, item.locations, item.restart))
        else:
            told.append(item)
        told.append(reader.scanner.offset)
    return repr(told)


@pytest.mark.parametrize("seed", range(6))
def test_helper_threads_change_nothing(seed, monkeypatch):
    rng = random.Random(seed)
    payloads = list(random_payloads(rng, tf_bodies, 500))
    payloads += [event(step, 1e9, nested(1, "loss") + single(2, step)) for step in range(1000)]
    # Records inside a payload mislead the guess at where the next chunk begins.
    decoy = event(1, 1e9, nested(1, "picture") + nested(4, nested(4, frame(payloads[-1]) * 30)))
    for extra in (decoy, marker(7), b"") * 4:
        payloads.insert(rng.randrange(len(payloads)), extra)
    data = bytearray(b"".join(map(frame, payloads)))
    for _ in range(seed % 4):
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    cut = bytes(data[: len(data) - rng.randrange(30)])
    threads, work = set(), ahead.leading_frames

    def watched(*arguments):
        threads.add(threading.current_thread())
        return work(*arguments)

    monkeypatch.setattr(ahead, "leading_frames", watched)
    monkeypatch.setattr(ahead, "usable_cores", lambda: 1)
    alone = transcript(cut, 4096)
    assert not threads
    monkeypatch.setattr(ahead, "usable_cores", lambda: 4)
    assert transcript(cut, 4096) == alone
    assert threads
    assert not any(thread.is_alive() for thread in threads)


@pytest.mark.parametrize("seed", range(4))
def test_a_restart_counts_what_came_before_it(seed):
    rng = random.Random(seed)
    payloads, counts, expected = [], {}, []
    bodies = {Kind.SCALAR: single(2, 1.0), Kind.IMAGE: nested(4, nested(4, b"png"))}
    for step in range(3000):
        if rng.random() < 0.02:
            payloads.append(marker(step))
            expected.append((step, 1e9, dict(counts)))
        key = kind, tag = Kind.IMAGE if rng.random() < 0.05 else Kind.SCALAR, rng.choice("ab")
        payloads.append(event(step, 1e9, nested(1, tag) + bodies[kind]))
        counts[key] = counts.get(key, 0) + 1
    reader = LogReader(events.FORMAT, 5000)
    contents = Contents(reader.tags)
    for batch in reader.read(source(payloads)):
        contents.add(batch, 1.0)
    contents.flush()
    assert contents.restarts == expected


@pytest.mark.parametrize(
    "junk", [bytes(30_000), random.Random(0).randbytes(30_000)], ids=["0", "x"]
)
@pytest.mark.parametrize("after", [b"", frame(marker(2)), frame(marker(2))[:-3]], ids=list("abc"))
def test_a_long_search_through_damage_reports_back(junk, after, monkeypatch):
    data = frame(marker(1)) + junk + after

    def scan():
        walker = scanner.Scanner(1000)
        items = list(walker.scan(Source(io.BytesIO(data), len(data))))
        damage = [item for item in items if isinstance(item, scanner.Damage)]
        return len(damage), ({d.start: d for d in damage}, len(items) - len(damage), walker.offset)

    once, expected = scan()
    monkeypatch.setattr(scanner, "_SEARCH_SIZE", 2000)
    often, outcome = scan()
    assert outcome == expected
    assert often > once + 10
