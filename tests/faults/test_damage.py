"""Logs of every kind of record, cut or corrupted, as `open_logdir` shows them."""

import random
from dataclasses import astuple
from typing import NamedTuple

import numpy as np
import pytest

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.backend.store.cache import cache_directory, entry
from tb_plugin_msinsight.formats.mindspore import encode as ms_encode
from tb_plugin_msinsight.formats.mindspore.encode_lineage import lineage_event, user_info
from tb_plugin_msinsight.formats.tfevents import encode as tf_encode
from tb_plugin_msinsight.formats.tfevents.graphs import Node
from tb_plugin_msinsight.formats.tfevents.hparams import session_start_value
from tests.support.landscapes import write_landscape
from tests.support.logs import event, ms_log, nested, single, tf_log, tf_tensor

LINEAGE = "events.out.events.summary.1700000000.0.host_lineage"
STORED_KINDS = ("histograms", "images", "tensors", "texts", "landscapes")


class Written(NamedTuple):
    name: str
    data: bytes
    records: list
    """Each record's start, its end and the keys of `contents` that it alone gives."""
    contents: dict


def common_records(log):
    for step in range(1, 4):
        log.scalar("loss", 1 / step, step)
        yield {("scalars", "loss", step)}
    pair = (nested(1, tag) + single(log.scalar_field, len(tag)) for tag in ("loss", "准确率"))
    log.append(event(4, log.tick(), *pair))
    yield {("scalars", "loss", 4), ("scalars", "准确率", 4)}
    log.image("digit", np.full((2, 2, 3), 7), 5)
    yield {("images", "digit", 5)}
    log.tensor("bias", np.arange(4, dtype=np.float32), 6)
    yield {("tensors", "bias", 6)}
    log.histogram("weight", np.arange(9), 7)
    yield {("histograms", "weight", 7)}


def summary_records(log):
    yield from common_records(log)
    write_landscape(log, "valley", ([0, 1], [0, 1], [[1, 2], [3, 4]]))
    yield {("landscapes", "valley", 0)}
    operator = nested(1, nested(2, "1"), nested(3, "ReLU"), nested(4, "Default"))
    log.append(ms_encode.graph_event(operator + nested(2, "net"), log.tick()))
    yield {("graph",)}
    log.scalar("loss", 0.125, 8)
    yield {("scalars", "loss", 8)}


def tfevents_records(log):
    yield from common_records(log)
    log.text("note", "好", 8)
    yield {("texts", "note", 8)}
    log.append(tf_encode.graph_event([Node("net/relu", "Relu")], log.tick()))
    yield {("graph",)}
    log.append(event(0, log.tick(), session_start_value({"lr": 0.5})))
    yield {("hparams", "lr")}
    log.restart(9)
    yield set()
    log.value("loss", tf_tensor(np.array(0.125, np.float32), "scalars"), 9)
    yield {("scalars", "loss", 9)}


def lineage_records(log):
    for name in ("lr", "momentum", "width"):
        log.append(lineage_event(user_info({name: len(name)}), log.tick()))
        yield {("hparams", name)}


def many_scalars(log):
    """Enough alike for the reader to check and decode them in bulk."""
    for step in range(1, 201):
        for tag in ("loss", "top1"):
            log.scalar(tag, step / 8, step)
            yield {("scalars", tag, step)}


def contents(run):
    """All that a run shows, with every record loaded."""
    if run is None:
        return {}
    found = {("hparams", name): value for name, value in run.hparams.items()}
    if run.graphs:
        found["graph",] = [(node.name, node.op) for node in run.graph.nodes]
    listed = [
        (("scalars", tag, step), rest)
        for tag, series in run.scalars.items()
        for step, *rest in np.c_[series.steps, series.wall_times, series.values].tolist()
    ]
    listed += [
        ((kind, tag, record.step), [np.asarray(field).tolist() for field in astuple(record)])
        for kind in STORED_KINDS
        for tag, records in getattr(run, kind).items()
        for record in records
    ]
    assert len(dict(listed)) == len(listed), "a record is shown twice"
    return found | dict(listed)


LOGS = {
    "summary": (ms_log, summary_records),
    "tfevents": (tf_log, tfevents_records),
    "lineage": (lambda directory: ms_log(directory, LINEAGE), lineage_records),
    "summary in bulk": (ms_log, many_scalars),
    "tfevents in bulk": (tf_log, many_scalars),
}


@pytest.fixture
def written(request, tmp_path):
    begin, write = LOGS[request.param]
    log = begin(tmp_path / "whole")
    records = [(0, log.path.stat().st_size, set())]
    for keys in write(log):
        records.append((records[-1][1], log.path.stat().st_size, keys))
    whole = contents(open_logdir(log.path.parent).runs["."])
    assert whole.keys() == set().union(*(keys for *_, keys in records))
    return Written(log.path.name, log.path.read_bytes(), records, whole)


def without(written, lost):
    gone = set().union(*(keys for *_, keys in lost))
    return {key: value for key, value in written.contents.items() if key not in gone}


@pytest.mark.parametrize("written", ["summary", "tfevents", "lineage"], indirect=True)
def test_a_log_cut_at_any_byte_shows_its_whole_records_and_no_problem(written, tmp_path):
    path = tmp_path / "cut" / written.name
    path.parent.mkdir()
    path.touch()
    following = open_logdir(path.parent)
    with path.open("ab", buffering=0) as file:
        for size in range(len(written.data) + 1):
            expected = without(written, [each for each in written.records if each[1] > size])
            following.refresh()
            for logs in (open_logdir(path.parent), following):
                assert (contents(logs.runs.get(".")), logs.problems) == (expected, []), size
            file.write(written.data[size : size + 1])


@pytest.mark.parametrize("written", LOGS, indirect=True)
def test_flipped_bytes_cost_their_own_records_and_are_reported(written, tmp_path, monkeypatch):
    monkeypatch.setenv("MSINSIGHT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(entry, "MIN_BYTES", 1)
    rng, places = random.Random(9), {}
    for trial in range(100):
        data = bytearray(written.data)
        places[str(trial)] = rng.sample(range(len(data)), rng.choice([1, 1, 2, 5]))
        for place in places[str(trial)]:
            data[place] ^= rng.randrange(1, 256)
        (run := tmp_path / "flipped" / str(trial)).mkdir(parents=True)
        (run / written.name).write_bytes(data)
    assert_only_those_lost(open_logdir(tmp_path / "flipped"), written, places)
    assert any(cache_directory().iterdir())
    assert_only_those_lost(open_logdir(tmp_path / "flipped"), written, places)


def assert_only_those_lost(logs, written, places):
    problems = logs.problems
    for name, flipped in places.items():
        lost = [each for each in written.records if any(each[0] <= p < each[1] for p in flipped)]
        assert contents(logs.runs.get(name)) == without(written, lost), flipped
        reported = {problem.offset for problem in problems if problem.run == name}
        assert lost[0][0] in reported, flipped
        assert reported <= {start for start, *_ in lost}, flipped
