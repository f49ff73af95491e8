"""The parts of loss landscapes that need no framework. The others are in `watched/`."""

import json
import os
import tracemalloc

import numpy as np
import pytest

from tb_plugin_msinsight.collector import SummaryLandscape
from tb_plugin_msinsight.collector.landscape import planes
from tb_plugin_msinsight.formats.mindspore.landscape_plan import Plan, read_plan, write_plan


def split(flat):
    return {"matrix": flat[:-5].reshape(5, -1), "bias": flat[-5:]}


def joined(weights):
    return np.concatenate([weights["matrix"].ravel(), weights["bias"]])


def plane_of(path, tmp_path):
    return planes.principal_plane(
        split(path[-1]), ["matrix", "bias"], map(split, path[:-1]), str(tmp_path)
    )


def test_the_plane_is_that_of_a_full_decomposition_in_a_fraction_of_the_memory(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(planes, "_BLOCK", 1 << 14)
    path = np.random.default_rng(0).normal(size=(40, 20_000)).cumsum(0).astype("f4")
    tracemalloc.start()
    plane = plane_of(path, tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    found = np.stack([joined(plane.across), joined(plane.up)])
    exact = np.linalg.svd(path - path[-1], full_matrices=False)[2][:2]
    assert abs(found @ exact.T) == pytest.approx(np.eye(2), abs=1e-4)
    assert plane.path == pytest.approx((path - path[-1]) @ found.T, abs=0.01)
    assert peak < path.nbytes / 4
    assert not list(tmp_path.iterdir())


def test_a_straight_path_gets_a_second_direction_and_a_still_one_no_plane(tmp_path):
    plane = plane_of(np.outer([0, 1, 3], np.arange(20.0)), tmp_path)
    assert joined(plane.across) @ joined(plane.up) == pytest.approx(0, abs=1e-6)
    assert np.ptp(plane.y_range) == pytest.approx(np.ptp(plane.x_range))
    assert plane_of(np.ones((3, 20)), tmp_path) is None
    assert plane_of(np.ones((1, 20)), tmp_path) is None


def test_random_directions_are_as_long_as_each_filter():
    kernel = np.arange(4.0).reshape(4, 1, 1, 1) * np.ones((4, 1, 3, 3))
    plane = planes.random_plane({"kernel": kernel, "bias": np.ones(4)}, ["kernel", "bias"], 1, 0)
    for direction in plane.across, plane.up:
        assert list(direction) == ["kernel"]
        assert np.linalg.norm(direction["kernel"].reshape(4, 9), axis=1) == pytest.approx(
            [0, 3, 6, 9]
        )


@pytest.mark.parametrize(
    ("error", "options"),
    [
        (ValueError, {"collect_landscape": {"landscape_size": 2}}),
        (ValueError, {"collect_landscape": {"intervals": [[1, 2]]}}),
        (ValueError, {"collect_landscape": {"size": 5}}),
        (TypeError, {"collect_landscape": {"create_landscape": {"train": 1}}}),
        (TypeError, {"device_ids": 0}),
        (FileNotFoundError, {}),
    ],
)
def test_wrong_arguments_are_refused(tmp_path, error, options):
    with pytest.raises(error):
        SummaryLandscape(tmp_path).gen_landscapes_with_multi_process(tuple, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"epoch_group": {"0": 1}}'])
def test_damaged_metadata_is_named(tmp_path, text):
    (tmp_path / "ckpt_dir").mkdir()
    (tmp_path / "ckpt_dir/train_metadata.json").write_text(text)
    with pytest.raises(ValueError, match=r"train_metadata\.json is unusable"):
        SummaryLandscape(tmp_path).gen_landscapes_with_multi_process(tuple)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_metadata_survives_an_editor(tmp_path, encoding):
    file = tmp_path / "ckpt_dir/train_metadata.json"
    file.parent.mkdir()
    plan = Plan(unit="epoch", checkpoints={1: str(file.with_name("网络_1_epoch.ckpt"))})
    write_plan(str(tmp_path), plan)
    text = json.dumps(json.loads(file.read_text()), indent=2, ensure_ascii=False)
    file.write_text(text, encoding, newline="\r\n")
    assert read_plan(str(tmp_path)) == plan


def test_the_checkpoints_of_a_run_from_another_machine_are_found(samples):
    plan = read_plan(str(samples / "mindspore/ms2.10_landscape"))
    assert plan.intervals == [[1, 2, 3, 4]]
    assert [os.path.isfile(path) for path in plan.checkpoints.values()] == [True] * 4
