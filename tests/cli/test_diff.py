"""The diff command."""

import json
import math
import zipfile

import pytest

from tests.support.dump_files import forward, layers, tensor, write_dump
from tests.support.logs import ms_log, tf_log


@pytest.fixture
def diff(cli, tmp_path):
    def run(*flags, a="a", b="b"):
        status, out, err = cli("diff", tmp_path / a, tmp_path / b, "--json", *flags)
        return status, json.loads(out) if out else err

    return run


def write_pack(path, **env):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("env", json.dumps(env))
        archive.writestr("pip", "numpy=2.0.0\n")


def test_dumps_and_their_parts(cli, diff, tmp_path):
    for step in range(2):
        for rank in range(2):
            place = f"step{step}/rank{rank}"
            write_dump(tmp_path / "a", layers(), place)
            write_dump(tmp_path / "b", layers(wrong_from=1 if step and rank else None), place)
    for side in "ab":
        (tmp_path / side / "config.json").write_text(json.dumps({"dump_path": side}))
    status, found = diff()
    first = found["first_divergence"]
    assert (status, first["step"], first["rank"], first["module"]) == (1, 1, 1, "fc2")
    for flags in (("--step", 0), ("--rank", 0), ("--tolerance", 0.5)):
        assert diff(*flags)[0] == 0
    assert diff(b="b/step0")[0] == 0
    assert diff(a="b/step1/rank0", b="b/step1/rank1/dump.json")[0] == 1
    assert diff(a="b/step0", b="b/step1")[1]["first_divergence"]["module"] == "fc2"
    assert "A has step 0, 1 of rank 0, 1" in diff("--step", 7)[1]
    out = cli("diff", tmp_path / "a", tmp_path / "b").out
    assert out.splitlines()[0] == found["verdict"]
    assert "/job/train.py:7" in out


def test_a_mapping_joins_renamed_modules(cli, diff, tmp_path):
    write_dump(tmp_path / "a", layers())
    write_dump(tmp_path / "b", layers(("x", "\x1b[2J", "z"), wrong_from=1))
    (mapping := tmp_path / "m.json").write_text('{"x": "fc1", "\\u001b[2J": "fc2", "z": "fc3"}')
    first = diff("--mapping", mapping)[1]["first_divergence"]
    assert first["name_in_a"] == "Module.fc2.Linear.forward.0"
    assert "\x1b" not in cli("diff", tmp_path / "a", tmp_path / "b", "--mapping", mapping).out


def test_a_dump_cut_short_compares_as_far_as_it_goes(diff, tmp_path):
    write_dump(tmp_path / "a", layers())
    path = write_dump(tmp_path / "b", layers())
    path.write_text(path.read_text()[:-60])
    status, found = diff()
    assert (status, found["compared"]) == (0, 2)
    assert "cut short" in " ".join(found["notes"])


def test_a_step_that_cannot_be_read_is_no_agreement(diff, tmp_path):
    for side in "ab":
        write_dump(tmp_path / side, layers())
        path = write_dump(tmp_path / side, layers(), "step1/rank0")
    path.write_text("")
    status, message = diff()
    assert status == 2
    assert str(path) in message
    write_dump(tmp_path / "b", layers(wrong_from=0))
    assert diff()[0] == 1


def test_bad_input(diff, tmp_path):
    write_dump(tmp_path / "a", layers())
    write_dump(tmp_path / "crashed", {})
    write_dump(tmp_path / "later", layers(), "step5/rank0")
    write_dump(tmp_path / "calls", {"Torch.exp.0.forward": forward(tensor(), tensor())}, level="L1")
    write_pack(tmp_path / "b.zip")
    (tmp_path / "empty").mkdir()
    causes = {
        "absent": "no such",
        "empty": "holds no",
        "b.zip": "two of one kind",
        "crashed": "no entries",
        "calls": "same level",
        "later": "share no step",
        ".": "unclear which",
    }
    for b, cause in causes.items():
        status, message = diff(b=b)
        assert status == 2
        assert cause in message
    for flag in ("--tolerance", "--mapping"):
        assert diff(flag, "nonsense", b="a")[0] == 2


def test_packs_show_no_secret(cli, diff, tmp_path):
    write_pack(tmp_path / "a.zip", HF_TOKEN="hunter22", OMP_NUM_THREADS="1")
    write_pack(tmp_path / "b.zip", HF_TOKEN="hunter33", OMP_NUM_THREADS="2")
    status, found = diff(a="a.zip", b="b.zip")
    assert (status, {row["key"] for row in found["config"]}) == (1, {"HF_TOKEN", "OMP_NUM_THREADS"})
    out = cli("diff", tmp_path / "a.zip", tmp_path / "b.zip").out
    assert "HF_TOKEN" in out
    assert "hunter" not in out + json.dumps(found)
    assert diff(a="a.zip", b="a.zip")[0] == 0


def test_runs(cli, diff, tmp_path):
    logs = {"a": ms_log(tmp_path / "a"), "b": tf_log(tmp_path / "b")}
    for n, (side, log) in enumerate(logs.items()):
        log.scalars("loss", range(3 + n), [3, 2, 1, 0.5][: 3 + n])
        for tag in ("system/cpu_percent", "step_time", "train/samples_per_second", "time/loss"):
            log.scalar(tag, n, 0)
        (tmp_path / side / "config.yaml").write_text(f"lr: 0.1\noutput_dir: {side}")
    assert diff()[0] == 0

    logs["a"].scalars("time_series_loss", range(3), [1, 1, 1])
    logs["b"].scalars("time_series_loss", range(3), [1, 1.01, math.nan])
    status, found = diff()
    first = found["first_divergence"]
    assert (status, first["step"], first["name"]) == (1, 1, "time_series_loss")
    assert found["first_nonfinite"]["step"] == 2
    assert diff("--tolerance", 0.1)[1]["first_divergence"]["step"] == 2
    assert diff("--step", 0)[0] == 0

    (tmp_path / "b/config.yaml").write_text("lr: 0.2\noutput_dir: a\napi_key: hunter22")
    write_dump(tmp_path / "a/dump", layers())
    write_dump(tmp_path / "b/dump", layers(wrong_from=2))
    found = diff()[1]
    assert [row["key"] for row in found["config"]] == ["lr", "api_key"]
    assert found["first_divergence"]["module"] == "fc3"
    out = cli("diff", tmp_path / "a", tmp_path / "b").out
    assert "The scalars part at step 1" in out
    assert "hunter" not in out
