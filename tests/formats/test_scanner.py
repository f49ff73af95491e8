import io
import random
import struct
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tb_plugin_msinsight.formats import framing
from tb_plugin_msinsight.formats.framing import frame
from tb_plugin_msinsight.formats.stream.scanner import Damage, Scanner, Source


class Reading:
    """Scans ever longer versions of a file, as the store does."""

    def __init__(self, chunk_size=1 << 20):
        self.chunk_size = chunk_size
        self.scanner, self.payloads, self.damage = Scanner(chunk_size), [], {}

    def feed(self, data):
        source = Source(io.BytesIO(data), len(data))
        if self.scanner.misjudged(source):
            self.__init__(self.chunk_size)
        for item in self.scanner.scan(source):
            if isinstance(item, Damage):
                self.damage[item.start] = item
            else:
                self.payloads += [item.payload(index) for index in range(len(item))]
        return self

    @property
    def stretches(self):
        return [(damage.start, damage.end) for damage in self.damage.values()]


def joined(payloads):
    return b"".join(map(frame, payloads))


def lying_header(length):
    stated = struct.pack("<Q", length)
    return stated + struct.pack("<I", framing.checksum(stated))


def varied_payloads(count, seed=0):
    rng = random.Random(seed)
    return [rng.randbytes(rng.choice([1, 30, 30, 30, 31, 255, 256, 300])) for _ in range(count)]


plain = st.binary(max_size=40) | st.integers(250, 600).map(bytes)
payload_lists = st.lists(plain | st.lists(plain, max_size=4).map(joined), max_size=40)
chunk_sizes = st.sampled_from([1, 50, 333, 1 << 20])


def test_checksum_matches_the_published_check_value():
    crc = 0xE3069283
    assert framing.checksum(b"123456789") == ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32


@given(payload_lists, chunk_sizes)
def test_intact_files_read_whole_even_with_records_inside_payloads(payloads, chunk_size):
    reading = Reading(chunk_size).feed(joined(payloads))
    assert (reading.payloads, reading.stretches) == (payloads, [])


@given(payload_lists, chunk_sizes, st.lists(st.floats(0, 1), max_size=8))
def test_a_file_read_as_it_grows_ends_up_the_same(payloads, chunk_size, cuts):
    data = joined(payloads)
    reading = Reading(chunk_size)
    for cut in [*sorted(cuts), 1]:
        reading.feed(data[: int(cut * len(data))])
    assert (reading.payloads, reading.stretches) == (payloads, [])


def test_a_cut_at_any_byte_is_no_damage():
    payloads = varied_payloads(12)
    data = joined(payloads)
    for cut in range(len(data)):
        reading = Reading().feed(data[:cut])
        complete = max(n for n in range(13) if len(joined(payloads[:n])) <= cut)
        assert (reading.payloads, reading.stretches) == (payloads[:complete], [])


def test_a_flipped_bit_anywhere_costs_just_its_record():
    payloads = varied_payloads(12)
    data = joined(payloads)
    start = 0
    for index, payload in enumerate(payloads):
        end = start + len(payload) + 16
        for position in range(start, end):
            broken = bytearray(data)
            broken[position] ^= 1 << position % 8
            reading = Reading().feed(bytes(broken))
            assert reading.payloads == payloads[:index] + payloads[index + 1 :]
            assert reading.stretches == [(start, end)]
        start = end


@pytest.mark.parametrize("seed", range(20))
def test_the_same_fault_in_two_records_does_not_cancel_out(seed):
    rng = random.Random(seed)
    payloads = [bytes(30)] * 50
    data = bytearray(joined(payloads))
    place = rng.randrange(46)
    for record in rng.sample(range(50), 2):
        data[record * 46 + place] ^= 0x10
    assert len(Reading().feed(bytes(data)).payloads) == 48


@pytest.mark.parametrize("chunk_size", [40, 1 << 20])
@pytest.mark.parametrize(
    "junk",
    [
        bytes(20_000),
        random.Random(1).randbytes(20_000),
        frame(b"x" * 500)[:100],
        frame(b"x" * 500)[:7],
        frame(b"x" * 50_000)[:100],
        lying_header(2**31 - 1),
        lying_header(2**62),
        frame(b"a")[:-1] + b"!" + frame(b"b")[:-1] + b"!",
    ],
    ids=["zeros", "noise", "torn", "torn-header", "torn-long", "2-GiB", "4-EiB", "two-records"],
)
def test_a_damaged_stretch_is_one_problem_however_the_file_grows(junk, chunk_size):
    before, after = varied_payloads(20), varied_payloads(20, seed=1)
    data = joined(before) + junk + joined(after)
    start = len(joined(before))
    at_once, in_steps = Reading(chunk_size).feed(data), Reading(chunk_size)
    for cut in [*range(0, len(data), 997), len(data)]:
        in_steps.feed(data[:cut])
    for reading in (at_once, in_steps):
        assert reading.payloads == before + after
        assert reading.stretches == [(start, start + len(junk))]


def test_records_inside_a_damaged_payload_are_not_taken_for_real():
    carrier = bytearray(frame(b"head" + joined([b"fake"] * 3)))
    carrier[13] ^= 1
    assert Reading().feed(frame(b"a") + carrier + frame(b"b")).payloads == [b"a", b"b"]


def test_a_torn_record_that_ends_on_a_later_boundary_hides_nothing():
    after = [bytes([n]) * 30 for n in range(1, 9)]
    torn = frame(b"x" * (20 + 3 * 46 - 4))[: 12 + 20]
    assert Reading().feed(torn + joined(after)).payloads == after


def test_a_stated_length_is_never_allocated():
    data = frame(b"good") + lying_header(2**30) + bytes(100)
    tracemalloc.start()
    reading = Reading().feed(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert reading.payloads == [b"good"]
    assert peak < 1 << 20


@pytest.mark.parametrize("between", [b"", frame(b"intact")], ids=["alone", "among records"])
def test_overlapping_false_headers_are_not_each_followed(between):
    data = frame(b"first") + (lying_header(1 << 20) + between) * 20_000 + bytes(1 << 20)
    source, sizes = Source(io.BytesIO(data), len(data)), []
    source.on_read = lambda offset, read: sizes.append(len(read))
    scanner = Scanner()
    items = list(scanner.scan(source))
    assert items[0].payload(0) == b"first"
    assert "only looks like records" in items[-1].cause
    assert items[-1].end == len(data)
    assert sum(sizes) < 1 << 30  # Following each would read 20 GiB.

    grown = data + frame(b"later")
    *_, frames = scanner.scan(Source(io.BytesIO(grown), len(grown)))
    assert frames.payload(0) == b"later"
