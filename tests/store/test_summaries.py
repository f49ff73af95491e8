"""Captures' summaries as bytes, and the handing out of work."""

import pickle
import random
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.analysis.steps.windows import Window
from tb_plugin_msinsight.backend.store import summaries
from tb_plugin_msinsight.backend.store.profiles import jobs_of
from tb_plugin_msinsight.backend.store.summary_codec import LAYOUT, pack, unpack
from tb_plugin_msinsight.backend.store.workers import outcomes
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Memory, Profile
from tests.support.clusters import write_rank


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("MSINSIGHT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


def spelt(window):
    with np.printoptions(threshold=1 << 30, floatmode="unique"):
        return repr(window)


def first_captures(path):
    return [job.captures[0] for job in jobs_of(open_logdir(path)).values()]


def summary_of(capture):
    return summaries.summarize(capture.format.read, capture.bundle)


def test_real_captures_come_back_whole_and_smaller_than_a_pickle(samples):
    for name in ("ascend_pipeline_4rank", "legacy_single_device", "kineto_nccl_2rank"):
        window = summary_of(first_captures(samples / "profiler" / name)[0])
        assert spelt(unpack(pack(window))) == spelt(window)
        assert len(pack(window)) < len(pickle.dumps(window)) / 2


def test_phrases_and_odd_values_come_back():
    note = say("{path}: {message}", path="a\udcff", message=say("Rank {n}", n=np.int64(3)))
    window = Window(Profile(worker="节点", notes=[note], missing={"steps": note}), 1 << 70)
    back = unpack(pack(window))
    assert spelt(back) == spelt(window)
    assert back.profile.notes[0].values["message"].template == "Rank {n}"


def test_damage_is_always_noticed(tmp_path):
    write_rank(tmp_path, 0)
    window = summary_of(first_captures(tmp_path)[0])
    packed, places = pack(window), random.Random(0)
    for _ in range(200):
        at = places.randrange(len(packed))
        for damaged in (packed[:at], packed[:at] + bytes([packed[at] ^ 0xFF]) + packed[at + 1 :]):
            with pytest.raises(FormatError):
                unpack(damaged)


@pytest.mark.parametrize(
    "content", [["0.0", None], [LAYOUT, ["records", "Popen"]], [LAYOUT, ["array", "O", b"x" * 8]]]
)
def test_nothing_but_a_summary_is_built(content):
    with pytest.raises(FormatError):
        unpack(zlib.compress(msgspec.msgpack.encode(content)))


def test_a_long_memory_curve_travels_as_its_extremes(tmp_path, monkeypatch):
    write_rank(tmp_path, 0)
    (capture,) = first_captures(tmp_path)
    held = np.random.default_rng(0).uniform(0, 1e9, 100_000)
    memory = Memory(device="0", times_us=np.arange(1e5), allocated=held, reserved=held * 2)
    files = replace(summaries.Files.of(capture), read=lambda _: Profile(memory=[memory]))
    sent = summaries.brief(files)
    (thin,) = unpack(sent).profile.memory
    assert len(sent) < 20_000
    assert (thin.allocated.max(), thin.reserved.max()) == (held.max(), 2 * held.max())
    assert len(unpack(summaries.packed(files)).profile.memory[0].allocated) == len(held)


def test_only_a_few_calls_are_out_at_a_time():
    taken = []

    def calls():
        for number in range(500):
            taken.append(number)
            yield number, partial(pow, number, 2)

    with ThreadPoolExecutor(2) as pool:
        for done, (number, result) in enumerate(outcomes(pool, calls())):
            assert result() == number**2
            assert len(taken) - done <= 32
    assert done == 499
