"""The profiler's schedule, spans and files, which need no framework."""

import json
import subprocess
import sys

import pytest

from tb_plugin_msinsight.collector import profiler
from tb_plugin_msinsight.collector.profiler import frameworks, mstx
from tb_plugin_msinsight.collector.profiler.paths import ModulePaths
from tb_plugin_msinsight.formats.profiles import recorded
from tb_plugin_msinsight.model.trace import Role
from tests.support.captures import captures


@pytest.fixture(autouse=True)
def no_framework(monkeypatch):
    monkeypatch.setattr(frameworks, "in_use", lambda: None)


def into(logdir, **arguments):
    return profiler.profile(on_trace_ready=profiler.tensorboard_trace_handler(logdir), **arguments)


def run(prof, steps):
    with prof:
        for _ in range(steps):
            mstx.mark("work")
            prof.step()


@pytest.mark.parametrize(
    ("plan", "steps", "windows"),
    [
        ({"wait": 1, "warmup": 1, "active": 2, "repeat": 1}, 12, [[2, 3]]),
        ({"wait": 0, "active": 2, "skip_first": 3}, 7, [[3, 4], [5, 6]]),
        ({"wait": 0, "warmup": 1, "active": 5}, 3, [[1, 2]]),
        ({"wait": -1, "active": 0, "repeat": "2"}, 2, [[0], [1]]),
        (None, 3, [[0, 1, 2]]),
    ],
)
def test_each_window_is_one_trace(tmp_path, plan, steps, windows):
    run(into(tmp_path, schedule=plan and profiler.schedule(**plan)), steps)
    assert [window.steps for window in captures(tmp_path)] == windows


def test_a_schedule_never_reached_is_explained(tmp_path, caplog):
    run(into(tmp_path, schedule=profiler.schedule(wait=5, active=1)), 2)
    assert not captures(tmp_path)
    assert "stopped at step 2, before any active step" in caplog.text


def test_ranges_cross_windows_and_obey_domains(tmp_path):
    config = profiler._ExperimentalConfig(mstx_domain_exclude=["noisy"])
    plan = profiler.schedule(wait=1, active=1)
    epoch, noisy = mstx.range_start("época\n\udc80"), mstx.range_start("noise", domain="noisy")
    run(into(tmp_path, schedule=plan, experimental_config=config), 4)
    mstx.range_end(epoch)
    mstx.range_end(noisy)
    assert [each.names(Role.SPAN) for each in captures(tmp_path)] == [["época\n?", "work"]] * 2


def test_start_and_stop_by_hand_write_to_the_default_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RANK_ID", "5")
    monkeypatch.setenv("RANK_SIZE", "8")
    prof = profiler.profile(start_profile=False)
    prof.step()
    prof.start()
    prof.add_metadata_json("sizes", "[1, 2]")
    prof.add_metadata_json("broken", "[1,")
    prof.step()
    prof.stop()
    prof.stop()
    [window] = captures(tmp_path / "data")
    assert (window.steps, window.profile.rank, window.profile.world_size) == ([0], 5, 8)
    assert json.loads(prof.traces[0].read_text())["metadata"] == {"sizes": [1, 2]}


def test_failures_warn_and_the_training_goes_on(tmp_path, caplog):
    run(profiler.profile(on_trace_ready=lambda _: 1 / 0), 1)
    assert "on_trace_ready (ZeroDivisionError" in caplog.text
    prof = into(tmp_path / "taken")
    (tmp_path / "taken").touch()
    run(prof, 1)
    assert "FileExistsError" in caplog.text


def test_a_second_profiler_does_not_disturb_the_first(tmp_path, caplog):
    with into(tmp_path / "outer") as outer:
        run(into(tmp_path / "inner"), 2)
        outer.step()
    assert "another profiler is recording" in caplog.text
    assert len(captures(tmp_path / "outer")[0].named("work")) == 2
    assert not (tmp_path / "inner").exists()


def test_a_failed_write_leaves_no_file(tmp_path):
    def pieces():
        yield b"{"
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        recorded.write(tmp_path / "a.pt.trace.json", pieces())
    assert not list(tmp_path.iterdir())


def test_operators_side_by_side_are_not_nested():
    operators = [
        recorded.Operator(start, end, "Op", {}) for start, end in ((0, 9), (2, 5), (9, 12))
    ]
    text = b"".join(recorded.encode(recorded.Recording(1, 7, operators=operators), {}, None))
    assert [e["tid"] for e in json.loads(text)["traceEvents"] if e["ph"] == "X"] == [7, -1, 7]


def test_two_models_of_one_class_are_told_apart():
    class Net:
        def __init__(self, **parts):
            self.parts = parts

    first, second, paths = Net(fc=Net()), Net(fc=Net()), ModulePaths()
    called = (first, first.parts["fc"], second, second.parts["fc"])
    names = [paths.of(module, lambda each: each.parts.items()) for module in called]
    assert names == ["Net", "fc", "Net_2", "Net_2.fc"]


def test_no_framework_is_imported_and_an_exit_saves_the_trace(tmp_path):
    script = (
        "import sys, tb_plugin_msinsight.collector as collector\n"
        "collector.profiler.profile().step()\n"
        "assert not {'torch', 'mindspore', 'tensorboard'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=120)
    assert captures(tmp_path / "data")[0].steps == [0]
