"""What `export --format tfevents` writes, as TensorBoard's own reader sees it."""

import math

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import (
    STORE_EVERYTHING_SIZE_GUIDANCE,
    EventAccumulator,
)
from tensorboard.util.tensor_util import make_ndarray

from tb_plugin_msinsight import open_logdir
from tb_plugin_msinsight.formats.tfevents import encode
from tests.support.logs import ms_log, tf_log


@pytest.fixture
def output(tmp_path):
    return tmp_path / "converted"


@pytest.fixture
def convert(cli, logdir, output):
    return lambda *flags: cli("export", logdir, "--format=tfevents", "--output", output, *flags)


def read(directory):
    return EventAccumulator(str(directory), STORE_EVERYTHING_SIZE_GUIDANCE).Reload()


def test_every_kind_of_record_arrives(convert, logdir, output):
    tensor = np.arange(6, dtype=np.int32).reshape(2, 3)
    log = ms_log(logdir / "a" / "b")
    log.scalar("loss", 0.25, 1, wall_time=100.5)
    log.scalar("loss", math.inf, 2, wall_time=101.5)
    log.histogram("weights", np.arange(10.0), 2)
    log.image("input", np.zeros((2, 3, 3), np.uint8), 2)
    log.tensor("logits", tensor, 2)
    tf_log(logdir).text("notes", "你好", 4)
    assert convert() == (0, "", f"Wrote 6 records of 2 runs to {output}\n")

    run = read(output / "a" / "b")
    points = [(point.wall_time, point.step, point.value) for point in run.Scalars("loss")]
    assert points == [(100.5, 1, 0.25), (101.5, 2, math.inf)]
    histogram = run.Histograms("weights")[0].histogram_value
    assert (histogram.min, histogram.max, histogram.num, sum(histogram.bucket)) == (0, 9, 10, 10)
    (image,) = run.Images("input")
    assert (image.step, image.width, image.height) == (2, 3, 2)
    assert image.encoded_image_string == open_logdir(logdir).runs["a/b"].images["input"][0].encoded
    np.testing.assert_array_equal(make_ndarray(run.Tensors("logits")[0].tensor_proto), tensor)
    assert read(output).Tensors("notes")[0].tensor_proto.string_val == ["你好".encode()]


def test_restart_markers_keep_their_meaning(convert, logdir, output):
    first = tf_log(logdir, "events.out.tfevents.1.host")
    first.restart(0)
    first.scalars("loss", [1, 2, 3], [1, 2, 3])
    second = tf_log(logdir, "events.out.tfevents.2.host")
    second.restart(2)
    second.scalar("loss", 20, 2)
    assert convert().status == 0
    assert [point.value for point in read(output).Scalars("loss")] == [1, 20]
    before, after = (open_logdir(path).runs["."].scalars["loss"] for path in (logdir, output))
    assert after.values.tolist() == [1, 2, 3, 20]
    assert (after.markers, after.file_starts) == (before.markers, before.file_starts)


def test_only_chosen_tags_and_runs_that_hold_them_are_written(convert, logdir, output):
    log = ms_log(logdir / "a")
    log.scalar("loss", 1.0, 1)
    log.histogram("weights", np.arange(3.0), 1)
    ms_log(logdir / "b").scalar("loss", 1.0, 1)
    assert convert("--tag=weights").status == 0
    assert [path.name for path in output.iterdir()] == ["a"]
    tags = read(output / "a").Tags()
    assert (tags["scalars"], tags["histograms"]) == ([], ["weights"])


def test_it_refuses_to_write_inside_the_logs(cli, logdir, tmp_path):
    ms_log(tmp_path / "linked").scalar("loss", 1.0, 1)
    (logdir / "run").symlink_to(tmp_path / "linked")
    (tmp_path / "alias").symlink_to(logdir)
    for target in (logdir / "new", tmp_path / "alias" / "new", tmp_path / "linked" / "new"):
        status, _, err = cli("export", logdir, "--format=tfevents", "--output", target)
        assert (status, target.exists()) == (2, False)
        assert "inside the logs" in err


def test_it_needs_an_unused_directory(cli, convert, logdir, output):
    ms_log(logdir).scalar("loss", 1.0, 1)
    assert "--output" in cli("export", logdir, "--format=tfevents").err
    output.mkdir()
    assert convert().status == 0
    status, _, err = convert()
    assert status == 2
    assert "new or empty" in err
    assert len(read(output).Scalars("loss")) == 1


def test_an_interrupted_conversion_leaves_nothing(convert, logdir, output, monkeypatch):
    def interrupt(tag, record):
        raise KeyboardInterrupt

    log = ms_log(logdir / "a")
    log.scalar("loss", 1.0, 1)
    log.histogram("weights", np.arange(3.0), 1)
    monkeypatch.setattr(encode, "record_event", interrupt)
    assert (convert().status, output.exists()) == (130, False)


def test_real_mindspore_runs_convert_whole(cli, samples, output):
    source = samples / "mindspore" / "ms2.10_lenet"
    assert cli("export", source, "--format=tfevents", "--output", output).status == 0
    original, converted = open_logdir(source).runs["."], read(output)
    for tags, records in [
        (original.scalars, converted.Scalars),
        (original.histograms, converted.Histograms),
        (original.images, converted.Images),
        (original.tensors, converted.Tensors),
    ]:
        assert tags
        for tag, timeline in tags.items():
            assert [record.step for record in records(tag)] == timeline.steps.tolist()
