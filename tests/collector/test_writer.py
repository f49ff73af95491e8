import argparse
import io
import math
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.collector import FileWriter, SummaryWriter, histogram, scalar
from tb_plugin_msinsight.collector.tfevents import stream
from tb_plugin_msinsight.formats.tfevents import encode
from tb_plugin_msinsight.formats.tfevents.graphs import Node


def accumulated(directory):
    return EventAccumulator(str(directory)).Reload()


def points(directory, tag):
    return [(event.step, event.value) for event in accumulated(directory).Scalars(tag)]


def test_add_summary_takes_ours_bytes_and_other_libraries_messages(tmp_path):
    foreign = Summary(value=[Summary.Value(tag="x", simple_value=2)])
    ours = scalar(name="x", scalar=1)
    assert (ours.value[0].tag, ours.value[0].simple_value) == ("x", 1)
    with FileWriter(tmp_path) as writer:
        for step, summary in enumerate([ours, foreign, ours.SerializeToString()]):
            writer.add_summary(summary, global_step=step)
        writer.add_event(Event(step=9, summary=foreign))
        writer.add_summary(histogram("h", [1, 2, 3]), 4)
    assert points(tmp_path, "x") == [(0, 1), (1, 2), (2, 1), (9, 2)]
    assert accumulated(tmp_path).Histograms("h")[0].histogram_value.sum_squares == 14


@given(st.lists(st.floats(), max_size=30), st.sampled_from(["tensorflow", "sturges", 5]))
def test_every_value_is_counted_once_and_the_edges_are_finite(values, bins):
    summary = histogram("h", values, bins)
    histo = Summary.FromString(summary.SerializeToString()).value[0].histo
    finite = [value for value in values if math.isfinite(value)]
    assert sum(histo.bucket) == histo.num == len(finite)
    assert (histo.min, histo.max) == (min(finite, default=0), max(finite, default=0))
    assert list(histo.bucket_limit) == sorted(filter(math.isfinite, histo.bucket_limit))
    assert summary.value[0].histo.nan_count == sum(map(math.isnan, values))


def test_a_diverged_histogram_keeps_its_counts(tmp_path):
    with SummaryWriter(tmp_path) as writer:
        for values in ([1, 1e30, np.nan, np.nan, np.inf, -np.inf], [np.nan], []):
            writer.add_histogram("h", np.array(values, np.float32))
    read = open_logdir(tmp_path).runs["."].histograms["h"]
    counts = [
        (h.count, h.counts.sum(), h.nan_count, h.pos_inf_count, h.neg_inf_count) for h in read
    ]
    assert counts == [(6, 2, 2, 1, 1), (1, 0, 1, 0, 0), (0, 0, 0, 0, 0)]
    assert len(accumulated(tmp_path).CompressedHistograms("h")) == 3


def test_it_works_after_close_and_in_another_process_without_protobuf(tmp_path):
    with SummaryWriter(logdir=tmp_path, purge_step=0, filename_suffix=".mine") as writer:
        writer.add_scalar("x", 0, 0)
    writer.add_scalar("x", 1, 1)
    worker = """if True:
        import pickle, sys
        writer = pickle.load(sys.stdin.buffer)
        writer.add_scalar("y", 2, 2)
        writer.add_histogram("h", [1.0])
        assert not {"google.protobuf", "torch", "PIL", "tensorboard"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", worker], input=pickle.dumps(writer), check=True)
    writer.close()
    assert (points(tmp_path, "x"), points(tmp_path, "y")) == ([(0, 0), (1, 1)], [(2, 2)])
    assert [path.suffix for path in tmp_path.iterdir()] == [".mine"] * 3


def test_a_copy_s_records_follow_the_restart_marker_whatever_its_process_id(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1.7e9)
    monkeypatch.setattr(stream, "host_and_process", lambda: "host.9999")
    with SummaryWriter(tmp_path, purge_step=0) as writer:
        pickled = pickle.dumps(writer)
    monkeypatch.setattr(stream, "host_and_process", lambda: "host.10000")
    with pickle.loads(pickled) as copy:
        copy.add_scalar("y", 2, 2)
    assert points(tmp_path, "y") == [(2, 2)]


def test_the_default_directory_is_under_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with SummaryWriter(comment="_lr") as writer:
        (directory,) = Path("runs").glob("???[0-3][0-9]_??-??-??_*_lr")
        assert writer.get_logdir() == writer.log_dir == str(directory)


def test_what_sub_runs_drop_is_counted(tmp_path):
    (tmp_path / "a_b").touch()
    with SummaryWriter(tmp_path) as writer:
        writer.add_scalars("a", {"b": 1, "c": 2})
        writer.add_hparams({}, {}, run_name="a_b")
    assert writer.dropped == 4
    assert points(tmp_path / "a_c", "a") == [(0, 2)]


def test_any_hyperparameter_is_kept(tmp_path):
    given = argparse.Namespace(
        optimizer={"lr": np.float32(0.5), "betas": (0.9, 0.99)}, on=True, no=None, clip=math.inf
    )
    with SummaryWriter(tmp_path) as writer:
        writer.log_hparams(given)
    (content,) = accumulated(tmp_path).PluginTagToContent("hparams").values()
    stored = HParamsPluginData.FromString(content).session_start_info.hparams
    assert {name: value.ListFields()[0][1] for name, value in stored.items()} == {
        "optimizer.lr": 0.5,
        "optimizer.betas": "(0.9, 0.99)",
        "on": True,
        "no": "None",
        "clip": "inf",
    }


def test_a_video_is_an_animated_gif(tmp_path):
    with SummaryWriter(tmp_path) as writer:
        writer.add_video("v", np.random.default_rng(0).random((4, 3, 1, 5, 6)))
    film = Image.open(io.BytesIO(open_logdir(tmp_path).runs["."].images["v"][0].encoded))
    assert (film.size, film.n_frames) == ((12, 10), 3)


def test_a_graph_can_be_described_without_a_framework(tmp_path):
    nodes = [Node("x", "Input"), Node("a/y", "Pool", ["x"], [(2, 3)], "float16", {"size": (2, 2)})]
    with FileWriter(tmp_path) as writer:
        writer.add_event(encode.graph_event(nodes, 1.0))
    node = accumulated(tmp_path).Graph().node[1]
    assert (node.input, node.attr["dtype"].type, node.attr["size"].list.i) == (["x"], 19, [2, 2])


@pytest.mark.parametrize(
    ("method", "arguments", "complaint"),
    [
        ("add_scalar", (3, 1.0), "tag must be a str"),
        ("add_scalar", ("x", [1, 2]), "one number"),
        ("add_scalar", ("x", None), "real numbers"),
        ("add_scalar", ("x", 1.0, 2**63), "64 bits"),
        ("add_scalar", ("x", 1.0, math.nan), "whole number"),
        ("add_scalar", ("x", 1.0, 1, "noon"), "walltime"),
        ("add_scalars", ("x", {"a": 1, "b": "two"}), "real numbers"),
        ("add_histogram", ("x", [1], 0, "finest"), "finest"),
        ("add_histogram", ("x", [1], 0, [2, 1]), "ascending"),
        ("add_image", ("x", np.zeros((8, 8))), "dataformats"),
        ("add_image", ("x", np.zeros((8, 8, 3))), "channels"),
        ("add_text", ("x", 3), "must be a str"),
        ("add_summary", (1.5,), "Summary"),
        ("add_summary", (b"\xff",), "not a serialised Summary"),
        ("add_hparams", ([1], {}), "must be a dict"),
        ("add_graph", ("model",), "PyTorch module"),
        ("add_graph", (type("Cell", (), {"__module__": "mindspore.nn"})(),), "SummaryRecord"),
    ],
)
def test_a_wrong_argument_fails_at_the_call_and_writes_nothing(
    tmp_path, method, arguments, complaint
):
    with SummaryWriter(tmp_path) as writer:
        (path,) = tmp_path.iterdir()
        size = path.stat().st_size
        with pytest.raises((TypeError, ValueError), match=complaint):
            getattr(writer, method)(*arguments)
    assert (list(tmp_path.iterdir()), path.stat().st_size) == ([path], size)
